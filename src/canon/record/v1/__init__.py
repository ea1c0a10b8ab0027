"""Format 1, frozen: its models, ids and checks as release 0.1.0 had them. Nothing here may change what it gives."""
