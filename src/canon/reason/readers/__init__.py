"""Readers search, call models and propose claims. They approve nothing."""
