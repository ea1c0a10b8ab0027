"""The checks on a claim, which judge what any reader proposes."""

from dataclasses import replace

import pytest

from canon.checks.conclusion import Examiner
from canon.checks.registry import ANSWER_CHECKS, CLAIM_CHECKS, Check, run_checks
from canon.checks.support import PASSED
from canon.core.blobs import MemoryBlobs
from canon.core.calls import CALCULATE, Call, Unrecorded
from canon.index.contract import Contract, Mode
from canon.index.library import Library
from canon.ingest.dataset import scan
from canon.reason.readers.interface import ReaderContext
from canon.record.claims import Calculation, Stance, Submission
from tests.scripted_reader import FERRY, quoting

NOTICE = "The notice period is 30 days."


@pytest.fixture
def propose(folder):
    """Gives a claim on the passage that has these words, and the examiner of the step that found it."""

    def make(words, statement=None, files=FERRY, **more):
        library = Library(lambda: scan(folder(files)))
        context = ReaderContext(library, Unrecorded(), Contract(mode=Mode.LEXICAL))
        claim = quoting(context, words, statement, **more).claim()
        return claim, Examiner("", context.blobs, {quote.document for quote in claim.quotes}, {})

    return make


def outcomes(claim, examiner, answer=None):
    (judged,), _ = examiner.judge_all(Submission(status="answered", answer=answer, claims=[claim]))
    return {found.check: found.outcome for found in judged.findings}


def moved(place):
    return place.but(span=(place.span[0] + 1, place.span[1]))


def miscalculated(claim, examiner):
    call = Call(CALCULATE, {"operands": [{"date": "2024-03-03"}, {"date": "2024-03-01"}]})
    made = Calculation(call=call.id, request=call.request)
    return claim.but(calculation=made), replace(
        examiner, results={call.id: {"difference": "3 days", "larger": "first"}}
    )


FORGERIES = {
    "claim_requires_evidence": lambda claim, examiner: (claim.but(quotes=()), examiner),
    "confidence_in_range": lambda claim, examiner: (claim.but(confidence=1.5), examiner),
    "citation_bytes": lambda claim, examiner: (claim.but(quotes=(moved(claim.quotes[0]),)), examiner),
    "claim_supports_known_evidence": lambda claim, examiner: (claim, replace(examiner, retrieved=())),
    "prior_claim": lambda claim, examiner: (claim.but(builds_on=(claim.but(quotes=()),)), examiner),
    "calculation": miscalculated,
    "quote_support": lambda claim, examiner: (claim.but(statement="The ferry carries 130 cars."), examiner),
    "answer_support": lambda claim, examiner: (claim, examiner, "a tram"),
}


def test_a_true_quote_passes_every_check(propose):
    assert set(outcomes(*propose("120 cars"), "120 cars").values()) == {"passed"}


@pytest.mark.parametrize("name", [check.name for check in (*CLAIM_CHECKS, *ANSWER_CHECKS)])
def test_each_check_can_fail(propose, name):
    assert outcomes(*FORGERIES[name](*propose("120 cars")))[name] == "failed"


def test_a_quote_whose_document_is_missing_fails(propose):
    claim, examiner = propose("120 cars")
    assert outcomes(claim, replace(examiner, blobs=MemoryBlobs()))["citation_bytes"] == "failed"


@pytest.mark.parametrize(
    "opening",
    ["It is false that", "We deny that", "There is little evidence that", "Rumour has it that", "We asked whether"],
)
def test_a_statement_that_is_only_mentioned_is_not_borne_out(propose, opening):
    files = {"lease.txt": f"{opening} the notice period is 30 days."}
    assert outcomes(*propose("notice period", NOTICE, files))["quote_support"] == "failed"


def test_a_statement_that_the_parties_agree_to_stands(propose):
    files = {"lease.txt": "The parties agree that the notice period is 30 days."}
    assert outcomes(*propose("notice period", NOTICE, files))["quote_support"] == "not_checked"


DUTY = "Except as authorized, the tenant will not (a) use the garden; nor (b) sublet the flat to anyone else."


@pytest.mark.parametrize(
    ("text", "statement", "before", "now"),
    [
        (
            f'<span id="6.1">Non-Use and Non-Disclosure.</span>  {DUTY}',
            f"Non-Use and Non-Disclosure. {DUTY}",
            False,
            True,
        ),
        ("The tenant may _not_ keep pets.", "The tenant may keep pets.", True, False),
        ("The tenant pays [a fee](fees/45).", "The tenant pays a fee of 45.", True, False),
    ],
)
def test_markup_decides_nothing_except_in_the_edition_where_it_did(propose, text, statement, before, now):
    claim, examiner = propose("tenant", statement, {"lease.md": text})
    assert (outcomes(claim, examiner)["quote_support"] != "failed") == now
    assert (outcomes(claim, replace(examiner, edition=2))["quote_support"] != "failed") == before


def test_what_words_cannot_show_is_never_a_pass(propose):
    soup = {"menu.txt": "Soup is served at noon."}
    assert outcomes(*propose("Soup", "Pets are allowed.", soup))["quote_support"] != "passed"
    denial = propose("120 cars", "The ferry carries 90 cars.", stance=Stance.DENIES)
    assert outcomes(*denial)["quote_support"] == "not_checked"
    assert outcomes(*propose("120 cars"), "Yes")["answer_support"] == "not_checked"


@pytest.mark.parametrize(("edition", "versions"), [(1, []), (2, [2]), (3, [3])])
def test_a_step_is_judged_by_the_checks_of_its_own_edition(edition, versions):
    checks = [Check("same", "", lambda _: PASSED, retired=3), Check("same", "", lambda _: PASSED, version=3)]
    assert [found.version for found in run_checks(checks, None, edition)] == versions
