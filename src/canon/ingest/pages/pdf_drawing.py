"""What a PDF page paints, in order: text, pictures, filled shapes and rules."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from canon.ingest.pages.page import Box
from canon.ingest.pages.tick_boxes import is_square
from canon.ingest.skipped import check_size

_TYPE_SIZE = 12
_MAX_SEGMENTS = 100_000
"""On one page. Beyond it lies a map or a drawing, whose lines are no rules."""


@dataclass
class Drawing:
    texts: dict[int, tuple[int, Any]] = field(default_factory=dict)
    """By its address, each text object with its place in the order of painting."""
    covers: list[tuple[int, Box]] = field(default_factory=list)
    """Pictures and filled shapes, which may hide what was painted before."""
    pictures: list[Box] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    squares: list[Box] = field(default_factory=list)
    """Shapes of the size of a check box."""
    outlines: list[Box] = field(default_factory=list)
    """Filled shapes with many corners, as of letters that were turned into curves."""


def to_shown(page: pypdfium2.PdfPage) -> pypdfium2.PdfMatrix:
    """From the page's own coordinates to points from the top left corner, once it is cropped and turned."""
    left, bottom, right, top = page.get_bbox()
    matrices = {
        0: (1, 0, 0, -1, -left, top),
        90: (0, 1, 1, 0, -bottom, -left),
        180: (-1, 0, 0, 1, right, -bottom),
        270: (0, -1, -1, 0, top, right),
    }
    return pypdfium2.PdfMatrix(*matrices[page.get_rotation()])


def address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def drawing(page: pypdfium2.PdfPage) -> Drawing:
    found, segments = Drawing(), 0
    handles = (pdfium.FPDFPage_GetObject(page, at) for at in range(pdfium.FPDFPage_CountObjects(page)))
    for order, (handle, kind, matrix) in enumerate(_objects(handles, to_shown(page))):
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            found.texts[address(handle)] = order, handle
        elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            pdfium.FPDFImageObj_GetImagePixelSize(handle, width := ctypes.c_uint(), height := ctypes.c_uint())
            if width.value * height.value > 1_000_000:
                check_size(width.value * height.value)
            found.pictures.append(box := _bounds(handle, matrix))
            found.covers.append((order, box))
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            pdfium.FPDFPath_GetDrawMode(handle, filled := ctypes.c_int(), stroked := ctypes.c_int())
            count, box = pdfium.FPDFPath_CountSegments(handle), _bounds(handle, matrix)
            if is_square(box, _TYPE_SIZE):
                found.squares.append(box)
            if filled.value and not box.is_rule:
                found.covers.append((order, box))
                found.outlines += [box] * (count // 12)  # Once for each letter that it could be.
            if (segments := segments + count) < _MAX_SEGMENTS:
                found.rules += _rules(handle, _matrix(handle).multiply(matrix), bool(stroked.value))
    return found


def _objects(handles: Iterator[Any], matrix: pypdfium2.PdfMatrix) -> Iterator[tuple[Any, int, pypdfium2.PdfMatrix]]:
    for handle in handles:
        if (kind := pdfium.FPDFPageObj_GetType(handle)) == pdfium.FPDF_PAGEOBJ_FORM:
            inner = (pdfium.FPDFFormObj_GetObject(handle, at) for at in range(pdfium.FPDFFormObj_CountObjects(handle)))
            yield from _objects(inner, _matrix(handle).multiply(matrix))
        else:
            yield handle, kind, matrix


def _matrix(handle: Any) -> pypdfium2.PdfMatrix:
    pdfium.FPDFPageObj_GetMatrix(handle, raw := pdfium.FS_MATRIX())
    return pypdfium2.PdfMatrix.from_raw(raw)


def _bounds(handle: Any, matrix: pypdfium2.PdfMatrix) -> Box:
    edges = [ctypes.c_float() for _ in range(4)]
    pdfium.FPDFPageObj_GetBounds(handle, *edges)
    return Box(*matrix.on_rect(*(edge.value for edge in edges)))


def _rules(path: Any, matrix: pypdfium2.PdfMatrix, is_stroked: bool) -> Iterator[Box]:
    """A rule is a straight stroke along an edge of the page, or a thin filled shape."""
    x, y = ctypes.c_float(), ctypes.c_float()
    shapes: list[list[tuple[Box, int]]] = []
    for at in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, at)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if (kind := pdfium.FPDFPathSegment_GetType(segment)) == pdfium.FPDF_SEGMENT_MOVETO or not shapes:
            shapes.append([])
        shapes[-1].append((Box(*matrix.on_point(x.value, y.value) * 2), kind))
    for shape in shapes:
        if is_stroked:
            ends = ([a, b] for (a, _), (b, kind) in pairwise(shape) if kind == pdfium.FPDF_SEGMENT_LINETO)
            yield from (line for line in map(Box.around, ends) if line.is_rule and min(line.width, line.height) < 1)
        elif (box := Box.around([point for point, _ in shape])).is_rule:
            yield box
