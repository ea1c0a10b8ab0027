"""Which words differ between two versions of a text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from canon.text.changed_words import changed_words


def marked(pieces):
    return [text for text, is_changed in pieces if is_changed]


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("Notice is 30 days.", "Notice is\n  60 days.", ["30"], ["60"]),
        ("It may be assigned.", "It may not be assigned.", [], ["not"]),
        (
            "The fee is 1,500.00 EUR, yearly.",
            "The fee is 1,500.50 EUR, monthly.",
            ["1,500.00", "yearly"],
            ["1,500.50", "monthly"],
        ),
        ("押金为九百元。", "押金为八百元。", ["九"], ["八"]),
        ("Zoe\u0308 pays.", "Zoe pays.", ["Zoe\u0308"], ["Zoe"]),
        ("Same  text.", "Same\ttext.", [], []),
    ],
)
def test_only_the_changed_words_are_marked(old, new, removed, added):
    assert list(map(marked, changed_words(old, new))) == [removed, added]


@settings(derandomize=True, max_examples=200)
@given(*[st.text("ab 1.,\n九é", max_size=30)] * 2)
def test_the_pieces_give_each_text_back_and_what_is_not_marked_is_the_same(old, new):
    sides = changed_words(old, new)
    assert ["".join(text for text, _ in side) for side in sides] == [" ".join(old.split()), " ".join(new.split())]
    kept = {"".join(text for text, is_changed in side if not is_changed).replace(" ", "") for side in sides}
    assert len(kept) == 1


def test_very_long_texts_are_marked_from_the_first_difference_to_the_last():
    middle = "word " * 5000
    assert marked(changed_words(f"A x {middle}y B", f"A z {middle}w B").new) == [f"z {middle}w"]
