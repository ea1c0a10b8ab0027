"""Checks are pure functions of immutable records and bytes."""
