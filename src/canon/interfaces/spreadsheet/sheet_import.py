"""Taking back a workbook or CSV file that a person has worked in. All of its decisions are recorded, or none."""

from collections import Counter
from dataclasses import replace

from canon.app.options import Options
from canon.app.review import decide
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.ingest.skipped import SkipError
from canon.interfaces.spreadsheet.corrections import choice_for, is_recorded
from canon.interfaces.spreadsheet.edits import EditFinder, RowEdit, UnmatchedError, lines
from canon.interfaces.spreadsheet.rows import Key, Row, rows
from canon.record.review import DECISION
from canon.review.choices import Verb, signer
from canon.review.results import Reviewed
from canon.store.results import Result
from canon.store.run import StoredRun

_LISTED = 20


class Imported(Record):
    """How many decisions of each kind a sheet gave."""

    accepted: int
    corrected: int
    confirmed: int
    reopened: int
    unchanged: int
    """Edits that the record already held, as when a file is imported twice."""
    results: tuple[Result, ...]
    """Those that were decided, as they now stand."""
    warnings: tuple[str, ...]
    """What was typed in the sheet and is not recorded."""


def import_sheet(run: StoredRun, content: bytes, by: str, options: Options) -> Imported:
    by, reviewed = signer(by), Reviewed(run)
    now = list(rows(reviewed))
    edits, warnings, problems = _edits(reviewed, now, content)
    choices, unchanged = [], 0
    for step, edit in sorted(edits.items()):
        try:
            choice = choice_for(edit, warnings)
        except UnmatchedError as error:
            problems.append(f"{edit.place}: {error}")
            continue
        if choice and (result := now[step].result) and (review := result.review):
            if is_recorded(choice, result, review):
                unchanged += 1
            else:
                choices.append(choice.but(replaces=review.decision) if review.by == by else choice)
    if problems:
        more = [f"And {len(problems) - _LISTED:,} more."] if len(problems) > _LISTED else []
        raise _refusal("\n".join([*problems[:_LISTED], *more]))
    verbs = Counter(choice.verb for choice in choices)
    return Imported(
        accepted=verbs[Verb.ACCEPT],
        corrected=verbs[Verb.CORRECT],
        confirmed=verbs[Verb.CONFIRM],
        reopened=verbs[Verb.REOPEN],
        unchanged=unchanged,
        results=tuple(decide(run, choices, by, options)) if choices else (),
        warnings=tuple(warnings),
    )


def _edits(reviewed: Reviewed, now: list[Row], content: bytes) -> tuple[dict[int, RowEdit], list[str], list[str]]:
    """With the warnings, and what cannot be matched."""
    try:
        keyed = [(line, Key.parse(line.cells["key"])) for line in lines(content)]
    except UnmatchedError as error:
        raise _refusal(str(error)) from error
    except SkipError as error:
        raise _refusal(f"The file cannot be read: {error}. Save it as XLSX or CSV.") from error
    finder = EditFinder(_as_written(reviewed, now, {key._replace(step=None) for _, key in keyed if key}))
    problems: dict[str, None] = {}
    for line, key in keyed:
        try:
            if key is None:
                raise UnmatchedError(f"{line.place()} has no key, so it is not a row that Canon wrote. Remove it.")
            finder.add(line, key)
        except UnmatchedError as error:
            problems[str(error)] = None
    return finder.edits, list(finder.warnings), list(problems)


def _as_written(reviewed: Reviewed, now: list[Row], keys: set[Key]) -> list[Row]:
    """The rows as they were when the file was written: without the decisions that came later."""
    run, ours = reviewed.run, Key.of(reviewed)
    write = f"canon report {run.run_id[:8]} --out FILE.xlsx"
    if not keys:
        raise _refusal(f"No row has Canon's column 'key', which a workbook hides. Work in a file from: {write}")
    if other := next((key.run for key in keys if key.run != ours.run), None):
        raise _refusal(f"The file is of run {other[:8]}, not {run.run_id[:8]}. Import it there; decisions carry over.")
    if len(keys) > 1 or (count := keys.pop().entries) > ours.entries:
        raise _refusal(f"Its rows come from several files, or from another store. Work in one file from: {write}")
    if count == ours.entries:
        return now
    entries = [entry for at, entry in enumerate(reviewed.decisions.entries) if at < count or entry.kind != DECISION]
    return list(rows(Reviewed(replace(run, read_entries=lambda kind: [e for e in entries if kind in (None, e.kind)]))))


def _refusal(message: str) -> ContractError:
    return ContractError("bad_sheet", f"{message}\nNothing was recorded.")
