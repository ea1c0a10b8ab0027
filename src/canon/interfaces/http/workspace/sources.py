"""A run's documents: their text, and pictures of their pages."""

from fastapi import Response

from canon.app.sources import Sources
from canon.interfaces.http import guard
from canon.interfaces.http.errors import as_json
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.server import Caller

router = guard.router("workspace", "/workspace/runs/{run_id}")

_PAGE_PIXELS = 1500


@router.get("/source")
def source_text(run_id: str, name: str, caller: Calling) -> Response:
    document = _sources(run_id, caller).document(name)
    outline = document.outline
    return as_json(
        {
            "name": name,
            "text": document.text.decode(),
            "sentences": [span for block in outline.blocks for span in block.sentences],
            "pages": outline.pages,
            "boxes": list(map(tuple, outline.boxes)),
            "has_pictures": bool(outline.boxes and outline.pages) and outline.extractor.startswith(("pdf", "image")),
        }
    )


@router.get("/page")
def source_page(run_id: str, name: str, number: int, caller: Calling) -> Response:
    from canon.ingest.pages.pictures import page_png

    return Response(page_png(_sources(run_id, caller).original(name), number, _PAGE_PIXELS), media_type="image/png")


@router.get("/words")
def source_words(run_id: str, name: str, number: int, caller: Calling) -> Response:
    from canon.ingest.pages.word_boxes import word_boxes

    sources = _sources(run_id, caller)
    return as_json({"boxes": list(map(tuple, word_boxes(sources.document(name), sources.original(name), number)))})


def _sources(run_id: str, caller: Caller) -> Sources:
    with caller.follow(run_id) as followed:
        return Sources(followed.run, dict(followed.documents), caller.options)
