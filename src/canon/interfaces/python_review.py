"""`canon.review`: each function is the command of the same name. A refusal raises `ContractError`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack

from canon.app import review, review_list
from canon.app.options import Options
from canon.core.config_files import read_config, validate
from canon.interfaces import files, spreadsheet
from canon.interfaces.questionnaire import filling
from canon.record.review import ReviewSummary
from canon.review import versions
from canon.review.choices import Choice
from canon.review.happenings import Happening, happenings
from canon.review.results import Run
from canon.store.results import Result
from canon.store.run import StoredRun


class Where(TypedDict, total=False):
    db_path: str | os.PathLike[str]
    tenant_id: str


class About(Where, total=False):
    scope: str | None
    note: str
    replaces: str | None
    """The `review.decision` that the person saw, or "" for none. It is needed to decide over another's decision."""


def show(run: Run | str, *, as_signed: bool = False, **where: Unpack[Where]) -> Run:
    """The run as it now stands. A run is given as itself, as its id or the start of that, or as "latest"."""
    stored = _open(run, **where)[0]
    return Run.of(versions.as_signed(stored) if as_signed else stored)


def accept(run: Run | str, id: str | int, *, by: str, **about: Unpack[About]) -> Result:
    """Agree with what Canon found."""
    return _decide_one(run, by, about, verb="accept", id=id)


def take(run: Run | str, id: str | int, *, by: str, **about: Unpack[About]) -> Result:
    """Take the passage that is shown as "Possibly" for the answer."""
    return _decide_one(run, by, about, verb="take", id=id)


def correct(
    run: Run | str,
    id: str | int,
    *,
    by: str,
    answer: str | None = None,
    status: str | None = None,
    quotes: Iterable[str | Mapping[str, Any]] = (),
    **about: Unpack[About],
) -> Result:
    """Give another answer or status. A quote is its text, or a mapping with `text` and `source`."""
    given = [quotes] if isinstance(quotes, str | Mapping) else list(quotes)
    return _decide_one(run, by, about, verb="correct", id=id, answer=answer, status=status, quotes=given)


def confirm(run: Run | str, id: str | int, *, by: str, **about: Unpack[About]) -> Result:
    """Say that a stale decision still holds, or take the one that is suggested."""
    return _decide_one(run, by, about, verb="confirm", id=id)


def reopen(run: Run | str, id: str | int, *, by: str, **about: Unpack[About]) -> Result:
    """Withdraw a decision. It stays in the record."""
    return _decide_one(run, by, about, verb="reopen", id=id)


def decide(run: Run | str, decisions: Iterable[Mapping[str, Any]], *, by: str, **where: Unpack[Where]) -> list[Result]:
    """Record many decisions, or none of them. Each is a mapping with `verb`, `id` and that verb's arguments."""
    choices = [validate(Choice, dict(given), "decision", "A decision") for given in decisions]
    stored, options = _open(run, **where)
    return review.decide(stored, choices, by, options)


def write_sheet(run: Run | str, path: str | os.PathLike[str], *, force: bool = False, **where: Unpack[Where]) -> None:
    """Write the run as an .xlsx or a .csv file, as `canon report` does."""
    files.write_run(_open(run, **where)[0], Path(path), force=force)


def write_report(
    run: Run | str, path: str | os.PathLike[str], *, internal: bool = False, force: bool = False, **where: Unpack[Where]
) -> None:
    """Write the run as an .html page. An `internal` one has the notes, and the text around each quote."""
    files.write_run(_open(run, **where)[0], Path(path), force=force, is_internal=internal)


def write_memo(
    run: Run | str,
    path: str | os.PathLike[str],
    *,
    reader: str | None = None,
    base_url: str | None = None,
    force: bool = False,
    **where: Unpack[Where],
) -> None:
    """Write the run as a .docx memo. `reader` names a chat model to word its findings."""
    files.write_run(_open(run, **where)[0], Path(path), force=force, chat=files.chat_model(reader, base_url))


def fill_questionnaire(
    run: Run | str,
    questionnaire: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    column: str | None = None,
    force: bool = False,
    **where: Unpack[Where],
) -> filling.FilledIn:
    """Write a copy of the file that the questions came in, with the answers, and give what the sender has to check."""
    return filling.fill_questionnaire(_open(run, **where)[0], Path(questionnaire), Path(path), column, force=force)


def import_sheet(
    run: Run | str,
    path: str | os.PathLike[str],
    *,
    by: str,
    edits_by: str | None = None,
    as_named: bool = False,
    **where: Unpack[Where],
) -> "spreadsheet.Imported":
    """`canon review import`: record what was accepted and corrected in such a file, or nothing."""
    stored, options = _open(run, **where)
    return spreadsheet.import_sheet(stored, read_config(Path(path), "sheet"), by, options, edits_by, as_named)


def sign(
    run: Run | str, *, by: str, note: str = "", digest: str | None = None, **where: Unpack[Where]
) -> ReviewSummary:
    """With the `review.digest` of a run as it was shown, it refuses if anything has been decided since."""
    stored, options = _open(run, **where)
    return review.sign(stored, by, options, note, digest)


def history(run: Run | str, **where: Unpack[Where]) -> list[Happening]:
    """Every decision, signature and erasure of a review, oldest first."""
    return happenings(_open(run, **where)[0])


def archive(run: Run | str, *, undo: bool = False, **where: Unpack[Where]) -> None:
    """Take a review off the lists, or put it back. Its record stays."""
    stored, options = _open(run, **where)
    review_list.archive(stored, options.store(), undo=undo)


def _decide_one(run: Run | str, by: str, about: About, **choice: object) -> Result:
    given: dict[str, Any] = dict(about)
    where = {key: given.pop(key) for key in Where.__optional_keys__ & given.keys()}
    return decide(run, [choice | given], by=by, **where)[0]


def _open(
    run: Run | str, db_path: str | os.PathLike[str] | None = None, tenant_id: str | None = None
) -> tuple[StoredRun, Options]:
    options = Options(Path(db_path) if db_path else None, tenant_id)
    return options.store().open(run if isinstance(run, str) else run.run_id), options
