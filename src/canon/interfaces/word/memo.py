"""A run as a memo in Word: the findings first, then each document."""

import io
import re
from collections.abc import Sequence
from itertools import groupby

from docx.shared import RGBColor
from docx.table import _Cell
from docx.text.paragraph import Paragraph

from canon.agent.memo.facts import Fact
from canon.agent.memo.outline import UNCOMPARED, Point, wanted
from canon.agent.memo.pipeline import Memo, write
from canon.app.memo_calls import memo_gate
from canon.core.phrases import joined
from canon.core.seals import IMPRINT, MARK, sealed_archive
from canon.interfaces.report.material import material_of
from canon.interfaces.report.quotes import abridged
from canon.interfaces.report.wording import visible
from canon.interfaces.word.body import Body, set_style
from canon.interfaces.word.styles import AMBER, RED, SOFT, new_document
from canon.models.chat.model import ChatModel
from canon.record.claims import Citation, Position, Status
from canon.review.results import Reviewed
from canon.review.versions import for_outsiders
from canon.store.run import StoredRun

_QUOTE_CHARS = 900
_COLUMNS = {"Point": 4.2, "Finding": 4.0, "Where, and in which words": 8.8}
_TOPIC_COLUMNS = {"Document": 4.0, "What it says, and where": 13.0}
_POSITIONS = {Position.DEVIATION: ("Departs from the standard", RED), Position.FALLBACK: ("Fallback only", AMBER)}
_CAVEAT = (
    "Each quote was compared with its document letter for letter, and … shows where it was shortened. A real quote "
    "can still be misread, and “Not stated” does not prove that nothing is. Read the clause before you rely on a point."
)


def memo_bytes(run: StoredRun, chat: ChatModel | None = None) -> bytes:
    """With a chat model, the findings are in its words wherever those pass verification."""
    reviewed = Reviewed(for_outsiders(run))
    material = material_of(reviewed, {result.step_index: result for result in reviewed})
    memo, imprint = write(material, chat, memo_gate(run) if chat else None), f"{IMPRINT} {run.run_id[:8]}"
    title = _text(f"{'Brief on' if material.goal else 'Review of'} {material.name}")
    document = new_document(title, title)
    document.core_properties.keywords = MARK
    body = Body(document)
    body.add_paragraph(title, "Title")
    body.add_paragraph(f"Documents as of {material.day.day} {material.day:%B %Y} · {imprint}", "Subtitle")
    if material.goal:
        body.add_paragraph(_text(f"Asked: {material.goal}"))
    _add_findings(body, memo)
    if material.goal:
        _add_topics(body, material.by_question)
    else:
        _add_documents(body, material.facts)
    _add_basis(body, memo)
    document.save(content := io.BytesIO())
    return sealed_archive(content.getvalue())


def _add_findings(body: Body, memo: Memo) -> None:
    body.add_heading("Findings", 1)
    for sentences in (memo.summary, memo.limits):
        body.add_paragraph(_text(" ".join(sentences)))
    for section in memo.sections:
        body.add_heading(section.title, 2)
        _add_points(body, section.points, is_placed=section.name not in ("missing", "open"))
    if points := memo.comparison:
        body.add_heading("The documents compared", 2)
        _add_points(body, points, is_placed=False)


def _add_points(body: Body, points: Sequence[Point], *, is_placed: bool) -> None:
    for topic, same in groupby(points, lambda point: point.topic):
        for number, point in enumerate(same):
            if point.is_quoted and not number:
                body.add_heading(_text(topic), 3)
            if point.standard and not number:
                body.add_paragraph(_text(point.standard)).paragraph_format.keep_with_next = True
            line, fact = body.add_paragraph(style="List Bullet"), point.facts[0]
            if not point.is_quoted and not point.prose:
                line.add_run(_text(point.opening) + " ").bold = True
            line.add_run(_text(point.prose or point.plain))
            if is_placed and fact.caution:
                _add_run(line, " To be checked.", AMBER)
            if is_placed and fact.place and not point.is_quoted:
                _add_run(line, f" {'Worked out from' if fact.is_worked_out else 'See'} {fact.place}.", SOFT)
            for quote in fact.quotes if point.is_quoted else ():
                line.paragraph_format.keep_with_next = True
                _add_run(_add_quote(body.add_paragraph(style="Quote"), quote), f" ({fact.place_of(quote)})", SOFT)


