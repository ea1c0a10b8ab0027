import textwrap

import pytest


def context(document, opening):
    [passage] = [passage for passage in document.passages if passage.text.startswith(opening)]
    return passage.heading, passage.lead_in


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. K. Smith paid No. 5 Main St. Ltd. on time.", "He left the U.S.", "The rest stayed."],
        ["Der Vertrag beginnt am 6. Oktober 1973 mit der Übergabe.", "Die Miete ist gem. Anlage monatlich fällig."],
        ["See https://example.org/a?Key=1 for 🔑 details.", "**Read it twice.**", "Then sign it.[3]", "Keep it."],
        ['It is between Birch Inc. ("Seller") and Alder Ltd. (the "Buyer").', "It is with Birch Inc.", "Both sign."],
        ["押金为九百元。", "租金是多少？"],
        ["Rent is due in May.", "30 days later, max. 5 letters go out under art. 6 of it.", "2 are free."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(texts, sentences):
    assert texts("a.txt", " ".join(sentences)) == sentences


def test_wrapped_lines_are_one_paragraph_and_short_lines_are_not(texts):
    sentence = (
        "The Tenant shall pay the Rent to the Landlord on the first day of each month, at the Landlord's Office in "
        "Leeds or by Transfer to the Account that is named in Schedule One of this Lease."
    )
    wrapped = textwrap.fill(sentence, 60)
    assert texts("a.txt", f"{wrapped}\nRent: 900\nDeposit: 100\n") == [wrapped, "Rent: 900", "Deposit: 100"]


def test_a_clause_has_its_headings_and_an_item_its_lead_in(read):
    document = read(
        "a.txt",
        "ARTICLE 1 - DUTIES\n1.1 Care\nThe Tenant shall not:\n(a) keep animals, except:\n(i) fish; or\n(ii) birds;\n"
        "(b) sublet the flat.\nThis clause survives.\n1.2 Quiet Hours. Music ends at ten.\n1.3 Bins go out on Monday.\n"
        "ARTICLE 2 - RENT\nRent is due monthly.\n",
    )
    care = "ARTICLE 1 - DUTIES > 1.1 Care"
    assert context(document, "(ii)") == (care, "The Tenant shall not: (a) keep animals, except:")
    assert context(document, "(b)") == (care, "The Tenant shall not:")
    assert context(document, "This clause") == (care, "")
    assert context(document, "Music") == ("ARTICLE 1 - DUTIES > 1.2 Quiet Hours.", "")
    assert context(document, "1.3") == ("ARTICLE 1 - DUTIES", "")
    assert context(document, "Rent is") == ("ARTICLE 2 - RENT", "")


def test_a_long_sentence_is_cut_into_clauses_that_keep_its_opening(read):
    opening = "The Recipient agrees that during the term it shall never:"
    clauses = [f"({letter}) {'copy or pass on the drawings ' * 8}to others;" for letter in "abc"]
    first, *rest = read("a.txt", " ".join([opening, *clauses])).passages
    assert (first.text, [passage.text for passage in rest]) == (opening, clauses)
    assert {passage.lead_in for passage in rest} == {opening}


def test_markdown_gives_title_headings_lists_and_table_headers(read):
    document = read(
        "a.md",
        "---\r\ntitle: 'House rules'\r\nowner: me\r\n---\r\n# Pets\r\n\r\nYou may keep:\r\n\r\n- fish, if:\r\n"
        "  - the tank is small\r\n- birds\r\n\r\n<!-- draft -->\r\n\r\nFees\r\n----\r\n\r\n"
        "| Pet | Fee |\r\n|---|---|\r\n| Cat | 20. Yes |\r\n",
    )
    assert context(document, "the tank") == ("House rules > Pets", "You may keep: fish, if:")
    assert context(document, "birds") == ("House rules > Pets", "You may keep:")
    assert context(document, "| Cat | 20. Yes |") == ("House rules > Pets > Fees", "| Pet | Fee |")
    assert not any("owner" in passage.text or "draft" in passage.text for passage in document.passages)


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_a_lead_in_ends_with_its_list(read, name):
    clauses = [
        *("2.2 To use the service, Customer shall:", "2.2.1 pay the fees; and", "2.2.2 keep its keys"),
        *("2.3 At all times, Vendor shall:", "2.3.3 patch the servers.", "2.4.1 Notices are in writing."),
        *("Staff may:", "(a) park here", "3.2 Fees are in euros.", "The end."),
    ]
    document = read(name, "\n\n".join(clauses))
    assert context(document, "2.2.2")[1] == "2.2 To use the service, Customer shall:"
    assert context(document, "2.3.3")[1] == "2.3 At all times, Vendor shall:"
    assert [context(document, opening)[1] for opening in ("2.3 At", "2.4.1", "3.2")] == ["", "", ""]


def test_a_short_item_stays_whole(texts):
    assert texts("a.md", "We use:\n\n- Northpay. Payment processing.\n")[1:] == ["Northpay. Payment processing."]


def test_a_titled_section_ends_the_recitals_and_a_page_number_no_sentence(read):
    document = read("a.txt", "R E C I T A L S\n\nWe met.\n\nSection 3. Term. It lasts for\n\n- 2 -\n\ntwo years.\n")
    assert context(document, "It lasts for\n\n- 2 -\n\ntwo years.") == ("Section 3. Term.", "")
