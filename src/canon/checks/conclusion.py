"""From what a reader proposed to the result that the checks let through. It needs the record, and no reader."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from canon.checks.registry import (
    ANSWER_CHECKS,
    CLAIM_CHECKS,
    EDITION,
    ENGINES,
    MEANINGS,
    STEP_CHECKS,
    ClaimCase,
    StepCase,
    run_checks,
)
from canon.core.blobs import Blobs, MissingBlobError
from canon.core.canonical import compact, encode
from canon.core.errors import CanonError
from canon.core.records import Json
from canon.record.citations import cite, is_text, kept_excerpt
from canon.record.claims import (
    Claim,
    ClaimStatus,
    Finding,
    Listing,
    Outcome,
    Place,
    ReasoningStep,
    Stance,
    Status,
    Submission,
    Wording,
)
from canon.record.documents import Excerpt
from canon.record.history import StepRecord
from canon.record.output import NO_OUTPUT, ClaimOutcome, Conclusion, Engine, EngineFindings, Output, answer_digest
from canon.record.policy import VerificationPolicy

_WITHDRAWN = Finding.failed("withdrawn", "the reader gave up this attempt")
_VERDICTS = (Status.ANSWERED, Status.SUPPORTED, Status.CONTRADICTED, Status.CONFLICTING)


@dataclass(frozen=True)
class Judged:
    id: str
    claim: Claim
    findings: tuple[Finding, ...]
    priors: tuple["Judged", ...]
    texts: tuple[str, ...]
    """Its statement, and all that it rests on."""

    @property
    def faults(self) -> tuple[Finding, ...]:
        return tuple(found for found in self.findings if found.outcome is Outcome.FAILED)

    @property
    def status(self) -> ClaimStatus:
        return ClaimStatus.REJECTED if self.faults else ClaimStatus.VALIDATED


@dataclass(frozen=True)
class Examiner:
    """Judges the claims on one question against what that step's calls gave."""

    question: str
    blobs: Blobs
    retrieved: Collection[str]
    results: Mapping[str, Json]
    edition: int = EDITION

    def judge(self, claim: Claim) -> Judged:
        priors = tuple(map(self.judge, claim.builds_on))
        quotes = [excerpt for place in claim.all_quotes if (excerpt := self._intact(place))]
        grounds = [*(quote.text for quote in quotes), *(text for prior in priors for text in prior.texts)]
        if claim.calculation and claim.calculation.call in self.results:
            grounds.append(encode(self.results[claim.calculation.call]).decode())
        grounds = list(dict.fromkeys(grounds))
        rejected = [prior.id for prior in priors if prior.faults]
        case = ClaimCase(claim, quotes, self._is_marked_well(claim), grounds, rejected, self.retrieved, self.results)
        defects = (defect.but(outcome=Outcome.FAILED) for defect in claim.defects)
        findings = (*defects, *run_checks(CLAIM_CHECKS, case, self.edition))
        return Judged(claim.id_under(self.question), claim, findings, priors, (claim.statement, *grounds))

    def judge_all(self, submission: Submission) -> tuple[list[Judged], list[Judged]]:
        """The final claims, and the withdrawn ones."""
        finals = list(map(self.judge, submission.claims))
        if submission.answer and finals and not any(final.faults for final in finals):
            texts = [text for final in finals for text in final.texts]
            found = run_checks(ANSWER_CHECKS, (submission.answer, texts), self.edition)
            finals[0] = replace(finals[0], findings=(*finals[0].findings, *found))
        attempts = map(self.judge, submission.withdrawn)
        return finals, [one if one.faults else replace(one, findings=(_WITHDRAWN,)) for one in attempts]

    def _intact(self, place: Place) -> Excerpt | None:
        with suppress(MissingBlobError, ValidationError):
            excerpt = kept_excerpt(self.blobs, place)
            if is_text(excerpt) and (excerpt.document.source, excerpt.sha256) == (place.source, place.sha256):
                return excerpt
        return None

    def _is_marked_well(self, claim: Claim) -> bool:
        if (mark := claim.mark) is None:
            return True
        return self._intact(mark) is not None and any(
            quote.document == mark.document and quote.span[0] <= mark.span[0] and mark.span[1] <= quote.span[1]
            for quote in claim.quotes[:1]
        )


