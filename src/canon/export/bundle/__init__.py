"""A run as a signed archive that an outsider can verify."""
