"""What a piece of reasoning puts into its run directory, and how it gets there whole or not at all."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from canon.checks.trace.case import Case
from canon.checks.trace.review import run_checks
from canon.core.blobs import Blobs
from canon.core.canonical import encode, fingerprint, sha256
from canon.core.errors import CanonError
from canon.core.records import Json
from canon.core.version import VERSION
from canon.export.reason.directory import (
    FINGERPRINT,
    MANIFEST,
    META,
    PLAN,
    REPORT,
    SPEC,
    TRACE,
    RunDirectory,
    RunMeta,
    filed_trace,
    invariant_checksum,
    run_id,
)
from canon.export.reason.trace_file import dump_trace, jsonl
from canon.export.step_file import step_files
from canon.reason.traces import reasoning
from canon.reason.verification import make_report
from canon.record.citations import kept_document
from canon.record.history import StepRecord
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import EvidenceRef, EvidenceRegistered, RuntimeDescriptor, doc_id


@dataclass(frozen=True)
class Origin:
    """What a run is made with, beside its problem. The directory is named for both."""

    preset: str
    seed: int
    runtime_descriptor: RuntimeDescriptor
    reader: dict[str, Json]
    dataset_hash: str | None

    def run_id(self, spec: ProblemSpec) -> str:
        return run_id(spec.id, self.preset, self.seed, self.runtime_descriptor)


def run_files(spec: ProblemSpec, record: StepRecord, blobs: Blobs, origin: Origin) -> dict[str, bytes]:
    """Every file of the run, by its path."""
    contract = origin.reader["retrieval"]
    made = reasoning(spec, record, blobs, contract)
    trace = filed_trace(made.trace, record)
    content = dump_trace(trace)
    references = [event.evidence for event in trace.all(EvidenceRegistered)]
    files = {ref.content_path: kept_document(blobs, ref.document).text[slice(*ref.span)] for ref in references}
    case = Case(spec, made.plan, trace, lambda ref: files[ref.content_path], made.conclusion, lambda: trace)
    meta = RunMeta(
        run_id=origin.run_id(spec),
        spec_id=spec.id,
        plan_id=made.plan.id,
        trace_id=trace.id,
        runtime=origin.runtime_descriptor.kind,
        runtime_fingerprint=fingerprint(origin.runtime_descriptor),
        invariant_checksum=invariant_checksum(made.plan.id, content, origin.runtime_descriptor),
        producer_version=VERSION,
        **vars(origin),
    )
    files |= {
        SPEC: encode(spec),
        PLAN: encode(made.plan),
        TRACE: content,
        FINGERPRINT: f"{sha256(content)}\n".encode(),
        REPORT: encode(make_report(trace.id, run_checks(case))),
        META: encode(meta),
        **(_provenance(references, origin.dataset_hash, contract, blobs) if origin.dataset_hash else {}),
        **step_files(record, blobs),
    }
    return files | {MANIFEST: encode({name: sha256(content) for name, content in files.items()})}


def publish(root: Path, files: dict[str, bytes]) -> None:
    """Nothing is written if another process finished the same run first."""
    try:
        root.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root.parent, prefix=".") as staging:
            staged = RunDirectory(Path(staging, "run"))
            for name, content in files.items():
                staged.write(name, content)
            staged.root.rename(root)
    except OSError as error:
        if not root.is_dir():
            raise CanonError("cannot_write", f"Cannot write {root}: {error.strerror or error}.") from error


def _provenance(evidence: list[EvidenceRef], dataset: str, contract: Json, blobs: Blobs) -> dict[str, bytes]:
    documents = [kept_document(blobs, name) for name in dict.fromkeys(reference.document for reference in evidence)]
    corpus = jsonl(
        {
            "doc_id": doc_id(found.source),
            "source": found.source,
            "title": found.outline.title,
            "text": found.text.decode(),
        }
        for found in documents
    )
    chunks = jsonl({"doc_id": doc_id(reference.source), **reference.to_json()} for reference in evidence)
    retrieval = {"dataset_hash": dataset, "corpus_sha256": sha256(corpus), "chunks_sha256": sha256(chunks)}
    return {
        "provenance/corpus.jsonl": corpus,
        "provenance/chunks.jsonl": chunks,
        "provenance/retrieval_provenance.json": encode(retrieval | contract),
    }
