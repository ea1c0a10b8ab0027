"""A reader whose reading is a function of the test's own, so that the engine meets proposals no real reader makes."""

from collections.abc import Callable

from canon.core.calls import Call, Tool
from canon.reason.readers.interface import Proposal, Reader, Reading
from canon.record.claims import Status

FERRY = {
    "ferry.txt": "The ferry carries 120 cars. The ferry does not carry lorries. It was built by Osterlund.",
    "barge.txt": "The barge carries 45 cars. Osterlund is based in Turku.",
}
SUBTRACT = Call(Tool(name="subtract", version="1"), [120, 45], shown={"operands": [120, 45]})


class ScriptedReader(Reader):
    script: Callable

    def read(self, question, context):
        return self.script(context)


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
