"""Seeded histories of commands, kills, damage and restores. Nothing acts twice, and nothing acknowledged is lost.

Set STATE_MACHINE_SEEDS for more histories than CI has time for.
"""

import json
import multiprocessing
import os
import random
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from canon.audit.validate.store import validate_store
from canon.core.errors import CanonError
from canon.interfaces.cli import main
from canon.review.results import results
from canon.store.store import Store
from tests.flows import NOTICE, RENT, answer, write_flow, write_steps

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="a victim is a fork of a process that has loaded")

STORE, ACTS, KILLED, MOVES = Path(".canon/runs.duckdb"), Path("acts"), 137, 40
STEPS = """
def _pay():
    with open("acts", "a") as acts:
        acts.write("x")

def pay(step):
    return step.call("pay", _pay)
"""
ENDING = ["run_closed", "run_loaded", "run_committed"]
GOING_ON = ["decision_recorded", "effect_intended", "effect_acted", "effect_receipted", "step_ended", *ENDING]
POINTS = {
    "ask": ["journal_begun", "step_ended", *ENDING],
    "run": ["journal_begun", "step_ended", "run_closed"],
    "approve": GOING_ON,
    "reject": ["decision_recorded", *ENDING],
    "resume": GOING_ON,
    "erase": ["erasure_staged", "erasure_committed"],
    "backup": ["backup_copied"],
    "restore": ["restore_database_replaced", "restore_journals_replaced"],
}


def invoked(arguments):
    with Path("out").open("w") as out, Path("err").open("w") as err, redirect_stdout(out), redirect_stderr(err):
        return main.invoke([*arguments, "--json"])


def child(arguments, folder, environment):
    os.chdir(folder)
    os.environ.update(environment)
    os._exit(invoked(arguments))


@dataclass
class Acknowledged:
    runs: dict = field(default_factory=dict)
    """The last status that a command gave."""
    accepted: set = field(default_factory=set)
    erased: set = field(default_factory=set)


