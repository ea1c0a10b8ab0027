"""A citation gives the number that a lawyer would cite, and none where that is not clear."""

import pytest

from canon.ingest.extraction import extract
from canon.record.citations import cite
from canon.record.documents import Excerpt

FILLER = "The parties shall act in good faith, and shall keep each other informed of all that bears on it. " * 2
CONTRACT = f"""Supply Agreement

1. Supply 2

2. Liability 3

This agreement is made between Alder Ltd and Birch Inc.

1. Supply

1.1 Alder shall supply widgets. {FILLER}

1.2 Orders are subject to Section
2.1. Birch shall order monthly. {FILLER}

2. Liability

2.1 Alder is not liable for:

(a) lost profits; or

(b) any of these:

(i) floods; and

(ii) strikes.

This list is complete. {FILLER}

7

Pages change nothing. 2.2 Cap. (a) Damages are capped at the fees. (b) Fraud is not capped. {FILLER}

IN WITNESS WHEREOF the parties have signed.

Schedule 1 - Prices

1. A widget costs ten euros. {FILLER}

2. Freight is extra. {FILLER}
"""


@pytest.mark.parametrize(
    ("words", "clause"),
    [
        ("This agreement is made", None),
        ("Alder shall supply widgets.", "1.1"),
        ("Birch shall order monthly.", "1.2"),
        ("lost profits", "2.1(a)"),
        ("strikes", "2.1(b)(ii)"),
        ("floods; and\n\n(ii) strikes", "2.1(b)"),
        ("This list is complete.", "2.1"),
        ("Pages change nothing.", "2.1"),
        ("Fraud is not capped.", "2.2(b)"),
        ("the parties have signed", None),
        ("Freight is extra.", "Schedule 1, 2"),
    ],
)
def test_a_quote_has_the_number_of_the_smallest_clause_that_holds_it(words, clause):
    start = CONTRACT.index(words)
    assert cite(Excerpt(extract(CONTRACT.encode(), "text"), (start, start + len(words)))).clause == clause


def test_a_paragraph_after_a_numbered_list_is_no_part_of_its_last_item():
    document = extract(b"To book leave:\n\n1. Ask your manager.\n2. Tell your team.\n\nLeave is paid.\n", "markdown")
    assert [passage.clause for passage in document.passages[-2:]] == ["2", None]
