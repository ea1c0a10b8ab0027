"""The version of all that decides a document's text and passages."""

from functools import cache
from importlib.metadata import version

from canon.core.canonical import sha256

# For each stage, the revision of Canon's own code and the libraries under it. Raise a revision whenever the stage
# gives another result for the same bytes: caches are keyed by it.
_STAGES = {
    "passages": (15, "icu4py", "py3langid", "pystemmer"),
    "text": (3, "chardet"),
    "markdown": (3, "chardet", "markdown-it-py", "tinycss2"),
    "jsonl": (1,),
    "html": (6, "chardet", "selectolax", "tinycss2"),
    "mhtml": (2, "chardet", "selectolax", "tinycss2"),  # Raise it together with html.
    "pdf": (12, "pypdfium2", "rapidocr"),
    "image": (9, "pillow", "rapidocr"),
    "docx": (4, "lxml"),
    "csv": (5, "chardet"),
    "xlsx": (8, "lxml"),
    "xls": (4, "xlrd"),
    "ods": (2, "lxml"),
    "pptx": (3, "lxml"),
    "odt": (5, "firecrawl-anydoc", "lxml"),
    "rtf": (5, "firecrawl-anydoc"),
    "doc": (5, "firecrawl-anydoc", "olefile"),
    "mail": (3, "olefile", "compressed-rtf"),
    "containers": (1,),
}
INNER_STAGES = {
    "odt": ("image",),
    "rtf": ("image",),
    "docx": ("html", "mhtml", "rtf", "text", "image"),
    "doc": ("docx",),
    "xls": ("html", "mhtml", "csv"),
    "mail": tuple(stage for stage in _STAGES if stage not in ("mail", "passages")),
}
"""The stages whose text may include what these others read: an attachment, a pasted scan, or an exported web page."""


def extractor_versions() -> dict[str, str]:
    return {stage: stage_version(stage) for stage in _STAGES}


@cache
def stage_version(stage: str) -> str:
    revision, *libraries = map(str, _STAGES[stage])
    if stage in INNER_STAGES:
        others = [stage_version(other) for other in INNER_STAGES[stage]]
        revision += "+" + sha256(repr(others).encode())[:8]
    return ", ".join([revision, *(f"{name} {_installed(name)}" for name in libraries)])


_installed = cache(version)
