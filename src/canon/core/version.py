"""The version of Canon that is installed."""

from importlib.metadata import version

VERSION = version("canon-flows")
