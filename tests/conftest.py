import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property

import pytest
from hypothesis import HealthCheck, settings

from canon.interfaces.cli import main
from tests.scripted_model import WIRES

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail if any test is skipped, as for want of a browser.")


def pytest_sessionfinish(session):
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and terminal and (skipped := terminal.stats.get("skipped")):
        terminal.write_line(f"\nNo test may be skipped, but these were: {[report.nodeid for report in skipped]}")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True, scope="session")
def own_cache():
    """Tests share the user's models, and nothing else of theirs."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as cache:
        for name in list(os.environ):
            if name.startswith(("CANON_", "AGENTIC_FLOWS_", "BIJUX_")) and name != "CANON_MODEL_DIR":
                patch.delenv(name)
        patch.setenv("CANON_CACHE_DIR", cache)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folder(tmp_path):
    """Writes `{name: text or bytes}` into a folder of documents, and returns its path."""

    def write(files, name="docs"):
        root = tmp_path / name
        root.mkdir(exist_ok=True)
        for source, content in files.items():
            path = root / source
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return write


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @cached_property
    def json(self):
        return json.loads(self.out)

    @property
    def error_code(self):
        return self.json["error"]["code"]


@pytest.fixture
def canon(capsys, monkeypatch):
    """Runs the `canon` command in this process. With `exits`, that has to be its exit code."""
    monkeypatch.setenv("COLUMNS", "200")

    def run(*arguments, exits=None):
        capsys.readouterr()
        outcome = Outcome(main.invoke([str(argument) for argument in arguments]), *capsys.readouterr())
        assert exits in (None, outcome.code), outcome.err + outcome.out[:2000]
        return outcome

    return run


@pytest.fixture
def canon_process():
    """Runs the `canon` command in a process of its own, with these extra environment variables."""

    def run(*arguments, **environment):
        command = [sys.executable, "-m", "canon", *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, encoding="utf-8", timeout=300)
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="module")
def browser():
    """Chromium or Chrome as found on PATH, with its own traffic turned off."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def firefox():
    from tests.firefox import started

    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on PATH")
    with started(program) as tab:
        yield tab
    assert tab.logged == []


@pytest.fixture(params=WIRES)
def wire(request):
    return request.param


@pytest.fixture
def slept(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    return waits
