"""However the steps are shared, and whoever dies on the way, the run has one trace_hash."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from canon.app.ask import AskRequest, inquire
from canon.app.options import Options
from canon.reason.readers.interface import ReadingKind
from tests.flows import ABSENT, NOTICE, RENT, write_documents

QUESTIONS = [f"{question} ({number})" for number in range(15) for question in (NOTICE, RENT, ABSENT)]
ASK = ("ask", "docs", *QUESTIONS, "--reader", "lexical", "--json")

LOOPBACK_ONLY = """
import os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto") and isinstance(address := arguments[1], tuple):
        if address[0] not in ("127.0.0.1", "::1"):
            print(event, address, file=open(os.environ["STRAYS"], "a"), flush=True)
            raise PermissionError(address)

sys.addaudithook(refuse)
"""


@pytest.fixture
def alone(canon):
    """The run with no workers."""
    write_documents()
    return canon(*ASK, "--db-path", "alone.duckdb", exits=0).json


def assert_same(run, alone):
    assert (run["status"], run["trace_hash"], run["results"]) == ("completed", alone["trace_hash"], alone["results"])


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def workers_of(parent):
    found = []
    for child in parent.children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if "--process-name" in child.cmdline() else []
    return found


class AtStep:
    """An observer that acts once, when a step has ended."""

    def __init__(self, index, act):
        self.index, self.act, self.acted = index, act, False

    def on_event(self, event):
        if (event.event_type, event.step_index) == ("STEP_END", self.index):
            self.act()
            self.acted = True


def ask_with(observer, **how):
    request = AskRequest(ReadingKind.ANSWER, Path("docs"), QUESTIONS, reader="lexical")
    run = inquire(request, Options(observers=[observer], **how))
    assert observer.acted
    return run


def test_two_workers_give_the_same_run_and_leave_no_process(canon, alone):
    assert_same(canon(*ASK, "--workers", 2, exits=0).json, alone)
    assert workers_of(psutil.Process()) == []
    canon("validate", "db", exits=0)


def test_a_killed_workers_share_is_made_again(alone):
    def kill_all():
        victims = workers_of(psutil.Process())
        assert victims
        for worker in victims:
            worker.kill()

    run = ask_with(AtStep(0, kill_all), workers=2)
    assert (run.standing.status, run.standing.trace_hash) == ("completed", alone["trace_hash"])


def test_workers_that_keep_dying_interrupt_the_run(canon, alone, tmp_path, monkeypatch):
    Path("sitecustomize.py").write_text("import os, sys\nif '--process-name' in sys.orig_argv: os._exit(9)\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    stopped = canon(*ASK, "--workers", 2, exits=1)
    assert (stopped.json["status"], stopped.error_code) == ("interrupted", "worker_died")
    assert_same(canon("resume", "latest", "--json", exits=0).json, alone)


def test_no_worker_outlives_a_killed_driver_and_the_run_resumes(canon, alone):
    command = [sys.executable, "-m", "canon", *ASK, "--workers", "2"]
    with psutil.Popen(command, env=os.environ | {"CANON_CRASH_AT": "step_ended:20"}) as driver:
        workers = until(lambda: len(found := workers_of(driver)) == 2 and found)
        assert driver.wait(90) == 137
    until(lambda: all(map(is_gone, workers)))
    assert_same(canon("resume", "latest", "--json", exits=0).json, alone)


@pytest.mark.parametrize(
    "sharing",
    [("--cluster", "inproc://somewhere"), ("--cluster", "127.0.0.1"), ("--cluster", "127.0.0.1:1", "--workers", 2)],
)
def test_a_bad_way_of_sharing_is_refused(canon, sharing):
    write_documents()
    assert canon(*ASK, *sharing, exits=2).error_code == "bad_usage"


def test_a_scheduler_that_does_not_answer_stops_the_run_before_it_starts(canon):
    write_documents()
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        refused = canon(*ASK, "--cluster", address, exits=1)
    assert refused.error_code == "cluster_unreachable"
    assert address in refused.err
    assert not Path(".canon").exists()


class LoopbackCluster:
    """A scheduler and workers, each with a cache of its own, in a folder that holds no documents."""

    def __init__(self, home):
        self.home, self.processes = home, []
        (home / "sitecustomize.py").write_text(LOOPBACK_ONLY)
        self.environment = {"PYTHONPATH": str(home), "STRAYS": str(home / "strays")}
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        self.address = until(self._address)

    def add_worker(self, **environment):
        name = f"worker{len(self.processes)}"
        environment = {"CANON_CACHE_DIR": str(self.home / name), "CANON_MODEL_DIR": str(self.home / name)} | environment
        return self._start("worker", self.address, "--no-nanny", "--nthreads", "1", **environment)

    def await_workers(self, *workers):
        until(lambda: all("Registered to" in worker.log.read_text() for worker in workers))

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _address(self):
        with suppress(OSError, ValueError):
            return json.loads((self.home / "scheduler.json").read_text())["address"]
        return None

    def _start(self, role, *arguments, **environment):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *local]
        log = self.home / f"{len(self.processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                command, cwd=self.home, env=os.environ | self.environment | environment, stderr=file
            )
        process.log = log
        self.processes.append(process)
        return process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    made = LoopbackCluster(tmp_path_factory.mktemp("cluster"))
    yield made
    made.stop()
    assert not (made.home / "strays").exists(), (made.home / "strays").read_text()


@contextmanager
def workers_on(cluster, count, **environment):
    workers = [cluster.add_worker(**environment) for _ in range(count)]
    try:
        cluster.await_workers(*workers)
        yield workers
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()


def test_a_cluster_gives_the_same_run_whoever_is_killed(canon, canon_process, cluster, alone):
    """Each run has a store of its own, or it would take over the steps of the one before."""
    shared = ("--cluster", cluster.address)
    with workers_on(cluster, 2, HF_HUB_OFFLINE="1") as workers:
        assert_same(canon(*ASK, *shared, "--db-path", "whole.duckdb", exits=0).json, alone)

        killed = (*shared, "--db-path", "killed.duckdb")
        assert canon_process(*ASK, *killed, CANON_CRASH_AT="step_ended:20", **cluster.environment).code == 137
        assert_same(canon("resume", "latest", *killed, "--json", exits=0).json, alone)
        canon("validate", "db", "--db-path", "killed.duckdb", exits=0)

        run = ask_with(AtStep(0, workers[0].kill), cluster=cluster.address)
        assert (run.standing.status, run.standing.trace_hash) == ("completed", alone["trace_hash"])

        without_models = canon("ask", "docs", NOTICE, *shared, "--json", exits=1)
        assert (without_models.json["status"], without_models.error_code) == ("interrupted", "model_unavailable")
        assert "On the worker" in without_models.json["error"]["message"]
    canon("validate", "db", exits=0)


def test_a_worker_that_joins_during_a_run_gets_the_dataset(cluster, alone):
    with workers_on(cluster, 1) as workers:

        def replace():
            workers[0].kill()
            workers.append(cluster.add_worker())

        run = ask_with(AtStep(0, replace), cluster=cluster.address)
    assert (run.standing.status, run.standing.trace_hash) == ("completed", alone["trace_hash"])


def test_a_cluster_that_loses_every_worker_interrupts_the_run(canon, cluster, alone, monkeypatch):
    monkeypatch.setenv("CANON_WORKER_WAIT_SECONDS", "0.1")
    with workers_on(cluster, 1) as (worker,):
        run = ask_with(AtStep(0, worker.kill), cluster=cluster.address)
    assert (run.standing.status, run.standing.error.code) == ("interrupted", "no_workers")
    assert_same(canon("resume", "latest", "--json", exits=0).json, alone)


def test_a_worker_with_another_canon_is_refused(canon, cluster, folder):
    write_documents()
    older = folder({"canon_flows-0.0.1.dist-info/METADATA": "Name: canon-flows\nVersion: 0.0.1\n"}, "older")
    with workers_on(cluster, 1, PYTHONPATH=os.pathsep.join([str(older), str(cluster.home)])):
        refused = canon(*ASK, "--cluster", cluster.address, "--json", exits=1)
    assert refused.error_code == "worker_differs"
    assert "has canon 0.0.1" in refused.err


def test_a_killed_scheduler_interrupts_the_run(canon, alone, tmp_path_factory):
    doomed = LoopbackCluster(tmp_path_factory.mktemp("doomed"))
    try:
        with workers_on(doomed, 1):
            run = ask_with(AtStep(0, doomed.scheduler.kill), cluster=doomed.address)
    finally:
        doomed.stop()
    assert (run.standing.status, run.standing.error.code) == ("interrupted", "cluster_unreachable")
    assert_same(canon("resume", "latest", "--json", exits=0).json, alone)
