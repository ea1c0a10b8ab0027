"""A folder or a file as one dataset: its documents, what was left out, and one hash for all of it."""

import fnmatch
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import orjson

from canon.core.canonical import fingerprint, sha256
from canon.core.errors import CanonError, ContractError
from canon.core.phrases import did_you_mean
from canon.core.progress import Progress, silent
from canon.ingest import cache
from canon.ingest.extraction import extract
from canon.ingest.file_types import ARCHIVES
from canon.ingest.inventory import Entry, deserialise, inventory, serialise
from canon.ingest.selection import Selection
from canon.ingest.skipped import SkipError, Skipped, SkipReason
from canon.ingest.versions import extractor_versions
from canon.ingest.walk import File, file_or_skipped, walk
from canon.record.documents import Document
from canon.record.scopes import as_path, in_scope

_EVERYTHING = Selection()


@dataclass(frozen=True, eq=False)
class Dataset:
    hash: str
    """Of the sources and their original bytes, skipped ones included, unless Canon wrote them. Times, place and
    extractors play no part."""
    entries: dict[str, Entry] = field(repr=False)
    """By source, in order."""
    skipped: tuple[Skipped, ...]
    root: Path | None
    """The folder that holds the originals. An unpacked dataset has none, and holds its documents itself."""
    held: dict[str, bytes] = field(default_factory=dict, repr=False)
    hash_with_outputs: str | None = None
    """If the folder holds files that Canon wrote, the hash that it had up to 0.2.0, which counted those too."""

    def declared_as(self, digest: str) -> Self:
        """Under its older hash, where that is the one that a manifest knows it by."""
        return replace(self, hash=digest) if digest == self.hash_with_outputs else self

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return tuple(self.entries)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return tuple(f"{source}: {entry.note}." for source, entry in self.entries.items() if entry.note)

    @cached_property
    def language(self) -> str:
        """The ISO 639-1 code of the language that most of the text is in."""
        sizes: Counter[str] = Counter()
        for entry in self.entries.values():
            sizes[entry.language] += entry.text_size
        return sizes.most_common(1)[0][0] if sizes else "en"

    @cached_property
    def extractors(self) -> dict[str, str]:
        """The version of each stage that these documents went through. No other can change what they say."""
        stages = {"passages", *(entry.format for entry in self.entries.values())}
        stages |= {"containers" for entry in self.entries.values() if entry.member}
        return {stage: version for stage, version in extractor_versions().items() if stage in stages}

    def document(self, source: str) -> Document:
        return self.documents([source])[0]

    def documents(self, sources: Sequence[str]) -> list[Document]:
        return [deserialise(content, source) for source, content in zip(sources, self._stored(sources), strict=True)]

    def original(self, document: Document) -> bytes:
        """The bytes that the document was read from, as they are on disk now."""
        return self._original(self._entry(document.source), document.outline.original_sha256)

    def matching(self, scope: str | None) -> tuple[str, ...]:
        if not (found := in_scope(scope, self.sources)):
            hint = self._hint(as_path(scope or ""))
            raise ContractError("bad_scope", f"The scope {scope!r} matches no document{hint}")
        return found

    def text_size(self, scope: str | None) -> int:
        """In bytes, of the documents in scope."""
        return sum(self.entries[source].text_size for source in in_scope(scope, self.sources))

    def part(self, sources: Iterable[str]) -> "Dataset":
        """Enough of the dataset for another process to load these documents."""
        entries = {source: self.entries[source] for source in sources}
        held = {entry.key: self.held[entry.key] for entry in entries.values()} if self.held else {}
        return Dataset(self.hash, entries, (), self.root, held)

    def pack(self) -> bytes:
        """The documents without their originals, for a worker that shares no disk."""
        documents = [content.decode() for content in self._stored(self.sources)]
        skipped = [item.to_json() for item in self.skipped]
        packed = orjson.dumps([self.hash, list(self.entries.values()), skipped, documents], default=tuple)
        return zlib.compress(packed, 1)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        digest, rows, skipped, documents = orjson.loads(zlib.decompress(packed))
        entries = list(map(Entry._make, rows))
        held = {entry.key: document.encode() for entry, document in zip(entries, documents, strict=True)}
        by_source = {entry.source: entry for entry in entries}
        return cls(digest, by_source, tuple(map(Skipped.model_validate, skipped)), None, held)

    def _stored(self, sources: Sequence[str]) -> list[bytes]:
        entries = [self._entry(source) for source in sources]
        keys = [entry.key for entry in entries]
        found = self.held or cache.get_many(keys)
        rebuilt = {
            key: serialise(extract(self._original(entry, entry.sha256), entry.format))
            for key, entry in zip(keys, entries, strict=True)
            if key not in found
        }
        cache.put(rebuilt)
        return [found.get(key) or rebuilt[key] for key in keys]

    def _original(self, entry: Entry, digest: str) -> bytes:
        if self.root is None:
            raise CanonError("no_original", f"A packed dataset does not hold the original of {entry.source}.")
        try:
            content = entry.read(self.root)
        except OSError as error:
            raise CanonError("source_changed", f"Cannot read {entry.source} any more: {error.strerror}.") from error
        except SkipError as error:
            raise CanonError("source_changed", f"Cannot read {entry.source} any more: {error.message}.") from error
        if sha256(content) != digest:
            raise CanonError(
                "source_changed",
                f"{entry.source} has changed since it was read. Run the command again, with --strict-determinism if "
                "the file's times do not show the change.",
            )
        return content

    def _entry(self, source: str) -> Entry:
        if source not in self.entries:
            raise ContractError("unknown_source", f"The dataset has no document {source!r}{self._hint(source)}")
        return self.entries[source]

    def _hint(self, wanted: str) -> str:
        if skipped := [item for item in self.skipped if fnmatch.fnmatchcase(item.source, wanted)]:
            return f": {_described(skipped[0])} was skipped."
        return "." + (did_you_mean(wanted, self.sources) or " `canon dataset scan` lists the sources.")


