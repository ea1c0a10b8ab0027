"""A result as a customer should read it: a yes or no, a sentence, and the policy by title and section."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from canon.core.blobs import Blobs
from canon.interfaces.report.labels import STATUSES
from canon.record.citations import kept_document
from canon.record.claims import Citation, Status
from canon.record.documents import Block, BlockKind, Document
from canon.record.review import Review, ReviewState
from canon.review.doubt import doubt, silence
from canon.store.results import Result
from canon.text.markup import unmarked

_VERDICT = re.compile(r"(yes|no)\s*(?:$|(?P<ends>[.!:;]|\s[-–—])\s*|,\s*)", re.IGNORECASE)
_OF_A_STATEMENT = {Status.SUPPORTED: "Yes", Status.CONTRADICTED: "No"}
_NUMBERING = re.compile(r"^(?:#+|[-*•]|\d+(?:\.\d+)+\.?|\d+[.)]|\(\w{1,4}\))\s+")
_HEADING_NUMBER = re.compile(r"(?:section |§ ?)?(\d+(?:\.\d+)*)[.):]?\s+", re.IGNORECASE)
_SENTENCE_WORDS = 4


class Reply(NamedTuple):
    verdict: str = ""
    """`Yes`, `No` or nothing."""
    short: str = ""
    """The answer as the review shows it."""
    statement: str = ""
    """What explains the verdict, or stands alone."""
    reference: str = ""


def reply_to(result: Result, blobs: Blobs) -> Reply | None:
    """None where there is nothing to tell the customer."""
    shown = result.leading
    if shown.status not in (Status.ANSWERED, *_OF_A_STATEMENT):
        return None
    answer = " ".join((shown.answer or "").split())
    opening = _VERDICT.match(answer)
    verdict = _OF_A_STATEMENT.get(shown.status) or (opening[1].capitalize() if opening else "")
    rest = answer[opening.end() :] if opening else answer
    cited = [(quote, kept_document(blobs, quote.document)) for quote in shown.citations if not quote.superseded]
    quoted = " ".join(dict.fromkeys(_as_sentences(quote, document) for quote, document in cited))
    if shown.answer == result.answer and quoted:
        statement = quoted
    elif opening and rest and not opening["ends"]:  # "Yes, if the landlord agrees" is one sentence.
        statement = answer
    else:
        statement = quoted if quoted and len(rest.split()) < _SENTENCE_WORDS and rest in quoted else rest
    reference = "; ".join(dict.fromkeys(_reference(quote, document) for quote, document in cited))
    return Reply(verdict, answer, _ended(statement), reference)


def misgiving(result: Result) -> str | None:
    """What the sender has to know of a result."""
    shown, review = result.leading, result.review or Review()
    if shown.status is Status.INSUFFICIENT:
        return f"Left empty. {_ended(silence(shown))}"
    if shown.status not in (Status.ANSWERED, *_OF_A_STATEMENT):
        return f"Left empty. {STATUSES[shown.status]}."
    if review.state is ReviewState.STALE:
        return "Check it. The documents have changed since it was reviewed, so this is Canon's new answer."
    return f"Check it. {reason}" if not review.stands and (reason := doubt(shown)) else None


def _as_sentences(quote: Citation, document: Document) -> str:
    """Without markup and numbering. An item gets the words that introduce it, and a table's cell its header."""
    start, end = quote.span
    parts: dict[str, None] = {}
    for block in _blocks(quote, document):
        text = _plain(document.slice((max(start, block.sentences[0][0]), min(end, block.sentences[-1][1]))))
        lead_ins = [_plain(document.slice(span)) for span in block.lead_in]
        if block.kind is BlockKind.ROW:
            parts[_ended(_as_pairs(text, lead_ins[-1] if lead_ins else ""))] = None
        else:
            parts |= dict.fromkeys([*lead_ins, _ended(text.rstrip(",;"))])
    return " ".join(filter(None, parts))


def _as_pairs(row: str, header: str) -> str:
    cells, names = ([cell.strip() for cell in line.strip("| ").split("|")] for line in (row, header))
    if len(cells) != len(names):
        return ", ".join(filter(None, cells))
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True) if cell)


def _reference(quote: Citation, document: Document) -> str:
    """A document without a title goes by its file's name, put into words."""
    blocks, first = _blocks(quote, document), document.outline.blocks[0]
    opening = _plain(document.slice(first.sentences[0])) if first.kind is BlockKind.HEADING else ""
    name = re.sub(r"[-_\s]+", " ", PurePosixPath(document.source.rpartition("#")[2]).stem).strip()
    has_title = opening and not _HEADING_NUMBER.match(document.slice(first.sentences[0]))
    title = opening if has_title else document.outline.title or name[:1].upper() + name[1:]
    heading = unmarked(document.slice(blocks[0].headings[-1])) if blocks and blocks[0].headings else ""
    numbered = _HEADING_NUMBER.match(heading)
    number, heading = quote.clause or (numbered and numbered[1]), heading[numbered.end() :] if numbered else heading
    parts = [
        f"section {number}" if number and number[0].isdigit() else number,
        f"“{heading}”" if heading not in ("", title) else "",
    ]
    section = " ".join(filter(None, parts))
    return f"{title}, {section}" if section else title


def _blocks(quote: Citation, document: Document) -> list[Block]:
    start, end = quote.span
    return [
        block for block in document.outline.blocks if block.sentences[0][0] < end and start < block.sentences[-1][1]
    ]


def _plain(text: str) -> str:
    return _NUMBERING.sub("", unmarked(text))


def _ended(text: str) -> str:
    """A few words, such as a figure, are no sentence."""
    is_open = len(text.split()) >= _SENTENCE_WORDS and not text.endswith((".", "!", "?", ":", "…", "。", ".”", '."'))
    return f"{text}." if is_open else text
