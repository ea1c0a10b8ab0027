"""Which stored results no longer hold, now that the documents are as they are."""

from collections import Counter
from functools import cache
from pathlib import Path

from canon.app.dataset_identity import identify
from canon.app.datasets import read_data
from canon.app.options import Options
from canon.audit.impact.results import Affected, Survey, is_finished_reading
from canon.audit.impact.revision import DocumentChanges, ImpactState
from canon.core.errors import ContractError
from canon.core.phrases import listed
from canon.core.records import Record
from canon.index.library import Library
from canon.ingest.skipped import Skipped, SkipReason
from canon.review.grid import grid_of, results_in
from canon.store.datasets import Datasets
from canon.store.store import Store

_NO_DOCUMENT = (SkipReason.UNSUPPORTED, SkipReason.OWN_OUTPUT)


class Impact(Record):
    dataset_id: str
    states: dict[ImpactState, int]
    claims: tuple[Affected, ...]
    """By run, newest first, and then in the run's order."""
    documents: DocumentChanges
    renamed: dict[str, str]
    """The new name of each document that is otherwise as it was. It is among neither the added nor the removed."""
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


def _last_selection(docs: Path, known: Datasets, store: Store) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What the last run in this folder took in and left out, so that no more is read than it read."""
    uses = [one.last_at_home for one in known.by_key.values() if one.last_at_home and one.is_at(str(docs))]
    if not uses:
        return (), ()
    last = store.open_to_view(max(uses, key=lambda use: use.started_at).run_id).header
    widest = store.open_to_view(last.dataset.wider_run).header if last.dataset.wider_run else last
    declared = widest.plan.manifest.dataset
    return declared.include, declared.exclude


def find_impact(docs: Path, dataset_id: str | None, options: Options) -> Impact:
    """It fails if the store has no results to check, so that a mistyped name cannot pass for "nothing changed"."""
    store = options.store()
    skipped: dict[str, Skipped] = {}
    read = cache(lambda include, exclude: read_data(docs, include, exclude, options))

    @cache
    def library(include: tuple[str, ...], exclude: tuple[str, ...]) -> Library:
        dataset = read(include, exclude).dataset
        skipped.update({file.source: file for file in dataset.skipped})
        return Library(lambda: dataset, options.progress)

    known = store.datasets(with_unfinished=True)
    identity = identify(read(*_last_selection(docs, known, store)), store, dataset_id)
    name, runs = identity.id, store.runs_over(identity.key)
    finished = [store.to_view(run) for run in runs if is_finished_reading(run)]
    survey = Survey(library, grid_of, results_in)
    for run in finished:
        survey.add(run)
    if not (claims := survey.claims):
        others = listed(sorted(map(known.id_of, known.by_key.keys() - {identity.key}))) or "no other"
        raise ContractError(
            "no_results",
            f"Tenant {store.tenant_id!r} has no finished result over the dataset {name!r}. "
            f"If it is one that was read elsewhere, name that with --dataset-id. The store has: {others}.",
        )
    unfinished = [run for run in runs if not run.summary.status.is_final]
    warnings = [f"Run {run.run_id} is {run.summary.status}, so its results were not checked." for run in unfinished]
    if survey.unanswered:
        warnings.append(f"Questions that failed or were never reached, and so were not checked: {survey.unanswered:,}.")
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
        renamed=dict(sorted(survey.renamed.items())),
        unasked=tuple(sorted(survey.unasked)),
        unread=tuple(unread),
        relied_on=dict(sorted(survey.relied_on.items())),
        outdated_runs=tuple(dict.fromkeys(outdated)),
        warnings=(*identity.notices, *warnings, *store.unreadable_journals()),
        skipped=tuple(skipped.values()),
    )
