"""Checking a statement without a chat model."""
