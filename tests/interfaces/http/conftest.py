import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest

from tests.flows import write_documents

TOKENS = [
    {"token": "north-0123456789abcdef", "tenant_id": "north", "owner": "Ada", "folder": "north"},
    {"token": "south-0123456789abcdef", "tenant_id": "south", "owner": "Bo", "folder": "south"},
]


@pytest.fixture
def serve():
    """Starts `canon serve` on loopback over docs/, and returns a client whose `process` is the server."""
    write_documents()
    with ExitStack() as stack:

        def start(*flags, **environment):
            command = [sys.executable, "-m", "canon", "serve", "--port", "0", "--json", *flags]
            variables = os.environ | {"CANON_SERVER_READER": "lexical"} | environment
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, env=variables))
            stack.callback(process.kill)
            url = json.loads(process.stdout.readline())["url"]
            client = stack.enter_context(httpx2.Client(base_url=url, timeout=120, trust_env=False))
            client.process = process
            return client

        yield start


@pytest.fixture
def tenants(serve):
    """A server with tokens, and the headers of its two tenants, each of which has documents in a folder of its own."""
    for name in ("north", "south"):
        write_documents(folder=f"{name}/docs")
    Path(".tokens.json").write_text(json.dumps({"tokens": TOKENS}))
    return serve("--tokens", ".tokens.json"), *({"Authorization": f"Bearer {entry['token']}"} for entry in TOKENS)
