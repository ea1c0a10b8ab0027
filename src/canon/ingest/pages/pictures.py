"""The pages of a PDF or an image file, opened within the size limit and drawn as a viewer shows them."""

import io
import re
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from PIL import Image, ImageOps, UnidentifiedImageError

from canon.core.errors import ContractError
from canon.core.settings import settings
from canon.ingest.pages.page import Place
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason, check_size, parsing

PDFIUM = threading.RLock()
"""To be held for every call into PDFium, which is not thread-safe, even across documents."""
OCR_SCALE = 200 / 72
"""Pixels to a point."""
OCR_PIXELS = 8_000_000

_IMAGE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF")
_MAX_PNG_PIXELS = 16_000_000
_PACKED_STREAM = re.compile(rb">>\s*stream\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")
_NOT_DRAWING = re.compile(rb"/Subtype\s*/Image|/Length1\b")
_ATTACHED = re.compile(rb"/EmbeddedFile|/Params\b")
_DRAWING_WEIGHT = 16
"""PDFium needs at least this many bytes of memory for a byte of a page's drawing commands."""
_PIECE = 16_384


def page_png(original: bytes, page: int, width: int = 1200) -> bytes:
    """A page, counted from 1, as a PNG. A citation's boxes are fractions of this picture's width and height."""
    with parsing("a page"):
        if b"%PDF-" in original[:1024]:
            picture = _pdf_picture(original, page, width)
        else:
            with open_image(original) as image:
                _check_page(page, frame_count(image))
                picture = frame(image, page - 1)
            scale = capped_scale(picture.size, width / picture.width, _MAX_PNG_PIXELS)
            picture = resized(picture, scale, scale)
    picture.save(buffer := io.BytesIO(), "PNG", compress_level=3)
    return buffer.getvalue()


def capped_scale(size: tuple[float, float], scale: float, most_pixels: int) -> float:
    """The scale, or a smaller one at which the picture has no more than so many pixels."""
    return float(min(scale, (most_pixels / (size[0] * size[1])) ** 0.5, 16_000 / max(size)))


def resized(picture: Image.Image, across: float, down: float) -> Image.Image:
    return picture.resize((max(1, round(picture.width * across)), max(1, round(picture.height * down))))


@contextmanager
def open_pdf(content: bytes) -> Iterator[pypdfium2.PdfDocument]:
    _check_streams(content)
    try:
        with PDFIUM:
            document = pypdfium2.PdfDocument(content)
            document.init_forms()
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD) from error
        raise
    try:
        yield document
    finally:
        with PDFIUM:
            document.close()


def render_grey(page: pypdfium2.PdfPage, scale: float, crop: tuple[float, ...] = (0, 0, 0, 0)) -> np.ndarray:
    with closing(page.render(scale, crop=crop, grayscale=True, may_draw_forms=False)) as bitmap:
        return np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width)


def pixels(picture: np.ndarray, scale: float, place: Place) -> np.ndarray:
    left, top, right, bottom = (max(0, round(edge * scale)) for edge in place)
    return picture[top:bottom, left : right + 1]


def open_image(content: bytes) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(content), formats=_IMAGE_FORMATS)
    except Image.DecompressionBombError as error:
        raise SkipError(SkipReason.TOO_LARGE, "it has too many pixels; save it at a lower resolution") from error
    except UnidentifiedImageError as error:
        raise SkipError(SkipReason.DAMAGED, "it cannot be read as an image") from error


def frame_count(image: Image.Image) -> int:
    """Only the frames of a TIFF are pages. Those of other formats are a film or previews."""
    return int(getattr(image, "n_frames", 1)) if image.format == "TIFF" else 1


def frame(image: Image.Image, index: int) -> Image.Image:
    """On white, with square pixels, which a fax lacks, and turned as the camera was held."""
    image.seek(index)
    check_size(image.width * image.height * (1 if image.mode in ("1", "L") else 4))
    across, down = map(float, image.info.get("dpi", (1, 1)))
    picture = image
    if picture.mode.startswith("I"):
        picture = picture.point(lambda value: value / 257)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    picture = picture.convert("L" if picture.mode in ("1", "L", "I", "I;16") else "RGB")
    if down > 0 and 1.2 < across / down < 3:
        picture = resized(picture, 1, across / down)
    ImageOps.exif_transpose(picture, in_place=True)
    return picture


def _pdf_picture(content: bytes, number: int, width: int) -> Image.Image:
    with open_pdf(content) as document, PDFIUM:
        _check_page(number, len(document))
        with closing(document[number - 1]) as page:
            scale = capped_scale(page.get_size(), width / page.get_width(), _MAX_PNG_PIXELS)
            with closing(page.render(scale)) as bitmap:
                picture: Image.Image = bitmap.to_pil().copy()
    return picture


def _check_page(number: int, count: int) -> None:
    if not 1 <= number <= count:
        raise ContractError("unknown_page", f"There is no page {number}: the document's last page is {count}.")


def _check_streams(content: bytes) -> None:
    """PDFium unpacks whatever it is given, so the streams are measured first, a piece at a time."""
    limit, total = settings().max_document_bytes, 0
    for stream in _PACKED_STREAM.finditer(content):
        head = content[max(0, stream.start() - 1000) : stream.start()].rpartition(b" obj")[2]
        if _NOT_DRAWING.search(head):
            continue
        inflater, size, weight = zlib.decompressobj(), 0, 1 if _ATTACHED.search(head) else _DRAWING_WEIGHT
        with suppress(zlib.error):
            for at in range(stream.end(), len(content), _PIECE):
                size += len(inflater.decompress(content[at : at + _PIECE]))
                if inflater.eof or size * weight > limit:
                    break
        if (worst := max(total := total + size, size * weight)) > limit:
            check_size(worst)
