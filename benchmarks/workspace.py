"""How long a person waits in the workspace, in Chromium, on a large grid. The server is on loopback.

    python benchmarks/workspace.py [BASELINE] [--documents 500] [--questions 20] [--keep FOLDER]

Half of the results are accepted through a sheet. BASELINE is the `canon` command of another release, which does the
same with a store of its own. With `--keep`, the stores are made once in that folder, and used again.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import sync_playwright
from review import accept
from timing import CANON, timed

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
PAINTED = "new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"


def write_leases(folder, documents, questions):
    folder.mkdir(parents=True)
    for number in range(documents):
        clauses = (f"The fee for service{item} is {number + item + 10} EUR." for item in range(questions))
        (folder / f"lease-{number}.txt").write_text("\n\n".join(clauses), "utf-8")
    return [f"How much is the fee for service{item}?" for item in range(questions)]


@contextmanager
def serving(canon, folder):
    command = [canon, "serve", "--port", "0", "--reader", "lexical", "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"], psutil.Process(server.pid)
        finally:
            server.terminate()


def measure(name, page, server, action, times=1):
    """The median wait, until the page has been painted, and the mean work, which other programs disturb less."""
    renderers = [child for child in psutil.Process().children(recursive=True) if is_renderer(child)]

    def work():
        return [sum(sum(process.cpu_times()[:2]) for process in side) for side in ([server], renderers)]

    waits, before = [], work()
    for turn in range(times):
        started = time.perf_counter()
        action(turn)
        page.evaluate(PAINTED)
        waits.append(time.perf_counter() - started)
    serving, showing = ((now - then) / times for now, then in zip(work(), before, strict=True))
    print(f"{name:<36}{median(waits):7.2f} s. CPU: server {serving:.2f} s, page {showing:.2f} s", flush=True)
    return median(waits), serving + showing


def is_renderer(process):
    with suppress(psutil.Error):
        return "--type=renderer" in " ".join(process.cmdline())
    return False


def until(page, condition):
    page.evaluate(f"async () => {{ while (!({condition})) await new Promise((go) => setTimeout(go, 10)); }}")


def run(page, canon, folder, questions):
    with serving(canon, folder) as (url, server):
        page.goto(f"{url}/#/new")
        page.get_by_role("button", name="leases").click()
        page.get_by_label("Questions, one a line").fill("\n".join(questions))

        def ask(_):
            page.get_by_role("button", name="Ask the questions").click()
            page.wait_for_selector(".title .completed")

        measure("Run it, with the page following", page, server, ask)
        page.goto("about:blank")


def decide_half(canon, folder):
    where, sheet = ("--db-path", folder / ".canon/runs.duckdb"), folder / "review.csv"
    timed(canon, "review", "show", "latest", "--out", sheet, *where)
    accept(sheet, every=2)
    timed(canon, "review", "import", "latest", sheet, "--by", "Legal", *where)


def review(page, canon, folder):
    """It gives the wait for the first opening, and its CPU time."""
    with serving(canon, folder) as (url, server):

        def load(_):
            page.reload() if page.url.endswith("#latest") else page.goto(f"{url}/#latest")
            until(page, "document.querySelector('.said')")

        def press(key):
            before = page.url.partition("#")[2]
            page.keyboard.press(key)
            until(page, f"location.hash !== '#{before}' && document.querySelector('.pane:not(.loading) .paper .quote')")

        page.goto(f"{url}/health")  # The browser starts its process for this site.
        find = page.locator(".filters [type=search]")
        first = measure("Open it after a restart", page, server, load)
        measure("Open it again", page, server, load, 3)
        measure(
            "Narrow it to one row, or widen it", page, server, lambda turn: find.fill("" if turn % 2 else "lease-7."), 6
        )
        find.blur()
        measure("Go to the next cell", page, server, lambda _: press("n"), 9)
        measure("Accept, and go to the next", page, server, lambda _: press("a"), 9)
        page.goto("about:blank")
    return first


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("baseline", nargs="?", type=Path)
    parser.add_argument("--documents", type=int, default=500)
    parser.add_argument("--questions", type=int, default=20)
    parser.add_argument("--keep", type=Path)
    given, firsts = parser.parse_args(), []
    releases = {"Canon": CANON} | ({"Baseline": given.baseline.absolute()} if given.baseline else {})
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, canon in releases.items():
            print(name)
            page, folder = browser.new_page(), Path(given.keep or scratch, name).absolute()
            page.set_default_timeout(0)
            page.add_init_script("if (location.host) localStorage.name = 'Legal'")
            if not folder.exists():
                run(page, canon, folder, write_leases(folder / "leases", given.documents, given.questions))
                decide_half(canon, folder)
            firsts.append(review(page, canon, folder))
            page.close()
    if given.baseline:
        waited, worked = (theirs / ours for ours, theirs in zip(*firsts, strict=True))
        print(f"The first opening is {waited:.1f} times as quick as the baseline's; {worked:.1f} in CPU time.")


if __name__ == "__main__":
    main()
