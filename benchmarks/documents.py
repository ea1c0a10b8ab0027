"""Check extraction against a manifest of real files, and time it.

    python benchmarks/documents.py FOLDER/manifest.jsonl

A line names a `file` under FOLDER/files, and may give `must_contain` (strings), `row` (the cells of one passage, in
order) or `expect` (words that say why the file is skipped). Any other file has to be read. It exits 1 on a miss.
"""

import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from canon.ingest.dataset import Dataset, scan


def misses(dataset: Dataset, case: dict[str, Any]) -> Iterator[str]:
    skipped = next((item for item in dataset.skipped if item.source == case["file"]), None)
    if "expect" in case:
        if not skipped or skipped.reason.replace("_", " ") not in case["expect"]:
            yield f"expected {case['expect']!r}, got {skipped}"
    elif skipped:
        yield f"skipped: {skipped.detail}"
    else:
        document = dataset.document(case["file"])
        text = " ".join(document.text.decode().split())
        yield from (f"lacks {wanted!r}" for wanted in case.get("must_contain", ()) if wanted not in text)
        row = re.compile(".*".join(map(re.escape, case.get("row", ()))))
        if not any(row.search(passage.text) for passage in document.passages):
            yield f"has no passage with the row {case['row']}"


def main(manifest: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["CANON_CACHE_DIR"] = cache
        start = time.perf_counter()
        dataset = scan(manifest.parent / "files")
        seconds = time.perf_counter() - start
        cases = [json.loads(line) for line in manifest.read_bytes().splitlines()]
        found = [(case["file"], miss) for case in cases for miss in misses(dataset, case)]
    for file, miss in found:
        print(f"{file}: {miss}")
    print(f"{len(cases) - len(dict(found))} of {len(cases)} files are as expected; read in {seconds:.1f} s")
    sys.exit(bool(found))


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
