"""Why a result should be read and not skimmed, and what kind of silence an insufficient one is."""

from enum import StrEnum

SURE = 0.7
"""An answer with less confidence is doubtful, whatever its reader says. The view `results` has the same figure."""


class Gap(StrEnum):
    ABSENT = "absent"
    """Canon is confident that the documents do not say."""
    UNSURE = "unsure"
    """The first of the nearest passages may answer."""
    WITHHELD = "withheld"
    """The first of the nearest passages is the place, and its value is redacted or blank."""
    ELSEWHERE = "elsewhere"
    """The first of the nearest passages refers to a schedule or document that is not among these."""


class Doubt(StrEnum):
    """These names enter the chain, so none is ever removed."""

    UNSURE = "unsure"
    CONFLICT = "conflict"
    AMENDED = "amended"
    SCAN = "scan"
    NO_RESULT = "no_result"
    VERDICT = "verdict"
    WRONG_TYPE = "wrong_type"
    TWO_VALUES = "two_values"
    PARTY = "party"
    INPUT = "input"
    DAY_COUNT = "day_count"

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    Doubt.UNSURE: "Canon is not sure.",
    Doubt.CONFLICT: "The sources disagree.",
    Doubt.AMENDED: "An amendment changed this.",
    Doubt.SCAN: "The quote was read from a scan.",
    Doubt.NO_RESULT: "Canon has no result to give.",
    Doubt.VERDICT: "Canon is not sure which way the passage goes.",
    Doubt.WRONG_TYPE: "The passage gives no value of the kind that was asked for.",
    Doubt.TWO_VALUES: "The passage gives more than one value.",
    Doubt.PARTY: "The passage may be about another party.",
    Doubt.INPUT: "It rests on a result that is doubtful.",
    Doubt.DAY_COUNT: "It may be a day late, depending on which days count.",
}
