"""A bundle, as the outsider who receives it tries it."""

import hashlib
import json
import random
import shutil
import zipfile
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key
from securesystemslib.dsse import Envelope as TheirEnvelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import CryptoSigner, SSlibKey

from canon.core.canonical import encode
from canon.core.errors import CanonError
from canon.export.bundle.signature import Envelope, statement
from canon.export.bundle.verify import verify_bundle
from canon.record.events import Event, PendingEvent
from tests.flows import ABSENT, DOCUMENTS, NOTICE, write_documents, write_flow
from tests.ingest.files import archive
from tests.mutations import mutated
from tests.scripted_model import ScriptedModel, citing

UNCITED = {
    "staff.txt": "The period of probation for Quentin Zabriskie ends in May.",
    "notes.jsonl": '{"id": "a", "text": "The deposit is 1,800 EUR."}\n{"id": "b", "text": "Zabriskie paid it."}\n',
}


@pytest.fixture
def members(canon):
    """Of a signed bundle, whose store and documents are gone."""
    write_documents(DOCUMENTS | UNCITED)
    canon("ask", "docs", NOTICE, "How much is the deposit?", ABSENT, "--reader", "lexical", exits=0)
    canon("keygen", "--out", "firm", exits=0)
    canon("export", "latest", "--out", "run.zip", "--key", "firm.key", exits=0)
    for folder in ("docs", ".canon"):
        shutil.rmtree(folder)
    return unzipped("run.zip")


def unzipped(path):
    with zipfile.ZipFile(path) as bundle:
        return {name: bundle.read(name) for name in bundle.namelist()}


def attested_anew(members):
    """As a forger would: every digest fits, and there is no signature."""
    said = json.loads(Envelope.read(members["attestation.json"]).content)
    files = {name: content for name, content in members.items() if name != "attestation.json"}
    envelope = Envelope.around(statement(files, said["predicateType"], said["predicate"]), None)
    return archive(files | {"attestation.json": envelope.to_bytes()})


def test_a_signed_bundle_verifies_by_itself_and_says_what_it_leaves_open(canon, members):
    proof = canon("verify", "run.zip", "--key", "firm.pub", "--json", exits=0).json
    assert (proof["signature"], proof["documents"], proof["withheld"]) == (
        "verified",
        ["lease.txt", "notes.jsonl#a"],
        3,
    )
    assert "can be real and still be misread" in " ".join(proof["not_proved"])
    assert not Path(".canon").exists()


def test_only_the_callers_key_is_trusted(canon, members):
    assert "unknown origin" in canon("verify", "run.zip", exits=0).out
    canon("keygen", "--out", "other", exits=0)
    assert canon("verify", "run.zip", "--key", "other.pub", "--json", exits=1).error_code == "wrong_key"
    Path("bare.zip").write_bytes(attested_anew(members))
    assert "the bundle is unsigned" in canon("verify", "bare.zip", exits=0).out
    assert canon("verify", "bare.zip", "--key", "firm.pub", "--json", exits=1).error_code == "not_signed"
    assert canon("verify", "run.zip", "--key", "firm.key", "--json", exits=2).error_code == "bad_key"
    assert canon("keygen", "--out", "firm", "--json", exits=2).error_code == "key_exists"


def test_a_second_party_may_sign_the_envelope_with_their_own_tool(canon, members):
    for name in ("auditor", "other"):
        canon("keygen", "--out", name, exits=0)
    envelope = TheirEnvelope.from_dict(json.loads(members["attestation.json"]))
    envelope.sign(CryptoSigner(load_pem_private_key(Path("auditor.key").read_bytes(), None)))
    Path("both.zip").write_bytes(archive(members | {"attestation.json": json.dumps(envelope.to_dict()).encode()}))
    for name in ("firm", "auditor"):
        assert canon("verify", "both.zip", "--key", f"{name}.pub", "--json", exits=0).json["signature"] == "verified"
    assert canon("verify", "both.zip", "--key", "other.pub", "--json", exits=1).error_code == "wrong_key"
    assert "unknown origin" in canon("verify", "both.zip", exits=0).out


def test_an_independent_library_confirms_the_envelope(members):
    written = json.loads(members["attestation.json"])
    public = load_pem_public_key(Path("firm.pub").read_bytes())
    key = SSlibKey.from_crypto(public)
    envelope = TheirEnvelope.from_dict(written)
    assert envelope.verify([key], 1)
    said = json.loads(envelope.payload)
    assert said["_type"] == "https://in-toto.io/Statement/v1"
    assert {subject["name"]: subject["digest"]["sha256"] for subject in said["subject"]} == {
        name: hashlib.sha256(content).hexdigest() for name, content in members.items() if name != "attestation.json"
    }
    envelope.payload += b" "
    with pytest.raises(VerificationError):
        envelope.verify([key], 1)