class Machine:
    def __init__(self, seed):
        self.chance, self.known, self.backups = random.Random(seed), Acknowledged(), {}
        self.acts, self.refused, self.versions = Counter(), set(), {}
        tasks = {"a": answer(NOTICE), "b": {"uses": "approval"}, "c": {"uses": "pay"}, "d": {"uses": "approval"}}
        self.flow = write_flow(tasks, dependencies=["b:a", "c:b", "d:c"], policy={"in_doubt": "halt"})
        self.steps = write_steps(STEPS)
        self.forks = multiprocessing.get_context("forkserver")
        self.forks.set_forkserver_preload([__name__, "canon.app.ask", "canon.app.resume", "canon.app.erase"])
        ACTS.touch()
        self.ask(may_die=False)
        self.run()
        self.back_up()

    def command(self, *arguments, run_id=None, may_die=True, is_damaged=False):
        """What it printed, or None if it was killed."""
        points = POINTS.get(arguments[0]) if may_die and self.chance.random() < 0.35 else None
        print(*arguments)
        acts = ACTS.stat().st_size
        code = self.in_a_process(arguments, self.chance.choice(points)) if points else invoked(arguments)
        if acted := ACTS.stat().st_size - acts:
            self.acts[run_id] += acted
            assert run_id and self.acts[run_id] == 1 and run_id not in self.refused
        if code == KILLED:
            return None
        said = json.loads(Path("out").read_text())
        assert is_damaged or (said.get("error") or {}).get("code") not in ("record_damaged", "backup_not_erased"), said
        if "trace_hash" in said and arguments[0] != "review" and not is_damaged:
            self.known.runs[said["run_id"]] = said["status"]
            self.refused |= {said["run_id"]} if said["status"] == "rejected" else set()
        return said

    def in_a_process(self, arguments, point):
        print("  to be killed at", point)
        process = self.forks.Process(
            target=child, args=(arguments, Path.cwd(), {**os.environ, "CANON_CRASH_AT": point})
        )
        process.start()
        process.join()
        return process.exitcode

    def some_run(self):
        """Also one that a restore has left out, or that nobody was told of. Unfinished ones come up most."""
        unfinished = [path.stem for path in STORE.parent.glob("*.journals/*.jsonl")]
        order = {run.run_id: run.started_at for run in Store(STORE, "local").runs()}
        return self.chance.choice([*sorted(unfinished, key=order.get) * 4, *self.known.runs, *self.acts])

    def ask(self, may_die=True):
        self.command("ask", "docs", self.chance.choice([NOTICE, RENT]), "--reader", "lexical", may_die=may_die)

    def run(self):
        self.command("run", *self.flow, *self.steps)

    def decide(self):
        verb, by = self.chance.choice(["approve"] * 4 + ["reject"]), self.chance.choice(["Ada", "Bob"])
        self.command(verb, run_id := self.some_run(), "--by", by, *self.steps, run_id=run_id)

    def resume(self):
        self.command("resume", run_id := self.some_run(), *self.steps, run_id=run_id)

    def accept(self):
        run_id = self.chance.choice([run_id for run_id, status in self.known.runs.items() if status != "waiting"])
        if not self.command("review", "accept", run_id, "q1", "--by", "Ann").get("error"):
            self.known.accepted.add(run_id)

    def erase(self):
        runs = [run_id for run_id, status in self.known.runs.items() if status == "completed"]
        if self.command("erase", "docs", "lease.txt", "--by", "Dee", "--reason", "Asked.", "--yes"):
            self.known.erased.update(runs)
            for then in self.backups.values():
                then.erased.update(run_id for run_id, status in then.runs.items() if status == "completed")

    def back_up(self):
        if self.command("backup", folder := f"backup-{self.chance.random()}"):
            self.backups[folder] = deepcopy(self.known)

    def restore(self):
        if not self.backups:
            return self.back_up()
        folder = self.chance.choice(list(self.backups))
        said = self.command("restore", folder)
        if said and "error" in said:  # An erasure was killed before it came to the backups.
            assert said["error"]["code"] == "erased"
            return None
        if said:
            assert self.losses(Path(said["set_aside"], "runs.duckdb")) == []
        else:
            said = self.command("restore", folder, may_die=False)
        kept = {run_id: status for run_id, status in self.known.runs.items() if run_id not in said["dropped"]}
        self.known = deepcopy(self.backups[folder])
        self.known.runs = {run_id: status for run_id, status in self.known.runs.items() if status == "completed"} | kept
        return None

    def damage(self):
        """It is reported, or it loses nothing and lets nothing act. Then it is undone."""
        path = self.chance.choice(list(self.versions))
        now, old = path.read_bytes() if path.exists() else None, self.chance.choice(self.versions[path])
        at = self.chance.randrange(len(now or old))
        flipped = bytearray(now or old)
        flipped[at] ^= 1
        kind = self.chance.choice(["put back", "put back", "cut", "flipped", "removed"])
        print("damage:", path, kind, at)
        path.write_bytes({"put back": old, "flipped": flipped}.get(kind, (now or old)[:at]))
        if kind == "removed":
            path.unlink()
        is_reported = self.command("validate", "db", is_damaged=True).get("error")
        if not is_reported:
            assert self.losses() == []
        elif path != STORE:
            self.command("approve", path.stem, "--by", "Eve", *self.steps, may_die=False, is_damaged=True)
        path.write_bytes(now) if now else path.unlink(missing_ok=True)

    def losses(self, path=STORE):
        store, lost = Store(path, "local"), []
        for run_id, status in self.known.runs.items():
            try:
                run = store.open(run_id)
            except CanonError as error:
                lost.append(error.message)
                continue
            if status not in ("waiting", "interrupted", run.summary.status):
                lost.append(f"{run_id} was {status}")
            first = next(iter(results(run)), None)
            if run_id in self.known.erased and first.status != "erased":
                lost.append(f"{run_id} was erased")
            if run_id in self.known.accepted and first.status != "erased" and not first.review.decision:
                lost.append(f"{run_id} was accepted")
        return lost

    def move(self):
        weights = {self.ask: 2, self.run: 4, self.decide: 10, self.resume: 4, self.accept: 2, self.erase: 1}
        weights |= {self.back_up: 2, self.restore: 2, self.damage: 4}
        for path in (STORE, *sorted(STORE.parent.glob("*.journals/*.jsonl"), key=os.path.getmtime)):
            self.versions.setdefault(path, []).append(path.read_bytes())
        self.chance.choices(list(weights), list(weights.values()))[0]()
        assert validate_store(Store(STORE, "local")).problems == ()
        assert self.losses() == []


@pytest.mark.parametrize("seed", range(int(os.environ.get("STATE_MACHINE_SEEDS", "2"))))
def test_a_history(seed):
    machine = Machine(seed)
    for _ in range(MOVES):
        machine.move()
