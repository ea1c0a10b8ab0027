import subprocess
import sys

import pytest

from tests.flows import NOTICE, OUTSIDE_WORLD, answer, write_flow

HEAVY = {"duckdb", "numpy", "onnx", "onnxruntime", "tokenizers", "huggingface_hub", "openai", "anthropic"}


def heavy_imports(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "canon", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return HEAVY & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["ask", "--help"]])
def test_help_loads_no_database_or_model_runtime(arguments):
    assert heavy_imports(*arguments) == set()


def test_plan_loads_none_for_any_kind_of_task_though_a_run_does():
    tasks = {
        "local": answer(NOTICE, reader="local"),
        "chat": answer(NOTICE, reader="openai:any", base_url="http://127.0.0.1:9/v1"),
        "check": {"uses": "check", "with": {"statements": ["The rent is 900 EUR."]}},
        "retrieve": {"uses": "retrieve", "with": {"query": "rent"}},
        "brief": {"uses": "pipeline", "with": {"goal": "rent"}},
    }
    assert heavy_imports("plan", *write_flow(tasks, **OUTSIDE_WORLD)) == set()
    assert heavy_imports("run", *write_flow()) == {"duckdb", "numpy"}
