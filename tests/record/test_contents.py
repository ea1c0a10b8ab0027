"""The chain names document text by digest only, and the record knows which documents each blob repeats."""

import pytest

from canon.app.options import Options
from canon.record.contents import run_contents
from canon.record.history import History
from tests.flows import answer, write_documents, write_flow, write_steps

DOCUMENTS = {
    "lease.txt": "The notice period is 30 days, says Quillfeather.\n",
    "pets.md": "Tenants may keep one cat, says Marlinspike.\n",
}
SECRETS = {"lease.txt": b"Quillfeather", "pets.md": b"Marlinspike"}
STEPS = """
    def repeat(step):
        return step.inputs["terms"]
"""


@pytest.fixture
def run(canon):
    write_documents(DOCUMENTS)
    tasks = {
        "terms": answer("How long is the notice period?", "How many cats may tenants keep?"),
        "verdicts": {"uses": "check", "with": {"statements": ["The notice period is 90 days."], "reader": "lexical"}},
        "found": {"uses": "retrieve", "with": {"query": "cat"}},
        "brief": {"uses": "pipeline", "with": {"goal": "notice period and cats"}},
        "copy": {"uses": "repeat"},
    }
    flow = write_flow(tasks, dependencies=["copy:terms"])
    return Options().store().open(canon("run", *flow, *write_steps(STEPS), "--json", exits=0).json["run_id"])


def test_no_event_repeats_a_document(run):
    chain = b"".join(event.content for event in run.events())
    assert b"notice period" in chain and [secret for secret in SECRETS.values() if secret in chain] == []


def test_every_blob_that_repeats_a_document_is_known_to(run):
    records = list(History(run.events(), run.run_id).steps())
    sources = {place.document: place.source for record in records for place in record.output.evidence}
    repeating = set()
    for record, contents in run_contents(run.header.plan, records, run.blobs):
        for content in contents:
            repeated = {source for source, secret in SECRETS.items() if secret in run.blobs.get(content.digest)}
            assert repeated <= {sources[document] for document in content.documents}, content.label
            repeating |= {record.step.agent for _ in repeated}
    assert repeating == {"terms", "verdicts", "found", "brief", "copy"}
