"""Every query on the store's tables."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import ValidationError

from canon.core.canonical import decode, encode
from canon.core.records import Json
from canon.record.events import GENESIS, DamagedRecordError, Event
from canon.record.header import DatasetRecord
from canon.store.database import Connection
from canon.store.datasets import Datasets, Use
from canon.store.old_runs import occupants
from canon.store.run import RunSummary, ledger_link

_SUMMARY = tuple(RunSummary.model_fields)
_BATCH_BYTES = 4 * 1024 * 1024
_ROWS_TOGETHER = 2048
"""DuckDB unpacks so many rows at once, even to give one of them."""
_LARGE_BYTES = 256 * 1024
"""A blob of this size is most likely an original, and is fetched only when it is asked for."""

# Rows go in as one string for each batch, since DuckDB binds a Python list value by value, a hundred times slower.
# Canonical JSON escapes both separators.
_ROWS = "(SELECT string_split(unnest(string_split($rows, chr(10))), chr(9)) AS field)"


_OPENING = {
    "run_id": "$.run_id",
    "tenant_id": "$.plan.manifest.tenant_id",
    "flow_id": "$.plan.manifest.flow_id",
    "mode": "$.mode",
    "dataset_id": "$.plan.manifest.dataset.dataset_id",
    "dataset_version": "$.plan.manifest.dataset.dataset_version",
    "dataset_hash": "$.dataset.hash",
    "replay_of": "$.origin.run_id",
    "plan_hash": "$.plan_hash",
    "name": "$.name",
    "dataset_key": "$.dataset.key",
    "home": "$.dataset.home",
    "location": "$.dataset.location",
}
"""Where a run's first event has what its row repeats."""


class EndedRun(NamedTuple):
    summary: RunSummary
    events: Iterable[Event]
    blobs: Iterable[tuple[str, bytes]]


class DataRead(NamedTuple):
    record: DatasetRecord
    files: dict[str, str]
    """The SHA-256 of each source."""
    is_part: bool
    """Whether the run named the files to include."""


class LedgerRun(NamedTuple):
    """A finished run. `serial` counts the ledger entries of all tenants in the order in which they were made."""

    serial: int
    ledger_head: str
    summary: RunSummary


def run_log(db: Connection) -> str:
    """The table of runs to select from. A store that has not been migrated lacks its last columns."""
    if db.execute("SELECT 1 FROM canon_schema WHERE version >= 4").fetchall():
        return "run_log"
    return (
        "(SELECT run_log.*, NULL::VARCHAR AS name, NULL::VARCHAR AS dataset_key, NULL::VARCHAR AS home, "
        "try(payload ->> '$.dataset.location') AS location "
        "FROM run_log LEFT JOIN (FROM event_log WHERE event_index = 0) USING (serial))"
    )


def datasets(db: Connection, tenant_id: str) -> Datasets:
    """Of the runs that recorded a key, only the first and the last of their kind say anything new."""
    alike = "OVER (PARTITION BY dataset_key, dataset_id, home, location)"
    rows = db.execute(
        f"SELECT {', '.join(Use._fields)} FROM {run_log(db)} WHERE tenant_id = ? AND location IS NOT NULL "
        f"QUALIFY dataset_key IS NULL OR started_at IN (min(started_at) {alike}, max(started_at) {alike})",
        [tenant_id],
    ).fetchall()
    uses = list(map(Use._make, rows))

    def whole_folders(run_ids: list[str]) -> dict[str, dict[str, str] | None]:
        return {run_id: None if read.is_part else read.files for run_id, read in _data_read(db, run_ids).items()}

    return Datasets(uses, occupants(uses, whole_folders))


def data_read_by(db: Connection, *run_ids: str) -> dict[str, DataRead]:
    """Of finished runs, by id. With a run's own files come those that it left out and an earlier run had read."""
    found = _data_read(db, run_ids)
    wider = _data_read(db, [read.record.wider_run for read in found.values() if read.record.wider_run])
    return {
        run_id: read._replace(files=wider[earlier].files | read.files) if (earlier := read.record.wider_run) else read
        for run_id, read in found.items()
    }


def _data_read(db: Connection, run_ids: Sequence[str]) -> dict[str, DataRead]:
    if not run_ids:
        return {}
    rows = db.execute(
        "WITH said AS MATERIALIZED (SELECT run_id, try(payload -> ['$.dataset', '$.plan.manifest.dataset.include[0]']) "
        "AS parts FROM event_log JOIN run_log USING (serial) "
        "WHERE event_index = 0 AND run_id IN (SELECT unnest(string_split(?, chr(10))))) "
        "SELECT run_id, coalesce(parts[1], '{}'), coalesce(content, ''), parts[2] IS NOT NULL "
        "FROM said LEFT JOIN blobs ON digest = (parts[1] ->> 'inventory')",
        ["\n".join(run_ids)],
    ).fetchall()
    said, found = {run_id: rest for run_id, *rest in rows}, {}
    for run_id in run_ids:
        try:
            record, inventory, is_part = said[run_id]
            found[run_id] = DataRead(DatasetRecord.model_validate_json(record), decode(inventory), is_part)
        except (KeyError, ValueError) as error:
            raise DamagedRecordError.at(run_id, "the list of its documents cannot be read") from error
    return found


