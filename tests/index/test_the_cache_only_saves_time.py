import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from canon.index import Library, library
from canon.index.contract import Contract
from canon.ingest import cache as kept
from canon.ingest.dataset import scan

FILES = {
    f"{name}.txt": f"The {name} rent is {rent} EUR. " + "Some other words. " * 700
    for name, rent in [("north", 900), ("south", 750)]
}
SEARCH = """
import sys
opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
from canon.index import Library
from canon.index.contract import Contract
from canon.ingest.dataset import scan
library = Library(lambda: scan("docs", rehash="rehash" in sys.argv))
print(library.search("north rent", Contract())[0].passage.text)
print(*sorted(name[-9:] for name in opened if name.endswith("th.txt")))
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CANON_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "cache.sqlite"


def best(root):
    library._shared.cache_clear()  # As in a new process.
    hit = Library(lambda: scan(root)).search("north rent", Contract())[0]
    return hit.passage.text, hit.score


def search_in_a_new_process(*arguments):
    return subprocess.run([sys.executable, "-c", SEARCH, *arguments], capture_output=True, text=True, check=True).stdout


def test_only_changed_files_are_read_again(folder):
    root = folder(FILES)
    time.sleep(2.1)  # Until then, a file's times do not show that it is unchanged.
    best(root)
    assert search_in_a_new_process() == "The north rent is 900 EUR.\n\n"
    assert search_in_a_new_process("rehash") == "The north rent is 900 EUR.\nnorth.txt south.txt\n"
    before = (root / "north.txt").stat()
    folder({"north.txt": FILES["north.txt"].replace("900", "901")})
    os.utime(root / "north.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert search_in_a_new_process() == "The north rent is 901 EUR.\nnorth.txt\n"


def edit_contents(cache):
    with closing(sqlite3.connect(cache)) as database, database:
        database.execute("UPDATE entries SET content = CAST(replace(content, '900', '100') AS BLOB)")


@pytest.mark.parametrize(
    "damage",
    [
        edit_contents,
        lambda cache: cache.write_bytes(b"nonsense" * 1000),
        lambda cache: cache.write_bytes(cache.read_bytes()[:9000]),
        lambda cache: cache.unlink(),
    ],
    ids=["edited", "overwritten", "cut", "deleted"],
)
def test_a_damaged_cache_is_rebuilt(folder, cache, damage):
    root = folder(FILES)
    expected = best(root)
    damage(cache)
    assert best(root) == expected
    assert b"north rent is 900" in cache.read_bytes()


def test_a_cache_that_cannot_be_written_is_no_reason_to_fail(folder, cache):
    cache.parent.write_text("A file stands where the folder should be.")
    assert best(folder(FILES))[0] == "The north rent is 900 EUR."


def test_scripts_without_a_main_guard_share_the_cache_on_all_cores(folder, tmp_path):
    filler = {f"{number}.txt": f"Filler {number} " + "pneumonoultramicroscopic " * 20_000 for number in range(13)}
    folder(FILES | filler)
    (tmp_path / "script.py").write_text(SEARCH)
    scripts = [subprocess.Popen([sys.executable, "script.py"], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    # The scripts themselves open no document, as their workers do.
    assert [script.communicate()[0] for script in scripts] == ["The north rent is 900 EUR.\n\n"] * 2


def test_a_full_cache_drops_what_was_used_least_recently(cache, monkeypatch):
    monkeypatch.setenv("CANON_MAX_CACHE_BYTES", "1000000")
    kept.put({f"old {number}": os.urandom(100_000) for number in range(8)})
    with closing(sqlite3.connect(cache)) as database, database:
        database.execute("UPDATE uses SET used = used - 3600")
    assert kept.get("old 0")
    for number in range(5):
        kept.put({f"new {number}": os.urandom(100_000)})
        assert cache.stat().st_size <= 1_000_000
    left = kept.get_many([*(f"old {number}" for number in range(8)), *(f"new {number}" for number in range(5))])
    assert {"old 0", "old 7", "new 0", "new 4"} <= left.keys()
    assert "old 1" not in left


def test_a_cache_too_small_for_the_documents_changes_no_result(folder, monkeypatch):
    monkeypatch.setenv("CANON_MAX_CACHE_BYTES", "1")
    assert best(folder(FILES))[0] == "The north rent is 900 EUR."
