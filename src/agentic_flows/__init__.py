"""The older name of bijux-canon-runtime, kept for programs written against it. Re-exports only."""

from bijux_canon_runtime import *  # noqa: F403
from bijux_canon_runtime import __all__ as __all__