def _add_documents(body: Body, facts: Sequence[Fact]) -> None:
    body.add_heading("Each document" if any(fact.document for fact in facts) else "Each point", 1)
    for name, own in groupby(facts, lambda fact: fact.document):
        if name or any(fact.document for fact in facts):
            body.add_heading(_text(name or "All documents together"), 2)
        add_row = body.add_table(_COLUMNS)
        for fact in own:
            asked, found, quoted = add_row()
            _line(asked).add_run(_text(fact.question))
            _add_finding(found, fact)
            _add_notes(found, fact)
            _add_quotes(quoted, fact)


def _add_topics(body: Body, facts: Sequence[Fact]) -> None:
    """A brief is read by its subjects, and its findings are the documents' words."""
    for topic, own in groupby(facts, lambda fact: fact.question):
        body.add_heading(_text(topic), 1)
        add_row = body.add_table(_TOPIC_COLUMNS)
        for fact in own:
            named, quoted = add_row()
            _line(named).add_run(_text(fact.document or "All documents")).bold = True
            if not fact.is_quoted or fact.status is not Status.ANSWERED:
                _add_finding(quoted, fact)
            _add_notes(named, fact)
            _add_quotes(quoted, fact)


def _add_quotes(cell: _Cell, fact: Fact) -> None:
    """Quotes from one place share the line that names it."""
    for place, quotes in groupby(
        fact.quotes, lambda one: fact.place_of(one) + ", replaced by an amendment" * one.superseded
    ):
        for quote in quotes:
            _add_quote(_line(cell), quote)
        _line(cell, "Table Note").add_run(
            _text(place[0].upper() + place[1:] if quote.source == fact.document else place)
        )
    if fact.see_also:
        _line(cell, "Table Note").add_run(_text(f"See also {joined(fact.see_also)}."))
    if not fact.quotes and fact.decided_by and fact.status is not Status.INSUFFICIENT:
        _line(cell, "Table Note").add_run("The reviewer gave no quote.")


def _add_finding(cell: _Cell, fact: Fact) -> None:
    is_only_quoted = fact.is_quoted and fact.status in (Status.ANSWERED, Status.DONE)
    finding = _line(cell).add_run("See the wording" if is_only_quoted else _text(fact.finding))
    finding.bold = fact.is_short and fact.status not in (None, Status.INSUFFICIENT)


def _add_notes(cell: _Cell, fact: Fact) -> None:
    if fact.position in _POSITIONS:
        words, colour = _POSITIONS[fact.position]
        standard = wanted(fact.standard or "", is_date=bool(fact.day))
        _add_run(_line(cell, "Table Note"), f"{words}. Standard: {standard}.", colour)
    elif fact.position is Position.UNKNOWN and not fact.caution:
        _add_run(_line(cell, "Table Note"), UNCOMPARED, AMBER)
    if fact.caution:
        _add_run(_line(cell, "Table Note"), f"To be checked. {fact.caution}", AMBER)
    elif fact.decided_by:
        _add_run(_line(cell, "Table Note"), f"Reviewed by {fact.decided_by}", SOFT)


def _add_basis(body: Body, memo: Memo) -> None:
    body.add_heading("The basis of this memo", 1)
    body.add_paragraph(_CAVEAT)
    if memo.chat and (count := sum(bool(point.prose) for point in memo.reworded)):
        said = f"The model {memo.chat.model} worded {count:,} of the findings. Each was checked against its result."
        body.add_paragraph(_text(said))
    for name, why in memo.material.not_read:
        body.add_paragraph(_text(f"{name} was not read. {why}"), "List Bullet")


def _add_quote(paragraph: Paragraph, quote: Citation) -> Paragraph:
    before, answer, after = map(_text, abridged(quote, _QUOTE_CHARS))
    paragraph.add_run(f"“{before.lstrip()}")
    paragraph.add_run(answer).bold = True
    paragraph.add_run(f"{after.rstrip()}”")
    return paragraph


def _line(cell: _Cell, style: str = "Table Text") -> Paragraph:
    """A new cell has one empty paragraph, which is used first."""
    last = cell.paragraphs[-1]
    line: Paragraph = cell.add_paragraph() if last.runs else last
    set_style(line, style)
    return line


def _add_run(paragraph: Paragraph, text: str, colour: RGBColor) -> None:
    paragraph.add_run(_text(text)).font.color.rgb = colour


def _text(text: str) -> str:
    """Without what XML cannot hold."""
    return re.sub("[\x0b\x0c\ufffe\uffff]", " ", visible(text))