def scan(
    path: Path | str,
    selection: Selection = _EVERYTHING,
    *,
    leave_out: Iterable[Path] = (),
    rehash: bool = False,
    progress: Progress = silent,
) -> Dataset:
    """Read a folder or one file. `rehash` trusts no file's size and times to show that it is unchanged."""
    given = Path(path)
    try:
        is_folder = given.resolve(strict=True).is_dir()
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ContractError("no_documents", f"Cannot read {given}: {reason}. Name a folder or a file.") from error
    root = given.resolve() if is_folder else given.parent.resolve()
    found = list(walk(root, selection, leave_out)) if is_folder else [file_or_skipped(given, given.name)]
    files = sorted(item for item in found if isinstance(item, File))
    skipped = [item for item in found if isinstance(item, Skipped)]
    contents = [(item.source, item.reason.value) for item in skipped]
    entries: dict[str, Entry] = {}
    is_wanted = selection.matcher()
    inventoried = inventory(root, files, is_wanted, f"{given.resolve()} {selection}", rehash, progress)
    opened = {entry.file for entry in inventoried if entry.member}
    for entry in inventoried:
        source, is_archive = entry.source, entry.format in ARCHIVES and not entry.reason
        if is_archive and source not in opened:  # The selection leaves none of its members.
            continue
        if not entry.member or selection != _EVERYTHING:  # Otherwise its container's bytes stand for it.
            contents.append((source, entry.sha256 or f"{entry.size} bytes"))
        if is_archive:
            continue
        if not entry.reason and source in entries:
            repeat = f"line {entry.line} repeats the id of line {entries[source].line}"
            entry = entry.skipped(SkipReason.DUPLICATE, repeat if entry.line else "another document has its name")
        if entry.reason:
            skipped.append(Skipped(source=source, reason=SkipReason(entry.reason), detail=entry.note))
        else:
            entries[source] = entry
    skipped.sort(key=lambda item: item.source)
    if not entries:
        raise ContractError(
            "no_documents", f"{given} holds no document that Canon can read. {_why(skipped, selection)}"
        )
    own = {item.source for item in skipped if item.reason is SkipReason.OWN_OUTPUT}
    digest = _hash_of(item for item in contents if item[0] not in own)
    older = _hash_of(contents) if own else None
    return Dataset(digest, dict(sorted(entries.items())), tuple(skipped), root, hash_with_outputs=older)


def _hash_of(contents: Iterable[tuple[str, str]]) -> str:
    return f"sha256:{fingerprint(sorted(contents))}"


def _why(skipped: list[Skipped], selection: Selection) -> str:
    if not skipped:
        return "It is empty." if selection == _EVERYTHING else "Check --include and --exclude: they leave no file."
    more = f"; and {len(skipped) - 5:,} more" if len(skipped) > 5 else ""
    return f"Skipped: {'; '.join(map(_described, skipped[:5]))}{more}."


def _described(item: Skipped) -> str:
    return f"{item.source} ({item.reason}: {item.detail})"
