"""The views say what the commands say."""

import duckdb
import pytest

from tests.flows import ABSENT, DOCUMENTS, NOTICE, write_documents, write_flow
from tests.test_manual import blocks


def rows(query):
    with duckdb.connect(".canon/runs.duckdb", read_only=True) as store:
        found = store.sql(query)
        return [dict(zip(found.columns, row, strict=True)) for row in found.fetchall()]


@pytest.fixture
def run(canon):
    write_documents(
        DOCUMENTS | {"a.txt": "Records are kept for five years.", "b.txt": "Records are kept for six years."}
    )
    canon("ask", "docs", NOTICE, ABSENT, "How long are records kept?", "--reader", "lexical", exits=0)
    return canon("inspect", "run", "latest", "--json").json


def test_the_views_agree_with_inspect(run):
    keys = ("id", "question", "status", "answer", "confidence", "claim_id", "doubtful", "gap")
    assert rows(f"SELECT {', '.join(keys)} FROM results ORDER BY step_index") == [
        {key: result[key] for key in keys} for result in run["results"]
    ]
    assert rows("SELECT source, [span_start, span_end] AS span, quote FROM citations ORDER BY step_index, rank") == [
        {key: cited[key] for key in ("source", "span", "quote")} for r in run["results"] for cited in r["citations"]
    ]
    assert rows("SELECT chain_hash FROM events ORDER BY event_index") == [
        {"chain_hash": event["chain_hash"]} for event in run["events"]
    ]
    assert rows("SELECT run_id, status, trace_hash FROM runs") == [
        {key: run[key] for key in ("run_id", "status", "trace_hash")}
    ]


def test_the_manuals_queries_work(canon, run):
    answers, failures = blocks("docs/sql.md", "sql")
    assert (rows(answers)[0]["answer"], rows(failures)) == ("30 days", [])
    write_documents({"empty.pdf": "no PDF"})
    canon("run", *write_flow(verification_gates=["no_skipped_files"]), exits=1)
    assert rows(failures) == [{"check_name": "no_skipped_files", "outcome": "failed", "times": 1}]