def examiner_of(record: StepRecord, submission: Submission, blobs: Blobs) -> Examiner:
    edition = _edition_of(record.output or NO_OUTPUT)
    wanted = set(_calculations((*submission.claims, *submission.withdrawn)))
    made = (effect for effect in record.effects if effect.call in wanted and not effect.error)
    results = {effect.call: effect.result(blobs) for effect in made}
    return Examiner(record.step.subject.text or "", blobs, record.retrieved, results, edition)


def _edition_of(output: Output) -> int:
    if (edition := output.edition or EDITION) > EDITION:
        raise CanonError("newer_format", "The step was judged by checks that this Canon does not have. Upgrade it.")
    return edition


def _calculations(claims: Iterable[Claim]) -> Iterator[str]:
    for claim in claims:
        yield from _calculations(claim.builds_on)
        if claim.calculation:
            yield claim.calculation.call


def with_priors(finals: Sequence[Judged], attempts: Sequence[Judged] = ()) -> list[Judged]:
    """Each claim once: the final ones, what they build on, and then the attempts."""
    found = {judged.id: judged for judged in finals}

    def add(judged: Judged) -> None:
        for prior in judged.priors:
            add(prior)
        found.setdefault(judged.id, judged)

    for judged in (*finals, *attempts):
        add(judged)
    return list(found.values())


@dataclass(frozen=True)
class Concluded:
    output: Output
    submission: Submission | None
    findings: tuple[Finding, ...]
    """On the claims of the result, one for each check. Their details quote nothing, so they may enter the chain."""

    def reports(self, blobs: Blobs, policy: VerificationPolicy) -> list[EngineFindings]:
        case = StepCase(self.output, self.submission, blobs, policy)
        findings = (*self.findings, *run_checks(STEP_CHECKS, case, self.output.edition or EDITION))
        return by_engine(findings, (Engine.CONTENT, Engine.SIGNATURE))


def by_engine(findings: Sequence[Finding], engines: Iterable[Engine]) -> list[EngineFindings]:
    """An engine votes even where it had nothing to check, so that a quorum does not depend on the result."""
    return [
        EngineFindings(engine=engine, findings=[f for f in findings if ENGINES.get(f.check, Engine.CONTENT) is engine])
        for engine in engines
    ]


def conclude(record: StepRecord, blobs: Blobs) -> Concluded:
    """Derive the conclusion of a step that has an output, and keep its wording. One rejected claim rejects it all."""
    output, submission = record.output or NO_OUTPUT, record.submission(blobs)
    if not (submission or output.evidence or record.step.subject.text):
        return Concluded(output.but(edition=_edition_of(output), conclusion=NO_OUTPUT.conclusion), None, ())
    proposed = submission or _passages_as_claims(record, blobs)
    examiner = examiner_of(record, proposed, blobs)
    if submission:
        _refuse_nonsense(submission, examiner.question)
    finals, attempts = examiner.judge_all(proposed)
    judged = with_priors(finals, attempts) if submission else []
    conclusion = Conclusion(
        status=Status.REJECTED if any(final.faults for final in finals) else proposed.status,
        claims=[ClaimOutcome(id=one.id, status=one.status) for one in judged],
        words=sum(len(one.claim.statement.split()) for one in judged),
    )
    if conclusion.status is not Status.REJECTED:
        statements = {one.id: one.claim.statement for one in judged if not one.faults}
        conclusion = _accepted(conclusion, proposed, statements, blobs)
    findings = _one_for_each_check(with_priors(finals))
    if submission is None:
        findings = tuple(found for found in findings if ENGINES[found.check] is Engine.SIGNATURE)
    return Concluded(output.but(edition=examiner.edition, conclusion=conclusion), submission, findings)


def _passages_as_claims(record: StepRecord, blobs: Blobs) -> Submission:
    """A `retrieve` step claims only that the documents hold its passages."""
    places = record.evidence
    claims = [Claim(statement=kept_excerpt(blobs, place).text, quotes=(place,), confidence=1) for place in places]
    return Submission(
        status=Status.INSUFFICIENT if record.step.subject.text and not places else Status.DONE, claims=claims
    )


