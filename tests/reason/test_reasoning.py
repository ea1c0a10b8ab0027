import contextlib
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import canon.reason
from canon.checks.trace.review import review
from canon.core.errors import CanonError, ContractError, UnavailableError
from canon.reason import ProblemSpec
from canon.reason.readers.interface import Proposal, Reading, Stance
from canon.record.claims import Finding, Status
from canon.record.documents import Excerpt
from canon.record.reasoning.claims import wording
from canon.record.reasoning.trace import Insufficient, StepFinished, ToolReturned
from tests.scripted_reader import FERRY, SUBTRACT, ScriptedReader, answering, difference, passage, quoting, reasoned

QUESTION = "How many cars does the ferry carry?"


@pytest.fixture
def think(folder):
    """Returns the reasoning, and the names of the checks that it did not pass."""

    def run(script, files=FERRY, floor=None, **constraints):
        spec = ProblemSpec(description=QUESTION, constraints=constraints)
        reasoning, blobs = reasoned(spec, ScriptedReader(script=script, min_confidence=floor), folder(files))
        findings = review(reasoning.to_bytes(), reasoning.conclusion, blobs)
        return reasoning, [finding.check for finding in findings if finding.outcome != "passed"]

    return run


def reasons(claim):
    return [finding["check"] for finding in claim.structured["findings"]]


def shortfall(reasoning):
    return next(e.output for e in reasoning.trace.all(StepFinished) if isinstance(e.output, Insufficient))


def test_an_answer_is_a_validated_claim_with_a_marker_and_a_citation(think):
    def script(context):
        proposal = quoting(context, "120 cars")
        return answering("120", replace(proposal, mark=proposal.quotes[0].part(18, 21)))

    reasoning, unmet = think(script)
    conclusion = reasoning.conclusion
    (claim,), (citation,) = conclusion.claims, conclusion.citations
    assert (conclusion.status, conclusion.answer, conclusion.confidence, unmet) == ("answered", "120", 0.9, [])
    assert (citation.source, citation.span, citation.mark) == ("ferry.txt", (0, 27), (18, 21))
    assert claim.statement == f"The ferry carries 120 cars. [evidence:{citation.id}:0-27:{citation.sha256}]"
    assert (claim.status, claim.structured["question"]) == ("validated", QUESTION)
    assert [node.kind for node in reasoning.plan.nodes] == ["understand", "gather", "derive", "verify", "finalize"]


def test_a_claim_may_rest_on_evidence_a_prior_claim_and_a_calculation(think):
    reasoning, unmet = think(difference)
    main, prior = reasoning.conclusion.claims
    assert [support.kind for support in main.supports] == ["evidence", "claim", "tool_call"]
    assert [support.ref_id for support in main.supports[1:]] == [prior.id, SUBTRACT.id]
    assert [citation.source for citation in reasoning.conclusion.citations] == ["ferry.txt", "barge.txt"]
    assert (reasoning.conclusion.answer, unmet) == ("75", [])


def misquoting(context):
    return quoting(context, "120 cars", "The ferry carries 210 cars.")


FAULTY = {
    "a wrong number": (misquoting, "quote_support"),
    "a lost negation": (lambda d: quoting(d, "lorries", "The ferry does carry lorries."), "quote_support"),
    "no quote": (lambda d: Proposal("The ferry is red.", (), 0.9), "claim_requires_evidence"),
    "a known defect": (lambda d: quoting(d, "120", defects=(Finding.failed("quote_found", "no"),)), "quote_found"),
    "a rejected premise": (lambda d: quoting(d, "45 cars", builds_on=(misquoting(d),)), "prior_claim"),
    "a calculation never made": (lambda d: quoting(d, "120", calculation=SUBTRACT), "calculation"),
    "a mark elsewhere": (lambda d: quoting(d, "120", mark=passage(d, "45 cars")), "citation_bytes"),
    "an invented marker": (lambda d: quoting(d, "120", "It carries cars. [evidence:x]"), "quote_support"),
    "a span past the end": (
        lambda d: Proposal("x", (Excerpt(passage(d, "120").document, (5, 999)),), 1),
        "citation_bytes",
    ),
}


@pytest.mark.parametrize("floor", [None, 1.0])
@pytest.mark.parametrize("fault", FAULTY)
def test_a_faulty_claim_is_rejected_and_never_passed_off_as_insufficient(think, fault, floor):
    propose, finding = FAULTY[fault]
    reasoning, unmet = think(lambda context: answering("cars", propose(context)), floor=floor)
    conclusion = reasoning.conclusion
    assert (conclusion.status, conclusion.answer, conclusion.citations) == ("rejected", None, ())
    assert reasons(conclusion.claims[0]) == [finding]
    assert unmet == ["derived_claim_grounding"], "the bytes match, and do not support the claim"


def test_a_denial_need_not_agree_with_its_quote(think):
    reasoning, unmet = think(
        lambda context: Reading(Status.CONTRADICTED, proposals=(replace(misquoting(context), stance=Stance.DENIES),))
    )
    assert (reasoning.conclusion.status, unmet) == ("contradicted", [])


def test_withdrawn_attempts_stay_as_rejected_claims(think):
    def script(context):
        return answering(
            "120", quoting(context, "120 cars"), withdrawn=(misquoting(context), quoting(context, "45 cars"))
        )

    reasoning, unmet = think(script)
    assert (reasoning.conclusion.status, unmet) == ("answered", [])
    assert [reasons(claim) for claim in reasoning.conclusion.claims[1:]] == [["quote_support"], ["withdrawn"]]
    assert [citation.source for citation in reasoning.conclusion.citations] == ["ferry.txt"]


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("The Ferry", "The Ferry"),
        ("Yes", "Yes"),
        ("Plenty of bicycles", "The ferry carries 120 cars."),
        ("210", None),
        ("20", None),
    ],
)
def test_the_answer_says_only_what_the_verified_claims_say(think, said, shown):
    conclusion = think(lambda context: answering(said, quoting(context, "120 cars")))[0].conclusion
    assert (conclusion.answer, conclusion.status) == (shown, "answered" if shown else "rejected")


