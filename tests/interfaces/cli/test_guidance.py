"""What the command line tells a person to type."""

import re
import shlex

import pytest

from canon.interfaces.cli.main import root_command
from tests.flows import write_flow


def commands(command, words=()):
    yield words
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def test_help_names_values_as_a_person_would(canon):
    names = root_command("").commands
    for words in ((), *(words for name in names for words in commands(root_command(name).commands[name], (name,)))):
        assert not re.search(r"<[\w| ]+>|\[\[", canon(*words, "--help", exits=0).out), words
    shown = " ".join(canon("ask", "--help").out.split())
    assert all(part in shown for part in ("[QUESTION]...", "--questions FILE", "--workers N", "--each Put"))


@pytest.mark.parametrize("store", [(), ("--db-path", "our matters/runs.duckdb")])
def test_the_next_command_works_in_any_store_and_tenant(canon, store):
    waiting = canon("run", *write_flow({"sign-off": {"uses": "approval"}}, tenant_id="north wing"), *store, exits=3)
    assert ("--db-path" in waiting.out) == bool(store)
    suggested = re.search(r"Next: canon (.*), or", waiting.out)[1]
    assert "completed" in canon(*shlex.split(suggested), exits=0).out


def test_help_leads_with_what_a_reviewer_needs(canon):
    named = re.findall(r"^\W ([a-z-]+)  ", canon("--help", exits=0).out, re.MULTILINE)
    assert [name for name in named if name[0] != "-"][:6] == ["serve", "ask", "check", "review", "report", "impact"]
