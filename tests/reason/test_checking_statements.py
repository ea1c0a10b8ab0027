import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.reason.readers.interface import ReadingKind
from canon.reason.readers.registry import choose, dump, restore
from canon.record.reasoning.problem import pose
from tests.scripted_reader import reasoned

NOTICE = "The notice period is 30 days."
FILLER = "The office opens at nine. Visitors sign in at the desk."

both = pytest.mark.parametrize("reader", ["lexical", "local"])


@pytest.fixture
def check(folder):
    def run(statement, texts, reader="local", **options):
        root = folder({f"{number}.md": text for number, text in enumerate(texts)})
        checker = choose(reader, ReadingKind.CHECK, **options)
        return reasoned(pose(statement, ReadingKind.CHECK), checker, root)[0].conclusion

    return run


def quotes(conclusion):
    return [citation.quote for citation in conclusion.citations]


@both
@pytest.mark.parametrize(
    ("statement", "text", "status"),
    [
        (NOTICE, "The notice period is 30 days.", "supported"),
        (NOTICE, "The notice period is thirty (30) days.", "supported"),
        (NOTICE, "The notice period is 60 days.", "contradicted"),
        (NOTICE, "The notice period is 30 months.", "contradicted"),
        (NOTICE, "The notice period is 60 days and rent is due in 30 days.", "contradicted"),
        ("The term is 24 months.", "The term is two years.", "supported"),
        ("The lease starts on 3 March 2024.", "The lease starts on 2024-03-03.", "supported"),
        ("The lease starts on 4 March 2024.", "The lease starts on 2024-03-03.", "contradicted"),
        ("The firm sold 120 cars.", "The firm sold 210 cars.", "contradicted"),
        ("We may share your data.", "We may not share your data.", "contradicted"),
        ("Staff may not share data.", "Staff shall not share data.", "supported"),
        ("The warranty lasts two years.", "The warranty lasts two years and does not cover rust.", "supported"),
        ("Die Kündigungsfrist beträgt 30 Tage.", "Die Kündigungsfrist beträgt 30 Tage.", "supported"),
        ("Die Kündigungsfrist beträgt 30 Tage.", "Die Kündigungsfrist beträgt 60 Tage.", "contradicted"),
    ],
)
def test_the_same_words_decide_by_their_values_and_negation(check, reader, statement, text, status):
    found = check(statement, [f"{FILLER} {text}"], reader)
    assert (found.status, quotes(found)) == (status, [text])


@both
@pytest.mark.parametrize(
    "text",
    [
        "The notice period is one month.",
        "Either party may leave on one month's notice.",
        "The warranty period is 30 days.",
        "The notice must be in writing.",
        "Is the notice period 30 days?",
    ],
)
def test_a_near_miss_is_insufficient_and_shown_as_nearest(check, reader, text):
    found = check(NOTICE, [text, FILLER], reader)
    assert (found.status, found.citations, found.nearest[0].source) == ("insufficient", (), "0.md")


@both
def test_a_statement_that_shares_no_word_with_the_documents_is_insufficient(check, reader):
    assert check("Penguins swim.", [FILLER], reader).status == "insufficient"


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        ("The landlord pays the tenant.", "The tenant pays the landlord."),
        ("The tenant must keep pets.", "The tenant may keep pets."),
        ("The rent is late.", "If the rent is late, a fee is due."),
        (NOTICE, "The notice period is not 60 days."),
    ],
)
def test_shared_words_alone_decide_nothing(check, statement, text):
    assert check(statement, [text], "lexical").status == "insufficient"


@pytest.mark.parametrize(
    ("statement", "text", "status"),
    [
        (NOTICE, "Either party may end the lease by giving 30 days' notice.", "supported"),
        (NOTICE, "The lease has a 60-day notice period.", "contradicted"),
        ("Heating is paid by the landlord.", "The landlord pays for heating and water.", "supported"),
        ("Revenue fell by 12%.", "Revenue rose by 12% to $4.5 million.", "contradicted"),
        ("Personal data is not sold.", "We do not sell your personal data.", "supported"),
    ],
)
def test_the_models_see_through_other_wording(check, statement, text, status):
    found = check(statement, [f"{FILLER} {text}"])
    assert (found.status, quotes(found)) == (status, [text])


