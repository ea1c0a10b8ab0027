"""Each forgery has its trace id made anew, so that it is the named check that catches it."""

import json

import pytest

from canon.checks.edition_1.rules import check_citation
from canon.checks.trace.review import review
from canon.core.blobs import MemoryBlobs
from canon.core.canonical import sha256
from canon.reason.readers.interface import ReadingKind
from canon.record.claims import Status
from canon.record.reasoning.problem import pose
from tests.scripted_reader import FERRY, ScriptedReader, difference, reasoned

NAMES = [
    "core_invariants",
    "tool_linkage",
    "claim_justifications",
    "derived_claim_grounding",
    "reasoning_trace",
    "insufficient_reasoning",
    "finalize_present",
    "required_steps",
    "evidence_hashes",
    "support_spans",
]
QUESTION = "How many more?"
FERRY_TEXT = sha256(FERRY["ferry.txt"].encode())


@pytest.fixture
def made(folder):
    return reasoned(pose(QUESTION, ReadingKind.ANSWER), ScriptedReader(script=difference), folder(FERRY))


@pytest.fixture
def reasoning(made):
    return made[0]


@pytest.fixture
def blobs(made):
    kept = MemoryBlobs()
    for digest in made[1].new:
        kept.put(made[1].get(digest))
    return kept


def payload(record, key, **having):
    found = (event[key] for event in record["trace"]["events"] if key in event)
    return next(item for item in found if having.items() <= item.items())


def change(key, having=None, **changes):
    return lambda record: payload(record, key, **having or {}).update(changes)


def change_support(number, **changes):
    return lambda record: payload(record, "claim")["supports"][number].update(changes)


def reword(old, new):
    return lambda record: change("claim", statement=payload(record, "claim")["statement"].replace(old, new))(record)


def replace_output(kind, **output):
    def forge(record):
        old = payload(record, "output", type=kind)
        old.clear()
        old.update(output)

    return forge


FINAL = {"type": "finalize"}
FORGERIES = [
    ("core_invariants", lambda record: record["trace"]["events"].reverse()),
    ("core_invariants", lambda record: record["trace"]["events"].pop()),
    ("core_invariants", lambda record: record["plan"]["nodes"].reverse()),
    ("core_invariants", lambda record: record["spec"].update(description="Another question?")),
    ("tool_linkage", change("result", call_id="call_v1_other")),
    ("tool_linkage", change("result", success=False)),
    ("claim_justifications", change_support(0, ref_id="ev_v1_invented")),
    (
        "claim_justifications",
        change("claim", {"structured": {"question": QUESTION, "stance": "asserts"}}, status="rejected"),
    ),
    ("derived_claim_grounding", reword("75", "57")),
    ("derived_claim_grounding", reword("[evidence:", "[")),
    ("derived_claim_grounding", change("claim", supports=[], claim_type="assumed")),
    ("derived_claim_grounding", change("claim", status="proposed")),
    ("reasoning_trace", lambda record: record["trace"]["metadata"].clear()),
    ("reasoning_trace", reword("ferry", "boat")),
    ("reasoning_trace", change("output", {"type": "verify"}, validated_claim_ids=[])),
    ("insufficient_reasoning", change("output", FINAL, final_claim_ids=[])),
    (
        "insufficient_reasoning",
        replace_output("derive", type="insufficient_evidence", reason="", retrieved=0, required=1),
    ),
    ("finalize_present", change("output", FINAL, final_answer="57")),
    ("finalize_present", change("output", FINAL, status="insufficient")),
    ("finalize_present", replace_output("finalize", type="derive", claim_ids=[])),
    ("required_steps", replace_output("understand", type="derive", claim_ids=[])),
    ("evidence_hashes", change("evidence", sha256="0" * 64)),
    ("evidence_hashes", change("evidence", uri="corpus://other.txt#0-26")),
    ("support_spans", change_support(0, span=[0, 999])),
    ("support_spans", change_support(1, snippet_sha256="0" * 64)),
    ("support_spans", change("result", {"result": {"difference": 75}}, result={"difference": 57})),
]


def outcomes(findings):
    assert [finding.check for finding in findings] == NAMES
    return {finding.check: finding.outcome for finding in findings if finding.outcome != "passed"}


def test_an_honest_record_passes_all_ten(reasoning, blobs):
    assert outcomes(review(reasoning.to_bytes(), reasoning.conclusion, blobs)) == {}


@pytest.mark.parametrize(("check", "forge"), FORGERIES)
def test_each_check_can_fail(reasoning, blobs, check, forge):
    record = json.loads(reasoning.to_bytes())
    forge(record)
    del record["trace"]["id"]
    assert outcomes(review(json.dumps(record).encode(), reasoning.conclusion, blobs))[check] == "failed"


def test_what_is_reported_has_to_be_what_the_trace_concluded(reasoning, blobs):
    honest = reasoning.conclusion
    moved = honest.citations[0].but(span=(28, 61))
    changes = {"answer": "57", "status": Status.CONFLICTING, "claims": honest.claims[:1], "citations": (moved,)}
    for name, value in [*changes.items(), ("citations", ())]:
        found = review(reasoning.to_bytes(), honest.but(**{name: value}), blobs)
        assert outcomes(found) == {"finalize_present": "failed"}


def test_missing_evidence_is_skipped_and_not_passed(reasoning, blobs):
    del blobs.contents[FERRY_TEXT]
    skipped = ["derived_claim_grounding", "finalize_present", "evidence_hashes", "support_spans"]
    assert outcomes(review(reasoning.to_bytes(), reasoning.conclusion, blobs)) == dict.fromkeys(skipped, "skipped")
    assert check_citation(reasoning.conclusion.citations[0], blobs).outcome == "skipped"


def test_edited_evidence_fails_though_it_passed_before(reasoning, blobs):
    citation = reasoning.conclusion.citations[0]
    assert check_citation(citation, blobs).outcome == "passed"
    blobs.contents[FERRY_TEXT] = blobs.contents[FERRY_TEXT].replace(b"120", b"210")
    found = outcomes(review(reasoning.to_bytes(), reasoning.conclusion, blobs))
    assert found == {"evidence_hashes": "failed", "support_spans": "failed"}
    assert check_citation(citation, blobs).outcome == "failed"


@pytest.mark.parametrize(
    "changes",
    [
        {"quote": "x"},
        {"sha256": "0"},
        {"source": "b"},
        {"line": 2},
        {"page": 1},
        {"span": (0, 999)},
        {"mark": (20, 40)},
    ],
)
def test_a_citation_has_to_be_what_the_document_holds(reasoning, blobs, changes):
    assert check_citation(reasoning.conclusion.citations[0].but(**changes), blobs).outcome == "failed"


def test_an_unreadable_record_passes_nothing(reasoning, blobs):
    assert list(outcomes(review(b"{}", reasoning.conclusion, blobs)).values()) == ["failed"] + ["skipped"] * 9
