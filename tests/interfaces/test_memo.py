import json
import shutil
import subprocess
from pathlib import Path

import docx
import duckdb
import pytest
from selectolax.lexbor import LexborHTMLParser

import canon as api
from canon.app.options import Options
from canon.checks.memo import Grounds, faults
from tests.flows import write_flow
from tests.scripted_model import ScriptedModel, error

NOTICE, END, FEE = "How long is the notice period?", "When does the lease end?", "How much is the parking fee?"
LEASES = {
    "flat.txt": "The notice period is 30 days. The lease ends on 3 March 2099. The parking fee is 40 EUR.",
    "shop.txt": "The notice period is 120 days. The lease ends on 1 May 2098.",
    "yard.txt": "The notice period is 75 days. The lease ends on 2 June 2001.",
    "locked.pdf": b"%PDF-1.4 torn",
}
DEPARTURE, STANDARD = "shop.txt: 120 days.", "Your standard is at most 60 days, and your fallback at most 90 days."


@pytest.fixture(autouse=True)
def reviewed(folder):
    notice = {"question": NOTICE, "answer_type": "duration", "standard": "<= 60 days", "fallback": "<= 90 days"}
    run = api.ask(folder(LEASES), [notice, {"question": END, "answer_type": "date"}, FEE], each=True, reader="lexical")
    settled = [result for result in run.results if (result.id, result.scope) != ("q3", "yard.txt")]
    decisions = [{"verb": "accept", "id": one.id, "scope": one.scope, "note": "Between us"} for one in settled]
    api.review.decide(run, decisions, by="Ann")


def sections(path="m.docx"):
    """The paragraphs under each heading of the first two levels."""
    found = {}
    for paragraph in docx.Document(path).paragraphs:
        if paragraph.style.name in ("Title", "Heading 1", "Heading 2"):
            lines = found[paragraph.text] = []
        else:
            lines.append(paragraph.text)
    return found


def test_the_findings_come_first_and_each_has_its_place_and_quote(canon):
    api.review.sign("latest", by="Cy")
    canon("report", "latest", "--out", "m.docx", exits=0)
    memo = sections()
    assert list(memo)[:5] == [
        "Review of docs",
        "Findings",
        "Departures from your standard",
        "Within your fallback only",
        "Deadlines",
    ]
    summary, limits = memo["Findings"]
    assert "1 term departs from your standard" in summary and "The next deadline is 1 May 2098, in shop.txt" in summary
    assert all(words in limits for words in ("Ann reviewed 8 of the 9", "Cy signed", "not be read: locked.pdf"))
    quote = "“The notice period is 120 days.” (line 1)"
    assert memo["Departures from your standard"] == [NOTICE, STANDARD, DEPARTURE, quote]
    assert [line.removeprefix(END).strip() for line in memo["Deadlines"]] == [
        "shop.txt: 1 May 2098. See line 1.",
        "flat.txt: 3 March 2099. See line 1.",
        "yard.txt: 2 June 2001, which has passed. See line 1.",
    ]
    assert memo["What is missing"][0].startswith(f"{FEE} Not stated: shop.txt")
    flat, _, _ = docx.Document("m.docx").tables
    row = [cell.text for cell in flat.rows[3].cells]
    assert row == [FEE, "40 EUR\nReviewed by Ann", "“The parking fee is 40 EUR.”\nLine 1"]
    assert "Between us" not in docx.Document("m.docx").element.xml


def test_a_correction_moves_a_finding_and_a_stale_one_is_only_said_to_be_so(folder):
    api.review.correct("latest", "q1", scope="shop.txt", answer="17 days", by="Ann")
    api.review.write_memo("latest", "m.docx")
    assert "Departures from your standard" not in sections()
    folder({"shop.txt": LEASES["shop.txt"].replace("120", "150")})
    api.ask("docs", [{"question": NOTICE, "standard": "<= 60 days"}], each=True, reader="lexical")
    api.review.write_memo("latest", "m.docx")
    assert "shop.txt: 150 days. To be checked." in sections()["Departures from your standard"]
    assert sections()["Still to be checked"] == [
        f"{NOTICE} The document has changed since this was reviewed: shop.txt."
    ]
    assert "17 days" not in docx.Document("m.docx").element.xml


def test_the_report_opens_with_the_same_findings(canon):
    for name in ("m.docx", "r.html"):
        canon("report", "latest", "--out", name, exits=0)
    first = LexborHTMLParser(Path("r.html").read_text(encoding="utf-8")).css_first("section")
    assert first.css_first("p").text() == sections()["Findings"][0]
    assert f"{DEPARTURE} {STANDARD}" in first.css_first("li").text()