@both
def test_a_list_item_is_read_and_cited_with_its_lead_in(check, reader):
    terms = "The customer shall not:\n\n- resell the software;\n- send spam.\n"
    found = check("The customer may resell the software.", [terms], reader)
    assert (found.status, quotes(found)) == ("contradicted", ["resell the software;", "The customer shall not:"])


def test_a_sentence_that_opens_with_a_pronoun_is_cited_with_the_one_before(check):
    sentences = ["The kettle holds 1.7 litres.", "It switches off when the water boils."]
    found = check("The kettle turns itself off when the water boils.", [" ".join(sentences)])
    assert found.status == "supported"
    assert all(sentence in " ".join(quotes(found)) for sentence in sentences)


def test_a_heading_says_what_its_passages_are_about(check):
    handbook = "# Employees\n\nThe notice period is 30 days.\n\n# Contractors\n\nThe notice period is 7 days.\n"
    found = check("The notice period for contractors is 30 days.", [handbook])
    assert (found.status, quotes(found)) == ("contradicted", ["The notice period is 7 days."])


@both
@pytest.mark.parametrize("copies", [1, 5])
def test_sources_that_disagree_are_both_cited(check, reader, copies):
    five, seven = "Records are kept for five years.", "Records are kept for seven years."
    found = check("Records are kept for 5 years.", [seven, *[five] * copies], reader)
    assert (found.status, quotes(found)) == ("conflicting", [five, seven])
    assert [claim.structured["stance"] for claim in found.claims] == ["asserts", "denies"]


def test_a_conflict_in_other_words_is_found(check):
    texts = [NOTICE, "Either party must give 90 days' notice to end the contract."]
    found = check(NOTICE, texts)
    assert (found.status, quotes(found)) == ("conflicting", texts)


@both
@pytest.mark.parametrize(
    ("statement", "texts"),
    [
        (NOTICE, [NOTICE, "The notice period is thirty days."]),
        (NOTICE, [NOTICE, "The notice period is one month."]),
        (NOTICE, [NOTICE, "Invoices are payable within 45 days."]),
        (NOTICE, [f"# Employees\n\n{NOTICE}\n\n# Contractors\n\nThe notice period is 7 days.\n"]),
        ("Records are kept for ten years.", ["Tax records are kept for ten years.", "Sales records are kept 2 years."]),
        ("The fee is $10.", ["The fee for children is $10.", "The fee for adults is $25."]),
    ],
)
def test_sources_that_agree_or_speak_of_different_things_do_not_conflict(check, reader, statement, texts):
    assert check(statement, texts, reader).status == "supported"


@both
@pytest.mark.parametrize(
    "opening", ["It is false that", "We deny that", "There is little evidence that", "Rumour has it that"]
)
def test_a_statement_that_is_only_mentioned_is_not_supported(check, reader, opening):
    assert check(NOTICE, [f"{opening} the notice period is 30 days."], reader).status != "supported"


def test_what_is_said_of_a_whole_list_is_not_supported_by_a_part(check):
    text = "Our subprocessors in the US and elsewhere are:\n\n- Alder, US\n- Birch, US\n- Cedar, Ireland\n"
    assert check("All subprocessors are in the US.", [text]).status != "supported"


def test_the_same_value_for_another_thing_is_no_support(check):
    text = "# Expenses\n\nExpense claims must be submitted within 60 days of the purchase."
    assert check("The notice period is 60 days.", [text]).status == "insufficient"


def test_min_confidence_moves_the_bar_both_ways(check):
    sure = ("Heating is paid by the landlord.", ["The landlord pays for heating and water."])
    assert check(*sure, min_confidence=check(*sure).confidence + 0.001).status == "insufficient"
    doubtful = ("The tenant is happy with the flat.", ["The tenant renewed the lease of the flat."])
    assert check(*doubtful).status == "insufficient"
    assert check(*doubtful, min_confidence=0.01).status == "supported"


@both
def test_a_plan_holds_the_whole_checker(reader):
    checker = choose(reader, ReadingKind.CHECK, min_confidence=0.7, top_k=4)
    assert restore(dump(checker)) == checker


@given(st.integers(2, 999), st.integers(2, 999), st.booleans())
def test_without_a_model_only_the_stated_number_is_supported(check, ours, theirs, same):
    theirs = ours if same else theirs
    found = check(f"The fee is {ours} euros.", [f"The fee is €{theirs}."], "lexical")
    assert found.status == ("supported" if ours == theirs else "contradicted")
