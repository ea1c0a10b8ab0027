"""Writing a run to a file that the user named, at no cost to any other work."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from canon.core.canonical import sha256
from canon.core.crash_points import commit_point
from canon.core.errors import ContractError
from canon.core.operating_system import sync
from canon.core.output_files import check_target, input_error, replacing
from canon.core.seals import is_seal_unbroken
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
        if not path.is_file() or not (content := path.read_bytes()) or is_seal_unbroken(content):
            return
        from canon.app.existing_files import holds_questions, is_whole_bundle, text_unless_own

        if is_whole_bundle(content):
            return
        if (text := text_unless_own(content, path.name)) is not None:
            is_among = any(given and given.resolve() in path.resolve().parents for given in inputs)
            if is_among or (run and _is_a_source(path, content, run)):
                raise input_error(path, "one of the documents")
            if run and holds_questions(text, run):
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


def _is_a_source(path: Path, content: bytes, run: StoredRun) -> bool:
    """By its bytes or, since its folder may have moved and the file changed, by its name."""
    sources, spelt = run.inventory(), path.resolve().as_posix()
    return sha256(content) in sources.values() or any(spelt.endswith(f"/{source}") for source in sources)
