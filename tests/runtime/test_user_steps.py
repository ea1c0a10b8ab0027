from pathlib import Path

import pytest

from tests.flows import OUTSIDE_WORLD, answer, write_flow, write_steps

STEPS = """
    from os import getcwd

    def _fetch(currency):
        return {"EUR": 1.25}[currency]

    def exchange_rate(step):
        print("fetching")
        rate = step.call("rates", _fetch, step.params["currency"], source="external_oracle")
        table = step.artifact("table", "EUR,1.25", scope="audit")
        draft = step.artifact("draft", b"...", scope="ephemeral", parents=[table])
        return {"rate": rate, "table": table, "draft": draft}

    def convert(step):
        rent = int(step.inputs["rent"]["results"][0]["answer"].split()[0])
        fx = step.inputs["fx"]
        return {"usd": rent * fx["rate"], "table": step.read(fx[step.params["read"]]).decode()}

    def not_json(step):
        return {1, 2}

    def leaves(step):
        raise SystemExit(0)
"""


def flow(currency="EUR", read="table"):
    tasks = {
        "fx": {"uses": "exchange_rate", "with": {"currency": currency}},
        "rent": answer("How much is the monthly rent?"),
        "total": {"uses": "convert", "with": {"read": read}},
    }
    return *write_flow(tasks, dependencies=["total:fx", "total:rent"], **OUTSIDE_WORLD), *write_steps(STEPS)


def test_a_step_gets_its_dependencies_outputs_and_its_artifacts_have_parents(canon):
    run = canon("run", *flow(), "--json", exits=0).json
    assert run["tasks"][1]["output"] == {"usd": 1125, "table": "EUR,1.25"}
    table, draft, rate, trace, total = run["artifact"]
    assert [made["scope"] for made in (table, draft, rate)] == ["audit", "ephemeral", "working"]
    assert draft["parent_artifacts"] == [table["artifact_id"]]
    assert {rate["artifact_id"], trace["artifact_id"]} <= set(total["parent_artifacts"])
    assert [(use["source"], use["magnitude"]) for use in run["entropy_used"]] == [("external_oracle", "low")]


def test_recorded_replay_needs_none_of_the_users_code(canon):
    run = canon("run", *flow(), "--json", exits=0).json
    Path("steps.py").unlink()
    replayed = canon("replay", "--run-id", "latest", "--recorded", "--json", exits=0).json
    assert (replayed["verdict"], replayed["trace_hash"]) == ("acceptable", run["trace_hash"])
    assert canon("replay", "--run-id", "latest", "--json", exits=2).error_code == "unknown_step"


@pytest.mark.parametrize(
    ("changes", "code"), [({"currency": "XXX"}, "call_failed"), ({"read": "draft"}, "artifact_ephemeral")]
)
def test_a_failure_inside_a_step_is_named(canon, changes, code):
    assert canon("run", *flow(**changes), "--json", exits=1).error_code == code


@pytest.mark.parametrize(
    ("uses", "exits", "code"),
    [
        ("not_json", 1, "not_json"),
        ("leaves", 1, "step_raised"),
        ("_fetch", 2, "unknown_step"),
        ("getcwd", 2, "unknown_step"),
    ],
)
def test_only_the_files_own_public_functions_are_steps_and_they_return_json(canon, uses, exits, code):
    assert (
        canon("run", *write_flow({"a": {"uses": uses}}), *write_steps(STEPS), "--json", exits=exits).error_code == code
    )


def test_a_steps_file_that_does_not_load_is_refused(canon):
    arguments = write_flow({"a": {"uses": "mine"}})
    assert canon("run", *arguments, *write_steps("def mine(:"), "--json", exits=2).error_code == "bad_steps"


def test_an_installed_package_may_offer_steps(canon, monkeypatch, tmp_path):
    Path("firm-1.dist-info").mkdir()
    Path("firm-1.dist-info/METADATA").write_text("Name: firm\nVersion: 1\n")
    Path("firm-1.dist-info/entry_points.txt").write_text("[canon.steps]\ngreet = firm_steps:greet\n")
    Path("firm_steps.py").write_text("def greet(step): return 'hello'")
    monkeypatch.syspath_prepend(tmp_path)
    assert canon("run", *write_flow({"a": {"uses": "greet"}}), "--json", exits=0).json["tasks"][0]["output"] == "hello"
