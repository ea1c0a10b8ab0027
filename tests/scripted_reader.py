"""A reader whose reading is a function of the test's own, so that the engine meets proposals no real reader makes."""

from collections.abc import Callable

from canon.checks.conclusion import conclude
from canon.core.calls import Call, Tool, Unrecorded
from canon.index.library import Library
from canon.ingest.dataset import scan
from canon.reason.execution import reason_about
from canon.reason.readers.interface import Proposal, Reader, Reading
from canon.reason.traces import reasoning
from canon.record.claims import Status
from canon.record.plan import Subject
from canon.runtime.gate import LoneGate

FERRY = {
    "ferry.txt": "The ferry carries 120 cars. The ferry does not carry lorries. It was built by Osterlund.",
    "barge.txt": "The barge carries 45 cars. Osterlund is based in Turku.",
}
SUBTRACT = Call(Tool(name="subtract", version="1"), [120, 45], shown={"operands": [120, 45]})


class ScriptedReader(Reader):
    script: Callable

    def read(self, question, context):
        return self.script(context)


def reasoned(spec, reader, docs):
    """The reasoning step and the checks, for a reader that no plan could name. Gives the blobs too."""
    rules, gate = spec.rules, LoneGate(Unrecorded())
    subject = Subject("", spec.description, rules.scope)
    reader = reader.but(first_query=rules.query, min_supports=rules.min_supports_per_claim)
    record = gate.record(rules.job, subject, reason_about(reader, subject, Library(lambda: scan(docs)), gate))
    record.output = conclude(record, gate.blobs).output
    return reasoning(spec, record, gate.blobs, reader.retrieval.to_json()), gate.blobs


def passage(context, words):
    return next(hit.passage for hit in context.search(words) if words in hit.passage.text)


def quoting(context, words, statement=None, confidence=0.9, **more):
    found = passage(context, words)
    return Proposal(statement or found.text, (found,), confidence, **more)


def answering(answer, *proposals, **more):
    return Reading(Status.ANSWERED, answer, proposals=proposals, **more)


def difference(context):
    """One claim with all three kinds of support."""
    barge = quoting(context, "45 cars")
    cars = context.call(SUBTRACT, lambda: {"difference": 75})["difference"]
    statement = f"The ferry carries {cars} more."
    return answering(str(cars), quoting(context, "120 cars", statement, builds_on=(barge,), calculation=SUBTRACT))
