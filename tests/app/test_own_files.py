"""Canon knows the files that it wrote: none is evidence, and only an unchanged one is overwritten."""

import json
import shutil
import zipfile
from pathlib import Path

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import canon as api
from canon.core.canonical import fingerprint, sha256
from canon.core.seals import is_seal_unbroken, sealed
from tests.ingest.files import xlsx

DEPOSIT = "How much is the deposit?"
DOCUMENTS = {"a.txt": "The deposit is 2,700 EUR.", "prices.csv": "item,price\nkey,5 EUR\n", "terms.html": "<p>No pets."}
ASK = ("ask", "docs", "--questions", "q.xlsx", "--reader", "lexical", "--json")
FILL = ("report", "latest", "--questionnaire", "q.xlsx")
WRITERS = {
    "r.xlsx": ASK,
    "r.csv": ("review", "show", "latest"),
    "r.html": ("report", "latest"),
    "r.docx": ("report", "latest"),
    "r.zip": ("export", "latest"),
    "filled.xlsx": FILL,
}


@pytest.fixture(autouse=True)
def asked(canon, folder):
    folder(DOCUMENTS)
    Path("q.xlsx").write_bytes(xlsx(Sheet=[["Question", "Answer"], [DEPOSIT]]))
    return canon(*ASK, exits=0)


def edit(path):
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book.worksheets[0]["B2"] = "The deposit is 2,800 EUR."
        book.save(path)
    elif path.suffix == ".docx":
        memo = docx.Document(path)
        memo.paragraphs[1].text = "For our client"
        memo.save(path)
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("notes.txt", "Mine")
    else:
        path.write_bytes(path.read_bytes().replace(b"2,700", b"2,800"))


@pytest.mark.parametrize(("name", "command"), WRITERS.items())
def test_only_an_unchanged_file_of_canons_is_overwritten(canon, name, command):
    write, path = (*command, "--out", name, "--json"), Path(name)
    canon(*write, exits=0)
    canon(*write, exits=0)
    edit(path)
    edited, runs = path.read_bytes(), canon("runs", "--json").json
    assert canon(*write, exits=2).error_code == "file_exists"
    assert (path.read_bytes(), canon("runs", "--json").json) == (edited, runs)
    canon(*write, "--force", exits=0)
    canon(*write, exits=0)
    path.write_text("Someone's own work")
    assert "Canon did not write it" in canon(*write, exits=2).err
    canon(*write, "--force", exits=0)


@pytest.mark.parametrize("force", [(), ("--force",)])
def test_an_input_is_never_overwritten(canon, force):
    Path("link.csv").hardlink_to("docs/prices.csv")
    before = {path: path.read_bytes() for path in (*Path("docs").iterdir(), Path("q.xlsx"))}
    refused = [
        *((*ASK, "--out", name) for name in ("docs/prices.csv", "q.xlsx", "docs/../q.xlsx")),
        *(("report", "latest", "--out", name) for name in ("docs/terms.html", "q.xlsx", "link.csv")),
        ("inspect", "run", "latest", "--out", "docs/prices.csv"),
        ("replay", "--run-id", "latest", "--out", "docs/prices.csv"),
    ]
    for command in refused:
        canon(*command, *force, exits=2)
    with pytest.raises(api.ContractError, match="one of the documents"):
        api.review.write_sheet("latest", "docs/prices.csv", force=bool(force))
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("is_edited", [False, True])
def test_nothing_that_canon_wrote_is_evidence(canon, folder, asked, is_edited):
    for name, command in WRITERS.items():
        canon(*command, "--out", name, exits=0)
    with zipfile.ZipFile("r.zip") as bundle:
        bundle.extractall("docs/unpacked")
    for name in WRITERS:
        if is_edited:
            edit(Path(name))
        shutil.move(name, f"docs/renamed {name}")
    printed = canon(*ASK[:-1], exits=0).out
    canon("backup", "docs/backup", exits=0)
    canon("init", "docs", "--out", "docs", exits=0)
    folder({"a.txt": "The flat has a balcony.", "run.json": asked.out, "answers.txt": printed})
    run = canon(*ASK, "--db-path", "another.duckdb", exits=0).json
    assert run["results"][0]["status"] == "insufficient"
    others = ("unpacked/", "run.json", "answers.txt", "flow.json", "policy.json")
    expected = dict.fromkeys((*(f"renamed {name}" for name in WRITERS), *others), "own_output")
    assert {file["source"]: file["reason"] for file in run["skipped"]} == expected


def test_what_canon_writes_among_the_documents_does_not_change_them(canon):
    for name, command in WRITERS.items():
        canon(*command, "--out", name, exits=0)
    canon(*ASK, exits=0)
    for name in WRITERS:
        shutil.move(name, "docs")
    canon("replay", "--run-id", "latest", exits=0)
    assert "could not be read" not in canon("impact", "docs", exits=0).err


def test_a_manifest_may_still_count_canons_files_in_its_hash(canon):
    canon("report", "latest", "--out", "docs/r.html", exits=0)
    canon("init", "docs", "--questions", "q.xlsx", "--reader", "lexical", "--out", "flow", exits=0)
    files = sorted((path.name, sha256(path.read_bytes())) for path in Path("docs").iterdir())
    manifest = json.loads((path := Path("flow/flow.json")).read_text())
    manifest["dataset"] |= {"dataset_hash": f"sha256:{fingerprint(files)}", "dataset_version": "of 0.2.0"}
    path.write_text(json.dumps(manifest))
    canon("run", path, "--policy", "flow/policy.json", exits=0)
    canon("replay", "--run-id", "latest", exits=0)


def test_the_questionnaire_as_it_came_is_a_document_like_any_other(canon):
    shutil.copy("q.xlsx", "docs")
    assert canon("ask", "docs", DEPOSIT, "--reader", "lexical", "--json", exits=0).json["skipped"] == []


@given(st.binary(), st.binary(max_size=9), st.integers(min_value=0), st.integers(1, 255))
def test_any_changed_byte_breaks_a_seal(before, after, at, change):
    content = bytearray(sealed(before, after))
    assert is_seal_unbroken(bytes(content))
    content[at % len(content)] ^= change
    assert not is_seal_unbroken(bytes(content))


def test_a_source_is_not_overwritten_once_it_has_moved_and_changed(canon, folder):
    canon("ask", folder({"prices.csv": "Item,Price\nTea,5\n"}, "shop"), "What is tea?", "--reader", "lexical", exits=0)
    (prices := Path("shop").rename("moved") / "prices.csv").write_text("Item,Price\nTea,6\n")
    canon("report", "latest", "--out", prices, "--force", exits=2)
    assert "Tea,6" in prices.read_text()
