"""Following documents through their renamings, as a run starts. Its record then says what became of each old name."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from canon.app.datasets import BoundDataset
from canon.audit.impact.revision import Snapshot
from canon.audit.inventory import renamed_unchanged
from canon.core.errors import CanonError
from canon.record.documents import Document
from canon.record.header import DatasetRecord
from canon.store.store import Store

_PHRASE_WORDS = 3
_MOSTLY = 0.5
"""The share of its phrases that the longer of two versions has in common with the other."""
_MOST_PAIRS = 50_000
"""Of a document that went and one that came. Past it, a folder has been replaced rather than amended."""


def followed(record: DatasetRecord, data: BoundDataset, store: Store) -> DatasetRecord:
    """With the present name of each document that had another, and the run that knows the files which it leaves out."""
    if not record.key or (last := store.datasets().last_use(record.key)) is None:
        return record
    earlier, then, _ = store.data_read_by(last.run_id)[last.run_id]
    now = data.digests
    left_out = data.left_out([*then, *earlier.renamed.values()])
    gone = then.keys() - now.keys() - left_out
    found = {old: new for old, new in renamed_unchanged(then, now).items() if old in gone}
    gone, come = gone - found.keys(), now.keys() - then.keys() - {*found.values()}
    if 0 < len(gone) * len(come) <= _MOST_PAIRS:
        with suppress(CanonError):  # A damaged run is no reason not to read.
            runs = [Snapshot.of(store.open(run_id)) for run_id in (last.run_id, earlier.wider_run) if run_id]
            old = _phrases(gone, lambda source: next(filter(None, (run.document(source) for run in runs)), None))
            found |= _next_versions(old, _phrases(come if old else (), data.dataset.document))
    names = {old: found.get(new, new) for old, new in earlier.renamed.items()} | found
    renamed = {old: new for old, new in names.items() if old != new and (new in now or new in left_out)}
    leaves_out = not left_out.isdisjoint(then)
    return record.but(renamed=renamed, wider_run=(earlier.wider_run or last.run_id) if leaves_out else None)


def rewritten(sources: Iterable[str], run_id: str, data: BoundDataset, store: Store) -> set[str]:
    """Those whose text is now no version of what that run kept under the same name."""
    with suppress(CanonError):
        old = _phrases(sources, Snapshot.of(store.open(run_id)).document)
        return {name for name, new in _phrases(old, data.dataset.document).items() if _share(old[name], new) < _MOSTLY}
    return set()


def _share(a: set[int], b: set[int]) -> float:
    return len(a & b) / max(len(a), len(b), 1)


def _next_versions(old: dict[str, set[int]], new: dict[str, set[int]]) -> dict[str, str]:
    """The most alike pair up first."""
    shares = ((_share(a, b), was, now) for was, a in old.items() for now, b in new.items())
    found: dict[str, str] = {}
    for _, was, now in sorted((pair for pair in shares if pair[0] > _MOSTLY), reverse=True):
        if was not in found and now not in found.values():
            found[was] = now
    return found


def _phrases(sources: Iterable[str], read: Callable[[str], Document | None]) -> dict[str, set[int]]:
    found = {}
    for source in sources:
        if document := read(source):
            words = re.findall(r"\w+", document.text.decode().casefold())
            found[source] = set(map(hash, zip(*(words[at:] for at in range(_PHRASE_WORDS)), strict=False)))
    return found
