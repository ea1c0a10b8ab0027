"""Windows and macOS, as far as their documented behaviour can be put on here."""

import errno
import os
import time
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from canon.app.access_limits import AccessLimits
from canon.core import operating_system
from canon.core.operating_system import command_line, relative_path, uri_paths

ASK = ("How long is the notice period?", "--reader", "lexical", "--json")
LEASE = {"lease.txt": "The notice period is 30 days."}


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(operating_system, "IS_WINDOWS", True)


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///C:/My%20leases", r"C:\My leases"),
        ("FILE://localhost/c:/leases", r"C:\leases"),
        ("file:/C:/leases", r"C:\leases"),
        ("file:///c%3A/leases", r"C:\leases"),
        (r"file://C:\leases", r"C:\leases"),
        (r"C:\100%25", r"C:\100%25"),
        ("file://docs/a.txt", r"D:\flows\docs\a.txt"),
        ("file://server/share/leases", r"\\server\share\leases"),
        ("file:////server/share/leases", r"\\server\share\leases"),
    ],
)
def test_a_file_uri_names_a_windows_path(windows, uri, path):
    assert PureWindowsPath(path) in [PureWindowsPath(r"D:\flows") / spelling for spelling in uri_paths(uri)]


@pytest.mark.parametrize("uri", ["file:///srv/a%20b", "file://localhost/srv/a b", "file:/srv/a b", "/srv/a b"])
def test_a_file_uri_names_a_posix_path(uri):
    assert uri_paths(uri)[-1] == "/srv/a b"


def test_documents_on_another_drive_are_named_in_full():
    assert relative_path(PureWindowsPath(r"Z:\leases"), PureWindowsPath(r"C:\flows")) == "Z:/leases"


def test_a_suggested_command_is_quoted_for_windows(windows):
    assert (
        command_line("canon", "run", r"a\flow.json", r"my flows\p.json") == r'canon run a\flow.json "my flows\p.json"'
    )


def test_a_server_does_not_look_at_another_computers_share(tmp_path):
    assert not AccessLimits(tmp_path, tmp_path / "runs.duckdb").holds(PureWindowsPath(r"\\server\share\a.txt"))


def test_a_junction_is_not_followed(windows, canon, folder, monkeypatch):
    class Entry(os.PathLike):
        def __init__(self, entry):
            self.entry = entry

        def __getattr__(self, name):
            return getattr(self.entry, name)

        def __fspath__(self):
            return self.entry.path

        def stat(self, **options):
            return SimpleNamespace(st_reparse_tag=0xA0000003 if self.name == "junction" else 0)

    docs, scandir = folder({"real/a.txt": "One.", "junction/b.txt": "Two."}), os.scandir
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", lambda path: map(Entry, scandir(path)))
        scan = canon("dataset", "scan", docs, "--json", exits=0).json

    assert [each["source"] for each in scan["documents"] + scan["skipped"]] == ["real/a.txt", "junction"]
    assert scan["skipped"][0]["reason"] == "link"


@pytest.mark.parametrize(("refusals", "left"), [(2, 0), (99, 1)])
def test_a_run_ends_well_while_a_reader_has_its_journal_open(canon, folder, monkeypatch, refusals, left):
    unlink, refused = Path.unlink, []

    def as_on_windows(path, **options):
        if path.suffix == ".jsonl" and len(refused) < refusals:
            refused.append(path)
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", as_on_windows)
        patch.setattr(time, "sleep", lambda seconds: None)
        assert canon("ask", folder(LEASE), *ASK, exits=0).json["status"] == "completed"

    assert len(list(Path(".canon").rglob("*.jsonl"))) == left
    assert [run["status"] for run in canon("runs", "--json").json["runs"]] == ["completed"]
    canon("validate", "db", exits=0)
    canon("resume", "latest", exits=0)
    assert not list(Path(".canon").rglob("*.jsonl"))


@pytest.mark.parametrize("is_supported", [True, False])
def test_macos_is_asked_to_empty_the_drives_cache(canon, folder, monkeypatch, is_supported):
    fcntl, syncs = pytest.importorskip("fcntl"), []

    def control(handle, command):
        if not is_supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")
        syncs.append(command)

    monkeypatch.setattr(operating_system, "IS_MACOS", True)
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fdatasync", lambda handle: syncs.append("plain"), raising=False)
    canon("ask", folder(LEASE), *ASK, exits=0)

    assert set(syncs) == {"full" if is_supported else "plain"}
