"""Cited answers over your documents, with a record you can replay and prove."""
