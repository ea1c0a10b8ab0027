from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.text.quantities import Match, compare, values
from canon.text.typed_values import value_of


@pytest.mark.parametrize(
    ("text", "value", "unit", "words"),
    [
        ("Give thirty (30) days' notice.", "30", "day", "thirty (30) days"),
        ("a 10-day trial", "10", "day", "10-day"),
        ("within 5 working days", "5", "business day", "5 working days"),
        ("It costs $1,250.50.", "1250.5", "USD", "$1,250.50"),
        ("Es kostet 1.250,50 €.", "1250.5", "EUR", "1.250,50 €"),
        ("It made £2.5bn.", "2500000000", "GBP", "£2.5bn"),
        ("two million three hundred thousand cars", "2300000", "car", "two million three hundred thousand"),
        ("up 4.5 per cent", "4.5", "%", "4.5 per cent"),
        ("B12, COVID-19 and one of 7 in clause 4.2.1", "7", "", "7"),
    ],
)
def test_an_amount_has_its_value_unit_and_place(text, value, unit, words):
    [found] = values(text)
    assert (found.value, found.unit, text[found.start : found.end]) == (Decimal(value), unit, words)


@given(st.dates(date(1000, 1, 1)), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y"]))
def test_a_date_is_read_in_any_common_form(day, form):
    [found] = values(f"Signed on {day.strftime(form)}, in Oslo.")
    assert found.value == day


def test_a_date_that_can_be_read_two_ways_names_no_day():
    assert [found.value for found in values("03/04/2024 and 04/13/2024")] == [None, date(2024, 4, 13)]


@pytest.mark.parametrize(
    ("one", "other", "match"),
    [
        ("two weeks", "14 days", Match.SAME),
        ("1.5 kg", "1500 g", Match.SAME),
        ("03/04/2024", "4 March 2024", Match.SAME),
        ("30 days", "one month", Match.CLOSE),
        ("March 2024", "3 March 2024", Match.CLOSE),
        ("60 days", "one month", Match.DIFFERENT),
        ("2023", "3 March 2024", Match.DIFFERENT),
        ("$30", "30 days", Match.UNRELATED),
    ],
)
def test_values_compare_across_units(one, other, match):
    [a], [b] = values(one), values(other)
    assert compare(a, b) is compare(b, a) is match


@pytest.mark.parametrize(
    ("answer", "answer_type", "value"),
    [
        ("within thirty (30) days", "text", "P30D"),
        ("72 hours", "duration", "PT72H"),
        ("5 working days", "duration", "5 business days"),
        ("3 March 2024", "text", "2024-03-03"),
        ("1934", "date", "1934"),
        ("03/04/2024", "date", None),
        ("€1.5 million", "text", "1500000 EUR"),
        ("Rent of $900 falls due after 30 days.", "amount", "900 $"),
        ("AU$10m", "amount", "10000000 AUD"),
        ("one million US dollars ($1,000,000)", "amount", "1000000 USD"),
        ("RMB 1,000", "text", "1000 CNY"),
        ("thirty (45) days", "duration", None),
        ("ten dollars ($100)", "amount", None),
        ("twelve (12) consecutive months", "duration", "P12M"),
        ("two years and six months", "duration", "P2Y6M"),
        ("the twenty-first day of June, 1999", "date", "1999-06-21"),
        ("29/3/18", "date", "2018-03-29"),
        ("3 de marzo de 2024", "date", "2024-03-03"),
        ("1. März 2024", "date", "2024-03-01"),
        ("Section 1.3", "amount", None),
        ("Rent of $900 falls due after 30 days.", "text", None),
        ("30 or 60 days, or 2 years", "duration", None),
        ("Section 4", "text", None),
        ("30 days", "name", None),
    ],
)
def test_an_answer_that_states_one_value_has_it_in_standard_form(answer, answer_type, value):
    assert value_of(answer, answer_type) == value
