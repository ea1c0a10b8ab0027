import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.checks.agreement import NEGATION, disagreements

AGREE = [
    ("The notice period is 30 days.", "Notice of thirty (30) days is required."),
    ("The fee is 1000 euros.", "The fee is €1,000.00."),
    ("The fee is EUR 1,500,000.", "The fee is €1.5m."),
    ("It sold 125 cars.", "It sold one hundred and twenty-five cars."),
    ("The rate is 4.5%.", "The rate is 4,5 per cent."),
    ("The term is 24 months.", "The term is two years."),
    ("It starts on 3 March 2024.", "Start: 2024-03-03"),
    ("It starts on March 13th, 2024.", "It starts on 13/03/2024."),
    ("It was signed in 2024.", "It was signed on the 3rd day of March, 2024."),
    ("It was signed in March 2024.", "It was signed on 3 March 2024."),
    ("One party may end the lease.", "Either party may end the lease."),
    ("We may not share data.", "We won't share data."),
    ("Pets are not allowed.", "No pets are allowed."),
    ("Smoking is not allowed indoors.", "Smoking indoors is prohibited."),
    ("The deposit is not refundable.", "The deposit is non-refundable."),
    ("The fee is 5 euros.", "The fee is €5 and is not refundable."),
    ("The landlord may enter.", "The tenant shall not smoke, and the landlord may always enter."),
    ("The landlord can end the lease.", "If the tenant does not pay, the landlord may end the lease."),
    ("We share data with auditors.", "We do not share data with advertisers, but we do share data with auditors."),
    ("Staff may share data with auditors.", "Staff may not share data, except with auditors."),
    ("Rent is due within 5 days.", "Rent is due no later than 5 days after the invoice."),
    ("Data includes names.", "Data includes, but is not limited to, names."),
    ("The warranty lasts two years.", "The warranty lasts two years and does not cover rust."),
    ("Staff may share data with auditors.", "Staff may not share data other than with lawyers, auditors or banks."),
    ("The van may not be used for any purpose other than work.", "The van may be used solely for the purpose of work."),
    ("Members may reserve a court.", "Members shall not smoke on a court, and may reserve one."),
    ("30 days", "The period shall not exceed 30 days."),
    ("30", "thirty (30) days"),
    ("2024", "2024-03-03"),
    ("advertisers", "We do not share data with advertisers."),
    ("written consent", "Do not sublet without written consent."),
    ("30 Tage", "Die Frist beträgt nicht mehr als 30 Tage."),
    ("30日", "通知期間は30日です。"),
]
WRONG_VALUE = [
    ("It sold 120 cars.", "It sold 210 cars.", "120"),
    ("It sold 210 cars.", "It sold 120 cars and 210 vans.", "210"),
    ("Notice is 30 days.", "Notice is 30 months.", "30 day"),
    ("Notice is 30 days.", "Notice is 30 business days.", "30 day"),
    ("Notice is 30 days.", "Notice is one month.", "30 day"),
    ("The fee is $500.", "The fee is €500.", "500 USD"),
    ("It is 5 degrees.", "It is -5 degrees.", "5"),
    ("It starts on 4 March 2024.", "It starts on 2024-04-03.", "2024-03-04"),
    ("It starts on 3 March 2024.", "It starts in March 2024.", "2024-03-03"),
    ("30 days", "It takes 130 days.", "30 day"),
    ("500", "It costs 1,500.", "500"),
    ("$5", "It costs $5 million.", "5 USD"),
    ("thirty", "It takes thirty-five days.", "30"),
]
WRONG_NEGATION = [
    ("We may share your data.", "We may not share your data."),
    ("We may not share your data.", "We may share your data."),
    ("Staff may share the data.", "Staff shall not copy, sell or share the data."),
    ("Staff may share the data.", "Staff shall not, without consent, share the data."),
    ("We share data with advertisers.", "We don’t share data with advertisers, but we share data with auditors."),
    ("The drug lowers blood pressure.", "There is no evidence that the drug lowers blood pressure."),
    ("Staff may share the data.", "Staff shall not: (a) copy the files; or (b) share the data."),
    ("Pets are allowed.", "Pets are not permitted."),
    ("The van may be used for trips.", "The van may not be used for trips, and only staff may drive it."),
    ("Notice is more than 30 days.", "Notice is no more than 30 days."),
    ("The deposit is refundable.", "The deposit is non-refundable."),
    ("You may sublet without consent.", "You may sublet with consent."),
    ("pets are allowed", "No pets are allowed in the building."),
    ("share your data", "We do not share your data."),
    ("Der Mieter darf Hunde halten.", "Der Mieter darf keine Hunde halten."),
]


@pytest.mark.parametrize(("statement", "quote"), AGREE)
def test_other_wording_of_the_same_facts_agrees(statement, quote):
    assert disagreements(statement, [quote]) == []


@pytest.mark.parametrize(("statement", "quote", "named"), WRONG_VALUE)
def test_a_value_that_the_quote_does_not_give_is_named(statement, quote, named):
    [message] = disagreements(statement, [quote])
    assert message.endswith(f" {named}")


@pytest.mark.parametrize(("statement", "quote"), WRONG_NEGATION)
def test_a_negation_on_one_side_only_disagrees(statement, quote):
    assert disagreements(statement, [quote]) == [NEGATION]


def test_values_may_come_from_several_quotes():
    assert disagreements("Sales rose from 120 to 210 cars.", ["We sold 120 cars.", "Then we sold 210 cars."]) == []


def test_a_lead_in_governs_the_item_that_it_introduces():
    quotes = ["(b) keep pets;", "The tenant shall not:"]
    assert disagreements("The tenant may not keep pets.", quotes) == []
    assert disagreements("The tenant may keep pets.", quotes) == [NEGATION]


@given(st.integers(0, 10**9), st.integers(0, 10**9))
def test_numbers_agree_only_when_equal_however_they_are_grouped(ours, theirs):
    assert not disagreements(f"It sold {ours} cars.", [f"The firm sold {ours:,} cars."])
    assert bool(disagreements(f"It sold {ours} cars.", [f"The firm sold {theirs:,} cars."])) == (ours != theirs)


PIECES = [
    "not",
    "no",
    "that",
    "(",
    ")",
    ",",
    ".",
    "-",
    "/",
    "1",
    "30",
    "2024",
    "May",
    "one",
    "$",
    "is",
    "ſix",
    "٣",
    " ",
]
TEXTS = st.one_of(st.text(), st.lists(st.sampled_from([*PIECES, " ", " ", " "])).map("".join))


@given(TEXTS, TEXTS)
def test_any_text_agrees_with_quotes_that_include_it(text, other):
    assert disagreements(text, [other, text]) == []
    assert all(message.startswith("the ") for message in disagreements(text, [other]))
