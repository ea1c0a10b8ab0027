"""One result as a person reads it: the answer, its quote with the answer marked, and where the quote is."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from canon.core.canonical import encode
from canon.interfaces.cli.terminal import plain
from canon.record.claims import Citation, Position, Status
from canon.record.review import ChangeKind, Review, ReviewState
from canon.review.cells import cell_of
from canon.review.doubt import ABSENT, aside, doubt, gap_label
from canon.store.cells import Cell
from canon.store.results import Result
from canon.text.changed_words import Pieces, marked_passages

_VERDICTS = {
    Status.SUPPORTED: ("Supported.", "bold green"),
    Status.CONTRADICTED: ("Contradicted.", "bold red"),
    Status.CONFLICTING: ("The documents disagree.", "bold yellow"),
    Status.INSUFFICIENT: (f"{ABSENT}.", "bold yellow"),
    Status.REJECTED: ("Rejected.", "bold red"),
    Status.FAILED: ("Failed.", "bold red"),
    Status.WAITING: ("Waiting for approval.", "bold yellow"),
    Status.DONE: ("Done.", "bold"),
    Status.ERASED: ("Erased.", "dim"),
}
STATE_STYLES = {
    ReviewState.OPEN: "",
    ReviewState.ACCEPTED: "green",
    ReviewState.CORRECTED: "magenta",
    ReviewState.STALE: "bold yellow",
}
POSITION_STYLES = {
    Position.STANDARD: "green",
    Position.FALLBACK: "yellow",
    Position.DEVIATION: "bold red",
    Position.UNKNOWN: "dim",
}
_CHANGES = {
    ChangeKind.ADDED: "was added",
    ChangeKind.REMOVED: "was removed",
    ChangeKind.EDITED: "was edited",
    ChangeKind.NEW_EVIDENCE: "has new text on this",
    ChangeKind.ERASED: "was erased, and the decision's text with it",
}
QUOTES_ONLY = (
    "Each quote was compared with its document, letter for letter. What it means, such as a yes or a no, "
    "is Canon's reading, and no check can prove it."
)
_NEAREST = 2
_SHORT = 200


def indented(item: RenderableType, by: int = 2) -> Padding:
    return Padding(item, (0, 0, 0, by), expand=False)


def heading(result: Result) -> Text:
    title = plain(result.question or f"{result.agent} ({result.uses})", "bold cyan")
    return title + plain(f"  in {result.scope}", "dim") if result.scope else title


def result_view(result: Result) -> RenderableType:
    """A person's word comes first."""
    review, lines = result.review or Review(), [outcome_view(result.leading)]
    if review.state is ReviewState.STALE:
        lines = [*_stale(review), Text("Canon now finds:", "dim"), *lines]
    elif review.decision:
        said = by_whom(review)
        if review.state is ReviewState.CORRECTED and not review.citations:
            said += ", on their own word"
        said += f": {review.note}" if review.note else "."
        lines.insert(0, plain(said, STATE_STYLES[review.state]))
        if review.stands and (review.status, review.answer) != (result.status, result.answer):
            lines.append(plain(f"Canon found: {found_in_brief(cell_of(result.but(review=None)))}", "dim"))
    if offered := review.suggested:
        word = in_brief(offered.status, offered.answer)
        lines.append(
            plain(f"Suggested. {offered.by} decided “{offered.question}” on {offered.at[:10]}: {word}", "blue")
        )
        lines += [indented(citation_view(cited, style="dim")) for cited in offered.citations]
    if result.position:
        lines.append(Text(f"Position: {result.position}", POSITION_STYLES[result.position]))
    return Group(heading(result), indented(Group(*lines)))


def by_whom(review: Review) -> str:
    verb = "reopened" if review.state is ReviewState.OPEN else review.was or review.state
    importer = f", imported by {review.imported_by}" if review.imported_by else ""
    return f"{verb.capitalize()} by {review.by} on {(review.at or '')[:10]}{importer}"


