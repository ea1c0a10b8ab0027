"""Readers propose claims. None of them can mark one validated."""
