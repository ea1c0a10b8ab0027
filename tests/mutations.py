"""Seeded damage to JSON data."""

ODDITIES = [None, "", "high", "../x", "\0", "a:b", -1, 0.5, 7, 2**52, True, [], {}, [[]], [9, 1], {"x": None}]


def _places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from _places(value[key], (*path, key))


def mutated(value, chance):
    """A copy with one value, at any depth, removed or replaced."""
    return _changed(value, chance.choice([(), *_places(value)]), chance)


def _changed(value, path, chance):
    if not path:
        return chance.choice(ODDITIES)
    copy, (key, *rest) = value.copy(), path
    if rest or chance.random() < 0.75:
        copy[key] = _changed(value[key], rest, chance)
    else:
        del copy[key]
    return copy
