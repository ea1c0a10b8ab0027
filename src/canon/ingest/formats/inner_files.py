"""Files whose text stands within a document's own: an imported part, or a scan that was pasted in."""

import io
from collections.abc import Iterator

from canon.ingest.layout import Layout, Part, ReadInner
from canon.ingest.notes import NoteMark
from canon.ingest.skipped import SkipError, parsing
from canon.record.documents import BlockKind

Crop = tuple[float, ...]
"""The shares of a picture that are cut off at its left, top, right and bottom."""

_LEAST_PIXELS = 500
"""A narrower picture holds no line of print."""


class InnerFiles:
    def __init__(self, read_inner: ReadInner) -> None:
        self._read = read_inner
        self.notes: list[str] = []
        self._pictures = 0

    def imported(self, content: bytes, named: str) -> list[Part]:
        try:
            layout = self._read(content, named)
        except SkipError:
            return [Part(BlockKind.PARAGRAPH, NoteMark.PICTURE)]
        self.notes += (f"in an imported part, {note}" for note in layout.notes)
        return list(_parts(layout))

    def scanned(self, content: bytes, crop: Crop = ()) -> list[Part]:
        """Empty if the picture shows no text that can be read."""
        try:
            with parsing("image"):
                visible = _visible(content, crop)
            layout = self._read(visible, "image") if visible else Layout("", [])
        except SkipError:
            return []
        self._pictures += bool(layout.regions)
        self.notes += (note.replace("page 1", f"pasted scan {self._pictures}") for note in layout.notes)
        return list(_parts(layout))


def _visible(content: bytes, crop: Crop) -> bytes | None:
    from canon.ingest.pages.pictures import frame, open_image

    with open_image(content) as image:
        if image.width < _LEAST_PIXELS:
            return None
        if not any(share > 0 for share in crop):
            return content
        picture = frame(image, 0)
    left, top, right, bottom = (max(0, share) * side for share, side in zip(crop, picture.size * 2, strict=True))
    picture.crop((left, top, picture.width - right, picture.height - bottom)).save(cut := io.BytesIO(), "BMP")
    return cut.getvalue()


def _parts(layout: Layout) -> Iterator[Part]:
    """A numbered item becomes a paragraph again, to be told apart together with the text around it."""
    for kind, start, end, level, series, _, label in layout.regions:
        text = layout.text[start:end]
        yield Part(BlockKind.PARAGRAPH if label else kind, text, level, series, is_ocr=bool(layout.boxes))
