"""The files of Canon in which a warm `lexical` ask runs a function: what a newcomer has to read to follow a question.

    python benchmarks/files_run.py

A first ask imports the modules and fills the cache and the store, so that only the calls of the second one count.
"""

import os
import sys
import tempfile
import threading
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from types import FrameType

import canon

PACKAGE = Path(canon.__file__).parent
DOCS = Path(__file__).parents[1] / "examples" / "policies"


def ask() -> None:
    (program,) = entry_points(group="console_scripts", name="canon")
    sys.argv = ["canon", "ask", str(DOCS), "How long is the notice period?", "--reader", "lexical"]
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
        try:
            program.load()()
        except SystemExit as stop:
            if stop.code:
                raise


def files_run() -> list[Path]:
    names: set[str] = set()

    def note(frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            names.add(frame.f_code.co_filename)

    threading.setprofile(note)
    sys.setprofile(note)
    ask()
    sys.setprofile(None)
    threading.setprofile(None)
    return sorted(path.relative_to(PACKAGE) for path in map(Path, names) if path.is_relative_to(PACKAGE))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"CANON_DB_PATH": f"{folder}/runs.duckdb", "CANON_CACHE_DIR": f"{folder}/cache"}
        ask()
        files = files_run()
    print(*files, f"{len(files)} files", sep="\n")
