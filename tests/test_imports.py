"""Canon's modules import each other at the top of a file, and never in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

SOURCE = Path(__file__).parents[1] / "src" / "canon"

SEAMS = {
    "the help, which loads no command's work": (
        "interfaces/cli/main.py interfaces/cli/ask.py interfaces/cli/run.py interfaces/cli/serve.py"
    ),
    "what reads documents, which a record is shown and replayed without": (
        "app/replay.py interfaces/cli/reason.py interfaces/cli/agent.py interfaces/files.py"
    ),
    "the store, which a plan is made without": "interfaces/python_flows.py",
    "briefs": "app/step_kinds.py app/datasets.py",
    "other processes": "app/run.py app/workers/pool.py ingest/parallel.py",
    "NumPy and the model runtime": (
        "agent/questions.py reason/steps/reading.py "
        "app/reworded.py index/library.py models/local/hub.py reason/readers/model_calls.py reason/steps/scope.py"
    ),
    "the libraries for pictures and OCR": (
        "ingest/formats/image.py ingest/formats/inner_files.py ingest/formats/pdf.py ingest/pages/spot_check.py "
        "interfaces/http/workspace/sources.py"
    ),
    "the libraries for office files and signatures": (
        "app/outputs.py app/question_files.py ingest/own_output.py interfaces/cli/report.py interfaces/cli/review.py "
        "interfaces/cli/running.py"
    ),
}
"""What is slow to load and often not needed, and the files that may therefore import it inside a function."""


def imports_late(path):
    nodes = ast.walk(ast.parse(path.read_bytes()))
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    inner = (node for function in functions for node in ast.walk(function))
    return any(isinstance(node, ast.ImportFrom) and node.module.startswith("canon") for node in inner)


def test_only_the_named_seams_import_inside_a_function():
    late = {path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py") if imports_late(path)}
    assert late - set(" ".join(SEAMS.values()).split()) == set()


def test_no_module_leads_back_to_itself():
    graph = grimp.build_graph("canon", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
    TopologicalSorter(imports).prepare()  # It raises with the circle, if there is one.
