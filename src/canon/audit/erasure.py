"""What has to go when documents are erased, and what has to stay.

Blobs are shared by content, so it works like a garbage collector: a blob stays if anything that survives names it.
That also catches what a crash left behind, which no event names.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from canon.audit.inventory import Inventory
from canon.audit.lineage import Version
from canon.core.blobs import Blobs, MissingBlobError
from canon.core.canonical import sha256
from canon.record.citations import kept_document, kept_outline
from canon.record.contents import Content, run_contents
from canon.record.erasure import ERASURE, Erasure
from canon.record.format_1 import redacted
from canon.record.history import StepRecord
from canon.record.memo_calls import MEMO_CALL, MemoCall
from canon.record.plan import Example
from canon.record.review import DECISION, SIGNATURE, Decision, RunSignature
from canon.store.ledger_entry import LedgerEntry
from canon.store.run import StoredRun

_DIGEST = re.compile(rb"[0-9a-f]{64}")


@dataclass
class Sweep:
    """Give it every run and entry of the store: the dataset's own runs, then the other runs, then the entries."""

    tenant_id: str
    dataset_id: str
    dataset_key: str
    runs: frozenset[str]
    """The ids of the dataset's runs."""
    versions: frozenset[Version]
    """What goes. A name alone would not do: another document may have had it in another run."""
    is_whole: bool
    """Whether the whole dataset is erased, and with it the notes of all its decisions and signatures."""
    steps: dict[str, list[int]] = field(default_factory=dict)
    decisions: list[str] = field(default_factory=list)
    payloads: dict[str, dict[int, bytes]] = field(default_factory=dict)
    """By run and event, what stands in place of a payload of format 1."""
    doomed: set[str] = field(default_factory=set)
    kept: set[str] = field(default_factory=set)
    """Named by what survives of the runs that lose something."""
    others: set[str] = field(default_factory=set)
    """Named by anything else."""
    elsewhere: dict[str, None] = field(default_factory=dict)
    """The places that hold one of the documents too, and keep it."""
    _texts: dict[str, str] = field(default_factory=dict)
    """Of the documents, by digest, with white space collapsed."""
    _sources: dict[str, set[str]] = field(default_factory=dict)
    """By run, the names that the documents had in it."""
    _erased_steps: set[tuple[str, int]] = field(default_factory=set)

    def add_documents(self, run: StoredRun) -> None:
        """First note the text that goes, since examples in any run may repeat it."""
        seen: set[str] = set()
        for record in _all_steps(run):
            seen.update(record.retrieved, (place.document for place in record.evidence))
        for document in seen:
            self._is_erased(document, run.blobs)

    def add_run(self, run: StoredRun) -> None:
        summary, inventory = run.summary, Inventory(run.inventory())
        is_same_tenant = summary.tenant_id == self.tenant_id
        in_dataset = run.run_id in self.runs
        sources = (
            {source for source, _ in self.versions.intersection(inventory.digests.items())} if in_dataset else set()
        )
        had_sources, self._sources[run.run_id] = bool(sources), sources
        candidates = run.header.plan.examples if is_same_tenant else ()
        examples = {example.sha256 for example in candidates if self.repeats(example.read_from(run.blobs))}
        named = {run.header.dataset.inventory, *(example.sha256 for example in run.header.plan.examples)}
        doomed, steps = set(examples), []
        for record, contents in run_contents(run.header.plan, _all_steps(run), run.blobs):
            index = record.step.index
            documents = {name for item in contents for name in item.documents} if had_sources else ()
            gone = {name for name in documents if self._is_erased(name, run.blobs)}
            if had_sources and not record.is_erased and _loses_result(record, gone, inventory, sources):
                steps.append(index)
            is_guided = any(example.sha256 in examples for example in run.header.plan.steps[index].subject.examples)
            prompts = {digest for effect in record.effects for digest in effect.kept} if is_guided else set()
            for item in contents:
                is_doomed = not gone.isdisjoint(item.documents) or item.digest in prompts
                (doomed if is_doomed else named).add(item.digest)
                if not is_doomed and item.digest in self._texts and item.digest not in run.erased.blobs:
                    self._note_copy(run, item)
        named -= examples | run.erased.blobs
        if not (had_sources or examples):
            mentioned = {found.decode() for event in run.read_events() for found in _DIGEST.findall(event.content)}
            self.others |= named if run.erased.blobs else named | mentioned
            return
        self.steps[run.run_id] = steps
        self.doomed |= doomed - run.erased.blobs
        self.kept |= named
        self._erased_steps.update((run.run_id, index) for index in steps)
        if run.header.format == 1 and (payloads := redacted(run.read_events(), set(steps))):
            self.payloads[run.run_id] = payloads

    def add_entries(self, entries: list[LedgerEntry], blobs: Blobs) -> None:
        earlier = {digest for entry in entries if entry.kind == ERASURE for digest in entry.read(Erasure).blobs}
        for entry in entries:
            if entry.kind == MEMO_CALL:
                call = entry.read(MemoCall)
                held = (digest for digest in call.effect.kept if digest in blobs)
                (self.doomed if call.run_id in self.runs else self.others).update(held)
            if entry.kind not in (DECISION, SIGNATURE):
                continue
            made = entry.read(Decision) if entry.kind == DECISION else entry.read(RunSignature)
            if made.remarks in earlier:
                continue
            in_dataset = made.run_id in self.runs
            is_doomed = in_dataset and (self.is_whole or (isinstance(made, Decision) and self._rests_on_erased(made)))
            (self.doomed if is_doomed else self.kept).add(made.remarks)
            if isinstance(made, Decision):
                if is_doomed:
                    self.decisions.append(entry.id)
                for source, document in made.seen.items():
                    if source in self._sources.get(made.run_id, ()):
                        self.doomed.update(_parts(document, blobs))
                    elif any(place.document == document for place in made.cited):
                        (self.kept if in_dataset else self.others).update(_parts(document, blobs))

    def erasure(self, by: str, reason: str) -> Erasure:
        return Erasure(
            dataset_id=self.dataset_id,
            dataset_key=self.dataset_key,
            sources=tuple(sorted({source for source, _ in self.versions})),
            by=by,
            reason=reason,
            steps={run_id: tuple(steps) for run_id, steps in self.steps.items()},
            decisions=tuple(self.decisions),
            blobs=tuple(sorted(self.doomed - self.kept)),
            redacted={run: {at: sha256(new) for at, new in events.items()} for run, events in self.payloads.items()},
        )

    def _is_erased(self, document: str, blobs: Blobs) -> bool:
        """Whether it is one of the documents to be erased. If so, its text is noted."""
        try:
            outline = kept_outline(blobs, document)
        except MissingBlobError as error:
            if error.is_damage:
                raise
            return False
        is_erased = (outline.source, outline.original_sha256) in self.versions
        if is_erased and outline.text_sha256 not in self._texts:
            self._texts[outline.text_sha256] = " ".join(kept_document(blobs, document).text.decode().split())
        return is_erased

    def _rests_on_erased(self, decision: Decision) -> bool:
        is_cited = any(place.source in self._sources.get(decision.run_id, ()) for place in decision.cited)
        return is_cited or (decision.run_id, decision.step_index) in self._erased_steps

    def repeats(self, example: Example) -> bool:
        """Whether it stands in one of the documents. A lesson names its document by the SHA-256 of its bytes."""
        if example.is_lesson:
            return any(digest in example.text for _, digest in self.versions)
        return bool(example.text) and any(example.text in text for text in self._texts.values())

    def _note_copy(self, run: StoredRun, item: Content) -> None:
        summary, source = run.summary, kept_outline(run.blobs, min(item.documents)).source
        place = f"{source} in the dataset {summary.dataset_id}"
        self.elsewhere[place if summary.tenant_id == self.tenant_id else "another tenant's runs"] = None


def _loses_result(record: StepRecord, gone: set[str], inventory: Inventory, sources: set[str]) -> bool:
    """If it cites one of the documents, was asked of them alone, or is a user's step that was handed them."""
    if record.step.subject.text is None:
        return bool(gone)
    cited = {place.source for place in record.conclusion.cited}
    in_scope = inventory.in_scope(record.step.subject.scope)
    return not sources.isdisjoint(cited) or (bool(in_scope) and sources.issuperset(in_scope))


def _all_steps(run: StoredRun) -> Iterator[StepRecord]:
    """Those that have ended, then those that an unfinished run has begun."""
    history = run.history()
    yield from history.steps()
    yield from history.open.values()


def _parts(document: str, blobs: Blobs) -> list[str]:
    with suppress(MissingBlobError):
        outline = kept_outline(blobs, document)
        return [document, outline.text_sha256, outline.original_sha256]
    return []
