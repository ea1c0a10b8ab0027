"""Seeded histories of several clients' folders of one name. None reaches another, and what was signed stays.

Every document and note bears a marker. Set STATE_MACHINE_SEEDS for more histories than CI has time for.
"""

import os
import random
import re
import shutil
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest

from tests.audit.test_second_verifier import script
from tests.review.conftest import NOTICE, RENT
from tests.review.outputs import everything, written

MOVES = 30
MARKER = re.compile(rb"MARKER\d+X")


@dataclass
class Client:
    folder: Path
    markers: set = field(default_factory=set)
    runs: list = field(default_factory=list)

    def files(self):
        return sorted(self.folder.iterdir())


class Machine:
    def __init__(self, seed, canon):
        self.chance, self.canon, self.numbers = random.Random(seed), canon, count()
        self.clients, self.gone, self.signed = [], [], {}
        for _ in range(2):
            self.new_client()

    def command(self, *arguments):
        return self.canon(*arguments, "--json", exits=0).json

    def mark(self, client):
        client.markers.add((marker := f"MARKER{next(self.numbers)}X").encode())
        return marker

    def new_place(self):
        Path(parent := f"client-{next(self.numbers)}").mkdir()
        return Path(parent, "contracts")

    def write(self, client, name):
        days, rent, marker = self.chance.randrange(10, 90), self.chance.randrange(100, 999), self.mark(client)
        text = f"The notice period is {days} days. The rent is {rent} EUR. The tenant is {marker}."
        (client.folder / name).write_text(text)

    def new_client(self, place=None, names=("a.txt", "b.txt")):
        self.clients.append(client := Client(place or self.new_place()))
        client.folder.mkdir()
        for name in names:
            self.write(client, name)
        self.ask(client)

    def ask(self, client):
        questions = [self.chance.choice([str, str.lower])(question) for question in (NOTICE, RENT)]
        each = self.chance.choice([[], ["--each"], ["--each"]])
        client.runs.append(self.command("ask", client.folder, *questions, *each, "--reader", "lexical")["run_id"])

    def decide(self, client):
        """It changes nothing that an earlier run shows."""
        at = self.chance.randrange(len(client.runs))
        before = [self.command("review", "show", run) for run in client.runs[:at][-2:]]
        results = self.command("review", "show", client.runs[at])["results"]
        if not (cited := [result for result in results if result["citations"]]):
            return
        result = self.chance.choice(cited)
        about = [result["id"], *(["--scope", result["scope"]] if result["scope"] else [])]
        quote = ["--quote", "The tenant is", "--source", result["citations"][0]["source"]] * self.chance.randrange(2)
        word = self.chance.choice([["accept"], ["correct", "--answer", self.mark(client), *quote]])
        self.command("review", word[0], client.runs[at], *about, *word[1:], "--note", self.mark(client), "--by", "Ann")
        assert [self.command("review", "show", run) for run in client.runs[:at][-2:]] == before

    def sign(self, client):
        self.command(
            "review", "sign", run := self.chance.choice(client.runs), "--by", "Bo", "--note", self.mark(client)
        )
        self.signed[run] = written(self.canon, "report", run, "signed.html")

    def amend(self, client):
        self.write(client, self.chance.choice(client.files()).name)
        self.ask(client)

    def rename_file(self, client):
        self.chance.choice(client.files()).rename(client.folder / f"{next(self.numbers)}.txt")
        self.ask(client)

    def move_folder(self, client):
        client.folder = client.folder.rename(self.new_place())
        self.ask(client)

    def copy(self, client):
        """The copy has the documents' markers, and none of the notes'."""
        place = shutil.copytree(client.folder, self.new_place())
        self.clients.append(copy := Client(place, {*MARKER.findall(b"".join(map(Path.read_bytes, client.files())))}))
        self.ask(copy)

    def replace(self, client):
        """Another client's files, in the same place."""
        self.clients.remove(client)
        self.gone.append(client)
        shutil.rmtree(client.folder)
        self.new_client(client.folder, [f"{next(self.numbers)}.txt"])

    def erase(self, client):
        listed = {run["run_id"]: run["dataset_id"] for run in self.command("runs")["runs"]}
        source = self.chance.choice(client.files()).name
        self.command("erase", listed[client.runs[0]], source, "--by", "Dee", "--reason", self.mark(client), "--yes")
        self.signed = {run: page for run, page in self.signed.items() if run not in client.runs}

    def export(self, client):
        assert set(MARKER.findall(everything(self.canon, self.chance.choice(client.runs)))) <= client.markers
        assert script.verify("out.zip")

    def check_signed(self):
        for run, page in self.signed.items():
            assert written(self.canon, "report", run, "signed.html", "--as-signed") == page

    def check_datasets(self):
        listed = {run["run_id"]: run["dataset_id"] for run in self.command("runs")["runs"]}
        ids = [{listed[run] for run in client.runs} for client in (*self.clients, *self.gone)]
        assert sorted(map(len, ids)) == [1] * len(set(listed.values()))

    def move(self):
        weights = {self.decide: 10, self.ask: 3, self.sign: 4, self.export: 3, self.amend: 2, self.rename_file: 2}
        weights |= {self.move_folder: 1, self.copy: 1, self.replace: 1, self.erase: 1}
        self.chance.choices(list(weights), list(weights.values()))[0](self.chance.choice(self.clients))


@pytest.mark.parametrize("seed", range(int(os.environ.get("STATE_MACHINE_SEEDS", "2"))))
def test_a_history(seed, canon):
    machine = Machine(seed, canon)
    for _ in range(MOVES):
        machine.move()
    machine.check_signed()
    machine.check_datasets()
    for client in (*machine.clients, *machine.gone):
        machine.export(client)
    canon("validate", "db", exits=0)