def writing(sentence):
    """A model that words the first point so, and passes over the others."""

    def reply(request):
        points = json.loads(request.turns[0])["points"]
        return {"sentences": [{"point": one["point"], "text": sentence} for one in points if "120" in one["finding"]]}

    return reply


SOUND = "Under shop.txt, the notice period is 120 days."


@pytest.mark.parametrize(
    "unsound",
    [
        SOUND.replace("120", "125"),
        SOUND.replace("shop", "flat"),
        SOUND.replace("is 120", "is not 120"),
        SOUND.replace("is 120", "is under 120"),
        "The notice period in shop.txt is 120 days, which meets your standard.",
        f"{SOUND} The landlord has waived it.",
    ],
)
def test_a_chat_models_sentence_stands_only_if_it_keeps_to_the_result(canon, unsound):
    with ScriptedModel(writing(unsound)) as model:
        canon("report", "latest", "--out", "m.docx", *model.flags(), exits=0)
        assert sections()["Departures from your standard"][2] == DEPARTURE
        model.play(writing(unsound), writing(SOUND))
        canon("report", "latest", "--out", "m.docx", *model.flags(), exits=0)
    assert sections()["Departures from your standard"][2] == SOUND
    assert sections()["Deadlines"][0].endswith("shop.txt: 1 May 2098. See line 1.")
    assert all(point["faults"] for point in json.loads(model.requests[-1].turns[0])["points"])


def test_a_finding_in_words_cannot_be_turned_round():
    grounds = Grounds("a.pdf", "Texas", None, ("Which law governs?", "Texas law governs, without any other."))
    assert not list(faults("Texas law governs a.pdf, without any other.", grounds, ()))
    assert list(faults("The law that governs a.pdf is not Texas law.", grounds, ()))


def stored_text():
    with duckdb.connect(str(Options().store().database.path), read_only=True) as db:
        return b"".join(content for (content,) in db.execute("SELECT content FROM blobs").fetchall()).decode("latin-1")


def test_what_a_chat_model_was_sent_is_on_record_until_it_is_erased(canon, folder):
    api.review.sign("latest", by="Cy")
    with ScriptedModel(writing(SOUND)) as model:
        canon("report", "latest", "--out", "m.docx", *model.flags(), exits=0)
    sent = [one.note for one in api.review.history("latest") if one.act == "sent"]
    assert sent == [model.requests[0].body["model"]] * model.calls
    assert api.review.show("latest").review.signatures[0].is_current
    canon("export", "latest", "--out", "r.zip", exits=0)

    api.ask(folder({"a.txt": "The rent is 5 EUR."}, "other"), "What is the rent?", reader="lexical")
    erase = "--by", "Cy", "--reason", "Asked", "--yes"
    canon("erase", "other", *erase, exits=0)
    assert SOUND in stored_text() and "You word the findings" in stored_text()
    canon("erase", "docs", "shop.txt", *erase, exits=0)
    assert "120 days" not in stored_text()
    canon("validate", "db", exits=0)


def test_a_manifest_that_admits_no_chat_model_keeps_the_findings_from_one(canon):
    asked = {"questions": [{"question": NOTICE, "scope": "shop.txt", "standard": "<= 60 days"}], "reader": "lexical"}
    canon("run", *write_flow({"terms": {"uses": "answer", "with": asked}}), exits=0)
    with ScriptedModel(writing(SOUND)) as model:
        refused = canon("report", "latest", "--out", "m.docx", *model.flags(), "--json")
    assert (refused.error_code, model.calls, Path("m.docx").exists()) == ("entropy_violation", 0, False)


def test_a_model_that_fails_is_an_error_and_no_memo(canon):
    with ScriptedModel(error("No such model.", 404)) as model:
        canon("report", "latest", "--out", "m.docx", *model.flags(), exits=1)
    canon("report", "latest", "--out", "m.docx", "--reader", "lexical", exits=2)
    assert not Path("m.docx").exists()


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_memo_and_a_workbook_come_through_libreoffice(canon, tmp_path):
    for name in ("m.docx", "r.xlsx"):
        canon("report", "latest", "--out", name, exits=0)
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to"]
    for name, kind in (("m.docx", "docx"), ("m.docx", "pdf"), ("r.xlsx", "xlsx")):
        subprocess.run([*office, kind, "--outdir", "docs/saved", name], check=True, capture_output=True, timeout=200)
    assert sections("docs/saved/m.docx") == sections()
    imported = api.review.import_sheet("latest", "docs/saved/r.xlsx", by="Bo")
    assert (imported.results, imported.warnings) == ((), ())
    skipped = api.ask("docs", NOTICE, reader="lexical").skipped
    assert [file.reason for file in skipped if file.source.startswith("saved/")] == ["own_output"] * 3
