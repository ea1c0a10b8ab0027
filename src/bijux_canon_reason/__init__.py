"""The root of bijux-canon-reason, kept for programs written against it. Re-exports only."""

from canon.reason import __all__ as __all__
from canon.reason import __getattr__ as __getattr__
