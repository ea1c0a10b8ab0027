"""Which files of a folder belong to a dataset."""

from canon.core.records import Record


class Selection(Record):
    """Globs as in a .gitignore file, in any letter case: one without a slash matches at any depth."""

    include: tuple[str, ...] = ()
    """If there are any, a file has to match one of them."""
    exclude: tuple[str, ...] = ()
