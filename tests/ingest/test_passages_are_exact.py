from itertools import pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from canon.core.canonical import sha256
from canon.ingest.dataset import scan
from canon.text.words import terms, words

PIECES = [
    *["\n", "\r\n", "\r", "\n\n", "\f", " ", "\t", "\u00a0", "\u2028", "\x85", "\ufeff", ". ", "; ", ": ", "。", "?"],
    *["# ", "- ", "1. ", "(a) ", "2.1 ", "| ", "|---|---|\n", "===", "> ", "```", "**", "]", "Mr. ", "TERMS", "The "],
    *["Zoë", "e\u0308", "🔑", "押金为九百元", "word " * 70, "x" * 700, "Grant of Licence. "],
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=6)).map(
    "".join
)


@settings(max_examples=250)
@given(TEXTS, st.sampled_from(["a.txt", "a.md"]))
def test_every_passage_is_its_range_of_the_file(read, text, name):
    content = f"Start{text}".encode()
    document = read(name, content)
    assert document.outline.offsets == "file"
    for passage in document.passages:
        cited = content[slice(*passage.span)]
        assert (passage.text.encode(), passage.sha256) == (cited, sha256(cited))
        assert passage.text == passage.text.strip() != ""
        assert len(passage.text) <= 2000
        assert all(span[1] <= passage.span[0] for span in (*passage.block.headings, *passage.block.lead_in))
    assert all(first.span[1] <= second.span[0] for first, second in pairwise(document.passages))


@settings(max_examples=250)
@given(TEXTS)
def test_no_letter_or_digit_of_a_text_file_is_lost(texts, text):
    assume(any(map(str.isalnum, text)))
    assert [*filter(str.isalnum, "".join(texts("a.txt", text)))] == [*filter(str.isalnum, text)]


@pytest.mark.parametrize(("name", "span"), [("Zo\u00eb", (10, 31)), ("Zoe\u0308", (11, 32))])
def test_offsets_count_the_bytes_of_the_text_as_it_is_spelled(read, name, span):
    passage = read("a.txt", f"{name} 🔑 押金为九百元。").passages[-1]
    assert (passage.text, passage.span) == ("押金为九百元。", span)


def test_a_bom_and_crlf_count_in_offsets(read):
    rent = read("a.txt", "\ufeffLease\r\n\r\nRent is 900 EUR.\r\n").passages[1]
    assert (rent.span, rent.line, rent.heading) == ((12, 28), 3, "Lease")
    assert rent.sha256 == sha256(b"Rent is 900 EUR.")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_text_in_another_encoding_has_offsets_into_the_extracted_text(folder, encoding):
    text = "Die Kaution für das Café beträgt 900 €. Sie ist spätestens im März fällig."
    dataset = scan(folder({"a.txt": text.encode(encoding)}))
    document = dataset.document("a.txt")
    assert (document.text.decode(), document.outline.offsets) == (text, "extracted")
    assert "a.txt: not UTF-8" in dataset.warnings[0]


def test_words_are_found_in_any_script():
    assert words("The ofﬁce’s rent_due: (1,200.50) ＥＵＲ!") == ["the", "office's", "rent", "due", "1,200.50", "eur"]
    assert words("Zoe\u0308") == words("ZOË")
    assert words("押金为九百元。")[0] == "押金"
    assert words("किराया कितना है?") == ["किराया", "कितना", "है"]


def test_terms_are_stems_where_the_language_has_a_stemmer():
    assert terms("warranties", "en") == terms("Warranty", "en")
    assert terms("Häuser", "de") == terms("Haus", "de")
    assert terms("Warranties", "zh") == ["warranties"]
