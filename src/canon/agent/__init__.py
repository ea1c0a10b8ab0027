"""Roles under one lifecycle, which turn documents and a goal into a cited brief."""

from canon.core.exports import lazy

API_VERSION = "1.0"

__getattr__ = lazy(__name__, run="interfaces.python_layers")
