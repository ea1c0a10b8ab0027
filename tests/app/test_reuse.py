"""An earlier receipt is found by its call's id, within the dataset."""

import duckdb
import pytest

from canon.app.options import Options
from tests.flows import NOTICE, RENT
from tests.scripted_model import ScriptedModel

LEASES = {
    f"{name}.txt": f"The notice period is {n}0 days.\n\nThe rent is {n}00 EUR.\n"
    for n, name in enumerate("abc", 1)  # No two are alike.
}
AMENDED = {"b.txt": "The notice period is 90 days.\n\nThe rent is 750 EUR.\n"}


@pytest.fixture
def ask(canon, folder):
    """Gives the results, and the scopes of the steps that called a model and were not served."""

    def run(*arguments, docs="docs"):
        done = canon("ask", docs, *arguments, "--json", exits=0).json
        steps = Options().store().open(done["run_id"]).steps()
        made = {step.step.subject.scope for step in steps if not all(map(is_free, step.effects))}
        return {(result["question"], result["scope"]): result["answer"] for result in done["results"]}, made

    def is_free(effect):
        return effect.served or effect.tool in ("retrieve", "calculate")

    folder(LEASES)
    return run


@pytest.fixture
def chat():
    with ScriptedModel() as model:
        yield model.flags()


def test_the_order_of_the_questions_makes_no_difference(ask, folder, chat, canon):
    assert ask(NOTICE, RENT, "--each", *chat)[1] == set(LEASES)
    folder(AMENDED)
    assert ask(RENT, NOTICE, "--each", *chat)[1] == {"b.txt"}
    canon("replay", "--run-id", "latest", "--recorded", exits=0)
    canon("validate", "db", exits=0)


@pytest.mark.parametrize("how", [(), ("--workers", "2")], ids=["here", "on workers"])
def test_a_plain_ask_is_served_too_unless_it_is_strict(ask, how):
    local = ("--include", "a.txt", "--reader", "local:small")
    first, made = ask(NOTICE, RENT, *local)
    assert made == {None}
    assert ask(RENT, NOTICE, *local, *how) == (first, set())
    assert ask(RENT, *local, "--strict-determinism")[1] == {None}


def test_a_search_is_not_served_once_its_documents_have_changed(ask, folder):
    local = (NOTICE, "--include", "b.txt", "--reader", "local:small")
    ask(*local)
    folder(AMENDED)
    assert "90" in ask(*local)[0][NOTICE, None]


def test_nothing_crosses_from_another_dataset(ask, folder, chat):
    ask(NOTICE, "--each", *chat)
    folder(LEASES | AMENDED, "others")
    assert ask(NOTICE, "--each", *chat, docs="others")[1] == set(LEASES)


def test_what_was_erased_is_read_again(ask, folder, chat, canon):
    ask(NOTICE, "--each", *chat)
    canon("erase", "docs", "a.txt", "--by", "Ann", "--reason", "Asked to.", "--yes", exits=0)
    folder(AMENDED)
    assert ask(NOTICE, "--each", *chat)[1] == {"a.txt", "b.txt"}
    canon("validate", "db", exits=0)


def test_an_altered_receipt_is_not_served(ask, folder, chat):
    ask(NOTICE, "--each", *chat)
    with duckdb.connect(".canon/runs.duckdb") as db:
        altered = "replace(payload, '\"tokens\":', '\"tokens\":1')"
        db.execute(f"UPDATE event_log SET payload = {altered} WHERE event_type = 'TOOL_CALL_END' AND step_index = 0")
    folder(AMENDED)
    assert ask(NOTICE, "--each", *chat)[1] == {"a.txt", "b.txt"}
