"""Which of the files that 0.2.0 wrote may hold another folder's text.

It knew a dataset by its folder's name alone. It showed a run the decisions of every such folder, and exported them.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from canon.audit.decisions_v2 import DecisionsV2
from canon.record.review import DECISION, Decision
from canon.store.store import Store


def leak_warnings(store: Store, only: str | None = None) -> Iterator[tuple[str, str]]:
    """Each run that 0.2.0 showed another folder's decisions, and what to tell people. `only` is one run's id."""
    known = store.datasets()
    keys = known.old_runs
    folders = Counter(
        name for name, _ in {(use.dataset_id, keys[use.run_id]) for use in known.uses if use.run_id in keys}
    )
    for name in (name for name, count in folders.items() if count > 1):
        made = [
            (entry, keys.get(one.run_id))
            for entry in store.entries(DECISION)
            if (one := entry.read(Decision)).dataset_id == name
        ]
        for run in store.find(dataset_id=name):
            if (key := keys.get(run.run_id)) is None or only not in (None, run.run_id):
                continue
            foreign = [entry for entry, its_key in made if its_key not in (None, key)]
            shown = DecisionsV2(replace(run, verification=lambda run: None), foreign).shown.values()
            if others := " and ".join(sorted({known.id_of(keys[found.decision.run_id]) for found in shown})):
                written = f"Bundles, reports and workbooks that Canon 0.2.0 wrote of run {run.run_id[:8]}"
                yield (
                    run.run_id,
                    f"{written} ({known.id_of(key)}) may hold text and notes of {others}. New ones do not.",
                )
