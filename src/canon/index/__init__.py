"""Retrieval contracts to ranked passages."""
