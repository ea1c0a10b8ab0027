"""All that people have done in one review, in order."""

from enum import StrEnum

from canon.core.records import Record
from canon.record.memo_calls import MEMO_CALL, MemoCall
from canon.record.review import ARCHIVING, Archiving, Review
from canon.review.carry_over import as_made
from canon.review.results import Reviewed, remarks_in
from canon.store.run import StoredRun


class Act(StrEnum):
    DECIDED = "decided"
    SIGNED = "signed"
    ERASED = "erased"
    ARCHIVED = "archived"
    BROUGHT_BACK = "brought_back"
    SENT = "sent"
    """Findings went to the chat model that `note` names, to be worded for a memo."""


class Happening(Record):
    at: str
    act: Act
    by: str | None = None
    note: str = ""
    id: str | int | None = None
    question: str | None = None
    scope: str | None = None
    review: Review | None = None
    """The decision, as it was made. Its `run_id` is that of an earlier run where it was carried over."""


def happenings(run: StoredRun) -> list[Happening]:
    reviewed = Reviewed(run)
    decisions, found = reviewed.decisions, []
    for step in run.header.plan.steps if decisions.all else ():
        for made in decisions.on(step):
            review = as_made(made, remarks_in(run.blobs, made.decision.remarks))
            about = {
                "id": step.subject.id,
                "question": step.subject.text,
                "scope": step.subject.scope,
                "review": review,
            }
            found.append(Happening(at=made.entry.recorded_at, act=Act.DECIDED, by=review.by, note=review.note, **about))
    found += [Happening(at=one.at, act=Act.SIGNED, by=one.by, note=one.note) for one in reviewed.summary().signatures]
    for entry, erasure in decisions.own_erasures():
        found.append(Happening(at=entry.recorded_at, act=Act.ERASED, by=erasure.by, note=erasure.reason))
    for entry in (entry for entry in decisions.entries if entry.kind == ARCHIVING):
        if (said := entry.read(Archiving)).run_id == run.run_id:
            found.append(Happening(at=entry.recorded_at, act=Act.ARCHIVED if said.is_archived else Act.BROUGHT_BACK))
    for entry in (entry for entry in decisions.entries if entry.kind == MEMO_CALL):
        if (call := entry.read(MemoCall)).run_id == run.run_id and call.is_intent:
            found.append(Happening(at=entry.recorded_at, act=Act.SENT, note=call.effect.shown["model"]))
    return sorted(found, key=lambda happening: happening.at)
