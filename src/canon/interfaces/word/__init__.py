"""Word documents that Canon hands over."""
