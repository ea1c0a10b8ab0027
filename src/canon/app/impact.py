"""Which stored results no longer hold, now that the documents are as they are."""

from collections import Counter
from functools import cache
from pathlib import Path

from canon.app.ask import dataset_name
from canon.app.datasets import read_data
from canon.app.options import Options
from canon.audit.impact.results import Affected, ImpactState, affected, counts
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.index.library import Library
from canon.ingest.skipped import Skipped


class Impact(Record):
    dataset_id: str
    states: dict[ImpactState, int]
    claims: tuple[Affected, ...]
    """By run, newest first, and then in the run's order."""
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...]

    @property
    def needs_review(self) -> bool:
        return any(claim.state.needs_review for claim in self.claims)


def find_impact(docs: Path, dataset_id: str | None, options: Options) -> Impact:
    """With nothing to check it fails, so that a mistyped name cannot pass for "nothing changed"."""
    store, name = options.store(), dataset_id or dataset_name(docs)
    skipped: dict[str, Skipped] = {}

    @cache
    def library(include: tuple[str, ...], exclude: tuple[str, ...]) -> Library:
        dataset = read_data(docs, include, exclude, options).dataset
        skipped.update({file.source: file for file in dataset.skipped})
        return Library(lambda: dataset, options.progress)

    runs = store.find(dataset_id=name)
    claims = tuple(affected(filter(counts, runs), library))
    if not claims:
        known = ", ".join(sorted({run.dataset_id for run in store.runs()} - {name})[:20]) or "no other"
        raise ContractError(
            "no_results",
            f"Tenant {store.tenant_id!r} has no finished result over the dataset {name!r}. "
            f"Check --dataset-id; the store has: {known}.",
        )
    unfinished = [run for run in runs if not run.summary.status.is_final]
    warnings = [f"Run {run.run_id} is {run.summary.status}, so its results were not checked." for run in unfinished]
    counted = {claim.run_id for claim in claims}
    if len(places := sorted({run.header.dataset.location for run in runs if run.run_id in counted})) > 1:
        warnings.append(f"{' and '.join(places)} were all read as {name!r}. If they differ, ask with --dataset-id.")
    tally = Counter(claim.state for claim in claims)
    return Impact(
        dataset_id=name,
        states={state: tally[state] for state in ImpactState},
        claims=claims,
        warnings=(*warnings, *store.unreadable_journals()),
        skipped=tuple(skipped.values()),
    )