def test_uncited_text_is_withheld_even_from_the_same_file(members):
    everything = b"".join(members.values())
    assert b"The deposit is 1,800 EUR." in everything
    assert b"Zabriskie" not in everything
    assert b"one cat" not in everything


def test_a_rejected_claim_gives_away_no_uncited_text(canon):
    write_documents(UNCITED)
    with ScriptedModel() as model:
        quote = UNCITED["staff.txt"]
        model.play(citing(quote, words="9 days"))
        asked = canon("ask", "docs", "When does the period of probation end?", *model.flags(), "--json", exits=1)
    assert asked.json["status"] == "rejected"
    canon("export", "latest", "--out", "run.zip", "--force", exits=0)
    assert b"Zabriskie" not in b"".join(unzipped("run.zip").values())
    assert "its status is rejected" in canon("verify", "run.zip", exits=0).out


def test_changing_any_one_byte_of_any_member_fails(members):
    chance = random.Random(0)
    verify_bundle(archive(members), None)
    for name, content in members.items():
        for at in {0, len(content) - 1, *chance.choices(range(len(content)), k=400 if "attest" in name else 20)}:
            changed = content[:at] + bytes([content[at] ^ chance.randrange(1, 256)]) + content[at + 1 :]
            with pytest.raises(CanonError):
                verify_bundle(archive(members | {name: changed}), None)


def test_a_member_that_is_added_or_left_out_fails(members):
    with pytest.raises(CanonError, match="does not list"):
        verify_bundle(archive(members | {"../extra.txt": b""}), None)
    for name in members:
        with pytest.raises(CanonError, match="is missing"):
            verify_bundle(archive({key: content for key, content in members.items() if key != name}), None)


@pytest.mark.parametrize("name", ["claims.jsonl", "documents/", ""])
def test_a_forged_answer_fails_though_every_digest_was_made_to_fit(members, name):
    forged = {key: text.replace(b"30 days", b"90 days") for key, text in members.items() if key.startswith(name)}
    with pytest.raises(CanonError, match="does not verify"):
        verify_bundle(attested_anew(members | forged), None)


def test_mutated_events_on_a_sound_chain_give_a_typed_error(members):
    events = [Event.from_line(line) for line in members["events.jsonl"].splitlines(keepends=True)]
    for seed in range(100):
        chance, last, lines = random.Random(seed), None, []
        target = chance.choice(events)
        for event in events:
            content = encode(mutated(event.payload, chance)) if event is target else event.content
            last = Event.after(last, PendingEvent(event.event_type, event.step_index, event.timestamp_utc, content))
            lines.append(last.to_line())
        if last != events[-1]:
            with pytest.raises(CanonError):
                verify_bundle(attested_anew(members | {"events.jsonl": b"".join(lines)}), None)


def test_a_malformed_or_oversized_archive_is_refused(canon, members, monkeypatch):
    whole = Path("run.zip").read_bytes()
    for content in (b"", b"not a zip", whole[: len(whole) // 2], b"prefix" + whole):
        Path("bad.zip").write_bytes(content)
        assert canon("verify", "bad.zip", "--json", exits=1).error_code == "bundle_invalid"
    monkeypatch.setenv("CANON_MAX_BUNDLE_BYTES", "1000000")
    Path("bad.zip").write_bytes(archive(members | {"report.html": bytes(2_000_000)}))
    assert canon("verify", "bad.zip", "--json", exits=2).error_code == "too_large"


def test_a_killed_export_leaves_the_earlier_file_whole(canon, canon_process):
    canon("run", *write_flow(), exits=0)
    Path("run.zip").write_bytes(b"earlier")
    assert canon_process("export", "latest", "--out", "run.zip", "--force", CANON_CRASH_AT="output_written").code == 137
    assert Path("run.zip").read_bytes() == b"earlier"
    canon("export", "latest", "--out", "run.zip", "--force", exits=0)
    canon("verify", "run.zip", exits=0)


def test_an_unfinished_run_is_not_exported(canon):
    canon("run", *write_flow({"sign-off": {"uses": "approval"}}), exits=3)
    assert canon("export", "latest", "--out", "run.zip", "--json", exits=2).error_code == "run_unfinished"
