"""A release that reads the same bytes in another way has changed no document."""

import pytest

from canon.ingest import versions
from canon.ingest.formats import docx as word
from canon.ingest.formats import text
from tests.ingest.files import docx, paragraph


@pytest.mark.parametrize("added", [{}, {"menu.txt": "Soup is served at noon."}], ids=["alone", "beside a new file"])
def test_a_new_extractor_gives_impact_nothing_to_review(canon, folder, monkeypatch, tmp_path, added):
    docs = folder({"lease.docx": docx(paragraph("The notice period is 30 days."))})
    questions = ("How long is the notice period?", "Who pays the deposit?")
    run = canon("ask", docs, *questions, "--reader", "lexical", "--json", exits=0).json
    assert [result["status"] for result in run["results"]] == ["answered", "insufficient"]

    newer = b"The tenant pays the deposit.\n\n4.1 The notice-period is 30 days.\n"
    monkeypatch.setattr(word, "read", lambda *content: text.read(newer))
    monkeypatch.setattr(versions, "_installed", lambda name: "999")
    monkeypatch.setattr(versions, "stage_version", versions.stage_version.__wrapped__)
    monkeypatch.setenv("CANON_CACHE_DIR", str(tmp_path / "newer"))
    folder(added)
    assert "4.1 The notice-period" in canon("dataset", "text", docs, "lease.docx").out

    claims = canon("impact", docs, "--json", exits=0).json["claims"]
    assert [claim["state"] for claim in claims] == ["intact", "intact"]
    canon("validate", "db", exits=0)
    canon("replay", "--run-id", run["run_id"], "--recorded", exits=0)
