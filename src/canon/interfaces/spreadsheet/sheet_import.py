"""Taking back a workbook or CSV file that a person has worked in. All of its decisions are recorded, or none."""

from collections import Counter

from canon.app.options import Options
from canon.app.review import decide
from canon.audit.decisions import Decisions
from canon.audit.decisions_v2 import DecisionsV2, under_id
from canon.core.canonical import sha256
from canon.core.errors import ContractError
from canon.core.phrases import listed
from canon.core.records import Record
from canon.ingest.skipped import SkipError
from canon.interfaces.spreadsheet.corrections import choice_for, is_recorded
from canon.interfaces.spreadsheet.edits import EditFinder
from canon.interfaces.spreadsheet.returned_sheet import UnmatchedError, read_lines
from canon.interfaces.spreadsheet.rows import Key, Row, rows
from canon.record.review import DECISION, Review, ReviewState, SheetOrigin
from canon.review.choices import Choice, SheetChoice, Verb, signer
from canon.review.results import Reviewed, decisions_on
from canon.store.results import Result
from canon.store.run import StoredRun
from canon.store.store import Store

_LISTED = 20


class Imported(Record):
    """How many decisions of each kind a sheet gave."""

    accepted: int
    corrected: int
    confirmed: int
    reopened: int
    noted: int
    """Open results that gained a note, and no decision."""
    unchanged: int
    """Edits that the record already held, as when a file is imported twice."""
    results: tuple[Result, ...]
    """Those that were decided, as they now stand."""
    warnings: tuple[str, ...]
    """What was typed in the sheet and is not recorded."""


def import_sheet(
    run: StoredRun, content: bytes, by: str, options: Options, edits_by: str | None = None, as_named: bool = False
) -> Imported:
    """`by` imports the sheet. An edit is `edits_by`'s or, with `as_named`, that of whoever is named beside it."""
    by, author, reviewed, warnings = signer(by), signer(edits_by or by), Reviewed(run), list[str]()
    now = _rows_by_step(reviewed)
    finder, key = _find_edits(reviewed, now, content, warnings, options.store(run.summary.tenant_id))
    origin = SheetOrigin(sha256=sha256(content), entries=key.entries, imported_by=by)
    choices, new, clashes = _choices(finder, warnings), dict[int, SheetChoice](), []
    for step, choice in choices.items():
        name = signer(finder.names[step]) if as_named and step in finder.names else author
        try:
            if fresh := _if_new(SheetChoice(**dict(choice), author=name, sheet=origin), now[step], reviewed):
                new[step] = fresh
        except UnmatchedError as error:
            clashes.append(f"{choice.label}: {error}")
    if clashes:
        raise _refusal(*clashes, code="decision_conflict")
    if not edits_by and not as_named:
        _ask_whose([finder.names[step] for step in new if step in finder.names], by)
    if finder.names and not finder.names.keys() & choices.keys():
        warnings.append("A name under “Reviewed by” decides nothing by itself. Choose “accepted” beside it.")
    kinds = Counter(_kind(choice, finder.written[step]) for step, choice in new.items())
    return Imported(
        accepted=kinds[Verb.ACCEPT],
        corrected=kinds[Verb.CORRECT],
        confirmed=kinds[Verb.CONFIRM],
        reopened=kinds[Verb.REOPEN],
        noted=kinds[None],
        unchanged=len(choices) - len(new),
        results=tuple(decide(run, list(new.values()), by, options)) if new else (),
        warnings=tuple(warnings),
    )


def _find_edits(
    reviewed: Reviewed, now: list[Row], content: bytes, warnings: list[str], store: Store
) -> tuple[EditFinder, Key]:
    """With the key that all of the sheet's rows share."""
    try:
        keyed = [(line, Key.parse(line.cells["key"])) for line in read_lines(content, warnings)]
    except UnmatchedError as error:
        raise _refusal(str(error)) from error
    except SkipError as error:
        raise _refusal(f"The file cannot be read: {error}. Save it as XLSX or CSV.") from error
    shared = _shared_key(reviewed, {key._replace(step=None) for _, key in keyed if key})
    finder, problems = EditFinder(_as_written(reviewed, now, shared, store)), dict[str, None]()
    for line, key in keyed:
        try:
            if key is None:
                raise UnmatchedError(f"{line.place()} has no key, so it is not a row that Canon wrote. Remove it.")
            finder.add(line, key)
        except UnmatchedError as error:
            problems[str(error)] = None
    if found := [*finder.moved_columns(), *problems]:
        raise _refusal(*found)
    warnings += finder.warnings
    return finder, shared


