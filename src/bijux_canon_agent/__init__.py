"""The root of bijux-canon-agent, kept for programs written against it. Re-exports only."""

from canon.agent import API_VERSION
from canon.agent import __getattr__ as __getattr__

__all__ = ["API_VERSION", "run"]
