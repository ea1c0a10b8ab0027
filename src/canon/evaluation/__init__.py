"""Scoring a reader against a suite of cases with known answers."""
