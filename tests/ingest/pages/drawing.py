"""Drawing commands for tables and scans."""

import io
import zlib

from PIL import Image

from canon.ingest.pages.pictures import page_png
from tests.ingest.files import line, pdf


def stroke(x, y, to_x, to_y):
    return f"{x} {y} m {to_x} {to_y} l S\n"


CHOICE = (
    line("Is the DOOR insured?")
    + f"185 699 9 9 re S {line('Yes', 198)} 223 699 9 9 re S {line('No', 236)}"
    + stroke(223, 699, 232, 708)
    + stroke(223, 708, 232, 699)
)
"""Two check boxes, drawn as shapes, of which the second is crossed."""


def table(rows, xs=(72, 200, 380, 540), y=700, ruled=False, pad=8):
    """`xs` are the edges of the columns. A cell wraps where it has a line break."""
    drawn, top = "", y
    for row in rows:
        drawn += stroke(xs[0], y, xs[-1], y) * ruled
        for x, cell in zip(xs, row, strict=False):
            drawn += "".join(line(text, x + 4, y - 12 - 13 * at) for at, text in enumerate(cell.splitlines()))
        y -= 13 * max(cell.count("\n") + 1 for cell in row) + pad
    return drawn + (stroke(xs[0], y, xs[-1], y) + "".join(stroke(x, top, x, y) for x in xs)) * ruled


def photo(page):
    """The top third of a page, at 150 dots an inch."""
    return Image.open(io.BytesIO(page_png(pdf(page), 1, 1275))).convert("L").crop((0, 0, 1275, 550))


def saved(picture, kind, **options):
    picture.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def scan_of(page):
    picture = photo(page)
    head = f"/W {picture.width} /H {picture.height} /BPC 8 /CS /G /F [/AHx /Fl]"
    return f"q 612 0 0 264 0 528 cm BI {head} ID {zlib.compress(picture.tobytes()).hex()}> EI Q\n"
