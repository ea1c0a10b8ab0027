"""A step's record as files in a directory, from which its result can be derived again with no store."""

from dataclasses import replace

from canon.checks.conclusion import conclude
from canon.core.blobs import Blobs
from canon.core.canonical import compact
from canon.core.records import Json, Record
from canon.record.contents import step_contents
from canon.record.history import Effect, StepRecord
from canon.record.output import NO_OUTPUT, Output
from canon.record.plan import Step, Subject

STEP, BLOBS = "provenance/step.json", "provenance/blobs/"


class StepFile(Record):
    effects: tuple[Effect, ...] = ()
    output: Output | None = None
    """What the reader proposed, and the edition of the checks that judged it. The conclusion is left out."""
    aborted: dict[str, Json] | None = None

    def concluded(self, uses: str, subject: Subject, blobs: Blobs) -> StepRecord:
        """The step, judged again by the checks of its edition, as a recorded replay would."""
        record = StepRecord(Step(0, uses, uses, subject), list(self.effects), output=self.output, aborted=self.aborted)
        if self.output is None:
            return record
        output = conclude(record, blobs).output
        return replace(record, output=output, status=output.conclusion.status)


def step_files(record: StepRecord, blobs: Blobs) -> dict[str, bytes]:
    """By path. They hold the text of each document retrieved from, and no original file."""
    output = record.output and record.output.but(conclusion=NO_OUTPUT.conclusion)
    effects = [effect.but(served=False) for effect in record.effects]
    contents = step_contents(replace(record, output=output), blobs)
    return {
        STEP: compact(StepFile(effects=effects, output=output, aborted=record.aborted)),
        **{BLOBS + content.digest: blobs.get(content.digest) for content in contents},
    }
