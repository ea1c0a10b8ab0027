"""The formats that Canon reads, and the version of all that decides a document's text and passages."""

from functools import cache
from importlib.metadata import version

SUFFIXES = {
    "text": (".txt", ".text", ".log", ".rst", ""),
    "markdown": (".md", ".markdown"),
    "jsonl": (".jsonl", ".ndjson"),
    "html": (".html", ".htm", ".xhtml"),
    "pdf": (".pdf",),
    "docx": (".docx", ".docm"),
    "csv": (".csv", ".tsv"),
    "xlsx": (".xlsx", ".xlsm"),
    "xls": (".xls",),
}

# For each stage, the revision of Canon's own code and the libraries under it. Raise a revision whenever the stage
# gives another result for the same bytes: caches are keyed by it.
_STAGES = {
    "passages": (8, "icu4py", "py3langid", "pystemmer"),
    "text": (1, "chardet"),
    "markdown": (1, "chardet", "markdown-it-py"),
    "jsonl": (1,),
    "html": (3, "chardet", "selectolax"),
    "pdf": (1, "pypdfium2"),
    "docx": (2, "lxml"),
    "csv": (3, "chardet"),
    "xlsx": (3, "lxml"),
    "xls": (1, "xlrd"),
}


def extractor_versions() -> dict[str, str]:
    return {stage: stage_version(stage) for stage in _STAGES}


@cache
def stage_version(stage: str) -> str:
    revision, *libraries = map(str, _STAGES[stage])
    return ", ".join([revision, *(f"{name} {_installed(name)}" for name in libraries)])


_installed = cache(version)
