import os
from pathlib import Path

import pytest

from canon.store.store import Store


@pytest.fixture(autouse=True)
def own_network_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "DEEPSEEK_", "AZURE_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_waiting(slept):
    pass


@pytest.fixture
def ask(canon, folder, request):
    """Asks about a ferry, and gives what is printed. No two tests share a model's name, or what was learnt of it."""

    def command(url, wire="openai", times=1):
        docs = folder({"ferry.txt": "The ferry carries 120 cars."})
        questions = [f"How many cars does the ferry carry? ({number})" for number in range(times)]
        reader = f"{wire}:model-{abs(hash(request.node.nodeid))}"
        return canon("ask", docs, *questions, "--reader", reader, "--base-url", url, "--json").json

    return command


@pytest.fixture
def attempts():
    """The newest run's calls to the model."""

    def read():
        run = Store(Path(".canon/runs.duckdb"), "local").open("latest")
        return [effect for step in run.steps() for effect in step.effects if effect.tool == "chat"]

    return read
