import json
import random
from pathlib import Path

import jsonschema
import pytest

from canon.app.declarations import load_manifest, load_policy
from canon.app.plan import plan_flow
from canon.core.errors import ContractError
from canon.record.manifest import FlowManifest
from canon.record.policy import VerificationPolicy
from tests.flows import NOTICE, OUTSIDE_WORLD, RENT, answer, intent, write_flow

SCHEMAS = Path(__file__).parents[2] / "docs/schemas"
TWO = {"a": answer(NOTICE), "b": answer(RENT)}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"agent": []}, "agent is not a known key; did you mean agents?"),
        ({"spec_version": "v1"}, "spec_version is not a known key"),
        ({"flow_id": " "}, "flow_id"),
        ({"flow_state": "draft"}, "only a validated or frozen flow"),
        ({"determinism_level": "default"}, "determinism_level: Input should be 'strict'"),
        ({"allow_deprecated_datasets": "false"}, "allow_deprecated_datasets: Input should be a valid boolean"),
        ({"dataset": {"tenant_id": "other"}}, "must equal tenant_id"),
        ({"dataset": {"dataset_state": "deprecated"}}, "set allow_deprecated_datasets to true"),
        ({"agents": ["a", "b", "a"]}, "'a' appears twice"),
        ({"agents": ["a"]}, "'b' is not a known agent"),
        ({"dependencies": ["a:b", "b:a"]}, "form a cycle"),
        ({"dependencies": ["a:a"]}, "form a cycle"),
        ({"dependencies": ["a:b", "a : b"]}, "appears twice"),
        ({"dependencies": ["a>b"]}, "write 'a>b' as"),
        ({"dependencies": ["a:c"]}, "'c' is not a known agent"),
        ({"retrieval_contracts": ["fuzzy"]}, "use one of: lexical, dense, hybrid"),
        ({"verification_gates": ["strong"]}, "use one of: dataset_frozen"),
        ({"nondeterminism_intent": [intent(least="high", most="low")]}, "is above the maximum"),
        ({"replay_envelope": {"min_claim_overlap": 2, "max_contradiction_delta": 0}}, "min_claim_overlap"),
        ({"tasks": {"a": {"uses": "os.system"}}}, "tasks.a.uses"),
        ({"tasks": {"a": {"uses": "answer", "with": {"question": NOTICE}}}}, "did you mean questions?"),
        ({"tasks": {"a": answer(NOTICE, mode="dense")}, "retrieval_contracts": ["lexical"]}, "add it to retrieval_con"),
        ({"tasks": {"a": answer(NOTICE, reader="openai:m")}}, "determinism_level is strict"),
    ],
)
def test_a_bad_manifest_is_refused_with_the_key_and_the_fix(canon, changes, words):
    write_flow(**{"tasks": TWO} | changes)
    assert words in canon("plan", "flow.json", "--json", exits=2).json["error"]["message"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"failure_mode": "ignore"}, "'halt' or 'continue'"),
        ({"fail_on": ["rudeness"]}, "fail_on: 'rudeness' is not a known rule"),
        ({"strictness": 3}, "strictness is not a known key"),
        ({"spec_version": "v2"}, "spec_version"),
    ],
)
def test_a_bad_policy_is_refused(canon, changes, words):
    assert words in canon("plan", *write_flow(policy=changes), "--json", exits=2).json["error"]["message"]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b'{"flow_id": 1, "flow_id": 2}', "bad_manifest"),
        (b"[" * 65 + b"]" * 65, "too_deep"),
        (b"[" * 10**6, "too_deep"),
        (b"\xff", "bad_manifest"),
        (b"", "bad_manifest"),
    ],
    ids=["repeated key", "deep", "very deep", "not text", "empty"],
)
def test_a_file_that_is_no_manifest_is_refused(canon, content, code):
    Path("flow.json").write_bytes(content)
    assert canon("plan", "flow.json", "--json", exits=2).error_code == code


def test_an_oversized_manifest_is_refused(canon, monkeypatch):
    write_flow()
    monkeypatch.setenv("CANON_MAX_CONFIG_BYTES", "100")
    assert canon("plan", "flow.json", "--json", exits=2).error_code == "too_large"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_on_windows_gives_the_same_plan(canon, encoding):
    write_flow()
    clean = canon("plan", "flow.json", "--json").json
    Path("flow.json").write_text(
        json.dumps(json.loads(Path("flow.json").read_text()), indent=2), encoding, newline="\r\n"
    )
    assert canon("plan", "flow.json", "--json").json == clean


def test_the_plan_orders_agents_expands_questions_and_touches_nothing(canon):
    tasks = {"z": answer(NOTICE, RENT), "a": {"uses": "approval"}}
    arguments = write_flow(tasks, agents=["z", "m", "a"], dependencies=["a:z"], dataset={"storage_uri": "nowhere"})
    plan = canon("plan", *arguments, "--json", exits=0).json
    assert [(step["agent_id"], step["uses"], step["id"]) for step in plan["steps"]] == [
        ("m", "pipeline", "m"),
        ("z", "answer", "q1"),
        ("z", "answer", "q2"),
        ("a", "approval", "a"),
    ]
    assert plan["policy_fingerprint"] == load_policy("policy.json").fingerprint
    assert plan["plan_hash"] in canon("plan", *arguments).out
    assert not Path(".canon").exists()


def test_the_plan_hash_covers_every_choice_and_not_the_place(canon):
    def plan_hash(*tasks, **changes):
        return canon("plan", *write_flow(*tasks, **changes), "--json", exits=0).json["plan_hash"]

    assert plan_hash() == plan_hash(dataset={"storage_uri": "file:///elsewhere"})
    others = [
        plan_hash({"terms": answer(NOTICE, top_k=2)}),
        plan_hash(replay_mode="bounded"),
        plan_hash(dataset={"dataset_version": "2"}),
    ]
    assert len({plan_hash(), *others}) == 4


@pytest.mark.parametrize(("name", "model"), [("flow", FlowManifest), ("policy", VerificationPolicy)])
def test_the_published_schemas_are_true_and_accept_what_canon_accepts(name, model):
    write_flow(TWO, **OUTSIDE_WORLD)
    published = json.loads((SCHEMAS / f"{name}.schema.json").read_bytes())
    assert published == model.model_json_schema(), "Run: make schemas"
    jsonschema.validate(json.loads(Path(f"{name}.json").read_bytes()), published)


def mutated(value, chance):
    oddities = [None, "", "high", -1, 2**70, 1e999, True, [], {}, [[]], {"x": None}, "\ud800", "a:b"]
    if chance.random() < 0.015:
        return chance.choice(oddities)
    if isinstance(value, dict):
        return {key: mutated(inner, chance) for key, inner in value.items() if chance.random() > 0.005}
    return [mutated(inner, chance) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", ["flow.json", "policy.json"])
def test_a_mutated_file_loads_or_gives_a_typed_error(name):
    tasks = TWO | {
        "c": {"uses": "retrieve", "with": {"query": "rent"}},
        "d": {"uses": "pipeline", "with": {"goal": "x"}},
    }
    write_flow(tasks, dependencies=["a:b"], **OUTSIDE_WORLD)
    original, refusals = json.loads(Path(name).read_bytes()), 0
    for seed in range(300):
        Path(name).write_text(json.dumps(mutated(original, random.Random(seed))))
        try:
            plan_flow(load_manifest(name)) if name == "flow.json" else load_policy(name)
        except ContractError:
            refusals += 1
    assert 30 < refusals < 300
