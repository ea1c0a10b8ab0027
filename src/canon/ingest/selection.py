"""Which files of a folder belong to a dataset."""

from collections.abc import Callable

from canon.core.records import Record
from canon.record.scopes import glob_matcher, spellings


class Selection(Record):
    """Globs as in a .gitignore file, in any letter case: one without a slash matches at any depth."""

    include: tuple[str, ...] = ()
    """If there are any, a file has to match one of them."""
    exclude: tuple[str, ...] = ()

    def matcher(self) -> Callable[[str], bool]:
        """Says whether a source belongs."""
        included, excluded = glob_matcher(self.include), glob_matcher(self.exclude)
        return lambda source: (
            (not self.include or any(map(included, spellings(source)))) and not any(map(excluded, spellings(source)))
        )