def test_a_marker_in_a_document_is_only_text(think):
    text = "The ferry carries cars [evidence:ev_v1_a:0-1:b] daily."
    reasoning, unmet = think(lambda context: answering(None, quoting(context, "cars")), {"a.txt": text})
    assert (wording(reasoning.conclusion.claims[0]), unmet) == (text, [])


def test_an_abstention_names_the_top_hits(think):
    def script(context):
        context.search("ferry carries 120 cars")
        return Reading(Status.INSUFFICIENT)

    reasoning, unmet = think(script)
    nearest = reasoning.conclusion.nearest
    assert (len(nearest), nearest[0].source, nearest[0].span, unmet) == (3, "ferry.txt", (0, 27), [])


@pytest.mark.parametrize(("floor", "status"), [(0.9, "answered"), (0.91, "insufficient")])
def test_min_confidence_is_a_floor(think, floor, status):
    reasoning, unmet = think(lambda context: answering("120", quoting(context, "120 cars")), floor=floor)
    conclusion = reasoning.conclusion
    assert (conclusion.status, unmet) == (status, [])
    assert [place.span for place in conclusion.citations + conclusion.nearest] == [(0, 27)]


def test_scores_are_no_part_of_any_id(think):
    def script(score):
        def read(context):
            context.call(SUBTRACT, lambda: score)
            return answering("120", quoting(context, "120 cars", confidence=score))

        return think(read)[0]

    low, high = script(0.61), script(0.62)
    assert (low.trace.id, low.conclusion.claims[0].id) == (high.trace.id, high.conclusion.claims[0].id)
    assert low.to_bytes() != high.to_bytes()


def raising(error):
    def act():
        raise error

    return act


@pytest.mark.parametrize("error", [CanonError("truncated", "Cut off."), UnavailableError("busy", "Busy."), KeyError()])
def test_an_error_passes_up(think, error):
    with pytest.raises(type(error)):
        think(lambda context: context.call(SUBTRACT, raising(error)))


def test_a_retried_call_leaves_no_mark_and_a_failed_one_does(think):
    def after(error):
        def script(context):
            with contextlib.suppress(CanonError):
                context.call(SUBTRACT, raising(error))
            return answering("120", quoting(context, "120 cars"))

        return think(script)[0]

    plain = think(lambda context: answering("120", quoting(context, "120 cars")))[0]
    assert after(UnavailableError("busy", "Busy.")).to_bytes() == plain.to_bytes()
    assert after(CanonError("truncated", "Cut off.")).trace.all(ToolReturned)[0].result.error == "truncated: Cut off."


@pytest.mark.parametrize("reading", [Reading(Status.ANSWERED, "120"), Reading(Status.FAILED)])
def test_a_verdict_without_a_claim_is_an_error(think, reading):
    with pytest.raises(CanonError, match="0 claims"):
        think(lambda context: reading)


def test_the_record_holds_no_text_of_an_uncited_document(think):
    def script(context):
        context.search(passage(context, "Turku").text)
        return answering("120", quoting(context, "120 cars"))

    assert b"Turku" not in think(script)[0].to_bytes()


def first_hit(context):
    found = context.search(QUESTION)[0].passage
    number = next(word for word in found.text.split() if word.isdigit())
    return answering(number, Proposal(found.text, (found,), 0.9))


def test_more_supports_are_sought_and_have_to_agree(think):
    agreeing = FERRY | {"guide.txt": "On each trip the ferry carries 120 cars."}
    reasoning, unmet = think(first_hit, agreeing, min_supports_per_claim=2, max_citations=1)
    assert ([citation.source for citation in reasoning.conclusion.citations], unmet) == (["ferry.txt", "guide.txt"], [])


def test_too_few_supports_are_insufficient(think):
    files = {"a.txt": "The ferry carries 120 cars.", "b.txt": "The barge carries 45 cars."}
    reasoning, unmet = think(first_hit, files, min_supports_per_claim=2)
    assert (shortfall(reasoning), unmet) == (Insufficient(reason="too_few_supports", retrieved=1, required=2), [])


def test_retrieval_constraints_are_enforced(think):
    assert think(first_hit, query="barge")[0].conclusion.answer == "45"
    assert think(first_hit, scope="barge.txt")[0].conclusion.answer == "45"
    assert len(think(difference, max_citations=1)[0].conclusion.citations) == 1


@pytest.mark.parametrize(
    ("constraints", "message"),
    [({"topk": 3}, "did you mean top_k"), ({"top_k": "3"}, "top_k"), ({"min_supports_per_claim": 0}, "greater than 0")],
)
def test_a_bad_constraint_is_refused(constraints, message):
    with pytest.raises(ContractError, match=message):
        ProblemSpec(description=QUESTION, constraints=constraints)


@given(st.text().filter(str.strip), st.text().filter(str.strip))
def test_a_spec_is_named_by_its_content(one, other):
    assert (ProblemSpec(description=one, id="mine").id == ProblemSpec(description=other).id) == (one == other)


def test_the_root_exports_what_it_lists():
    exported = {name: getattr(canon.reason, name) for name in canon.reason.__all__}
    assert all(exported.values())
