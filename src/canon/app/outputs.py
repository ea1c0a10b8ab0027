"""Writing a run to a file that the user named, at no cost to any other work."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from canon.core.canonical import sha256
from canon.core.crash_points import commit_point
from canon.core.errors import CanonError, ContractError
from canon.core.operating_system import sync
from canon.core.output_files import check_target, input_error, replacing
from canon.core.seals import is_seal_unbroken
from canon.ingest.extraction import layout_of
from canon.ingest.file_types import ARCHIVES, format_of
from canon.ingest.own_output import has_own_head
from canon.ingest.skipped import SkipError, SkipReason
from canon.store.run import StoredRun


@dataclass(frozen=True)
class Output:
    """It replaces only a file that Canon wrote and nobody has changed or, with `force`, any that is no input."""

    path: Path
    suffixes: Collection[str]
    force: bool = False
    inputs: tuple[Path | None, ...] = ()
    """The files that the command reads, and the folder of its documents."""

    def check(self, run: StoredRun | None = None) -> None:
        """Without the run, before the work starts."""
        path, inputs = self.path, (*self.inputs, Path(run.header.dataset.location) if run else None)
        check_target(path, self.suffixes, inputs)
        if not path.is_file() or not (content := path.read_bytes()) or _is_as_written(content):
            return
        if (text := _text_unless_own(content, path.name)) is not None:
            is_among = any(given and given.resolve() in path.resolve().parents for given in inputs)
            if is_among or (run and sha256(content) in run.inventory().values()):
                raise input_error(path, "one of the documents")
            if run and _holds_questions(text, run):
                raise input_error(path, "the file of this run's questions")
        if not self.force:
            why = "Canon did not write it" if text is not None else "it may hold changes made since Canon wrote it"
            raise ContractError("file_exists", f"{path} exists, and {why}. Name another file, or give --force.")

    def write(self, run: StoredRun, make: Callable[[], bytes]) -> None:
        """The file appears whole, or not at all."""
        self.check(run)
        with replacing(self.path) as draft:
            draft.write_bytes(make())
            with draft.open("r+b") as file:
                sync(file.fileno())
            commit_point("output_written")


def _is_as_written(content: bytes) -> bool:
    """A bundle needs no seal: any change to it shows."""
    if content.startswith(b"PK") and has_own_head(content):
        from canon.audit.bundle.verify import verify_bundle  # It loads the cryptography, which is slow.

        with suppress(CanonError):
            return bool(verify_bundle(content, None))
    return is_seal_unbroken(content)


def _text_unless_own(content: bytes, name: str) -> str | None:
    """None for a file that Canon wrote."""
    if has_own_head(content):
        return None
    try:
        return layout_of(content, kind).text if (kind := format_of(name)) and kind not in ARCHIVES else ""
    except SkipError as error:
        return None if error.code == SkipReason.OWN_OUTPUT else ""


def _holds_questions(text: str, run: StoredRun) -> bool:
    """The record does not say which file they came from."""
    asked, text = {step.subject.text for step in run.header.plan.steps if step.subject.text}, " ".join(text.split())
    return 2 * sum(question in text for question in asked) > len(asked)
