"""What the two offline readers of `ask` share."""
