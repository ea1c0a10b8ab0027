import os
import stat
import sys
from pathlib import Path

import pytest

from canon.store.store import Store
from tests.store.test_backup import ERASE, ask, wait

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="a file has the rights of its folder")


@pytest.fixture(autouse=True)
def usual_umask(monkeypatch, tmp_path):
    monkeypatch.setenv("CANON_CACHE_DIR", str(tmp_path / "cache"))
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_to_others(*patterns):
    paths = [inner for pattern in patterns for path in Path().glob(pattern) for inner in (path, *path.rglob("*"))]
    assert paths
    return [str(path) for path in paths if path.stat().st_mode & 0o077]


@pytest.mark.parametrize(("store", "pattern"), [(".canon/runs.duckdb", ".canon"), ("my.duckdb", "my.duckdb*")])
def test_all_that_canon_keeps_is_private(canon, monkeypatch, store, pattern):
    monkeypatch.setenv("CANON_DB_PATH", store)
    ask(canon), wait(canon)
    assert open_to_others(pattern, "cache") == []
    canon("backup", "copy", exits=0)
    canon("restore", "copy", exits=0)
    canon(*ERASE, exits=0)
    assert open_to_others(pattern, "copy") == []
    with Store(Path(store), "local").database.writing() as db:
        db.execute("CREATE TABLE scratch AS SELECT 1; COMMIT; BEGIN")
        assert Path(f"{store}.wal").stat().st_size
        assert open_to_others(pattern) == []


@pytest.mark.parametrize(("mode", "after"), [(0o644, 0o600), (0o640, 0o640)])
def test_a_store_that_anyone_can_read_is_made_private_when_it_is_next_written(canon, mode, after):
    ask(canon), wait(canon)
    for path in (Path(".canon"), *Path(".canon").rglob("*")):
        path.chmod(mode | 0o111 if path.is_dir() else mode)
    ask(canon)
    assert stat.S_IMODE(Path(".canon/runs.duckdb").stat().st_mode) == after
    assert bool(open_to_others(".canon")) is (after != 0o600)


def test_a_file_that_is_written_again_keeps_its_mode(canon):
    ask(canon)
    for command, name in (("report", "r.xlsx"), ("report", "r.html"), ("export", "r.zip")):
        canon(command, "latest", "--out", name, exits=0)
        Path(name).chmod(0o600)
        canon(command, "latest", "--out", name, exits=0)
        assert stat.S_IMODE(Path(name).stat().st_mode) == 0o600
