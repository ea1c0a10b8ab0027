"""A report goes to outsiders, so it holds no more than it shows."""

from pathlib import Path

import canon as api

LEASE = "Keys are due on Monday. The notice period is 30 days.\n\nThe side letter grants ZEBRA a rebate.\n"


def test_only_an_internal_report_has_notes_corrected_answers_and_unquoted_text(folder):
    docs = folder({"a.txt": LEASE, "b.txt": "The rent is 900 EUR."})
    run = api.ask(docs, ["How long is the notice period?", "How much is the rent?"], reader="lexical")
    api.review.correct(run, "q2", answer="950 EUR", note="Client is WOMBAT", by="Ann")
    api.review.sign(run, by="Cy", note="Signed for LEMUR")
    api.review.write_report(run, "out.html")
    api.review.write_report(run, "in.html", internal=True)

    sent, kept = (Path(name).read_text(encoding="utf-8") for name in ("out.html", "in.html"))
    assert all(words in sent for words in ("Keys are due on Monday.", "950 EUR", "Ann", "Cy"))
    for words in ("ZEBRA", "WOMBAT", "LEMUR", "900 EUR"):
        assert (words in sent, words in kept) == (False, True), words
