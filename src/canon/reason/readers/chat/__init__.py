"""Answering and checking with a chat model."""
