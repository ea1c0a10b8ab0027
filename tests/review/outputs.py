"""All that Canon hands out of a run, as bytes to search."""

import io
import zipfile
from pathlib import Path


def unpacked(content):
    """A bundle or a workbook with its members, and theirs."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"\n".join(unpacked(archive.read(name)) for name in archive.namelist())


def written(canon, command, run, name, *more):
    Path(name).unlink(missing_ok=True)
    canon(command, run, "--out", name, *more, exits=0)
    return unpacked(Path(name).read_bytes())


def to_outsiders(canon, run):
    return written(canon, "export", run, "out.zip") + written(canon, "report", run, "out.html", "--internal")


def everything(canon, run):
    shown = (canon("review", verb, run, "--json", exits=0).out.encode() for verb in ("show", "history"))
    sheets = (written(canon, "report", run, name) for name in ("out.xlsx", "out.csv"))
    return b"\n".join([to_outsiders(canon, run), *sheets, *shown])
