import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.ingest.dataset import scan
from canon.reason.readers.chat.quote_matching import find_quote, sentences_around
from canon.record.documents import Document, Excerpt, Offsets, Outline


def whole(text):
    outline = Outline(source="a", text_sha256="", original_sha256="", offsets=Offsets.FILE, extractor="", blocks=())
    return Excerpt(Document(outline, text.encode()), (0, len(text.encode())))


@pytest.mark.parametrize(
    ("text", "quote", "found"),
    [
        ("The tenant’s “fee” is due.", 'the tenant\'s "fee"', "The tenant’s “fee”"),
        ("The ofﬁce is **closed**.", "office is closed.", "ofﬁce is **closed**."),
        ("Zoe\u0308 pays.", "Zoë", "Zoe\u0308"),
        ("Zoë 🔑 押金为九百元。", "九百元", "九百元"),
        ("It holds 120 jars, or 12.", "12", "12"),
        ("It holds 120 jars.", "It holds 12", None),
        ("It is unsafe.", "safe", None),
        ("It holds 12 jars.", "It holds … jars.", None),
        ("It holds 12 jars.", " . ", None),
    ],
)
def test_a_quote_is_found_whole_or_not_at_all(text, quote, found):
    excerpt = find_quote(whole(text), quote)

    assert (excerpt and excerpt.text) == found


WORDS = st.lists(st.text("abcéßЖ押7", min_size=1, max_size=5), min_size=1, max_size=8)


@given(WORDS, WORDS, st.sampled_from([" ", "\r\n", "\u00a0 ", "\t"]), st.sampled_from(["NFC", "NFD"]))
def test_a_retyped_quote_leads_to_the_original_bytes(before, quoted, space, form):
    original = unicodedata.normalize(form, space.join(["start", *quoted, "end"]))
    passage = whole(f"{' '.join(before)} {original}.")

    assert find_quote(passage, " ".join(["START", *quoted, "end"])).text == original
    assert find_quote(passage, " ".join(["start", *quoted, "end", "more"])) is None


def test_a_fragment_widens_to_the_sentences_that_it_touches(folder):
    document = scan(folder({"a.txt": "Rent is due. Pets are not allowed. Keys are free. Doors lock."})).document(
        "a.txt"
    )
    fragment = find_quote(Excerpt(document, (0, len(document.text))), "allowed. Keys")

    assert [sentence.text for sentence in sentences_around(fragment)] == ["Pets are not allowed.", "Keys are free."]
