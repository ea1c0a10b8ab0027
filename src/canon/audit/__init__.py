"""Challenging a record: diffs, replay verdicts, explanations, impact and signed bundles."""
