import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from canon.models.local.catalog import RERANK

PULL = """
import sys
from canon.core.errors import CanonError
from canon.models.local import catalog
from canon.models.local import hub
from canon.models.local import inference as local
model = catalog.Model.model_validate(sys.argv[1])
try:
    hub.pull(model, lambda label, done, total: print(label, done, total))
    print("score", abs(local.rerank(model, "How much is the rent?", "The rent is 900 EUR.")) > 0)
except CanonError as error:
    sys.exit(f"{error.code}: {error}")
"""


class Hub(ThreadingHTTPServer):
    """Serves a model's files on loopback, under any name."""

    def __init__(self, root, files):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.breaks_at, self.starts = dict(files), None, []
        self.refusals, self.tells_length = {}, True
        self.requests, self.models = [], root / "models"
        self.environment = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(root / "hf"),
            "CANON_MODEL_DIR": str(self.models),
        }

    def start(self, name=f"acme/ranker@{'a' * 40}", **environment):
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
        if refusals := self.server.refusals.get(self.command):
            self.send_response(refusals.pop())
            self.send_header("Retry-After", "0")
            self.send_header("Content-Length", "0")
            self.end_headers()
            return b"", 0
        content = self.server.files.get(name, b"")
        start = int(self.headers.get("Range", "0").strip("bytes=-"))
        self.send_response(404 if not content else 206 if start else 200)
        if not content:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", revision)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        if self.server.tells_length:
            self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return content, start

    def do_GET(self):
        content, start = self.do_HEAD()
        self.server.starts.append(start)
        self.wfile.write(content[start : self.server.breaks_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, checkpoint):
    with Hub(tmp_path, checkpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_two_processes_download_once_and_later_ones_ask_for_nothing(hub):
    outputs = [process.communicate()[0] for process in [hub.start(), hub.start()]]
    size = sum(map(len, hub.files.values()))

    assert all("score True" in output for output in outputs)
    assert f"Downloading acme/ranker (3 MB) {size} {size}" in "".join(outputs)
    assert hub.requests.count(("GET", "model.safetensors")) == 1
    assert not list(hub.models.glob("*/*.safetensors"))

    hub.requests.clear()
    assert hub.pull() == "score True\n"
    assert hub.requests == []


def test_a_download_that_broke_off_goes_on_from_where_it_stopped(hub):
    hub.breaks_at = 1_500_000
    assert "model_unavailable" in hub.pull()

    hub.breaks_at, hub.starts = None, []
    assert "score True" in hub.pull()
    assert len(hub.starts) == 1
    assert hub.starts[0] > 1_000_000


def test_a_busy_hub_is_asked_again(hub):
    hub.refusals = {"HEAD": [429, 503], "GET": [429]}
    assert "score True" in hub.pull()


def test_a_mirror_need_not_say_how_long_a_file_is(hub):
    hub.tells_length = False
    assert "score True" in hub.pull()


def test_a_killed_download_and_a_damaged_model_are_both_fetched_again(hub):
    assert "score" not in hub.pull(CANON_CRASH_AT="model_downloaded")
    assert [path.suffix for path in hub.models.iterdir() if path.is_dir()] == [".partial"]
    assert "score True" in hub.pull()

    [weights] = hub.models.glob("*/weights.bin")
    whole = weights.read_bytes()
    weights.write_bytes(bytes(len(whole)))
    assert "score True" in hub.pull()
    assert weights.read_bytes() == whole


def test_a_file_with_another_digest_than_the_pinned_one_is_refused_and_not_kept(hub):
    assert "model_corrupt: config.json" in hub.pull(f"{RERANK.name}@{RERANK.revision}")
    assert not list(hub.models.glob("*/*"))


def test_a_proxy_of_an_unknown_kind_is_named_as_the_cause(hub):
    output = hub.pull(ALL_PROXY=f"ftp://me:secret@127.0.0.1:{hub.server_port}", NO_PROXY="", no_proxy="")

    assert output.startswith("bad_proxy")
    assert "secret" not in output


def test_without_a_network_the_error_names_both_ways_out(hub):
    hub.shutdown()
    hub.server_close()

    output = hub.pull()

    assert output.startswith("model_unavailable")
    assert "--reader lexical" in output
    assert "canon models pull" in output


def test_a_model_that_the_hub_lacks_is_named(hub):
    del hub.files["config.json"]
    assert hub.pull().startswith("model_not_found: The hub has no acme/ranker")
