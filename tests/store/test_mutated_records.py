"""A record that was changed and hashed again gets past the chain, so each reader has to refuse it on its own."""

import hashlib
import json
import random
import shutil
from pathlib import Path

from canon.core.canonical import encode
from canon.record.events import Event, EventType, PendingEvent
from tests.flows import ABSENT, NOTICE, answer, write_documents, write_flow
from tests.mutations import mutated

SEEDS = range(40)


def rewritten(lines, chance):
    """The journal with one event changed, dropped or repeated, and a sound chain."""
    blobs = [line for line in lines if line.startswith(b'{"blob"')]
    events = [Event.from_line(line) for line in lines if line not in blobs]
    drafts = [PendingEvent(event.event_type, event.step_index, event.timestamp_utc, event.content) for event in events]
    (at,) = chance.choices(range(len(drafts)), [len(event.content) ** 0.5 for event in events])
    old = drafts[at]
    structural = [
        [],
        [old, old],
        [old._replace(event_type=chance.choice(list(EventType)))],
        [old._replace(step_index=chance.choice([None, -1, 0, 1, 99, 2**70]))],
        [old._replace(timestamp_utc=chance.choice(["", "noon", "2001-01-01"]))],
        [old._replace(content=chance.choice([b"", b"{", b"[]", b'"\xff"']))],
    ]
    changed = [old._replace(content=encode(mutated(events[at].payload, chance)))]
    drafts[at : at + 1] = chance.choice(structural) if chance.random() < 0.4 else changed
    last = None
    return b"".join(blobs + [(last := Event.after(last, draft)).to_line() for draft in drafts])


def test_a_mutated_journal_gives_a_typed_error_or_a_result(canon):
    canon("run", *write_flow({"a": answer(NOTICE, ABSENT), "b": {"uses": "approval"}}), exits=3)
    Path(".canon/runs.duckdb.register").unlink()  # It would give every one of them away.
    shutil.copytree(".canon", "waiting")
    (journal,) = Path(".canon").glob("*/*.jsonl")
    lines, refusals = journal.read_bytes().splitlines(keepends=True), 0
    for seed in SEEDS:
        shutil.rmtree(".canon")
        shutil.copytree("waiting", ".canon")
        journal.write_bytes(rewritten(lines, random.Random(seed)))
        refusals += canon("validate", "db", "--json").code
        for command in (
            ("inspect", "run", journal.stem),
            ("approve", journal.stem, "--by", "Ada"),
            ("replay", "--recorded", "--run-id", journal.stem),
        ):
            done = canon(*command, "--json")
            assert "status" in done.json or done.error_code, seed
    assert refusals > len(SEEDS) / 3


def test_a_mutated_agent_trace_gives_a_typed_error_or_a_verdict(canon):
    canon("agent", "run", write_documents(), "--goal", "rent", "--reader", "lexical", "--out", "out", exits=0)
    name, manifest = "trace/run_trace.json", Path("out/manifest.json")
    original, digests, refusals = json.loads(Path("out", name).read_bytes()), json.loads(manifest.read_bytes()), 0
    for seed in range(3 * len(SEEDS)):
        Path("out", name).write_bytes(content := encode(mutated(original, random.Random(seed))))
        manifest.write_text(json.dumps(digests | {name: hashlib.sha256(content).hexdigest()}))
        refusals += canon("agent", "replay", Path("out", name), "--json").code != 0
    assert refusals > 2 * len(SEEDS)
