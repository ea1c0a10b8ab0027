"""What the sender of a filled questionnaire is told."""

from pathlib import Path
from textwrap import shorten

from canon.core.errors import ContractError
from canon.core.records import Json
from canon.interfaces.cli.terminal import warn
from canon.interfaces.questionnaire.filling import fill_questionnaire, output_for
from canon.store.run import StoredRun


def fill_and_tell(run: StoredRun, original: Path, out: Path, column: str | None, force: bool) -> dict[str, Json]:
    """The doubts go to standard error, and are given back for --json."""
    told = fill_questionnaire(run, original, out, column, force=force)
    for one in told.doubts:
        warn(f"{shorten(one.question, 70, placeholder='…')} {one.why}", one.place[0].upper() + one.place[1:])
    unread = f" Nobody has reviewed {told.not_reviewed:,} of the answers." if told.not_reviewed else ""
    warn(f"{told.answered:,} of {told.questions:,} questions, in {out}.{unread}", "Answered", "green")
    return {"questionnaire": told.to_json()}


def check_fill(fill: Path, file: Path | None, docs: Path, force: bool, is_each: bool) -> Path:
    """Gives the questionnaire."""
    if not file or is_each:
        raise ContractError("bad_usage", "--fill needs a questionnaire as the file to read, and no --each.")
    output_for(file, fill, docs, force=force).check()
    return file