def _choices(finder: EditFinder, warnings: list[str]) -> dict[int, Choice]:
    choices, problems = {}, []
    for step, edit in sorted(finder.edits.items()):
        try:
            if choice := choice_for(edit, warnings):
                choices[step] = choice
        except UnmatchedError as error:
            problems.append(f"{edit.place}: {error}")
    if problems:
        raise _refusal(*problems)
    return choices


def _if_new(choice: SheetChoice, row: Row, reviewed: Reviewed) -> SheetChoice | None:
    """An edit replaces the decision that its sheet showed, or one that its author made in an earlier save of it."""
    if (result := row.result) is None or (review := result.review) is None or is_recorded(choice, result, review):
        return None
    if choice.replaces == (review.decision or ""):
        return choice
    step = reviewed.run.header.plan.steps[result.step_index]
    if choice.replaces and review.decision is None:  # 0.2.0 showed a decision of another folder, or of a later run.
        return None if choice.verb is Verb.REOPEN and not choice.note else choice.but(replaces="")
    imported = {
        found.id: sheet
        for found in reviewed.decisions.on(step)
        if (sheet := found.decision.sheet)
        and (found.decision.run_id, sheet.entries) == (reviewed.run.run_id, choice.sheet.entries)
    }
    if any(sheet.sha256 == choice.sheet.sha256 for sheet in imported.values()):
        return None
    if review.decision in imported and review.by == choice.author:
        return choice.but(replaces=review.decision)
    if any(
        made.decision in imported and is_recorded(choice, result, made) for made in decisions_on(reviewed.run, step)
    ):
        return None
    raise UnmatchedError(_overtaken(review))


def _overtaken(review: Review) -> str:
    state = review.was or review.state
    said = f" (“{review.answer or review.status}”)"[:200] if review.status else ""
    return (
        f"{review.by} {'reopened' if state is ReviewState.OPEN else state} it{said} after this file was written. "
        "Undo your edit of it, or make it again in a new workbook."
    )


def _ask_whose(names: list[str], by: str) -> None:
    if others := sorted({name for name in names if name.casefold() != by.casefold()}):
        raise _refusal(
            f"The sheet names {listed(others, 5)} under “Reviewed by”, and {by} is importing it. Whose edits are they?",
            "Give --as-named to record each under the name beside it, or --edits-by NAME for all of them.",
            code="whose_edits",
        )


def _kind(choice: Choice, written: Row) -> Verb | None:
    """None for a note alone."""
    return None if choice.verb is Verb.REOPEN and written.text("review") == ReviewState.OPEN else choice.verb


def _shared_key(reviewed: Reviewed, keys: set[Key]) -> Key:
    ours, advice = Key.of(reviewed), "Work in one workbook that Canon wrote for this review."
    if not keys:
        raise _refusal(f"No row has Canon's column 'key', which a workbook hides. {advice}")
    if any(key.run != ours.run for key in keys):
        raise _refusal("The file belongs to another review. Import it into the review that it came from.")
    if len(keys) > 1:
        raise _refusal(f"Its rows come from several files. {advice}")
    return keys.pop()


def _rows_by_step(reviewed: Reviewed) -> list[Row]:
    """A result's row stands at the index of its step. Rows without a result come last."""
    return sorted(rows(reviewed), key=lambda row: (row.step is None, row.step))


def _as_written(reviewed: Reviewed, now: list[Row], key: Key, store: Store) -> list[Row]:
    """The rows as they were when the ledger had so many entries: without the decisions that came later."""
    run = reviewed.run
    entries = under_id(store.entries(), run.summary.dataset_id) if key.is_v2 else reviewed.decisions.entries
    if key.entries > len(entries):
        raise _refusal("It comes from another store, or from before a restore. Work in a workbook of this review.")
    if key.entries == len(entries) and not key.is_v2:
        return now
    earlier = [entry for at, entry in enumerate(entries) if at < key.entries or entry.kind != DECISION]
    then = (DecisionsV2 if key.is_v2 else Decisions)(run, earlier)
    if any(erasure in entries[key.entries :] for erasure in then.erasures_seen(then.heads)):
        advice = "Make its edits in a new workbook, and delete it."
        raise _refusal(f"It holds text that has since been erased from this review. {advice}", code="erased")
    return _rows_by_step(Reviewed(run, then))


def _refusal(*lines: str, code: str = "bad_sheet") -> ContractError:
    more = [f"And {len(lines) - _LISTED:,} more."] if len(lines) > _LISTED else []
    return ContractError(code, "\n".join([*lines[:_LISTED], *more, "Nothing was recorded."]))
