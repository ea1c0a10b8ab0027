import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
