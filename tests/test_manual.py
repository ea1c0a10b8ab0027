"""The manual's examples, run as a reader would type them.

In a `console` block, a line after `$ ` is a command, which exits 0 unless a comment says otherwise. The lines below it
have to appear in its output in that order, and `…` stands for any text.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def examples(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")


@pytest.mark.skipif(not shutil.which("sh"), reason="the examples are written for a POSIX shell")
@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/questions.md",
        "docs/review.md",
        "docs/changes.md",
        "docs/erasure.md",
        "docs/contracts.md",
        "docs/flows.md",
        "docs/replay.md",
        "docs/python.md",
        "docs/bijux-canon.md",
        "docs/reasoning.md",
        "docs/briefs.md",
    ],
)
def test_the_commands_do_what_the_page_shows(page):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    steps = re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]
    assert steps
    for step in steps:
        command, *shown = step.splitlines()
        if command.startswith("cd "):
            os.chdir(command.removeprefix("cd "))
            continue
        done = subprocess.run(command, shell=True, env=environment, capture_output=True, encoding="utf-8")
        exits = re.search(r"# exits (\d)", command)
        assert done.returncode == (int(exits[1]) if exits else 0), f"{command}\n{done.stdout}{done.stderr}"
        printed = iter(done.stdout.splitlines())
        for line in filter(None, shown):
            pattern = re.escape(line).replace("…", ".*")
            assert any(re.fullmatch(pattern, seen) for seen in printed), f"{line!r} is not in:\n{done.stdout}"


@pytest.mark.parametrize("code", blocks("docs/python.md", "python"), ids=lambda code: f"{len(code)} characters")
def test_the_python_examples_hold(code):
    assert "assert " in code
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
