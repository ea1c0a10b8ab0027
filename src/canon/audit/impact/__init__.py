"""Which stored results a change of documents touches."""
