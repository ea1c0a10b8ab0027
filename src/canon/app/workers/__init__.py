"""Sharing the steps of a run among processes or machines."""
