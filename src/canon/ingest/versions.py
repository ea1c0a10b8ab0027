"""The formats that Canon reads, and the version of all that decides a document's text and passages."""

from functools import cache
from importlib.metadata import version

from canon.core.canonical import sha256

SUFFIXES = {
    "text": (".txt", ".text", ".log", ".rst", ""),
    "markdown": (".md", ".markdown"),
    "jsonl": (".jsonl", ".ndjson"),
    "html": (".html", ".htm", ".xhtml"),
    "pdf": (".pdf",),
    "image": (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"),
    "docx": (".docx", ".docm"),
    "csv": (".csv", ".tsv"),
    "xlsx": (".xlsx", ".xlsm"),
    "xls": (".xls",),
    "pptx": (".pptx", ".pptm", ".ppsx"),
    "odt": (".odt",),
    "rtf": (".rtf",),
    "doc": (".doc",),
    "mail": (".eml", ".msg"),
}

# For each stage, the revision of Canon's own code and the libraries under it. Raise a revision whenever the stage
# gives another result for the same bytes: caches are keyed by it.
_STAGES = {
    "passages": (15, "icu4py", "py3langid", "pystemmer"),
    "text": (1, "chardet"),
    "markdown": (2, "chardet", "markdown-it-py"),
    "jsonl": (1,),
    "html": (4, "chardet", "selectolax"),
    "pdf": (5, "pypdfium2", "rapidocr"),
    "image": (3, "pillow", "rapidocr"),
    "docx": (2, "lxml"),
    "csv": (4, "chardet"),
    "xlsx": (5, "lxml"),
    "xls": (2, "xlrd"),
    "pptx": (1, "lxml"),
    "odt": (1, "firecrawl-anydoc", "lxml"),
    "rtf": (1, "firecrawl-anydoc"),
    "doc": (1, "firecrawl-anydoc", "olefile"),
    "mail": (1, "python-oxmsg", "compressed-rtf"),
}
_HANDS_OVER = {
    "doc": ("docx", "rtf", "html"),
    "xls": ("xlsx", "html"),
    "mail": tuple(stage for stage in SUFFIXES if stage != "mail"),
}
"""Stages that may hand a file to these others: an attachment, or one that is not what its suffix says."""


def extractor_versions() -> dict[str, str]:
    return {stage: stage_version(stage) for stage in _STAGES}


@cache
def stage_version(stage: str) -> str:
    revision, *libraries = map(str, _STAGES[stage])
    if stage in _HANDS_OVER:
        others = [stage_version(other) for other in _HANDS_OVER[stage]]
        revision += "+" + sha256(repr(others).encode())[:8]
    return ", ".join([revision, *(f"{name} {_installed(name)}" for name in libraries)])


_installed = cache(version)
