"""A run directory: all that is needed to verify and to replay one piece of reasoning, under a manifest of digests."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import RootModel

from canon.checks.trace.case import Case
from canon.checks.trace.review import run_checks
from canon.core.blobs import MemoryBlobs
from canon.core.canonical import content_id, fingerprint, sha256
from canon.core.config_files import Model, parse_json, validate
from canon.core.errors import CanonError, ContractError
from canon.core.records import Json, Record
from canon.export.reason.trace_file import parse_trace
from canon.export.step_file import BLOBS, STEP, StepFile
from canon.reason.traces import Reasoning, reasoning
from canon.reason.verification import FileFault, VerificationMode, VerificationReport, make_report
from canon.record.history import StepRecord
from canon.record.output import NO_OUTPUT
from canon.record.plan import Subject
from canon.record.reasoning.claims import Digest
from canon.record.reasoning.plan import Plan
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import EvidenceRef, EvidenceRegistered, RuntimeDescriptor, Trace, is_inner_path
from canon.store.results import Result

SPEC, PLAN, TRACE, REPORT = "spec.json", "plan.json", "trace.jsonl", "verify.json"
FINGERPRINT, META, MANIFEST = "fingerprint.txt", "run_meta.json", "manifest.json"
LATER_REPORT, REPLAYED_TRACE = "verify.verify.json", "replay/trace.jsonl"
EDITION = "checks_edition"
"""The key in a trace's metadata. The traces of 0.1.0 and 0.2.0 have none, and are judged by edition 1."""

_Manifest = RootModel[dict[str, Digest]]


class RunMeta(Record):
    run_id: str
    spec_id: str
    plan_id: str
    trace_id: str
    preset: str
    seed: int
    runtime: str
    runtime_descriptor: RuntimeDescriptor
    runtime_fingerprint: str
    invariant_checksum: str
    """Ties the plan and the trace's bytes to the runtime."""
    schema_version: int = 1
    producer_version: str
    reader: dict[str, Json]
    dataset_hash: str | None


def run_id(spec_id: str, preset: str, seed: int, runtime: RuntimeDescriptor) -> str:
    return content_id("run", [spec_id, preset, seed, fingerprint(runtime)])


def invariant_checksum(plan_id: str, trace: bytes, runtime: RuntimeDescriptor) -> str:
    return fingerprint([plan_id, sha256(trace), runtime])


def filed_trace(trace: Trace, record: StepRecord) -> Trace:
    """The trace as a directory holds it: evidence names its file, and the metadata the checks. Its id is the same."""
    events = (
        event.but(evidence=event.evidence.but(content_path=f"evidence/{event.evidence.id}.txt"))
        if isinstance(event, EvidenceRegistered)
        else event
        for event in trace.events
    )
    return trace.but(events=tuple(events), metadata=trace.metadata | {EDITION: (record.output or NO_OUTPUT).edition})


