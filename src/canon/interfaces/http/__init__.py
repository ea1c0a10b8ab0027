"""The HTTP service."""

from canon.interfaces.http.app import create_app, listen

__all__ = ["create_app", "listen"]
