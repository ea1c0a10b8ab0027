"""Share of words that OCR reads, and its seconds a page, beside Tesseract.

    python benchmarks/ocr.py FILE.pdf...

The second page of each file is drawn as a poor scan: tilted, blurred, noisy and saved as JPEG, at 150, 200 and 300 dots
an inch by turns. The truth is that page's text layer. A word counts if it is read exactly and in order, punctuation
aside. Canon reads the folder through `canon dataset scan`, with an empty cache; `tesseract` has to be on PATH, and
reads one page on each core. Both times include starting up.
"""

import difflib
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter


def write_scan(source: Path, number: int, target: Path) -> str:
    """Returns the page's true text."""
    page, dots, draw = pypdfium2.PdfDocument(source)[1], (150, 200, 300)[number % 3], np.random.default_rng(number)
    picture = page.render(dots / 72).to_pil().convert("L")
    picture = picture.rotate(draw.uniform(-2, 2), Image.Resampling.BICUBIC, fillcolor=255)
    grey = np.asarray(picture.filter(ImageFilter.GaussianBlur(dots / 300))) * 0.9
    Image.fromarray((grey + draw.normal(10, 8, grey.shape)).clip(0, 255).astype(np.uint8)).save(target, quality=60)
    return str(page.get_textpage().get_text_range()).replace("\ufffe", "-")


def words_read(truth: str, text: str) -> tuple[int, int]:
    wanted, found = re.findall(r"[^\W_]+", truth), re.findall(r"[^\W_]+", text)
    blocks = difflib.SequenceMatcher(None, wanted, found, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks), len(wanted)


def output(*command: str | Path, **environment: str) -> str:
    return subprocess.run(command, env=os.environ | environment, capture_output=True, check=True).stdout.decode()


def timed(work: Callable[[], list[str]]) -> tuple[list[str], float, float]:
    """Its result, and the seconds that it took by the clock and of CPU."""
    start, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = work()
    return result, time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def main(sources: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        os.environ["CANON_CACHE_DIR"] = cache
        scans = [Path(folder, f"{number}.jpg") for number in range(len(sources))]
        truths = [write_scan(source, number, scans[number]) for number, source in enumerate(sources)]
        dataset = (sys.executable, "-m", "canon", "dataset")
        _, *times = timed(lambda: [output(*dataset, "scan", folder)])
        results = {"Canon": ([output(*dataset, "text", folder, scan.name) for scan in scans], *times)}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results["Tesseract"] = timed(
                lambda: list(pool.map(lambda scan: output("tesseract", scan, "-", OMP_THREAD_LIMIT="1"), scans))
            )
    for name, (texts, seconds, cpu) in results.items():
        right, total = np.array([words_read(*pair) for pair in zip(truths, texts, strict=True)]).T
        print(
            f"{name}: {right.sum() / total.sum():.1%} of {total.sum():,} words, {np.median(right / total):.1%} on its "
            f"median page, {min(right / total):.1%} on its worst; "
            f"{seconds / len(scans):.1f} s a page, {cpu / len(scans):.1f} s of CPU"
        )


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]]) if sys.argv[1:] else sys.exit(__doc__)
