"""Which stored results no longer hold, now that the documents are as they are."""

import os
from collections import Counter
from functools import cache
from pathlib import Path

from canon.app.datasets import read_data
from canon.app.options import Options
from canon.app.preset import dataset_name
from canon.audit.impact.results import Affected, Survey, is_finished_reading
from canon.audit.impact.revision import DocumentChanges, ImpactState
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.index.library import Library
from canon.ingest.skipped import Skipped, SkipReason
from canon.review.results import results

_NO_DOCUMENT = (SkipReason.UNSUPPORTED, SkipReason.OWN_OUTPUT)


class Impact(Record):
    dataset_id: str
    states: dict[ImpactState, int]
    claims: tuple[Affected, ...]
    """By run, newest first, and then in the run's order."""
    documents: DocumentChanges
    unasked: tuple[str, ...]
    """The documents or folders that an `--each` run has not seen."""
    unread: tuple[str, ...]
    """The files that cannot be read and that the newest run did not skip, so nobody has been told of them."""
    relied_on: dict[str, int]
    """For each changed document, how many results rest on it and were not flagged."""
    outdated_runs: tuple[str, ...]
    """Replaying these against the documents brings everything up to date."""
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...]

    @property
    def needs_review(self) -> bool:
        return bool(self.outdated_runs)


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
    finished = list(filter(is_finished_reading, runs))
    survey = Survey(library, lambda run: (result.leading for result in results(run)))
    for run in finished:
        survey.add(run)
    if not (claims := survey.claims):
        known = ", ".join(sorted({run.dataset_id for run in store.runs()} - {name})[:20]) or "no other"
        raise ContractError(
            "no_results",
            f"Tenant {store.tenant_id!r} has no finished result over the dataset {name!r}. "
            f"Check --dataset-id; the store has: {known}.",
        )
    unfinished = [run for run in runs if not run.summary.status.is_final]
    warnings = [f"Run {run.run_id} is {run.summary.status}, so its results were not checked." for run in unfinished]
    if survey.unanswered:
        warnings.append(f"Questions that failed or were never reached, and so were not checked: {survey.unanswered:,}.")
    counted = {claim.run_id for claim in claims}
    places = sorted({os.path.realpath(run.header.dataset.location) for run in runs if run.run_id in counted})
    if len(places) > 1:
        warnings.append(f"{' and '.join(places)} were all read as {name!r}. If they differ, ask with --dataset-id.")
    told = {file.source for file in finished[0].header.dataset.skipped}
    unread = [file.source for file in skipped.values() if file.source not in told and file.reason not in _NO_DOCUMENT]
    outdated = [claim.run_id for claim in claims if claim.state.needs_review]
    outdated += survey.unasked.values()
    if unread:
        outdated.append(finished[0].run_id)
    tally = Counter(claim.state for claim in claims)
    return Impact(
        dataset_id=name,
        states={state: tally[state] for state in ImpactState},
        claims=tuple(claims),
        documents=DocumentChanges(**{kind: tuple(sorted(sources)) for kind, sources in survey.documents.items()}),
        unasked=tuple(sorted(survey.unasked)),
        unread=tuple(unread),
        relied_on=dict(sorted(survey.relied_on.items())),
        outdated_runs=tuple(dict.fromkeys(outdated)),
        warnings=(*warnings, *store.unreadable_journals()),
        skipped=tuple(skipped.values()),
    )
