"""The steps of earlier runs, by their keys, so that asking again means reading only what has changed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from canon.core.calls import FILE_NAMES
from canon.core.errors import CanonError
from canon.record.contents import step_contents
from canon.record.history import Effect, History, StepRecord
from canon.store import tables
from canon.store.earlier_runs import EarlierRuns
from canon.store.run import StoredRun

_MOST_RUNS = 20
_MOST_STEPS = 50_000
"""They are held in memory."""
_STEPS_PER_FIND = 100
"""Going through so many stored steps takes about as long as reading for one."""


def earlier_steps(earlier: EarlierRuns, keys: Iterable[str]) -> dict[str, StepRecord]:
    """The newest step with each key, if it can stand for a new one. A busy or damaged store only means more to read."""
    found: dict[str, StepRecord] = {}
    with suppress(CanonError):
        for run, wanted in _sources(earlier, set(islice(keys, _MOST_STEPS))):
            with suppress(CanonError):
                found |= _whole(dict(_usable(earlier, run, wanted)), run, earlier)
    return found


def _sources(earlier: EarlierRuns, keys: set[str]) -> list[tuple[StoredRun, set[str]]]:
    """The runs that are worth going through, each with the keys that no newer run has."""
    runs, sources = earlier.newest_first[:_MOST_RUNS], []
    with earlier.store.reading() as db:
        for run in runs:
            if run.summary.steps > _STEPS_PER_FIND * len(keys):
                break
            held = keys & tables.step_keys(db, run.run_id)
            keys -= held
            if run.summary.steps <= _STEPS_PER_FIND * len(held):
                sources.append((run, held))
    return sources


def _usable(earlier: EarlierRuns, run: StoredRun, keys: set[str]) -> Iterator[tuple[str, StepRecord]]:
    """It raises if the run's chain breaks anywhere before its head."""

    def needs_reading(effect: Effect) -> bool:
        return bool(effect.error) or effect.shown.get("look_up") == FILE_NAMES or earlier.is_asked_anew(effect, run)

    for record in History(run.read_events(), run.run_id, run.erased).steps():
        if record.key in keys and not (record.error or record.is_erased or any(map(needs_reading, record.effects))):
            yield record.key, record


def _whole(records: dict[str, StepRecord], run: StoredRun, earlier: EarlierRuns) -> dict[str, StepRecord]:
    """Those for which the store holds all that they name, with none of it erased from their run."""
    named = {key: {content.digest for content in step_contents(record, run.blobs)} for key, record in records.items()}
    lost = earlier.store.missing(set().union(*named.values())) | run.erased.blobs
    return {key: record for key, record in records.items() if lost.isdisjoint(named[key])}
