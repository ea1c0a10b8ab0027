"""Which stored results a change of documents touches."""

from pathlib import Path

import pytest

from tests.flows import ABSENT, NOTICE, RENT, write_documents

LEASE, CAT = Path("docs/lease.txt"), "How many cats may tenants keep?"
LEXICAL = ("--reader", "lexical")


@pytest.fixture
def states(canon):
    canon("ask", write_documents(), NOTICE, RENT, CAT, ABSENT, *LEXICAL, exits=0)

    def now(exits):
        return [claim["state"] for claim in canon("impact", "docs", "--json", exits=exits).json["claims"]]

    return now


def edit(old, new):
    LEASE.write_text(LEASE.read_text().replace(old, new))


def test_unchanged_documents_touch_nothing(states):
    assert states(exits=0) == ["intact"] * 4


def test_a_quote_that_only_moved_needs_no_review(states):
    edit("Lease\n", "Lease\n\nSigned in duplicate.\n")
    assert states(exits=0) == ["moved", "moved", "intact", "intact"]


def test_a_changed_quote_is_shown_beside_its_successor(canon, states):
    edit("900", "950")
    assert states(exits=1) == ["new_evidence", "changed", "intact", "intact"]  # Both quotes are of one paragraph.
    shown = canon("impact", "docs").out.splitlines()
    assert any("900 EUR" in line and "950 EUR" in line for line in shown)
    assert any("Taken out: “900”." in line for line in shown)


def test_a_quote_whose_sentence_has_grown_is_changed(states):
    edit("The notice period is 30 days.", "It is no longer true that the notice period is 30 days.")
    assert states(exits=1)[0] == "changed"


def test_a_source_that_is_gone_outranks_new_evidence(states):
    LEASE.rename("docs/renamed.txt").write_text(LEASE.with_name("renamed.txt").read_text() + "\n\nSigned.")
    assert states(exits=1) == ["source_gone", "source_gone", "intact", "intact"]


def test_new_text_touches_the_questions_that_it_bears_on_even_an_unanswered_one(states):
    write_documents({"new.txt": "Leonardo painted the Mona Lisa. The notice period is 60 days."})
    assert states(exits=1) == ["new_evidence", "intact", "intact", "new_evidence"]


def test_asking_again_settles_it_and_a_recorded_replay_does_not(canon, states):
    first = canon("runs", "--json").json["runs"][0]["run_id"]
    edit("900", "950")
    canon("replay", "--run-id", first, "--recorded", exits=0)
    assert "changed" in states(exits=1)
    canon("replay", "--run-id", first, "--against", "docs", exits=2)
    assert states(exits=0) == ["intact"] * 4


def test_a_mistyped_dataset_does_not_pass_for_no_change(canon, states):
    assert canon("impact", "docs", "--dataset-id", "dcos", "--json", exits=2).error_code == "no_results"
    assert canon("impact", "docs", "--tenant-id", "other", "--json", exits=2).error_code == "no_results"
