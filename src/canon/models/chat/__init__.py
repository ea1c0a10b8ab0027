"""Chat models behind an API."""
