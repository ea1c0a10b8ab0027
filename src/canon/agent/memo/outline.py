"""Which results are findings, in which order, and how each reads in plain words."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from canon.agent.memo.facts import Fact, Material
from canon.core.phrases import counted, joined
from canon.record.claims import Position, Status
from canon.record.doubt import Gap

_SIGNS = {"<=": "at most", "≤": "at most", ">=": "at least", "≥": "at least", "<": "less than", ">": "more than"}
_DATE_SIGNS = {"<=": "no later than", ">=": "no earlier than", "<": "before", ">": "after"}
_DEMANDS = {"absent": "to have no such term", "present": "to have such a term", "yes": "“yes”", "no": "“no”"}
_FALLS_DUE = re.compile(r"\b(?:expir|end|terminat|renew|notice|due|deadline|until|laps|last day|by when)", re.I)
_MOST_VARIANTS = 12
UNCOMPARED = "It could not be compared with your standard."


@dataclass
class Point:
    """One statement of the findings."""

    topic: str
    """The question that it is about."""
    facts: tuple[Fact, ...]
    plain: str
    """As Canon puts it."""
    standard: str = ""
    """What it falls short of, as a sentence. The points of one topic share it."""
    prose: str | None = None
    """As a chat model puts it."""
    is_quoted: bool = False
    """Whether its quotes stand under it."""

    @property
    def opening(self) -> str:
        return self.topic if self.topic.endswith(("?", ".")) else f"{self.topic}."

    @property
    def text(self) -> str:
        return f"{self.prose or self.plain} {self.standard}".strip()


@dataclass
class Section:
    name: str
    title: str
    points: list[Point] = field(default_factory=list)

    @property
    def facts(self) -> list[Fact]:
        return [fact for point in self.points for fact in point.facts]


def sections(material: Material) -> list[Section]:
    """Those that have anything to say, the gravest first."""
    by_question = material.by_question

    def having(**equal: object) -> list[Fact]:
        return [fact for fact in by_question if all(getattr(fact, name) is value for name, value in equal.items())]

    found = [
        Section("deviations", "Departures from your standard", _each(having(position=Position.DEVIATION))),
        Section("fallbacks", "Within your fallback only", _each(having(position=Position.FALLBACK))),
        Section("contradicted", "Statements that are contradicted", _each(having(status=Status.CONTRADICTED))),
        Section("conflicts", "Passages that disagree", _each(having(status=Status.CONFLICTING))),
        Section("deadlines", "Deadlines", list(_deadlines(material))),
        Section("missing", "What is missing", list(missing(by_question))),
        Section("open", "Still to be checked", list(still_open(by_question))),
    ]
    return [section for section in found if section.points]


def comparison(material: Material) -> Iterator[Point]:
    """For each question with short answers in several documents, which of them say what."""
    answered = [fact for fact in material.facts if fact.document and fact.status is Status.ANSWERED]
    for question, facts in _grouped(answered, lambda fact: fact.question).items():
        variants = _grouped((fact for fact in facts if fact.is_short), lambda fact: fact.value or fact.finding.lower())
        has_values = any(fact.value for fact in facts) and len(variants) > 1
        is_shared = any(len(same) > 1 for same in variants.values())
        if (has_values or is_shared) and len(variants) <= _MOST_VARIANTS and not facts[0].day:
            commonest_first = sorted(variants.values(), key=len, reverse=True)
            parts = [f"{same[0].finding}: {_names(same, marked=True)}." for same in commonest_first]
            if others := [fact for fact in facts if not fact.is_short]:
                parts.append(f"See the wording of {_names(others)}.")
            yield Point(question, tuple(facts), " ".join(parts))


def summary(material: Material, found: Sequence[Section]) -> list[str]:
    """The findings in a few sentences."""
    facts, named = material.facts, {section.name: section.facts for section in found}
    questions = counted(len({fact.question for fact in facts}), "point")
    kind, documents = "brief" if material.goal else "review", counted(material.documents, "document")
    said = [f"This {kind} covers {questions} in {documents}."]
    for question, asked in _grouped(material.by_question if material.goal else (), lambda fact: fact.question).items():
        cited = {quote.source for fact in asked if fact.status is not Status.INSUFFICIENT for quote in fact.quotes}
        said += [f"On “{question}” it quotes {counted(len(cited), 'document')}."] if cited else []
    if any(fact.standard for fact in facts):
        said.append(_against_the_standard(facts))
    if count := len(named.get("contradicted", ())):
        said.append(f"{counted(count, 'statement')} {_are(count)} contradicted.")
    if count := len(named.get("conflicts", ())):
        said.append(f"On {counted(count, 'point')} the passages disagree.")
    if ahead := [fact for fact in named.get("deadlines", ()) if fact.day and fact.day >= material.day]:
        where = f", in {ahead[0].document}" if ahead[0].document else ""
        doubt = ", and is still to be checked" if ahead[0].caution else ""
        said.append(f"The next deadline is {ahead[0].finding}{where}{doubt}.")
    if count := len(named.get("missing", ())):
        said.append(f"In {counted(count, 'case')} the answer is missing from the documents.")
    if count := len(named.get("open", ())):
        said.append(f"{counted(count, 'result')} {_are(count)} still to be checked.")
    return said


def limits(material: Material) -> Iterator[str]:
    """What was not read, and what nobody has reviewed."""
    facts = [fact for fact in material.facts if fact.status not in (None, Status.ERASED)]
    decided = [fact.decided_by for fact in facts if fact.decided_by]
    people = joined(sorted(set(decided)))
    yield from material.alerts
    if not decided:
        yield "No person has reviewed these results: software chose every answer."
    elif len(decided) == len(facts):
        yield f"Every result was reviewed by {people}."
    else:
        yield f"{people} reviewed {len(decided):,} of the {len(facts):,} results. Software chose the other answers."
    yield from material.signatures
    if erased := sum(fact.status is Status.ERASED for fact in material.facts):
        yield f"{counted(erased, 'result')} {_are(erased, 'was', 'were')} erased with a document."
    if count := len(material.not_read):
        files = joined([name for name, _ in material.not_read])
        yield f"No result takes account of {counted(count, 'file')} that could not be read: {files}."


def wanted(position: str, *, is_date: bool = False) -> str:
    """A position of the playbook in words: `<= 60 days` is `at most 60 days`."""
    signs, parts = _SIGNS | (_DATE_SIGNS if is_date else {}), []
    for part in map(str.strip, position.split("|")):
        sign = next((sign for sign in signs if part.startswith(sign)), None)
        plain = _DEMANDS.get(part.lower())
        parts.append(f"{signs[sign]} {part.removeprefix(sign).strip()}" if sign else plain or part.removesuffix("."))
    return joined(parts, "or")


def _against_the_standard(facts: Sequence[Fact]) -> str:
    counts = Counter(fact.position for fact in facts if fact.standard)
    departing = {fact.document for fact in facts if fact.position is Position.DEVIATION} - {""}
    count, where = counts[Position.DEVIATION], f", in {counted(len(departing), 'document')}" if departing else ""
    said = [f"{counted(count, 'term')} {_are(count, 'departs', 'depart')} from your standard{where}."] if count else []
    if count := counts[Position.FALLBACK]:
        said.append(f"{counted(count, 'term')} {_are(count, 'meets', 'meet')} only your fallback.")
    if count := counts[Position.UNKNOWN] + counts[None]:
        said.append(f"{counted(count, 'term')} could not be compared with your standard.")
    return " ".join(said) or "Every term that was compared meets your standard."


def _each(facts: Iterable[Fact]) -> list[Point]:
    found = ((fact, "See the wording" if fact.is_quoted else fact.finding) for fact in facts)
    return [
        Point(fact.question, (fact,), _in(fact, f"{said}."), _standard(fact), is_quoted=True) for fact, said in found
    ]


def _in(fact: Fact, sentence: str) -> str:
    return f"{fact.document}: {sentence}" if fact.document else sentence


def _standard(fact: Fact) -> str:
    if not fact.standard or fact.position not in (Position.DEVIATION, Position.FALLBACK):
        return ""
    fallback = f", and your fallback {wanted(fact.fallback, is_date=bool(fact.day))}" if fact.fallback else ""
    return f"Your standard is {wanted(fact.standard, is_date=bool(fact.day))}{fallback}."


def _deadlines(material: Material) -> Iterator[Point]:
    """Every date ahead, soonest first. Of those that have passed, only the ones on which something fell due."""
    dated = [(fact.day, fact) for fact in material.facts if fact.day]
    due = [(day, fact) for day, fact in dated if fact.is_worked_out or _FALLS_DUE.search(fact.question)]
    ahead = sorted((pair for pair in dated if pair[0] >= material.day), key=lambda pair: pair[0])
    passed = sorted((pair for pair in due if pair[0] < material.day), key=lambda pair: pair[0], reverse=True)
    for day, fact in (*ahead, *passed):
        yield Point(fact.question, (fact,), _in(fact, f"{fact.finding}{', which has passed' * (day < material.day)}."))


def missing(facts: Sequence[Fact]) -> Iterator[Point]:
    """A silence that is doubtful is not among them, nor one that stands among the departures or is the standard."""
    silences = (fact for fact in facts if fact.status is Status.INSUFFICIENT and not fact.caution)
    # Of a value that cannot be worked out, the input is what is missing.
    sure = [fact for fact in silences if fact.position in (None, Position.UNKNOWN) and not fact.is_worked_out]
    return _by_reason(sure, lambda fact: fact.finding)


def still_open(facts: Sequence[Fact]) -> Iterator[Point]:
    unsettled = [fact for fact in facts if fact.caution or _is_uncompared(fact)]
    return _by_reason(unsettled, lambda fact: (fact.caution or UNCOMPARED).removesuffix("."))


def _by_reason(facts: Sequence[Fact], reason: Callable[[Fact], str]) -> Iterator[Point]:
    """For each question, each reason with the documents for which it holds."""
    for question, asked in _grouped(facts, lambda fact: fact.question).items():
        named = {
            why: joined(list(filter(None, map(_name_and_lead, same)))) for why, same in _grouped(asked, reason).items()
        }
        yield Point(
            question, tuple(asked), " ".join(f"{why}: {names}." if names else f"{why}." for why, names in named.items())
        )


def _name_and_lead(fact: Fact) -> str:
    """With the place of a passage that may answer."""
    if fact.gap is not Gap.UNSURE or not fact.quotes or fact.is_worked_out:
        return fact.document
    return f"{fact.document} ({fact.place})" if fact.document else fact.place


def _is_uncompared(fact: Fact) -> bool:
    return fact.position is Position.UNKNOWN and fact.status is not Status.INSUFFICIENT


def _names(facts: Sequence[Fact], *, marked: bool = False) -> str:
    return joined([fact.document + (" (to be checked)" if marked and fact.caution else "") for fact in facts])


def _are(count: int, one: str = "is", many: str = "are") -> str:
    return one if count == 1 else many


def _grouped(facts: Iterable[Fact], key: Callable[[Fact], str]) -> dict[str, list[Fact]]:
    groups: defaultdict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        groups[key(fact)].append(fact)
    return groups
