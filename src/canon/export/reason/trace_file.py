"""A trace as JSONL: a header line, then a line an event. The digest of these bytes is its fingerprint."""

from collections.abc import Iterable

from canon.core.canonical import encode
from canon.core.config_files import parse_json, validate
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.record.reasoning.trace import Trace


def jsonl(rows: Iterable[object]) -> bytes:
    return b"".join(encode(row) + b"\n" for row in rows)


def dump_trace(trace: Trace) -> bytes:
    header = trace.to_json()
    events = [{"record": "trace_event", "event": event} for event in header.pop("events")]
    return jsonl([{"record": "trace_header", **header}, *events])


def parse_trace(content: bytes, where: str) -> Trace:
    lines = [(f"{where}, line {n}", line) for n, line in enumerate(content.splitlines(), 1) if line.strip()]
    if not lines:
        raise ContractError("bad_trace", f"{where} is empty. Name the trace.jsonl of a run.")
    header = _record("trace_header", *lines[0])
    events = [_record("trace_event", *line).get("event") for line in lines[1:]]
    return validate(Trace, header | {"events": events}, "trace", where)


def _record(kind: str, where: str, line: bytes) -> dict[str, Json]:
    row = parse_json(line, "trace", where)
    if not isinstance(row, dict) or row.pop("record", None) != kind:
        raise ContractError("bad_trace", f"{where} is not a {kind} record. Name the trace.jsonl of a run.")
    return row
