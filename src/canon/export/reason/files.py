"""What a piece of reasoning puts into its run directory, and how it gets there whole or not at all."""

import tempfile
from pathlib import Path

from canon.checks.trace.case import Case
from canon.checks.trace.review import run_checks
from canon.core.blobs import MemoryBlobs
from canon.core.canonical import encode, sha256
from canon.core.errors import CanonError
from canon.core.records import Json
from canon.export.reason.directory import (
    BLOBS,
    FINGERPRINT,
    MANIFEST,
    META,
    PLAN,
    REPORT,
    SPEC,
    TRACE,
    RunDirectory,
    RunMeta,
)
from canon.export.reason.trace_file import dump_trace, jsonl
from canon.reason.traces import Reasoning
from canon.reason.verification import make_report
from canon.record.citations import kept_document
from canon.record.reasoning.trace import EvidenceRef, EvidenceRegistered, Trace, doc_id


def filed_trace(trace: Trace) -> Trace:
    """The trace with each piece of evidence naming its file. Its id stays the same."""
    events = (
        event.but(evidence=event.evidence.but(content_path=f"evidence/{event.evidence.id}.txt"))
        if isinstance(event, EvidenceRegistered)
        else event
        for event in trace.events
    )
    return trace.but(events=tuple(events))


def run_files(reasoning: Reasoning, meta: RunMeta, blobs: MemoryBlobs) -> dict[str, bytes]:
    """Every file of the run, by its path."""
    trace = filed_trace(reasoning.trace)
    references = [event.evidence for event in trace.all(EvidenceRegistered)]
    files = {ref.content_path: kept_document(blobs, ref.document).text[slice(*ref.span)] for ref in references}
    case = Case(reasoning.spec, reasoning.plan, trace, lambda ref: files[ref.content_path], reasoning.conclusion)
    content = dump_trace(trace)
    files |= {
        SPEC: encode(reasoning.spec),
        PLAN: encode(reasoning.plan),
        TRACE: content,
        FINGERPRINT: f"{sha256(content)}\n".encode(),
        REPORT: encode(make_report(trace.id, run_checks(case))),
        META: encode(meta),
        **(_provenance(references, meta.dataset_hash, meta.reader["retrieval"], blobs) if meta.dataset_hash else {}),
        **{BLOBS + digest: blob for digest, blob in blobs.contents.items()},
    }
    return files | {MANIFEST: encode({name: sha256(content) for name, content in files.items()})}


def publish(root: Path, files: dict[str, bytes]) -> bool:
    """False, and nothing is written, if another process finished the same run first."""
    try:
        root.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root.parent, prefix=".") as staging:
            staged = RunDirectory(Path(staging, "run"))
            for name, content in files.items():
                staged.write(name, content)
            staged.root.rename(root)
    except OSError as error:
        if root.is_dir():
            return False
        raise CanonError("cannot_write", f"Cannot write {root}: {error.strerror or error}.") from error
    return True


def _provenance(evidence: list[EvidenceRef], dataset: str, contract: Json, blobs: MemoryBlobs) -> dict[str, bytes]:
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
        "provenance/index/bm25_index.json": encode(
            {"dataset_hash": dataset, "k1": contract["bm25_k1"], "b": contract["bm25_b"]}
        ),
    }
