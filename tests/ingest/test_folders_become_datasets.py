import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.core.errors import CanonError, ContractError
from canon.ingest.dataset import Dataset, scan
from canon.ingest.selection import Selection
from tests.ingest.files import archive, docx, lines, paragraph, pdf, xlsx

THREE = {
    "a.txt": "Rent is 900. It is due monthly.",
    "b/b.md": "# Pets\n\nNo dogs.",
    "c.jsonl": '{"id": 1, "text": "Hi."}',
}
WHOLE = {
    "a.pdf": pdf(lines("Rent is 900.")),
    "a.docx": docx(paragraph("Rent is 900.")),
    "a.xlsx": xlsx(A=[["Rent"], [900]]),
}


def reasons(dataset):
    return {item.source: item.reason for item in dataset.skipped}


def test_ids_depend_on_content_and_not_on_place_order_or_times(folder):
    def identity(path):
        dataset = scan(path)
        return dataset.hash, [(d.id, p.span) for d in dataset.documents(dataset.sources) for p in d.passages]

    first, copy = folder(THREE), folder(dict(reversed(THREE.items())), "elsewhere")
    os.utime(copy / "a.txt", (1, 1))
    assert identity(first) == identity(first) == identity(copy)
    assert len(identity(first)[1]) == 5


@pytest.mark.parametrize("change", [{"a.txt": "Rent is 901. It is due monthly."}, {"x.mp4": b"2"}, {"new.txt": ""}])
def test_any_changed_byte_changes_the_hash(folder, change):
    before = scan(folder(THREE | {"x.mp4": b"1"})).hash
    assert scan(folder(change)).hash != before


def test_each_file_that_is_left_out_has_its_reason(folder):
    files = {
        "good.txt": "Fine.",
        "empty.txt": " \n",
        "locked.pdf": pdf(lines("Secret."), encrypted=True),
        "locked.docx": b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
        "cut.pdf": WHOLE["a.pdf"][:200],
        "cut.xlsx": WHOLE["a.xlsx"][:900],
        "open.csv": 'a,b\n1,"never closed\n2,3\n',
        "film.mp4": b"\x89PNG",
        "program": b"\x7fELF" + bytes(range(256)) * 4,
    }
    assert reasons(scan(folder(files))) == {
        "empty.txt": "no_text",
        "locked.pdf": "encrypted",
        "locked.docx": "encrypted",
        "cut.pdf": "damaged",
        "cut.xlsx": "damaged",
        "open.csv": "damaged",
        "film.mp4": "unsupported",
        "program": "unsupported",
    }


@given(st.sampled_from(sorted(WHOLE)), st.floats(0, 1), st.binary(min_size=1, max_size=8))
def test_a_damaged_file_is_read_or_reported_and_never_stops_the_scan(folder, name, place, noise):
    at = int(place * len(WHOLE[name]))
    dataset = scan(folder({"good.txt": "Fine.", name: WHOLE[name][:at] + noise + WHOLE[name][at + len(noise) :]}))
    assert (name in dataset.sources) != (name in reasons(dataset))


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_input_past_the_size_limit_is_refused_under_a_memory_cap(folder, monkeypatch):
    monkeypatch.setenv("CANON_MAX_DOCUMENT_BYTES", "1000000")
    bomb = archive({"word/document.xml": b" " * 2_000_000})
    root = folder({"good.txt": "Fine.", "bomb.docx": bomb})
    for name, size in {"huge.txt": 2**33, "huge.pdf": 2**33, "huge.jsonl": 2**33}.items():
        with (root / name).open("wb") as file:
            file.truncate(size)
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))\n"
        "from canon.ingest.dataset import scan\n"
        "for item in scan('docs').skipped: print(item.reason, 'CANON_MAX_DOCUMENT_BYTES' in item.detail)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout == "too_large True\n" * 4


