"""One line of a JSONL file, which is a document of its own."""

import codecs
import json

from canon.ingest.formats.text import regions
from canon.ingest.layout import Layout, without_surrogates
from canon.ingest.skipped import SkipError, SkipReason


def read(line: bytes) -> Layout:
    try:
        record = json.loads(line.removeprefix(codecs.BOM_UTF8).decode())
    except (ValueError, RecursionError) as error:
        raise SkipError(SkipReason.DAMAGED, f"the line is not valid JSON in UTF-8 ({error})") from error
    if not isinstance(record, dict):
        raise SkipError(SkipReason.DAMAGED, "the line is not a JSON object")
    fields = {key.lower(): value for key, value in record.items() if value not in (None, "")}
    text = fields.get("text", fields.get("content"))
    name = without_surrogates(str(next((fields[key] for key in ("doc_id", "id", "_id") if key in fields), "")))
    if not isinstance(text, str):
        raise SkipError(SkipReason.NO_TEXT, "the record has no 'text' or 'content' string", name)
    title = str(fields.get("title", ""))
    return Layout(text, regions(text), title=title, name=name)
