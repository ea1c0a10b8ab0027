"""Files to documents to passages, with byte ranges."""
