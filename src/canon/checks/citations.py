"""Whether a citation is what the kept document holds at that place."""

from pydantic import ValidationError

from canon.core.blobs import Blobs, MissingBlobError
from canon.record.citations import cite, is_text, kept_document
from canon.record.claims import Citation, Finding, Outcome
from canon.record.documents import Excerpt

CHECK = "citation_bytes"


def check_citation(citation: Citation, blobs: Blobs) -> Finding:
    """Says that the bytes match, and nothing of whether they support a claim."""
    where = f"{citation.source} [{citation.span[0]}, {citation.span[1]})"
    try:
        fault = _fault(citation, Excerpt(kept_document(blobs, citation.document), citation.span))
    except MissingBlobError as error:
        return Finding(check=CHECK, outcome=Outcome.SKIPPED, detail=f"{where}: {error}")
    except (ValidationError, UnicodeDecodeError):
        fault = "the kept document is damaged"
    if fault:
        return Finding(check=CHECK, outcome=Outcome.FAILED, detail=f"{where}: {fault}")
    return Finding(check=CHECK, outcome=Outcome.PASSED)


def _fault(citation: Citation, excerpt: Excerpt) -> str | None:
    if not is_text(excerpt):
        return "the span is no range of whole characters of the document"
    if citation.mark and not citation.span[0] <= citation.mark[0] < citation.mark[1] <= citation.span[1]:
        return "the marked answer lies outside the quote"
    actual = cite(excerpt).but(mark=citation.mark)
    differing = [name for name, value in actual if value != getattr(citation, name)]
    return f"the document does not bear out its {', '.join(differing)}" if differing else None
