import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.flows import NOTICE, OUTSIDE_WORLD, RENT, answer, events, write_documents, write_flow, write_steps

STEPS = """
    import time
    from pathlib import Path

    def _act(name):
        with open("calls.log", "a") as log:
            log.write(name)
        return name

    def three_calls(step):
        return [step.call("model", _act, name, source="external_oracle") for name in "abc"]

    def one_call(step):
        return step.call("model", _act, step.agent, source="external_oracle")

    def slow(step):
        step.call("model", _act, "s", source="external_oracle")
        while not Path("go").exists():
            time.sleep(0.02)
"""


def calls():
    return Path("calls.log").read_text()


def three_calls(**policy):
    tasks = {"a": {"uses": "three_calls"}, "b": answer(NOTICE)}
    return *write_flow(tasks, policy=policy, **OUTSIDE_WORLD), *write_steps(STEPS)


@pytest.mark.parametrize(
    ("point", "made", "in_doubt"),
    [
        ("effect_intended:2", "abc", 1),
        ("effect_acted:2", "abbc", 1),
        ("effect_receipted:2", "abc", 0),
        ("step_ended", "abc", 0),
    ],
)
def test_a_call_with_a_receipt_is_not_made_again(canon, canon_process, point, made, in_doubt):
    whole = canon("run", *three_calls(), "--json", exits=0).json
    Path("calls.log").unlink()
    assert canon_process("run", *three_calls(), CANON_CRASH_AT=point).code == 137
    assert canon("runs", "--json").json["runs"][0]["status"] == "interrupted"
    resumed = canon("resume", "latest", "--steps", "steps.py", "--json", exits=0).json
    intents = events(canon("inspect", "run", "latest", "--json").json, "TOOL_CALL_START")
    assert (calls(), resumed["trace_hash"]) == (made, whole["trace_hash"])
    assert (len(intents), sum("in_doubt" in intent for intent in intents)) == (3 + in_doubt, in_doubt)


@pytest.mark.parametrize(
    ("policy", "budget", "code"), [({"in_doubt": "halt"}, 9, "effect_in_doubt"), ({}, 2, "budget_exceeded")]
)
def test_a_call_in_doubt_is_the_policys_to_retry_and_a_retry_is_charged(canon, canon_process, policy, budget, code):
    canon_process("run", *three_calls(**policy), "--budget", f"calls={budget}", CANON_CRASH_AT="effect_acted:2")
    assert canon("resume", "latest", "--steps", "steps.py", "--json", exits=1).error_code == code
    assert calls() == "ab"


def test_resuming_with_other_code_or_documents_is_refused_and_loses_nothing(canon, canon_process):
    canon_process("run", *three_calls(), CANON_CRASH_AT="effect_receipted")
    resume = ("resume", "latest", "--steps", "steps.py", "--json")
    assert canon("resume", "latest", "--json", exits=2).error_code == "unknown_step"
    write_steps(STEPS.replace("abc", "xyz"))
    assert canon(*resume, exits=2).error_code == "plan_changed"
    write_steps(STEPS)
    write_documents({"new.txt": "More."})
    assert canon(*resume, exits=2).error_code == "plan_changed"
    Path("docs/new.txt").unlink()
    assert canon(*resume, exits=0).json == canon(*resume, exits=0).json
    assert calls() == "abc"


