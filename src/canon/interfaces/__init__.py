"""Translate and render; decide nothing."""
