"""What an erasure takes of the files that the service keeps beside the store."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from pydantic import ValidationError

from canon.app.options import Options
from canon.app.tenant_files import HELD, home_of, review_folder
from canon.audit.erasure import Sweep
from canon.core.canonical import decode, encode
from canon.core.output_files import replacing
from canon.core.records import Json
from canon.export.step_file import BLOBS
from canon.record.documents import Outline
from canon.record.header import DIRECTORY
from canon.record.plan import Example
from canon.store.run import StoredRun


@dataclass
class Served:
    to_delete: list[Path] = field(default_factory=list)
    to_rewrite: dict[Path, bytes] = field(default_factory=dict)
    """Lists of questions, and reviews that have not begun, without the examples that repeat a document."""
    of_others: list[Path] = field(default_factory=list)
    """Directories that hold the same bytes, read from another folder."""

    @classmethod
    def find(cls, sweep: Sweep, runs: list[StoredRun], options: Options) -> "Served":
        """`runs` are all of the store's."""
        found, home = cls(), home_of(options)
        for run_id in sweep.steps.keys() & sweep.runs:
            folder = review_folder(options, run_id)
            found.to_delete += filter(Path.exists, [folder if sweep.is_whole else folder / HELD])
        for path in (*home.glob("lists/*/*.json"), *home.glob("starts/*.json")):
            if (kept := _without_examples(content := decode(path.read_bytes()), sweep)) != content:
                found.to_rewrite[path] = encode(kept)
        found._add_directories(sorted(home.glob("runs/*/")), sweep, runs)
        return found

    @property
    def paths(self) -> list[Path]:
        return [*self.to_delete, *self.to_rewrite]

    def erase(self) -> None:
        for path in self.to_delete:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        for path, content in self.to_rewrite.items():
            with replacing(path) as draft:
                draft.write_bytes(content)

    def _add_directories(self, directories: list[Path], sweep: Sweep, runs: list[StoredRun]) -> None:
        """One that 0.2.0 wrote has no run in the store, so it is told by its documents and the folder that it names."""
        exported = {PurePath(named).name: run.run_id for run in runs if (named := run.header.platform.get(DIRECTORY))}
        places = [PurePath(run.header.dataset.location) for run in runs if run.run_id in sweep.runs]
        names, digests = ({version[at] for version in sweep.versions} for at in (0, 1))
        for directory in directories:
            outlines = list(_outlines(directory))
            has_bytes = any(outline.original_sha256 in digests for outline in outlines)
            if run_id := exported.get(directory.name):
                is_ours = run_id in sweep.runs and has_bytes
            else:
                corpus = _corpus(directory)
                is_here = any(place.parts[len(place.parts) - len(corpus) :] == corpus for place in places)
                is_ours = is_here and (has_bytes or (bool(corpus) and any(one.source in names for one in outlines)))
            if is_ours or has_bytes:
                (self.to_delete if is_ours else self.of_others).append(directory)


def _without_examples(content: Json, sweep: Sweep) -> Json:
    if isinstance(content, list):
        return [_without_examples(item, sweep) for item in content]
    if not isinstance(content, dict):
        return content
    kept = {key: _without_examples(value, sweep) for key, value in content.items()}
    if examples := content.get("examples"):
        texts = examples.splitlines() if isinstance(examples, str) else examples
        if any(gone := [sweep.repeats(Example.of(str(text))) for text in texts]):
            kept["examples"] = [text for text, is_gone in zip(texts, gone, strict=True) if not is_gone]
    return kept


def _outlines(directory: Path) -> Iterator[Outline]:
    for blob in (directory / BLOBS).glob("*"):
        with suppress(ValidationError):  # Most are texts, originals and replies.
            yield Outline.model_validate_json(blob.read_bytes())


def _corpus(directory: Path) -> tuple[str, ...]:
    """The parts of the path that its problem names, from the data root."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return PurePath(decode((directory / "spec.json").read_bytes())["constraints"]["corpus_path"]).parts
    return ()
