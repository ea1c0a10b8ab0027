import pytest

from canon.checks.edition_1.contradictions import Contradictions
from canon.checks.edition_1.rules import CLAIM_RULES, claim_findings
from canon.core.blobs import MemoryBlobs
from canon.record.claims import Citation, Place, Status
from canon.record.plan import Step, Subject
from canon.record.reasoning.claims import Claim, Conclusion, Outcome, SupportRef
from tests.flows import NOTICE, RENT

BLOBS = MemoryBlobs()
PLACE = Place(source="a.txt", span=(0, 5), sha256="a" * 64, document=BLOBS.put(b"an outline"))
SUPPORT = SupportRef(kind="evidence", ref_id=PLACE.id, span=(0, 5), snippet_sha256=PLACE.sha256)
CLAIM = Claim(statement="rent is due", confidence=0.9, supports=(SUPPORT,))
ELSEWHERE = Citation(
    **dict(PLACE.but(span=(5, 9))), quote="rent", offsets="file", line=1, page=None, original_sha256="", extractor=""
)
BREACHES = {
    "claim_requires_evidence": {"claims": (CLAIM.but(supports=()),)},
    "confidence_in_range": {"claims": (CLAIM.but(confidence=1.5),)},
    "unique_claim_ids": {"claims": (CLAIM, CLAIM)},
    "bundle_evidence_ids_match_inputs": {"citations": (ELSEWHERE,)},
    "claim_supports_known_evidence": {"evidence": ()},
    "claim_mentions_evidence_id": {"claims": (CLAIM.but(supports=(SUPPORT.but(kind="tool_call"),)),)},
    "claim_mentions_evidence_hash": {"claims": (CLAIM.but(supports=(SUPPORT.but(snippet_sha256="b" * 64),)),)},
    "claim_mentions_artifact_hash": {"evidence": (PLACE.but(document="c" * 64),)},
}


@pytest.mark.parametrize("name", CLAIM_RULES)
def test_each_built_in_rule_can_fail(name):
    def broken(conclusion):
        return {found.check for found in claim_findings(conclusion, BLOBS) if found.outcome is not Outcome.PASSED}

    sound = Conclusion(status=Status.ANSWERED, claims=(CLAIM,), evidence=(PLACE,))
    assert broken(sound) == set()
    assert name in broken(sound.but(**BREACHES[name]))


@pytest.mark.parametrize(
    ("second", "question", "expected"),
    [
        (CLAIM.but(statement="Not rent is due"), RENT, ["direct_contradiction"]),
        (CLAIM.but(statement="Not rent is due"), NOTICE, []),
        (CLAIM.but(confidence=0.2), RENT, ["weakened_restatement"]),
        (CLAIM.but(supports=(SUPPORT.but(ref_id=CLAIM.id),)), RENT, ["circular_justification"]),
    ],
)
def test_claims_that_undo_each_other_are_found(second, question, expected):
    watch = Contradictions()
    watch.add(Step(0, "a", "answer", Subject("q1", RENT)), CLAIM)
    watch.add(Step(0, "a", "answer", Subject("q1", question)), second)
    assert [found.check for found in watch.findings() if found.outcome is Outcome.FAILED] == expected
