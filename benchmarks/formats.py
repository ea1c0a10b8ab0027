"""What ten times the paragraphs, rows or members cost in each format, by `canon dataset scan` with an empty cache.

    python -m benchmarks.formats [SUFFIX]...

Each time is the CPU time of the best of three runs, with the start of the program, which varies too much to subtract.
"""

import io
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pypdfium2

from benchmarks.timing import CANON, timed
from tests.ingest.files import archive, docx, lines, paragraph, pdf, xlsx
from tests.ingest.office_files import eml, ods, odt, pptx, shape, xls


def clauses(count: int) -> list[str]:
    return [f"The tenant of flat {at} pays {at % 900} euros a month. Notice is {at % 90} days." for at in range(count)]


def pages(texts: list[str]) -> list[list[str]]:
    return [texts[at : at + 40] for at in range(0, len(texts), 40)]


def rows(count: int) -> list[list[str | int]]:
    return [["Flat", "Rent", "Notice"], *([f"Flat {at}", at % 900, at % 90] for at in range(count))]


def old_workbook(count: int) -> bytes:
    def fill(workbook):
        sheet = workbook.add_sheet("Flats")
        for y, row in enumerate(rows(count)):
            for x, value in enumerate(row):
                sheet.write(y, x, value)

    return xls(fill)


def open_workbook(count: int) -> bytes:
    cells = ("".join(f"<tb:table-cell><t:p>{value}</t:p></tb:table-cell>" for value in row) for row in rows(count))
    return ods(
        f"<tb:table tb:name='Flats'>{''.join(f'<tb:table-row>{row}</tb:table-row>' for row in cells)}</tb:table>"
    )


def members(count: int) -> list[str]:
    """Of 40 paragraphs each."""
    return ["\n\n".join(page) for page in pages(clauses(count))]


def portfolio(count: int) -> bytes:
    document = pypdfium2.PdfDocument(pdf(lines("Closing set")))
    for at, text in enumerate(members(count)):
        document.new_attachment(f"{at}.txt").set_data(text.encode())
    document.save(content := io.BytesIO())
    return content.getvalue()


MAKERS: dict[str, Callable[[int], bytes]] = {
    "txt": lambda count: "\n\n".join(clauses(count)).encode(),
    "md": lambda count: "".join(f"- {text}\n" for text in clauses(count)).encode(),
    "html": lambda count: "".join(f"<p>{text}</p>" for text in clauses(count)).encode(),
    "pdf": lambda count: pdf(*(lines(*page) for page in pages(clauses(count)))),
    "docx": lambda count: docx("".join(map(paragraph, clauses(count)))),
    "odt": lambda count: odt("".join(f"<t:p>{text}</t:p>" for text in clauses(count))),
    "rtf": lambda count: ("{\\rtf1 " + "\\par ".join(clauses(count)) + "}").encode(),
    "pptx": lambda count: pptx(*[shape(*clauses(10))] * (count // 10)),
    "eml": lambda count: eml("\n\n".join(clauses(count))),
    "csv": lambda count: "\n".join(",".join(map(str, row)) for row in rows(count)).encode(),
    "xlsx": lambda count: xlsx(Flats=rows(count)),
    "xls": old_workbook,
    "ods": open_workbook,
    "zip": lambda count: archive({f"{at}.txt": text for at, text in enumerate(members(count))}),
    "mbox": lambda count: b"".join(b"From - Mon Mar  3 09:00:00 2025\n" + eml(text) for text in members(count)),
    "portfolio.pdf": portfolio,
}
COUNTS = (6_000, 60_000)


def cost(suffix: str, count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, f"flats.{suffix}")
        file.write_bytes(MAKERS[suffix](count))
        runs = [timed(CANON, "dataset", "scan", file, CANON_CACHE_DIR=Path(scratch, str(at))) for at in range(3)]
    return min((run.cpu_seconds, run.megabytes) for run in runs)


def main(suffixes: list[str]) -> None:
    print(f"| Format | {COUNTS[0]:,} | {COUNTS[1]:,} | Ratio | Memory |\n|---|---|---|---|---|")
    for suffix in suffixes or MAKERS:
        (small, _), (large, megabytes) = (cost(suffix, count) for count in COUNTS)
        print(f"| {suffix} | {small:.2f} s | {large:.1f} s | {large / small:.1f} | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
