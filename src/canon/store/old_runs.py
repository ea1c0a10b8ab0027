"""Telling apart the runs of 0.1.0 and 0.2.0 that read one place, where one client's files gave way to another's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from canon.store.datasets import Use, old_home

Files = Mapping[str, str]


def occupants(
    uses: Iterable[Use], read: Callable[[list[str]], Mapping[str, Files | None]]
) -> dict[tuple[str, str], int]:
    """By place and content, which of the place's datasets it is, counted from 0.

    `read` gives the files of some runs, or None for a run that took in only a part of its folder. Such a run shows
    nothing of the rest, and stays with the one before it.
    """
    versions: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for use in sorted(uses, key=lambda use: use.started_at):
        if not use.dataset_key and not use.replay_of and (home := old_home(use)):
            versions[home].setdefault(use.dataset_hash, use.run_id)
    changing = {home: runs for home, runs in versions.items() if len(runs) > 1}
    files, found = read([run_id for runs in changing.values() for run_id in runs.values()]) if changing else {}, {}
    for home, runs in changing.items():
        seen: list[set[str]] = []
        number = 0
        for content, run_id in runs.items():
            if (own := files[run_id]) is not None:
                marks = {*own, *own.values()}
                number = next((at for at in reversed(range(len(seen))) if seen[at] & marks), len(seen))
                seen[number : number + 1] = [marks.union(*seen[number : number + 1])]
            found[home, content] = number
    return found