def entries(db: Connection, limit: int | None = None, *, id_prefix: str = "", **equal: str) -> list[LedgerRun]:
    """The runs that started last, of those whose columns have these values."""
    where = "".join(f" AND {column} = ${column}" for column in equal)
    rows = db.execute(
        f"SELECT serial, ledger_head, {', '.join(_SUMMARY)} FROM {run_log(db)} "
        f"WHERE starts_with(run_id, $prefix){where} "
        f"ORDER BY started_at DESC, run_id {'' if limit is None else f'LIMIT {limit:d}'}",
        {"prefix": id_prefix, **equal},
    ).fetchall()
    return [LedgerRun(serial, head, _summary(values)) for serial, head, *values in rows]


def misdescribed(db: Connection, runs: Sequence[LedgerRun]) -> set[int]:
    """The serials of the runs whose row in `run_log` disagrees with their first or last event."""
    serials = {run.serial for run in runs}
    rows = db.execute(
        f"SELECT serial FROM event_log JOIN {run_log(db)} USING (serial) "
        "WHERE serial BETWEEN $1 AND $2 AND event_type IN ('RUN_START', 'RUN_END') AND try(CASE event_type "
        f"WHEN 'RUN_START' THEN timestamp_utc = started_at AND (payload ->> {list(_OPENING.values())}) "
        f"IS NOT DISTINCT FROM [{', '.join(_OPENING)}] "
        "ELSE [timestamp_utc, chain_hash, payload ->> 'status', payload ->> 'trace_hash'] "
        "= [updated_at, chain_head, status, trace_hash] END) GROUP BY serial HAVING count(*) = 2",
        [min(serials, default=0), max(serials, default=0)],
    ).fetchall()
    return serials - {serial for (serial,) in rows}


def entered_heads(db: Connection, *run_ids: str) -> dict[str, str]:
    """The chain head of each of these runs that has been entered."""
    query = "SELECT run_id, chain_head FROM run_log WHERE run_id IN (SELECT unnest(string_split(?, chr(10))))"
    return dict(db.execute(query, ["\n".join(run_ids)]).fetchall())


def _summary(values: list[Json]) -> RunSummary:
    try:
        return RunSummary.model_validate(dict(zip(_SUMMARY, values, strict=True)))
    except ValidationError as error:
        raise DamagedRecordError.at(values[0], f"its row in run_log has a bad {error.errors()[0]['loc'][0]}") from error


def dataset_uses(db: Connection, tenant_id: str, dataset_id: str, version: str) -> list[tuple[str, str]]:
    """Each hash and state under which that version has been run."""
    return db.execute(
        "SELECT DISTINCT dataset_hash, dataset_state FROM run_log "
        "WHERE tenant_id = ? AND dataset_id = ? AND dataset_version = ?",
        [tenant_id, dataset_id, version],
    ).fetchall()


def events(db: Connection, serial: int, start: int, count: int) -> list[Event]:
    rows = db.execute(
        "SELECT event_index, step_index, event_type, timestamp_utc, encode(payload), chain_hash FROM event_log "
        "WHERE serial = ? AND event_index >= ? AND event_index < ? ORDER BY event_index",
        [serial, start, start + count],
    ).fetchall()
    return [Event.read(*row) for row in rows]


def events_checksum(db: Connection, run_id: str) -> str:
    """Quick, and good only for telling whether the rows have changed. Another DuckDB may give another."""
    query = "SELECT sum(hash(e)) FROM event_log e WHERE serial = (SELECT max(serial) FROM run_log WHERE run_id = ?)"
    return str(db.execute(query, [run_id]).fetchall()[0][0])


def event_counts(db: Connection) -> dict[int, int]:
    return dict(db.execute("SELECT serial, count(*) FROM event_log GROUP BY serial").fetchall())


def runs_mentioning(db: Connection, tenant_id: str, text: str) -> list[str]:
    """The runs, newest first, in which a step's output holds this text."""
    rows = db.execute(
        "SELECT run_id FROM run_log WHERE tenant_id = ? AND serial IN "
        "(SELECT serial FROM event_log WHERE event_type = 'REASONING_END' AND contains(payload, ?)) "
        "ORDER BY started_at DESC",
        [tenant_id, text],
    ).fetchall()
    return [run_id for (run_id,) in rows]


