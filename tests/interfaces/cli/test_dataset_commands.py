import pytest

from canon.core.canonical import sha256
from tests.ingest.files import IMAGE, LIGATURE, lines, pdf

FILES = {
    "lease.txt": "\ufeffLease\r\n\r\nRent is 900 EUR.\r\nPets [bold]cost\x1b[2J extra.\r\n",
    "office.pdf": pdf(lines(f"The of{LIGATURE}ce war-", "ranty lasts 3 years.")),
    "scan.pdf": pdf(IMAGE),
}


def test_scan_lists_documents_skips_and_the_hash(canon, folder):
    docs = folder(FILES)
    listed = canon("dataset", "scan", docs, "--json", exits=0).json
    assert [document["source"] for document in listed["documents"]] == ["lease.txt", "office.pdf"]
    assert [(item["source"], item["reason"]) for item in listed["skipped"]] == [("scan.pdf", "no_text")]
    shown = canon("dataset", "scan", docs, exits=0).out
    assert listed["dataset_hash"] in shown
    assert "scan.pdf (no_text)" in shown
    assert canon("dataset", "scan", docs, "--exclude", "*.pdf", "--json").json["skipped"] == []


@pytest.mark.parametrize("mode", ["lexical", "dense", "hybrid"])
@pytest.mark.parametrize(
    ("query", "quote"),
    [("How much is the rent?", "Rent is 900 EUR."), ("office warranty", "The office warranty lasts 3 years.")],
)
def test_a_found_span_is_into_what_text_prints(canon, folder, mode, query, quote):
    docs = folder(FILES)
    [best] = canon("dataset", "search", docs, query, "--mode", mode, "--top-k", 1, "--json", exits=0).json["passages"]
    cited = canon("dataset", "text", docs, best["source"], exits=0).out.encode()[slice(*best["span"])]
    assert (best["quote"], cited, best["sha256"]) == (quote, quote.encode(), sha256(quote.encode()))
    assert sum(best["why"].values()) == pytest.approx(best["score"], abs=1e-5)


def test_search_shows_why_and_keeps_text_as_text(canon, folder):
    shown = canon("dataset", "search", folder(FILES), "pets", exits=0)
    assert "Pets [bold]cost\\x1b[2J extra." in shown.out
    assert "lease.txt, line 4  score" in shown.out
    assert "1 skipped" in shown.err


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["text", "docs", "scan.pdf"], "unknown_source"),
        (["search", "docs", " "], "bad_query"),
        (["search", "docs", "x" * 4001], "too_large"),
        (["search", "docs", "rent", "--scope", "*.docx"], "bad_scope"),
        (["scan", "typo"], "no_documents"),
    ],
)
def test_bad_input_is_refused(canon, folder, arguments, code):
    folder(FILES)
    assert canon("dataset", *arguments, "--json", exits=2).error_code == code


def test_a_run_still_verifies_and_replays_after_the_extractor_changes(canon, folder, canon_process):
    docs = folder(FILES)
    question = "How long does the office warranty last?"
    run = canon("ask", docs, question, "--reader", "lexical", "--json", exits=0).json
    [cited] = run["results"][0]["citations"]
    assert (cited["page"], cited["offsets"], cited["original_sha256"]) == (1, "extracted", sha256(FILES["office.pdf"]))
    upgrade = folder({"pypdfium2-999.dist-info/METADATA": "Name: pypdfium2\nVersion: 999\n"}, "upgrade")
    newer = {"PYTHONPATH": str(upgrade)}
    assert "pypdfium2 999" not in cited["extractor"]
    assert "pypdfium2 999" in canon_process("dataset", "text", docs, "office.pdf", "--json", **newer).json["extractor"]
    assert canon_process("validate", "db", **newer).code == 0
    assert canon_process("replay", "--run-id", run["run_id"], "--recorded", "--json", **newer).json["diff"] in ([], {})