@dataclass(frozen=True)
class RunDirectory:
    """Reads and writes nothing outside `root`, whatever a path in a record or a link on disk says."""

    root: Path

    @classmethod
    def of(cls, trace: Path) -> "RunDirectory":
        """The run that a trace file, or a replay's, belongs to."""
        folder = trace.absolute().parent
        return cls(folder.parent if folder.name == "replay" else folder)

    def read(self, name: str) -> bytes:
        path = self._inside(name)
        try:
            if path.is_file():
                return path.read_bytes()
        except OSError as error:
            raise ContractError("bad_run", f"Cannot read {name} in {self.root}: {error.strerror}.") from error
        raise ContractError("bad_run", f"The run directory has no file {name}.")

    def write(self, name: str, content: bytes) -> Path:
        path = self._inside(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise CanonError("cannot_write", f"Cannot write {name} in {self.root}: {error.strerror}.") from error
        return self.root / name

    def load(self, model: type[Model], name: str) -> Model:
        where = str(self.root / name)
        return validate(model, parse_json(self.read(name), "run", where), "run", where)

    def manifest(self) -> dict[str, str]:
        return self.load(_Manifest, MANIFEST).root

    def blobs(self) -> MemoryBlobs:
        blobs = MemoryBlobs()
        for name in self.manifest():
            if name.startswith(BLOBS):
                blobs.put(self.read(name))
        return blobs

    def evidence(self, reference: EvidenceRef) -> bytes:
        if not reference.content_path:
            raise ContractError("bad_run", "it names no file")
        return self.read(reference.content_path)

    def faults(self, trace: bytes) -> list[FileFault]:
        """How the files, and this trace, depart from what the run's manifest and metadata record."""
        try:
            faults = list(self._unlike_manifest(self.manifest(), trace))
        except CanonError as error:
            faults = [FileFault(error.message, is_warning=self._lacks(MANIFEST))]
        if all(fault.is_warning for fault in faults) and not any(map(self._lacks, (META, FINGERPRINT))):
            faults += map(FileFault, self._mismatches(trace))
        return faults

    def demand_intact(self, trace: bytes) -> None:
        if faults := self.faults(trace):
            raise ContractError(
                "run_altered",
                f"{self.root} does not match its manifest: {faults[0].message.rstrip('.')}. `canon reason verify` "
                "lists every difference. Restore the directory, or move it away and run again.",
            )

    def verify(
        self, trace: bytes, where: str, plan: Plan | None = None, mode: VerificationMode = VerificationMode.STRICT
    ) -> VerificationReport:
        parsed = parse_trace(trace, where)
        spec = self.load(ProblemSpec, SPEC)
        derive = (lambda: self.derived(spec, {})[0].trace) if EDITION in parsed.metadata else None
        case = Case(spec, plan or self.load(Plan, PLAN), parsed, self.evidence, derive=derive)
        return make_report(parsed.id, run_checks(case), self.faults(trace), mode)

    def derived(self, spec: ProblemSpec, contract: dict[str, Json]) -> tuple[Reasoning, Result]:
        """What follows from the step's record. Directories of 0.1.0 and 0.2.0 hold no such record."""
        step, blobs = self.load(StepFile, STEP), self.blobs()
        try:
            record = step.concluded(spec.rules.job, Subject("q1", spec.description, spec.rules.scope), blobs)
            made = reasoning(spec, record, blobs, contract)
            return replace(made, trace=filed_trace(made.trace, record)), Result.of(record, blobs)
        except (ValueError, LookupError, TypeError) as error:
            raise ContractError("bad_run", f"{STEP} in {self.root} is not the record of a step.") from error

    def _unlike_manifest(self, manifest: dict[str, str], trace: bytes) -> Iterator[FileFault]:
        kept = sorted([*self.root.glob("evidence/*.txt"), *self.root.glob("provenance/**/[!.]*")])
        needed = [SPEC, PLAN, TRACE, REPORT, FINGERPRINT, META]
        needed += [path.relative_to(self.root).as_posix() for path in kept if not path.is_dir()]
        yield from (FileFault(f"{name} is not listed", is_warning=True) for name in needed if name not in manifest)
        for name, digest in manifest.items():
            try:
                if sha256(self.read(name)) != digest:
                    yield FileFault(f"{name} has changed")
                elif name == TRACE and sha256(trace) != digest:
                    yield FileFault("the trace is not the one that this run wrote")
            except CanonError as error:
                yield FileFault(error.message, is_warning=self._lacks(name))

    def _lacks(self, name: str) -> bool:
        return is_inner_path(name) and not os.path.lexists(self.root / name)

    def _mismatches(self, trace: bytes) -> list[str]:
        try:
            meta, spec, plan = self.load(RunMeta, META), self.load(ProblemSpec, SPEC), self.load(Plan, PLAN)
        except CanonError as error:
            return [error.message]
        runtime, digest = meta.runtime_descriptor, sha256(trace)
        recorded = meta.run_id, meta.spec_id, meta.plan_id, meta.invariant_checksum
        actual = run_id(spec.id, meta.preset, meta.seed, runtime), spec.id, plan.id
        breaches = {
            f"{FINGERPRINT} is not the trace's digest": self.read(FINGERPRINT).strip() != digest.encode(),
            f"{META} is not this run's": recorded != (*actual, invariant_checksum(plan.id, trace, runtime)),
        }
        return [breach for breach, found in breaches.items() if found][:1]

    def _inside(self, name: str) -> Path:
        try:
            if is_inner_path(name) and (path := (self.root / name).resolve()).is_relative_to(self.root.resolve()):
                return path
        except (OSError, RuntimeError, ValueError) as error:
            raise ContractError("bad_run", f"Cannot follow {name!r} in {self.root}: {error}.") from error
        raise ContractError("path_escapes", f"{name!r} leads out of the run directory.")