def step_keys(db: Connection, run_id: str) -> set[str]:
    rows = db.execute(
        "SELECT try(payload ->> 'key') FROM event_log "
        "WHERE serial = (SELECT serial FROM run_log WHERE run_id = ? LIMIT 1) AND event_type = 'STEP_START'",
        [run_id],
    ).fetchall()
    return {key for (key,) in rows}


def receipts(db: Connection, run_ids: Iterable[str], questions: Iterable[str]) -> list[Json]:
    """Of each call that these runs made with success on one of these questions, the newest outcome.

    The calls of a step that failed are left out: a reply that failed its step would fail it again.

    A row has the run, the call, its repeat, the question, the scope, the hash of the event before, and the event.
    """
    return db.execute(
        """
        WITH runs AS (SELECT serial, run_id FROM run_log WHERE run_id IN (SELECT unnest(string_split($1, chr(10))))),
        own AS NOT MATERIALIZED (
            FROM event_log WHERE serial >= (SELECT min(serial) FROM runs) AND serial IN (SELECT serial FROM runs)
        ),
        failed AS (SELECT serial, step_index FROM own WHERE event_type = 'STEP_FAILED'),
        steps AS (
            SELECT DISTINCT serial, step_index, payload ->> 'question' AS question, payload ->> 'scope' AS scope
            FROM own ANTI JOIN failed USING (serial, step_index)
            WHERE event_type = 'STEP_START' AND question IN (SELECT unnest($2::JSON::VARCHAR[]))
        ),
        newest AS (
            SELECT payload ->> 'call' AS call, coalesce((payload ->> 'repeat')::BIGINT, 0) AS repeat,
                unnest(arg_max({serial: serial, event_index: event_index, question: question, scope: scope}, serial))
            FROM own JOIN steps USING (serial, step_index)
            WHERE event_type IN ('TOOL_CALL_END', 'RETRIEVAL_END') GROUP BY 1, 2
        )
        SELECT run_id, call, repeat, question, scope, earlier.chain_hash,
            e.event_index, e.step_index, e.event_type, e.timestamp_utc, encode(e.payload), e.chain_hash
        FROM newest JOIN runs USING (serial) JOIN own AS e USING (serial, event_index)
        JOIN own AS earlier ON earlier.serial = e.serial AND earlier.event_index = e.event_index - 1
        """,
        ["\n".join(run_ids), encode(list(questions)).decode()],
    ).fetchall()


def missing_blobs(db: Connection, digests: Iterable[str]) -> set[str]:
    wanted = set(digests)
    query = "SELECT digest FROM blobs WHERE digest IN (SELECT unnest(string_split(?, chr(10))))"
    return wanted - {digest for (digest,) in db.execute(query, ["\n".join(wanted)]).fetchall()}


def blobs_from(db: Connection, digest: str, bytes_ahead: int) -> dict[str, bytes]:
    """The blob, if it is there, and those entered just after it: a reader of a run is likely to want them next."""
    if not (found := db.execute("SELECT rowid FROM blobs WHERE digest = ? LIMIT 1", [digest]).fetchall()):
        return {}
    ((row,),) = found
    query = (
        "SELECT digest, content FROM blobs WHERE rowid >= $1 AND rowid < $2 "
        "AND (rowid = $1 OR octet_length(content) < $3) "
        "QUALIFY rowid = $1 OR sum(octet_length(content)) OVER (ROWS UNBOUNDED PRECEDING) < $4"
    )
    end = row - row % _ROWS_TOGETHER + _ROWS_TOGETHER
    return dict(db.execute(query, [row, end, _LARGE_BYTES, bytes_ahead]).fetchall())


def has_entries(db: Connection) -> bool:
    """A store of the first version has only runs."""
    return bool(db.execute("SELECT 1 FROM canon_schema WHERE version > 1").fetchall())


def head_before(db: Connection, run: LedgerRun) -> str:
    """The head of the tenant's ledger when this run was entered."""
    others = "UNION ALL SELECT serial, ledger_head, tenant_id FROM entry_log" if has_entries(db) else ""
    ((head,),) = db.execute(
        f"SELECT arg_max(ledger_head, serial) FROM (SELECT serial, ledger_head, tenant_id FROM run_log {others}) "
        "WHERE tenant_id = ? AND serial < ?",
        [run.summary.tenant_id, run.serial],
    ).fetchall()
    return head or GENESIS


def blob_digests(db: Connection) -> list[tuple[str, bool]]:
    """Each digest, and whether its content still has it."""
    return db.execute("SELECT digest, sha256(content) = digest FROM blobs").fetchall()