def in_brief(status: Status | None, answer: str | None) -> str:
    verdict = _VERDICTS[status][0] if status and status in _VERDICTS else ""
    return _shortened(f"{verdict} {_on_one_line(answer or '')}".strip(), _SHORT // 2)


def found_in_brief(cell: Cell) -> str:
    return _shortened(cell.silence or "", _SHORT // 2) if cell.gap_label else in_brief(cell.status, cell.answer)


def _stale(review: Review) -> Iterator[RenderableType]:
    yield plain(f"Stale. {by_whom(review)}: {in_brief(review.status, review.answer)}", "bold yellow")
    yield from (indented(citation_view(cited, style="dim")) for cited in review.citations)
    for change in review.changes:
        yield plain(f"Since then {change.source} {_CHANGES[change.kind]}.", "yellow")
        removed, added = marked_passages(change.removed, change.added)
        yield from (indented(_marked("- ", pieces, "red")) for pieces in removed)
        yield from (indented(_marked("+ ", pieces, "green")) for pieces in added)
        if change.more:
            yield indented(Text(f"And {change.more:,} more.", "dim"))


def _marked(sign: str, pieces: Pieces, style: str) -> Text:
    return Text.assemble(
        sign, *(plain(text, "bold reverse" if is_changed else "") for text, is_changed in pieces), style=style
    )


def outcome_view(result: Result) -> RenderableType:
    lines: list[RenderableType] = [verdict] if (verdict := _verdict(result)) else []
    is_brief = result.uses == "pipeline"
    if result.answer and is_brief:
        lines += [plain(result.answer), ""]
    ranking = (result.output or {}).get("ranking", ()) if result.uses == "retrieve" else ()
    lines += _chain(result)
    in_chain = {step.citation for step in result.steps}
    for number, citation in (cited for cited in enumerate(result.citations) if cited[0] not in in_chain):
        why = ", ".join(f"{name} {part:g}" for name, part in ranking[number].items()) if ranking else ""
        lines.append(citation_view(citation, why, f"[{number + 1}] " if is_brief else ""))
    lines += [plain(said, "yellow")] if (said := aside(result)) else []
    if gap_label(result):
        lines += map(citation_view, result.nearest[:1])
    elif result.nearest:
        lines += [Text("Closest passages, which are no answer:", "dim")]
        lines += [indented(citation_view(near, style="dim", longest=_SHORT)) for near in result.nearest[:_NEAREST]]
    if (reason := doubt(result)) and not (result.review and result.review.stands):
        lines.append(Text(f"Doubtful. {reason}", "yellow"))
    if (approval := result.approval) and approval.approved:
        lines.append(plain(f"Approved by {approval.by}" + (f": {approval.note}" if approval.note else "."), "green"))
    if result.question is None and result.output is not None:
        lines.append(plain(_shortened(encode(result.output).decode(), 2 * _SHORT)))
    return Group(*lines)


def _chain(result: Result) -> Iterator[RenderableType]:
    """Each step, with its quote unless an earlier step has shown that."""
    shown = set()
    for number, step in enumerate(result.steps, 1):
        cited = result.citations[step.citation] if step.citation is not None and step.citation not in shown else None
        is_its_quote = cited and cited.quote.split() == step.text.split()
        yield plain(_shortened(f"{number}. {step.role + ':' if is_its_quote else step}", _SHORT))
        if cited:
            shown.add(step.citation)
            yield indented(citation_view(cited), 3)


def _verdict(result: Result) -> Text:
    parts = [Text(*_VERDICTS[result.status])] if result.status in _VERDICTS else []
    if label := gap_label(result):
        return plain(label + (":" if result.nearest else "."), "bold yellow")
    if result.error:
        parts.append(plain(result.error.message))
    if result.answer and result.uses == "answer":
        is_the_quote = result.answer.split("\n\n")[0].split() in (cited.quote.split() for cited in result.citations)
        parts.append(plain("The documents say:" if is_the_quote else _on_one_line(result.answer), "bold green"))
    if parts and result.confidence is not None:
        parts.append(Text(f"(confidence {result.confidence:.2f})", "dim"))
    return Text(" ").join(parts)


def citation_view(
    citation: Citation, note: str = "", label: str = "", style: str = "", longest: int | None = None
) -> RenderableType:
    """The answer stands between marks as well as in colour, so that it shows on paper too."""
    quote, start = citation.quote.encode(), citation.span[0]
    text = plain(_shortened(_on_one_line(citation.quote), longest), style)
    if citation.mark and citation.mark != citation.span:
        cuts = (0, citation.mark[0] - start, citation.mark[1] - start, None)
        before, answer, after = (_on_one_line(quote[a:b].decode(errors="replace")) for a, b in pairwise(cuts))
        text = Text.assemble(plain(before), plain(f"»{answer}«", "bold green"), plain(after))
    label += "Replaced by an amendment: " if citation.superseded else ""
    where = plain(f"{place(citation)}  {note}".rstrip(), "dim")
    return Group(Text.assemble(label, "“", text, "”", style=style), indented(where))


def place(citation: Citation) -> str:
    return f"{citation.source}, {citation.where}"


def _on_one_line(text: str) -> str:
    return re.sub(r"[ \t\r\n]+", " ", text)


def _shortened(text: str, longest: int | None) -> str:
    return text if longest is None or len(text) <= longest else f"{text[:longest]}…"
