"""The checks of Canon 0.1.0. Stored runs replay under them, so they never change."""
