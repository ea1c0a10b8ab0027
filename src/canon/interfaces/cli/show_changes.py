"""Changed documents, and old text beside new with the changed words marked."""

from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from canon.audit.impact.revision import DocumentChanges, ImpactState, QuoteChange
from canon.core.phrases import listed
from canon.interfaces.cli.show_result import indented, place
from canon.interfaces.cli.terminal import plain
from canon.record.claims import Citation
from canon.text.changed_words import ChangedWords, Pieces

_OLD, _NEW = "bold red strike", "bold green underline"
_ABSENT = {
    ImpactState.SOURCE_GONE: "The document is gone, or cannot be read.",
    ImpactState.CHANGED: "It no longer stands so.",
    ImpactState.NEW_EVIDENCE: "(removed)",
}


def documents_view(documents: DocumentChanges) -> list[Text]:
    return [plain(f"{kind.capitalize()}: {listed(sources)}.") for kind, sources in documents if sources]


def differences_view(differences: Iterable[QuoteChange]) -> RenderableType:
    table = Table("Then", "Now", box=None, pad_edge=False, padding=(0, 2), header_style="dim", expand=True)
    for column in table.columns:
        column.ratio, column.overflow = 1, "fold"
    for found in (found for found in differences if found.state.needs_review):
        old, new, words = found.old, found.new, found.words
        notes = [Text(found.reason.meaning, "yellow")] if found.reason else []
        table.add_row(
            _quote(old, words and words.old, _OLD) if old else Text("(new text)" if new else "(no quote)", "dim"),
            Group(
                _quote(new, words and words.new, _NEW) if new else Text(_ABSENT[found.state], "dim"),
                *([words_view(words)] if words else []),
                *notes,
            ),
        )
    return table


def words_view(words: ChangedWords) -> Text:
    """The changed words by themselves, so that they show on paper too."""
    parts = []
    for label, pieces, style in (("Taken out", words.old, _OLD), ("Put in", words.new, _NEW)):
        if changed := [Text.assemble("“", plain(text, style), "”") for text, is_changed in pieces if is_changed]:
            parts.append(Text.assemble(f"{label}: ", Text(", ").join(changed), "."))
    return Text(" ").join(parts)


def _quote(citation: Citation, pieces: Pieces | None, style: str) -> RenderableType:
    whole = [(" ".join(citation.quote.split()), False)]
    marked = (plain(text, style if is_changed else "") for text, is_changed in pieces or whole)
    return Group(Text.assemble("“", *marked, "”"), indented(plain(place(citation), "dim")))
