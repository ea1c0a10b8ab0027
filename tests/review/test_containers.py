"""Decisions follow the files within an archive or a mailbox, and never reach another client's."""

import io
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pytest

from tests.review.conftest import NOTICE

TERMS = "Keys are due on Monday. Dogs are welcome in the yard. Bins go out on Friday. Guests may stay for a week. "
ALDER, ZENITH = f"{TERMS}The notice period is 30 days.", f"{TERMS}The notice period is 60 days."
OTHER = "Either side gives notice in writing. The notice period is 90 days."
INDEX = {"index.txt": "This room was exported for review."}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def message(text, archive=None):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "a@example.com", "Lease"
    mail.set_content(text)
    if archive:
        mail.add_attachment(archive, "application", "zip", filename="papers.zip")
    return mail.as_bytes()


def mailbox(files):
    return b"".join(b"From a@example.com Mon Jan  1 00:00:00 2024\n" + message(text) + b"\n" for text in files.values())


CONTAINERS = {"room.zip": zipped, "box.mbox": mailbox, "mbox": mailbox}
ATTACHED = {"offer.eml": lambda files: message("Please see the papers.", zipped(files))}


@pytest.fixture
def ask(canon):
    def run(place, *more):
        return canon("ask", place, NOTICE, "--reader", "lexical", *more, "--json", exits=0).json["results"]

    return run


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def states(results):
    return {result["review"]["state"] for result in results if result["answer"]}


def correct(review, results):
    [found] = (result for result in results if result["answer"] == "30 days")
    review("correct", "q1", *(("--scope", found["scope"]) if found["scope"] else ()), "--answer", "ALDERWORD")


@pytest.mark.parametrize("is_the_dataset", [True, False])
@pytest.mark.parametrize("name", CONTAINERS)
def test_another_clients_container_in_the_same_place_is_another_dataset(ask, review, name, is_the_dataset):
    place, pack = f"downloads/{name}" if is_the_dataset else "downloads", CONTAINERS[name]
    put(f"downloads/{name}", pack({"alder.txt": ALDER, "keys.txt": "Alder has two keys."} | INDEX))
    correct(review, ask(place))
    put(f"downloads/{name}", pack({"zenith.txt": OTHER, "pets.txt": "Zenith has a cat."} | INDEX))
    assert states(ask(place)) == {"open"}


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_copy_of_a_container_is_another_dataset_and_one_that_moves_is_the_same(ask, review, name):
    for folder in ("alder", "copy"):
        put(f"{folder}/{name}", CONTAINERS[name]({"lease.txt": ALDER}))
    correct(review, ask("alder"))
    assert states(ask("copy")) == {"open"}
    Path("alder").rename("moved")
    assert states(ask("moved")) == {"corrected"}


def test_a_mailbox_that_shares_most_messages_with_one_that_is_gone_is_another_clients(ask, review):
    shared = {"a": "The office closes in August.", "b": "Our fees have not changed."}
    put("alder/box.mbox", mailbox(shared | {"own": ALDER}))
    correct(review, ask("alder"))
    put("zenith/box.mbox", mailbox(shared | {"own": OTHER}))
    Path("alder/box.mbox").unlink()
    assert states(ask("zenith")) == {"open"}


@pytest.mark.parametrize(("name", "pack"), ({"room.zip": zipped} | ATTACHED).items())
@pytest.mark.parametrize("new_name", ["lease.txt", "lease v2.txt"])
def test_an_amended_member_is_the_next_version(ask, review, name, pack, new_name):
    put(f"alder/{name}", pack({"lease.txt": ALDER} | INDEX))
    correct(review, ask("alder", "--each"))
    put(f"alder/{name}", pack({new_name: ZENITH} | INDEX))
    assert states(ask("alder", "--each")) == {"stale"}


def test_the_only_member_of_an_archive_may_be_amended(ask, review):
    put("room.zip", zipped({"lease.txt": ALDER}))
    correct(review, ask("room.zip", "--each"))
    put("room.zip", zipped({"lease.txt": ZENITH}))
    assert states(ask("room.zip", "--each")) == {"stale"}


def test_a_member_that_is_left_out_has_not_gone(ask, review):
    put("lets/room.zip", zipped({"alder.txt": ALDER}))
    put("lets/zenith.txt", ZENITH.encode())
    correct(review, ask("lets", "--each", "--include", "alder.txt"))
    assert states(ask("lets", "--each", "--include", "zenith.txt")) == {"open"}
    assert states(ask("lets", "--each")) == {"corrected", "open"}


def test_a_decision_follows_a_message_that_moves_up_in_its_mailbox(ask, review):
    put("alder/box.mbox", mailbox({"old": OTHER, "lease": ALDER} | INDEX))
    correct(review, ask("alder", "--each"))
    put("alder/box.mbox", mailbox({"lease": ALDER} | INDEX))
    assert states(ask("alder", "--each")) == {"corrected"}
