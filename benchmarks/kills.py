"""Kills Canon's commands at random moments, and checks each time that nothing is lost and nothing acts twice.

    python benchmarks/kills.py [--kills 1000] [--seed 0]

Each victim is a fork of this process, which has loaded Canon's code, so that kills hit work and not imports. A signal
ends it without any clean-up, after a random share of the CPU time that the command takes. One that ends first is not
counted. Late moments come up more often, as commands write last.

After each kill the store has to validate, with its earlier ledger head, and the work has to be finishable.
"""

import argparse
import json
import os
import random
import shutil
import signal
import tempfile
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from zipfile import ZipFile

from canon.interfaces.cli.main import invoke

STEPS = """
def _pay():
    with open("acts", "a") as acts:
        acts.write("x")

def pay(step):
    return step.call("pay", _pay)
"""
ASK = ("ask", "../docs", *(f"What is the rent of flat {n}?" for n in range(8)), "--reader", "lexical")
ASK_EACH = ("ask", "../docs", "What is the rent?", "--each", "--reader", "lexical")
OWN_STEPS = ("--steps", "../steps.py")


def canon(*arguments, exits=(0,)):
    with Path("out").open("w") as out, Path("err").open("w") as err, redirect_stdout(out), redirect_stderr(err):
        code = invoke([*arguments, "--json"])
    said = Path("out").read_text()
    assert code in exits, f"{arguments} in {Path.cwd()} exited {code}: {said[:1000]}"
    return json.loads(said)


class Trial:
    """Each `after_` method checks what a kill left, finishes the work, and says how far it had come."""

    def __init__(self):
        self.asked = canon(*ASK)
        self.run_id = self.asked["run_id"]
        canon("review", "accept", self.run_id, "q2", "--by", "Legal")
        canon(*ASK_EACH, "--exclude", "15.txt")
        self.fresh = canon(*ASK_EACH, "--db-path", "../fresh/runs.duckdb")
        canon("init", "../docs", "--reader", "lexical", "--questions", "../questions.txt")
        flow, policy = (json.loads(Path(name).read_text()) for name in ("flow.json", "policy.json"))
        flow["tasks"] |= {"gate": {"uses": "approval"}, "pay": {"uses": "pay"}}
        flow |= {"dependencies": [f"gate:{flow['agents'][0]}", "pay:gate"], "agents": list(flow["tasks"])}
        Path("flow.json").write_text(json.dumps(flow))
        Path("policy.json").write_text(json.dumps(policy | {"in_doubt": "halt"}))
        self.waiting = canon("run", "flow.json", "--policy", "policy.json", *OWN_STEPS, exits=(3,))["run_id"]
        self.head = canon("validate", "db")["ledgers"]["local"]["head"]
        shutil.copytree(".canon", "earlier")
        shutil.rmtree("cache")
        Path("acts").touch()
        correction = ("--answer", "Nothing", "--quote", "The rent of flat 9 is 509 EUR.", "--by", "Legal")
        self.commands = {
            "ask": (30, ASK),
            "asking_again": (20, ASK_EACH),
            "approve": (20, ("approve", self.waiting, "--by", "Legal", *OWN_STEPS)),
            "review": (15, ("review", "correct", self.run_id, "q1", *correction)),
            "erase": (18, ("erase", "docs", "0.txt", "--by", "Legal", "--reason", "Asked.", "--yes")),
            "export": (5, ("export", self.run_id, "--out", "run.zip")),
            "sign": (8, ("review", "sign", self.run_id, "--by", "Legal")),
            "memo": (8, ("report", self.run_id, "--out", "memo.docx")),
            "backup": (5, ("backup", "copy")),
            "restore": (7, ("restore", "earlier")),
        }

    def after(self, work):
        canon("validate", "db", "--head", self.head)
        moment = getattr(self, f"after_{work}")(self.commands[work][1])
        canon("validate", "db", "--head", self.head)
        assert self.result(1)["review"]["state"] == "accepted" or self.result(1)["status"] == "erased"
        return f"{work}, {moment}"

    def result(self, index):
        return canon("review", "show", self.run_id)["results"][index]

    def after_ask(self, command):
        return self.finished(command, self.asked)

    def after_asking_again(self, command):
        return self.finished(command, self.fresh)

    def finished(self, command, whole):
        latest = canon("runs")["runs"][0]
        has_record = latest["run_id"] != self.waiting
        assert canon(*(("resume", "latest") if has_record else command))["trace_hash"] == whole["trace_hash"]
        return latest["status"] if has_record else "before its record"

    def after_approve(self, command):
        status = canon("inspect", "run", self.waiting)["status"]
        ended = canon(*(command if status == "waiting" else ("resume", self.waiting, *OWN_STEPS)), exits=(0, 1))
        acts = len(Path("acts").read_text())
        if ended["status"] != "completed":
            assert "doubt" in ended["error"]["code"] and acts <= 1, ended
            return "with its call in doubt"
        assert acts == 1
        return status

    def after_review(self, command):
        state = self.result(0)["review"]["state"]
        if state == "open":
            canon(*command)
        review = self.result(0)["review"]
        assert (review["answer"], len(review["citations"])) == ("Nothing", 1)
        return state

    def after_erase(self, command):
        statuses = {canon("inspect", "run", run)["results"][0]["status"] for run in (self.run_id, self.waiting)}
        (status,) = statuses
        canon(*command)
        assert self.result(0)["status"] == "erased"
        return "done" if status == "erased" else "not begun"

    def after_export(self, command):
        was_written = Path("run.zip").exists()
        if not was_written:
            canon(*command)
        assert canon("verify", "run.zip")["trace_hash"] == self.asked["trace_hash"]
        return "written" if was_written else "not written"

    def after_sign(self, command):
        was_signed = bool(self.signatures())
        if not was_signed:
            canon(*command)
        assert [signature["is_current"] for signature in self.signatures()] == [True]
        return "signed" if was_signed else "not signed"

    def signatures(self):
        return canon("review", "show", self.run_id)["review"]["signatures"]

    def after_memo(self, command):
        if was_written := Path("memo.docx").exists():
            assert ZipFile("memo.docx").testzip() is None
        canon(*command)  # Canon has to know the file for its own, or it refuses to replace it.
        return "written" if was_written else "not written"

    def after_backup(self, command):
        if not Path("copy/runs.duckdb").exists():
            return "not whole"
        assert canon("validate", "db", "--db-path", "copy/runs.duckdb", "--head", self.head)["unfinished"] == 1
        return "whole"

    def after_restore(self, command):
        assert not canon(*command)["dropped"]
        return "given again"


