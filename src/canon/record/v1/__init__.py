"""Format 1, as Canon 0.1.0 wrote it: its models, ids and checks. Stored records rest on these, so they never change."""
