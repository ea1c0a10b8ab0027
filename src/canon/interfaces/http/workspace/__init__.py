"""The workspace in the browser. Its routes serve its own scripts, and are no part of the published API."""
