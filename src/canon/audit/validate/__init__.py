"""Deriving a run, or a whole store, again from its events."""
