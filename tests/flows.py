"""Manifests, policies and documents for tests, written as a user would write them."""

import json
from pathlib import Path
from textwrap import dedent

from canon.ingest.dataset import scan
from canon.record.events import Event, PendingEvent

DOCUMENTS = {
    "lease.txt": "Lease\n\nThe notice period is 30 days. The monthly rent is 900 EUR.\n",
    "pets.md": "# Pets\n\nTenants may keep one cat. Dogs are not allowed in the building.\n",
}
NOTICE, RENT, ABSENT = "How long is the notice period?", "What is the monthly rent?", "Who painted the Mona Lisa?"

POLICY = {
    "spec_version": "v1",
    "verification_level": "baseline",
    "failure_mode": "halt",
    "randomness_tolerance": "deterministic",
    "arbitration_policy": {"spec_version": "v1", "rule": "unanimous", "quorum_threshold": None},
    "required_evidence": [],
    "max_rule_cost": 100,
    "rules": [],
    "fail_on": [],
    "escalate_on": [],
}


def intent(source="external", least="low", most="high"):
    return {"source": source, "min_entropy_magnitude": least, "max_entropy_magnitude": most, "justification": "Needed."}


OUTSIDE_WORLD = {
    "determinism_level": "bounded",
    "entropy_budget": {"allowed_sources": ["external_oracle"], "max_magnitude": "high"},
    "nondeterminism_intent": [intent(), intent("llm")],
}
"""The keys that let a flow call a service or a chat model."""


def answer(*questions, **params):
    return {"uses": "answer", "with": {"questions": list(questions), "reader": "lexical", **params}}


def write_documents(files=DOCUMENTS, folder="docs"):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(text.encode())
    return Path(folder)


def write_flow(tasks=None, *, policy=None, dataset=None, **changes):
    """Writes flow.json and policy.json over docs/ in the working folder, and returns the arguments of `run`."""
    tasks = tasks or {"terms": answer(NOTICE)}
    tenant = changes.get("tenant_id", "local")
    if not Path("docs").exists():
        write_documents()
    manifest = {
        "flow_id": "review",
        "tenant_id": tenant,
        "flow_state": "validated",
        "determinism_level": "strict",
        "replay_acceptability": "exact_match",
        "entropy_budget": {"allowed_sources": ["seeded_rng"], "max_magnitude": "low"},
        "replay_envelope": {"min_claim_overlap": 1.0, "max_contradiction_delta": 0},
        "dataset": {
            "dataset_id": "docs",
            "tenant_id": tenant,
            "dataset_version": "1",
            "dataset_hash": scan("docs").hash,
            "dataset_state": "frozen",
            "storage_uri": "docs",
        }
        | (dataset or {}),
        "allow_deprecated_datasets": False,
        "agents": list(tasks),
        "dependencies": [],
        "retrieval_contracts": [],
        "verification_gates": [],
        "tasks": tasks,
    }
    Path("flow.json").write_text(json.dumps(manifest | changes))
    Path("policy.json").write_text(json.dumps(POLICY | (policy or {})))
    return "flow.json", "--policy", "policy.json"


def write_steps(source):
    """Writes steps.py, and returns the arguments that name it."""
    Path("steps.py").write_text(dedent(source))
    return "--steps", "steps.py"


def events(document, kind):
    """The payloads of one kind of event, from the JSON of `run` or `inspect run`."""
    return [event["payload"] for event in document.get("trace", document)["events"] if event["event_type"] == kind]


def chained(lines):
    """The events of these lines with their hashes computed anew, as a forger would."""
    events = []
    for old in map(Event.from_line, lines):
        pending = PendingEvent(old.event_type, old.step_index, old.timestamp_utc, old.content)
        events.append(Event.after(events[-1] if events else None, pending))
    return events