def test_clutter_is_left_out_silently_and_a_link_out_is_reported(folder):
    outside = folder({"secret.txt": "Secret."}, "outside")
    clutter = {
        ".git/x.txt": "x",
        ".hidden.txt": "x",
        "~$a.docx": "x",
        "Thumbs.db": "x",
        "store/x.txt": "x",
        "r.duckdb": "x",
    }
    root = folder({"a.txt": "Fine.", **clutter})
    for name, target in {"out.txt": outside / "secret.txt", "out": outside, "in.txt": "a.txt", "loop": "."}.items():
        (root / name).symlink_to(target)
    dataset = scan(root, leave_out=[root / "store"])
    assert dataset.sources == ("a.txt", "in.txt")
    assert reasons(dataset) == {"loop": "link", "out": "link", "out.txt": "link"}


@pytest.mark.parametrize(
    ("selection", "sources"),
    [
        (Selection(include=("*.MD", "a.*")), ("a.txt", "b/b.md")),
        (Selection(include=("b",)), ("b/b.md",)),
        (Selection(exclude=("b/", "*.jsonl")), ("a.txt",)),
    ],
)
def test_globs_choose_the_files(folder, selection, sources):
    assert scan(folder(THREE), selection).sources == sources


def test_nothing_to_read_is_an_error_that_says_why(folder, tmp_path):
    with pytest.raises(ContractError, match=r"Cannot read .*typo"):
        scan(tmp_path / "typo")
    with pytest.raises(ContractError, match=r"film\.mp4 \(unsupported"):
        scan(folder({"film.mp4": b"x"}))


@pytest.mark.parametrize(
    ("scope", "sources"),
    [
        ("a[1].txt", ("a[1].txt",)),
        ("c.jsonl", ("c.jsonl#1",)),
        ("b", ("b/b.md",)),
        (".\\b\\b.md", ("b/b.md",)),
        ("*.txt", ("a.txt", "a[1].txt", "bb.txt")),
        ("*.jsonl", ("c.jsonl#1",)),
        ("*.ndjson", ("d.ndjson#1",)),
    ],
)
def test_a_scope_is_a_source_a_container_or_a_glob(folder, scope, sources):
    files = THREE | {"a[1].txt": "One.", "bb.txt": "Two.", "d.ndjson": THREE["c.jsonl"]}
    assert scan(folder(files)).matching(scope) == sources


@pytest.mark.parametrize(
    ("scope", "hint"), [("aa.txt", "Did you mean 'a.txt'"), ("x.mp4", "unsupported"), ("", "lists")]
)
def test_a_scope_that_matches_nothing_is_an_error(folder, scope, hint):
    with pytest.raises(ContractError, match=hint):
        scan(folder(THREE | {"x.mp4": b"x"})).matching(scope)


def test_an_original_is_hashed_again(folder):
    dataset = scan(folder(THREE))
    document = dataset.document("a.txt")
    assert dataset.original(document) == THREE["a.txt"].encode()
    folder({"a.txt": THREE["a.txt"] + " More."})
    with pytest.raises(CanonError, match=r"a\.txt has changed"):
        dataset.original(document)


def test_a_packed_dataset_needs_neither_the_folder_nor_the_cache(folder, tmp_path, monkeypatch):
    dataset = scan(folder(THREE | {"x.mp4": b"x"}))
    ids, packed = [document.id for document in dataset.documents(dataset.sources)], dataset.pack()
    (tmp_path / "docs").rename(tmp_path / "gone")
    monkeypatch.setenv("CANON_CACHE_DIR", str(tmp_path / "empty"))
    copy = Dataset.unpack(packed)
    assert (copy.hash, copy.skipped) == (dataset.hash, dataset.skipped)
    assert [document.id for document in copy.documents(copy.sources)] == ids


def test_the_language_is_that_of_most_of_the_text(folder):
    german = "Die Miete ist monatlich im Voraus zu zahlen, und die Kaution wird nach dem Auszug erstattet."
    assert scan(folder(THREE)).language == "en"
    assert scan(folder({"de.txt": german})).language == "de"


def test_a_link_does_not_bring_in_a_hidden_file(folder):
    root = folder({"a.txt": "Open.", ".private/b.txt": "Secret."})
    (root / "b.txt").symlink_to(".private/b.txt")
    assert reasons(scan(root)) == {"b.txt": "link"}
