"""Answering a question without a chat model."""
