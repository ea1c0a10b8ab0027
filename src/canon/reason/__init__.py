"""Problem to plan to claims with supports to trace."""

from canon.core.exports import lazy

_HOMES = {
    "engine": ("reason", "Reasoning"),
    "problem": ("ProblemSpec",),
}

__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy(__name__, **{name: home for home, names in _HOMES.items() for name in names})
