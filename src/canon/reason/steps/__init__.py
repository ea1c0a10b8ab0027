"""Steps around any reader: looking up, following, working out and comparing. Later claims rest on earlier ones."""
