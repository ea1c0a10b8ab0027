"""The formats that Canon reads, and which of them a file is in."""

from canon.ingest.skipped import SkipError, SkipReason, parsing

SUFFIXES = {
    "text": (".txt", ".text", ".log", ".rst", ""),
    "markdown": (".md", ".markdown"),
    "jsonl": (".jsonl", ".ndjson"),
    "html": (".html", ".htm", ".xhtml"),
    "mhtml": (".mht", ".mhtml"),
    "pdf": (".pdf",),
    "image": (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".gif"),
    "docx": (".docx", ".docm", ".dotx", ".dotm"),
    "csv": (".csv", ".tsv"),
    "xlsx": (".xlsx", ".xlsm", ".xltx", ".xltm"),
    "xls": (".xls", ".xlt"),
    "ods": (".ods", ".ots"),
    "pptx": (".pptx", ".pptm", ".ppsx", ".potx"),
    "odt": (".odt", ".ott"),
    "rtf": (".rtf",),
    "doc": (".doc", ".dot"),
    "mail": (".eml", ".msg"),
    "zip": (".zip",),
    "mbox": (".mbox", ".mbx"),
    "p7m": (".p7m",),
}
ARCHIVES = ("zip", "mbox", "p7m")
"""These only hold other files, and have no text of their own."""
OLE = b"\xd0\xcf\x11\xe0"
"""How the files of Office 97-2003 start, and those of later versions that have a password."""

_FORMATS = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
_TEXTS = ("text", "markdown", "html", "mhtml", "csv", "mail")


def format_of(file: str) -> str | None:
    """By its name alone."""
    name = file.rpartition("/")[2]
    suffix = name[name.rindex(".") :].lower() if "." in name else ""
    return "mbox" if name == "mbox" else _FORMATS.get(suffix)  # Apple Mail exports `Inbox.mbox/mbox`.


def real_format(content: bytes, named: str) -> str:
    """The format that the content's signature shows, else the `named` one."""
    if named in ("jsonl", *ARCHIVES):
        return named
    import anydoc

    with parsing(named):
        found = anydoc.format_from_bytes(content)
    only_mentions_pdf = found == "pdf" and named in _TEXTS and not content.startswith(b"%PDF")
    if found is None or only_mentions_pdf:
        return "doc" if named == "rtf" else named  # Word opens the same exports under either suffix.
    if found not in SUFFIXES:
        raise unsupported()
    return "xls" if found == "xlsx" and content.startswith(OLE) else found


def unsupported() -> SkipError:
    return SkipError(
        SkipReason.UNSUPPORTED, f"Canon reads {', '.join(map(str.upper, SUFFIXES))}; save it as one of those"
    )
