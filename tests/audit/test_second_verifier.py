"""The verifier in docs/ and Canon's own give the same verdict."""

import ast
import gzip
import io
import json
import random
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from canon.core.canonical import encode
from canon.core.errors import CanonError
from canon.export.bundle.signature import Envelope
from canon.export.bundle.verify import verify_bundle
from tests.audit.test_bundles import attested_anew, unzipped
from tests.flows import ABSENT, NOTICE, RENT, answer, chained, write_documents, write_flow, write_steps
from tests.ingest.files import archive
from tests.promises.test_wide import RELEASES

SCRIPT = Path(__file__).parents[2] / "docs/verify_bundle.py"
V1 = Path(__file__).parents[1] / "promises/v1"
script = SimpleNamespace(**runpy.run_path(str(SCRIPT)))


def verdict(packed, key=None):
    """Of both."""
    try:
        first = verify_bundle(packed, key).chain_head
    except CanonError as error:
        first, reason = None, error.message
    try:
        second = script.verify(io.BytesIO(packed), key)["chain_head"]
    except Exception as error:
        second, reason = None, repr(error)
    assert first == second, reason
    return bool(first)


def exported(canon, *options):
    canon("export", "latest", "--out", "run.zip", *options, exits=0)
    return Path("run.zip").read_bytes()


@pytest.fixture
def members(canon):
    """Of a signed bundle with decisions."""
    canon("ask", write_documents(), NOTICE, RENT, ABSENT, "--reader", "lexical", exits=0)
    canon("review", "accept", "latest", "q1", "--by", "Zoë", exits=0)
    correction = ("--answer", "One cat", "--quote", "Tenants may keep one cat.")
    canon("review", "correct", "latest", "q3", *correction, "--by", "Ann", exits=0)
    canon("review", "sign", "latest", "--by", "Ann", exits=0)
    canon("keygen", "--out", "firm", exits=0)
    exported(canon, "--key", "firm.key")
    return unzipped("run.zip")


def test_it_imports_nothing_of_canon_and_runs_as_the_page_says(canon, members):
    nodes = list(ast.walk(ast.parse(SCRIPT.read_text("utf-8"))))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {name.partition(".")[0] for name in names} - sys.stdlib_module_names == {"cryptography"}
    canon("keygen", "--out", "other", exits=0)
    for key, code, said in (("firm.pub", 0, "Verified."), ("other.pub", 1, "not signed by the key")):
        done = subprocess.run([sys.executable, SCRIPT, "run.zip", key], capture_output=True, text=True)
        assert done.returncode == code and said in done.stdout + done.stderr


@pytest.mark.parametrize("path", sorted(V1.rglob("*.zip")), ids=lambda path: path.name)
def test_bundles_of_the_first_release(path):
    key = load_pem_public_key((V1 / ("wide/signer.pub" if "wide" in path.parts else "signer.pub")).read_bytes())
    assert verdict(path.read_bytes())
    assert verdict(path.read_bytes(), key) == ("unsigned" not in path.name)


def test_stale_and_erased_decisions(canon, members):
    assert verdict(archive(members))
    write_documents({"lease.txt": "The notice period is 45 days. The monthly rent is 900 EUR."})
    canon("ask", "docs", NOTICE, RENT, ABSENT, "--reader", "lexical", exits=0)
    assert verdict(exported(canon)) and b'"stale"' in unzipped("run.zip")["reviews.jsonl"]
    canon("erase", "docs", "lease.txt", "--by", "Dee", "--reason", "Asked.", "--yes", exits=0)
    assert verdict(exported(canon)) and b'"erased"' in unzipped("run.zip")["claims.jsonl"]
    canon("ask", "docs", NOTICE, "--reader", "lexical", exits=0)
    assert verdict(exported(canon))


def test_a_redacted_run_of_the_first_release(canon):
    Path(".canon").mkdir()
    Path(".canon/runs.duckdb").write_bytes(gzip.decompress((V1 / "wide/runs.duckdb.gz").read_bytes()))
    canon("erase", "docs", "flat.md", "--by", "Dee", "--reason", "Asked.", "--yes", exits=0)
    run_id = next(run["run_id"] for run in RELEASES[0].runs if len(run["printed"]["results"]) > 5)
    canon("export", run_id, "--out", "run.zip", exits=0)
    assert verdict(Path("run.zip").read_bytes()) and b'"redacted"' in unzipped("run.zip")["ledger.jsonl"]


def test_runs_that_end_in_every_way(canon):
    steps = write_steps("def count(context):\n    return {'é': 1e-7, '😀': 0.5}")
    tasks = {"terms": answer(NOTICE), "own": {"uses": "count"}, "gate": {"uses": "approval"}}
    flow = write_flow(tasks, policy={"required_evidence": ["pets.md"], "escalate_on": ["required_evidence"]})
    for commands in (["reject"], ["approve", "reject"], ["approve", "approve"]):
        canon("run", *flow, *steps, exits=3)
        for by, command in enumerate(commands):
            canon(command, "latest", "--by", by, *steps)
        assert verdict(exported(canon))
    for command in (("replay", "--run-id", "latest", "--recorded"), ("dry-run", "flow.json")):
        canon(*command, exits=0)
        assert verdict(exported(canon))
    canon("run", *write_flow({"a": answer({"question": NOTICE, "scope": "nowhere"})}), exits=1)
    assert verdict(exported(canon))


def test_changed_bytes_and_members(members):
    chance, key = random.Random(0), load_pem_public_key(Path("firm.pub").read_bytes())
    assert verdict(archive(members), key)
    assert verdict(attested_anew(members)) and not verdict(attested_anew(members), key)
    for name, content in members.items():
        rest = {other: members[other] for other in members.keys() - {name}}
        assert not verdict(archive(rest))
        for at in chance.choices(range(len(content)), k=60 if "attest" in name else 5):
            changed = {name: content[:at] + bytes([content[at] ^ chance.randrange(1, 256)]) + content[at + 1 :]}
            assert not verdict(archive(members | changed))
            if name != "attestation.json":
                assert verdict(attested_anew(members | changed)) == (name == "report.html"), (name, at)
    for packed in (b"", b"x" + archive(members), attested_anew(members | {"more.txt": b""})):
        assert not verdict(packed)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"answered"', b'"supported"'),
        (b'"passed"', b'"failed"'),
        (b'"decision":"PASS"', b'"decision":"FAIL"'),
        (b"monthly rent?", b"yearly rent?"),
        (b'"status":"completed"', b'"status":"rejected"'),
        (b'"validated"}]', b'"rejected"}]'),
        (b"30 days", b"90 days"),
        (b"One cat", b"Two cats"),
        (b'"corrected"', b'"accepted"'),
    ],
)
def test_a_forgery_whose_chain_and_digests_were_made_to_fit(members, old, new):
    def forged(old, new):
        files = {name: content.replace(old, new) for name, content in members.items()}
        events = chained(files["events.jsonl"].splitlines(keepends=True))
        said = json.loads(Envelope.read(members["attestation.json"]).content.replace(old, new))
        said["predicate"]["chain_head"] = events[-1].chain_hash
        files["attestation.json"] = Envelope.around(encode(said), None).to_bytes()
        return attested_anew(files | {"events.jsonl": b"".join(event.to_line() for event in events)})

    assert verdict(forged(old, old))
    assert not verdict(forged(old, new))