def _refuse_nonsense(submission: Submission, question: str) -> None:
    status, claims = submission.status, submission.claims
    denies = any(claim.stance is Stance.DENIES for claim in claims)
    is_as_asked = any(claim.statement.split() == question.split() for claim in claims)
    if status not in (_VERDICTS if claims else (Status.INSUFFICIENT,)):
        raise CanonError("bad_reading", f"The reader said '{status}' with {len(claims)} claims.")
    if (status is Status.SUPPORTED and (denies or not is_as_asked)) or (status is Status.CONTRADICTED and not denies):
        raise CanonError("bad_reading", f"The reader said '{status}', and its claims say something else.")


def _accepted(conclusion: Conclusion, submission: Submission, statements: dict[str, str], blobs: Blobs) -> Conclusion:
    conclusion = conclusion.but(doubt=submission.doubt, unsure_of=submission.unsure_of)
    if not submission.claims:
        silence = {name: getattr(submission, name) for name in ("confidence", "gap", "missing", "lacking")}
        return conclusion.but(**silence)
    links = {(link.role, link.statement, link.mark): link for link in _links(submission.claims)}.values()
    marks = {claim.quotes[0]: claim.mark.span for claim in reversed((*submission.claims, *links)) if claim.mark}
    superseded = {quote for claim in submission.claims if claim.superseded for quote in claim.quotes}
    wording = Wording(
        answer=_answer(submission),
        value=submission.value,
        citations=[
            cite(kept_excerpt(blobs, place), marks.get(place)).but(superseded=place in superseded)
            for place in submission.cited
        ],
        statements=statements,
        steps=[_step(link, submission.cited, blobs) for link in links],
    )
    confidence = submission.confidence
    if confidence is None and statements:
        confidence = min(claim.confidence for claim in submission.claims)
    return conclusion.but(
        confidence=confidence,
        answer_sha256=answer_digest(wording.answer),
        cited=submission.cited,
        wording=blobs.put(compact(wording)),
    )


def _answer(submission: Submission) -> str | None:
    if submission.listing is Listing.CLAUSES:
        return "\n\n".join(claim.statement for claim in submission.claims if not claim.role and not claim.superseded)
    if submission.listing is Listing.SOURCES:
        return "; ".join(dict.fromkeys(quote.source for claim in submission.claims for quote in claim.all_quotes))
    return _brief(submission) if submission.sections else submission.answer or None


def _links(claims: Iterable[Claim]) -> Iterator[Claim]:
    """The claims that have a role, each after those that it rests on."""
    for claim in claims:
        yield from _links(claim.builds_on)
        yield from [claim] if claim.role else []


def _step(link: Claim, cited: Sequence[Place], blobs: Blobs) -> ReasoningStep:
    text = " ".join(kept_excerpt(blobs, link.mark).text.split()) if link.mark else link.statement
    citation = cited.index(link.quotes[0]) if link.quotes else None
    return ReasoningStep(role=link.role, text=text, value=link.value, citation=citation)


def _brief(submission: Submission) -> str:
    """Each sentence ends with the numbers of its citations, counted from 1."""
    numbers = {place: number for number, place in enumerate(submission.cited, 1)}
    blocks = []
    for section in submission.sections:
        lines = [section.title]
        for line in section.lines:
            claim = submission.claims[line.claim]
            marks = "".join(f"[{numbers[quote]}]" for quote in claim.quotes)
            lines.append(f"{'  ' * line.depth}- {claim.statement} {marks}")
        blocks.append(lines)
    if submission.open_points:
        blocks.append(["Open points", *(f"- {point}" for point in submission.open_points)])
    return "\n\n".join("\n".join(lines) for lines in blocks)


def _one_for_each_check(claims: Iterable[Judged]) -> tuple[Finding, ...]:
    """The worst of each. A failure's own detail may repeat a document, so it gives way to the check's meaning.

    That sentence enters the chain, and a recorded replay has to give it again, so its wording cannot change.
    """
    worst: dict[str, Finding] = {}
    for found in (found for judged in claims for found in judged.findings):
        if found.check not in worst or found.outcome.rank > worst[found.check].outcome.rank:
            worst[found.check] = found
    return tuple(
        found.but(detail=f"it is not so that {MEANINGS.get(name, 'the reader stands by its claim')}")
        if found.outcome is Outcome.FAILED
        else found
        for name, found in worst.items()
    )