def test_a_live_run_can_be_read_and_not_resumed_and_ctrl_c_pauses_it(canon):
    arguments = (*write_flow({"a": answer(NOTICE), "b": {"uses": "slow"}}, **OUTSIDE_WORLD), *write_steps(STEPS))
    with subprocess.Popen(
        [sys.executable, "-m", "canon", "run", *arguments],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            while process.poll() is None and not Path("calls.log").exists():
                time.sleep(0.02)
            live = canon("inspect", "run", "latest", "--json", exits=0).json
            assert (live["status"], live["results"][0]["answer"]) == ("running", "30 days")
            assert canon("resume", "latest", "--steps", "steps.py", "--json", exits=2).error_code == "run_alive"
            canon("ask", "docs", RENT, "--reader", "lexical", exits=0)
        finally:
            process.send_signal(signal.SIGINT)
        assert f"Next: canon resume {live['run_id'][:8]}" in process.communicate()[0]
    assert process.returncode == 1
    Path("go").touch()
    resumed = canon("resume", live["run_id"], "--steps", "steps.py", "--json", exits=0).json
    assert calls() == "s"
    assert resumed["trace_hash"] == canon("run", *arguments, "--json").json["trace_hash"]


def sign_off(**policy):
    tasks = {"a": {"uses": "one_call"}, "sign-off": {"uses": "approval"}, "then": answer(RENT), "z": answer(NOTICE)}
    flow = write_flow(tasks, dependencies=["sign-off:a", "then:sign-off"], policy=policy, **OUTSIDE_WORLD)
    return *flow, *write_steps(STEPS)


def test_approval_repeats_no_work_and_cannot_be_reversed(canon, canon_process):
    waiting = canon("run", *sign_off(), "--json", exits=3).json
    assert canon("resume", "latest", "--json", exits=3).json["pending"] == waiting["pending"]
    assert canon("approve", "latest", "--by", "Ada", "--digest", "0", "--json", exits=2).error_code == "stale_approval"
    approved = canon_process("approve", "latest", "--by", "Ada", "--note", "Fine.", "--json")
    assert (approved.code, approved.json["status"]) == (0, "completed")
    assert canon("approve", "latest", "--by", "Bob", "--json", exits=0).json == approved.json
    assert canon("reject", "latest", "--by", "Bob", "--json", exits=2).error_code == "already_decided"
    (decision,) = events(canon("inspect", "run", "latest", "--json").json, "HUMAN_INTERVENTION")
    assert decision == {"approved": True, "by": "Ada", "note": "Fine.", "digest": waiting["pending"]["digest"]}
    assert calls() == "a"


def test_who_approved_is_no_part_of_the_trace_hash_and_a_replay_carries_the_decision(canon):
    hashes = set()
    for name in ("Ada", "Bob"):
        canon("run", *sign_off(), exits=3)
        hashes.add(canon("approve", "latest", "--by", name, "--json", exits=0).json["trace_hash"])
    for form in (("--recorded",), ("--steps", "steps.py")):
        replayed = canon("replay", "--run-id", "latest", *form, "--json", exits=0).json
        assert replayed["tasks"][1]["approval"]["carried_from"]
        hashes.add(replayed["trace_hash"])
    assert len(hashes) == 1


def test_an_approval_does_not_carry_over_to_other_answers(canon):
    canon("run", *write_flow({"a": answer(NOTICE), "b": {"uses": "approval"}}), exits=3)
    canon("approve", "latest", "--by", "Ada", exits=0)
    write_documents({"lease.txt": "The notice period is 90 days."})
    replayed = canon("replay", "--run-id", "latest", "--json", exits=2).json
    assert (replayed["status"], replayed["verdict"]) == ("waiting", "unacceptable")


@pytest.mark.parametrize(("mode", "results"), [("halt", []), ("continue", ["failed", "answered"])])
def test_a_rejection_stops_what_depends_on_it(canon, mode, results):
    canon("run", *sign_off(failure_mode=mode), exits=3)
    run = canon("reject", "latest", "--by", "Ada", "--note", "Wrong rate.", "--json", exits=1).json
    assert (run["status"], run["error"]["message"]) == ("rejected", "Rejected by Ada: Wrong rate.")
    assert [result["status"] for result in run["results"]] == results
    canon("validate", "db", exits=0)


def test_an_escalated_answer_waits_for_a_person(canon):
    policy = {"max_rule_cost": 1, "escalate_on": ["verification_cost_budget"]}
    (held,) = canon("run", *write_flow(policy=policy), "--json", exits=3).json["results"]
    assert (held["status"], held["answer"]) == ("waiting", "30 days")
    (passed,) = canon("approve", "latest", "--by", "Ada", "--json", exits=0).json["results"]
    assert (passed["status"], passed["approval"]["by"]) == ("answered", "Ada")
    canon("validate", "db", exits=0)


def test_an_escalated_flow_waits_for_a_person(canon):
    write_documents({"a.txt": "The notice period is 30 days.", "scan.pdf": "?"})
    policy = {"required_evidence": ["b.txt"], "escalate_on": ["required_evidence", "no_skipped_files"]}
    assert (
        canon("run", *write_flow(policy=policy, verification_gates=["no_skipped_files"]), "--json", exits=3).json[
            "results"
        ]
        == []
    )
    canon("approve", "latest", "--by", "Ada", exits=3)
    canon("approve", "latest", "--by", "Bob", exits=0)
    canon("replay", "--run-id", "latest", "--recorded", exits=0)
    canon("validate", "db", exits=0)


def test_an_approval_is_kept_when_the_rest_of_the_run_needs_code_that_was_not_given(canon):
    tasks = {"a": {"uses": "approval"}, "b": {"uses": "one_call"}}
    canon("run", *write_flow(tasks, **OUTSIDE_WORLD), *write_steps(STEPS), exits=3)
    stopped = canon("approve", "latest", "--by", "Ada", "--json", exits=1)
    assert (stopped.error_code, stopped.json["status"]) == ("unknown_step", "interrupted")
    canon("resume", "latest", "--steps", "steps.py", exits=0)


def test_a_run_that_waits_for_nothing_cannot_be_approved(canon):
    canon("run", *write_flow(), exits=0)
    assert canon("approve", "latest", "--by", "Ada", "--json", exits=2).error_code == "not_waiting"
