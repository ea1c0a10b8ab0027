import shutil
import sys
from pathlib import Path

from tests.flows import RENT, write_documents
from tests.promises.test_wide import RELEASES
from tests.review.test_erasing import holders

ERASE = ("--by", "Dee", "--reason", "Asked.", "--yes", "--json")


def served(text):
    return [path for path in Path(".canon").glob("*.tenants/**/*") if path.is_file() and text in path.read_bytes()]


def test_what_the_service_keeps_beside_the_store_goes_too(canon, serve):
    client = serve()
    write_documents({"lease.txt": "The rent is 750 EUR a month."}, folder="other")
    for corpus in ("docs", "other"):
        client.post("/v1/runs", json={"spec": {"description": RENT, "constraints": {"corpus_path": corpus}}})
    item = {"question": RENT, "examples": ["The monthly rent is 900 EUR", "The fee is 5 EUR"]}
    client.post("/workspace/lists", json={"title": "Rents", "job": "question", "items": [item]})
    assert len(served(b"900 EUR")) > 2
    assert len(canon("erase", "docs", "lease.txt", *ERASE, exits=0).json["served"]) == 2
    assert not served(b"900 EUR") and not holders("900 EUR") and served(b"750 EUR")
    saved = client.get("/workspace/lists", params={"job": "question"}).json()["lists"][0]
    assert saved["items"] == [item | {"examples": ["The fee is 5 EUR"]}]
    assert not Path(".canon/runs.duckdb.tenants").stat().st_mode & 0o077 or sys.platform == "win32"


def test_so_does_a_reasoning_run_that_an_earlier_release_served(canon, serve):
    serve().post("/workspace/lists", json={"title": "Rents", "job": "question", "items": [RENT]})
    [home] = Path(".canon/runs.duckdb.tenants").iterdir()
    shutil.copytree(RELEASES[1].folder / "reason/lexical", home / "runs/run_v1_0")
    shutil.copy(RELEASES[1].folder / "docs/flat.md", "docs")
    canon("ask", "docs", RENT, "--reader", "lexical", exits=0)
    canon("erase", "docs", "lease.txt", *ERASE, exits=0)
    assert served(b"rent of the flat is 900")
    canon("erase", "docs", "flat.md", *ERASE, exits=0)
    assert not served(b"rent of the flat is 900")
