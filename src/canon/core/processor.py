"""The kind of processor. Two kinds round a local model's floating-point steps differently."""

import platform
from functools import cache


@cache
def processor() -> str:
    """The architecture, and the sets of vector instructions that the processor has beyond its baseline."""
    import numpy as np

    extensions = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    return " ".join([platform.machine(), *extensions])