def ledger_end(db: Connection, tenant_id: str) -> tuple[int, str]:
    """The next serial, and the head of this tenant's ledger."""
    ((serial, head),) = db.execute(
        "SELECT coalesce(max(serial), 0) + 1, arg_max(ledger_head, serial) FILTER (tenant_id = ?) FROM "
        "(SELECT serial, ledger_head, tenant_id FROM run_log "
        "UNION ALL SELECT serial, ledger_head, tenant_id FROM entry_log)",
        [tenant_id],
    ).fetchall()
    return serial, head or GENESIS


def enter(db: Connection, runs: Sequence[EndedRun]) -> dict[str, str]:
    """Add runs to the tables and to their tenants' ledgers. It gives the new head of each of those ledgers."""
    ends = {tenant_id: ledger_end(db, tenant_id) for tenant_id in {run.summary.tenant_id for run in runs}}
    heads = {tenant_id: head for tenant_id, (_, head) in ends.items()}
    next_serial = max((serial for serial, _ in ends.values()), default=0)
    numbered, listed = list(enumerate(runs, next_serial)), []
    for serial, (summary, _, _) in numbered:
        head = heads[summary.tenant_id] = ledger_link(heads[summary.tenant_id], summary)
        listed.append(b"\t".join(map(encode, (serial, head, *summary.to_json().values()))).decode())
    fields = ", ".join(f"field[{number}] ->> '$'" for number in range(1, len(_SUMMARY) + 3))
    for rows in _batches(listed):
        columns = f"serial, ledger_head, {', '.join(_SUMMARY)}"
        db.execute(f"INSERT INTO run_log ({columns}) SELECT {fields} FROM {_ROWS}", {"rows": rows})
    for rows in _batches(_event_row(serial, event) for serial, run in numbered for event in run.events):
        db.execute(
            "INSERT INTO event_log SELECT field[1]::BIGINT, field[2]::BIGINT, try_cast(field[3] AS BIGINT), "
            f"field[4], field[5], field[6], field[7] FROM {_ROWS}",
            {"rows": rows},
        )
    add_blobs(db, (blob for run in runs for blob in run.blobs))
    return heads


def add_entries(db: Connection, tenant_id: str, kind: str, at: str, entries: Iterable[str]) -> None:
    """Each is its serial, head, payload and previous head, separated by tabs."""
    for rows in _batches(entries):
        db.execute(
            f"INSERT INTO entry_log SELECT field[1]::BIGINT, field[2], $tenant, $kind, $at, field[3], field[4] "
            f"FROM {_ROWS}",
            {"tenant": tenant_id, "kind": kind, "at": at, "rows": rows},
        )


def add_blobs(db: Connection, blobs: Iterable[tuple[str, bytes]]) -> None:
    for rows in _batches(_blob_rows(blobs)):
        db.execute(
            f"WITH new AS MATERIALIZED {_ROWS} INSERT INTO blobs SELECT field[1], from_base64(field[2]) FROM new "
            "WHERE field[1] NOT IN (SELECT digest FROM blobs WHERE digest IN (SELECT field[1] FROM new))",
            {"rows": rows},
        )


def copy_from_old(db: Connection, blobs: Iterable[str], payloads: Mapping[str, Mapping[int, bytes]]) -> None:
    """Fill an empty store from the one attached as `old`, with only these blobs, and these payloads in place."""
    rows = (f"{run}\t{index}\t{new.decode()}" for run, events in payloads.items() for index, new in events.items())
    db.execute(
        "INSERT INTO event_log SELECT e.* REPLACE (coalesce(field[3], payload) AS payload) FROM old.event_log e "
        f"LEFT JOIN (SELECT serial AS at_serial, field FROM {_ROWS} JOIN old.run_log ON run_id = field[1]) "
        "ON e.serial = at_serial AND event_index = field[2]::BIGINT ORDER BY e.rowid",
        {"rows": "\n".join(rows)},
    )
    db.execute(
        f"INSERT INTO blobs SELECT * FROM old.blobs WHERE digest IN (SELECT field[1] FROM {_ROWS}) ORDER BY rowid",
        {"rows": "\n".join(blobs)},
    )
    db.execute("INSERT INTO run_log FROM old.run_log; INSERT INTO entry_log FROM old.entry_log")


def _blob_rows(blobs: Iterable[tuple[str, bytes]]) -> Iterator[str]:
    seen = set()
    for digest, content in blobs:
        if digest not in seen:
            seen.add(digest)
            yield f"{digest}\t{b64encode(content).decode()}"


def _event_row(serial: int, event: Event) -> str:
    place = f"{serial}\t{event.event_index}\t{event.step_index}\t{event.event_type}\t{event.timestamp_utc}"
    return f"{place}\t{event.content.decode()}\t{event.chain_hash}"


def _batches(rows: Iterable[str]) -> Iterator[str]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        if (size := size + len(row)) > _BATCH_BYTES:
            yield "\n".join(batch)
            batch, size = [], 0
    if batch:
        yield "\n".join(batch)