def victim(command, seconds):
    """The CPU time that it took, or None if it was killed."""
    if (child := os.fork()) == 0:
        code = 1
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            canon(*command)
            code = 0
        finally:
            os._exit(code)
    _, status, usage = os.wait4(child, 0)
    assert os.waitstatus_to_exitcode(status) in (0, -signal.SIGPROF), f"{command} failed by itself."
    return None if status else usage.ru_utime + usage.ru_stime


def main(kills, chance):
    Path("docs").mkdir()
    for number in range(30):
        Path(f"docs/{number}.txt").write_text(f"Lease\n\nThe rent of flat {number} is {500 + number} EUR.")
    Path("steps.py").write_text(STEPS)
    Path("questions.txt").write_text(ASK[2])
    Path("before").mkdir()
    os.environ.update(CANON_DB_PATH=".canon/runs.duckdb", CANON_CACHE_DIR="cache")
    with chdir("before"):
        trial = Trial()
    works, lasts, moments = list(trial.commands), {}, Counter()
    while moments.total() < kills:
        (work,) = chance.choices(works, [share for share, _ in trial.commands.values()])
        with (
            tempfile.TemporaryDirectory(dir=".") as folder,
            chdir(shutil.copytree("before", folder, dirs_exist_ok=True)),
        ):
            seconds = chance.triangular(0.001, lasts[work], lasts[work] * 0.9) if work in lasts else 0
            if (took := victim(trial.commands[work][1], seconds)) is None:
                moments[trial.after(work)] += 1
            else:
                lasts[work] = took
    print(f"{kills} kills, and nothing lost:", *(f"{moments[key]:5} {key}" for key in sorted(moments)), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, chdir(home):
        main(given.kills, random.Random(given.seed))
