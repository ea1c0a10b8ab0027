import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from canon.models.local.catalog import RERANK
from canon.models.local.hub import pull

PULL = """
import sys
from canon.core.errors import CanonError
from canon.models.local import catalog
from canon.models.local import hub
from canon.models.local import inference as local
model = catalog.Model.model_validate(sys.argv[1])
try:
    hub.pull(model, lambda label, done, total: print("progress", done, total))
    print("score", round(local.rerank(model, "How much is the rent?", ["The rent is 900 EUR."])[0]) > 0)
except CanonError as error:
    sys.exit(f"{error.code}: {error}")
"""


class Hub(ThreadingHTTPServer):
    """Serves the real reranker's files on loopback, under any name."""

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        names = ("config.json", "tokenizer.json", "model.safetensors")
        self.files = {name: (pull(RERANK) / name).read_bytes() for name in names}
        self.requests, self.models = [], root / "models"
        self.environment = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(root / "hf"),
            "CANON_MODEL_DIR": str(self.models),
        }

    def start(self, name=f"{RERANK.name}@{RERANK.revision}", **environment):
        command = [sys.executable, "-c", PULL, name]
        return subprocess.Popen(
            command, env=self.environment | environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def pull(self, *name, **environment):
        return self.start(*name, **environment).communicate()[0]


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        *_, revision, name = self.path.split("/")
        self.server.requests.append((self.command, name))
        content = self.server.files.get(name, b"")
        self.send_response(200 if content else 404)
        if not content:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", revision)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_two_processes_download_once_and_later_ones_ask_for_nothing(hub):
    outputs = [process.communicate()[0] for process in [hub.start(), hub.start()]]
    size = len(hub.files["model.safetensors"])

    assert all("score True" in output for output in outputs)
    assert f"progress {size} {size}" in "".join(outputs)
    assert hub.requests.count(("GET", "model.safetensors")) == 1

    hub.requests.clear()
    assert hub.pull() == "score True\n"
    assert hub.requests == []


def test_a_killed_download_and_a_damaged_model_are_both_fetched_again(hub):
    assert "score" not in hub.pull(CANON_CRASH_AT="model_downloaded")
    assert [path.suffix for path in hub.models.iterdir() if path.is_dir()] == [".partial"]
    assert "score True" in hub.pull()

    [weights] = hub.models.glob("*/model.safetensors")
    weights.write_bytes(bytes(weights.stat().st_size))
    assert "score True" in hub.pull()
    assert weights.read_bytes() == hub.files["model.safetensors"]


def test_a_file_with_another_digest_is_refused_and_not_kept(hub):
    hub.files["tokenizer.json"] += b" "

    assert "model_corrupt: tokenizer.json" in hub.pull()
    assert not any(path.is_dir() for path in hub.models.iterdir())


def test_without_a_network_the_error_names_both_ways_out(hub):
    hub.shutdown()
    hub.server_close()

    output = hub.pull()

    assert output.startswith("model_unavailable")
    assert "--reader lexical" in output
    assert "canon models pull" in output


def test_another_model_is_named_with_its_commit(hub):
    assert "score True" in hub.pull(f"acme/ranker@{'a' * 40}")

    del hub.files["config.json"]
    assert hub.pull(f"acme/other@{'a' * 40}").startswith("model_not_found")
