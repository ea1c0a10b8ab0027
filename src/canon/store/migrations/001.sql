-- The tables are private to Canon. The views are promised to analysts: a later version may only add columns to them.

CREATE TABLE canon_schema (version INTEGER NOT NULL);
INSERT INTO canon_schema VALUES (0);

-- One row for each finished run. Validation derives every column again from the run's events.
CREATE TABLE run_log (
    serial BIGINT NOT NULL,
    ledger_head VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    tenant_id VARCHAR NOT NULL,
    flow_id VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    mode VARCHAR NOT NULL,
    started_at VARCHAR NOT NULL,
    updated_at VARCHAR NOT NULL,
    steps BIGINT NOT NULL,
    first_question VARCHAR,
    dataset_id VARCHAR NOT NULL,
    dataset_version VARCHAR NOT NULL,
    dataset_hash VARCHAR NOT NULL,
    dataset_state VARCHAR NOT NULL,
    replay_of VARCHAR,
    replay_form VARCHAR,
    plan_hash VARCHAR NOT NULL,
    trace_hash VARCHAR NOT NULL,
    chain_head VARCHAR NOT NULL
);

CREATE TABLE event_log (
    serial BIGINT NOT NULL,
    event_index BIGINT NOT NULL,
    step_index BIGINT,
    event_type VARCHAR NOT NULL,
    timestamp_utc VARCHAR NOT NULL,
    payload VARCHAR NOT NULL USING COMPRESSION zstd,
    chain_hash VARCHAR NOT NULL
);

CREATE TABLE blobs (
    digest VARCHAR NOT NULL,
    content BLOB NOT NULL USING COMPRESSION zstd
);

CREATE VIEW runs AS
SELECT run_id, tenant_id, flow_id, status, mode,
    started_at::TIMESTAMP AS started_at, updated_at::TIMESTAMP AS finished_at, steps,
    dataset_id, dataset_version, dataset_hash, dataset_state, replay_of, replay_form,
    plan_hash, trace_hash, chain_head, ledger_head
FROM run_log;

CREATE VIEW events AS
SELECT run_id, tenant_id, event_index, step_index, event_type, timestamp_utc::TIMESTAMP AS timestamp_utc,
    payload::JSON AS payload, chain_hash
FROM event_log JOIN run_log USING (serial);

-- A resumed step has more than one attempt; the last one counts.
CREATE VIEW step_log AS
SELECT run_id, tenant_id, step_index,
    arg_max(payload, event_index) FILTER (event_type = 'STEP_START') AS asked,
    arg_max(payload, event_index) FILTER (event_type IN ('REASONING_END', 'REASONING_FAILED')) AS output,
    arg_max(payload, event_index) FILTER (event_type IN ('STEP_END', 'STEP_FAILED')) AS ending
FROM event_log JOIN run_log USING (serial)
WHERE step_index IS NOT NULL AND mode <> 'dry-run'
GROUP BY ALL
HAVING ending IS NOT NULL;

CREATE VIEW results AS
SELECT run_id, tenant_id, step_index,
    asked ->> 'agent' AS agent, asked ->> 'uses' AS uses,
    asked ->> 'id' AS id, asked ->> 'question' AS question, asked ->> 'scope' AS scope,
    ending ->> 'status' AS status,
    CASE WHEN (ending -> 'error') IS NULL THEN output ->> '$.conclusion.answer' END AS answer,
    CASE WHEN (ending -> 'error') IS NULL THEN (output ->> '$.conclusion.confidence')::DOUBLE END AS confidence,
    CASE WHEN (ending ->> 'status') <> 'insufficient' THEN output ->> '$.conclusion.claims[0].id' END AS claim_id,
    ending ->> '$.error.code' AS error_code, ending ->> '$.error.message' AS error_message
FROM step_log
WHERE (asked ->> 'question') IS NOT NULL;

CREATE VIEW citations AS
SELECT run_id, tenant_id, step_index, id, rank,
    cited ->> 'source' AS source,
    (cited ->> '$.span[0]')::BIGINT AS span_start, (cited ->> '$.span[1]')::BIGINT AS span_end,
    cited ->> 'quote' AS quote, cited ->> 'sha256' AS sha256, cited ->> 'offsets' AS offsets,
    (cited ->> 'line')::BIGINT AS line, (cited ->> 'page')::BIGINT AS page,
    cited ->> 'original_sha256' AS original_sha256
FROM (
    SELECT run_id, tenant_id, step_index, asked ->> 'id' AS id,
        unnest(output -> '$.conclusion.citations[*]') AS cited,
        generate_subscripts(output -> '$.conclusion.citations[*]', 1) AS rank
    FROM step_log
    WHERE (ending -> 'error') IS NULL
);

CREATE VIEW findings AS
SELECT run_id, tenant_id, step_index, phase, decision, engine,
    found ->> 'check' AS check_name, found ->> 'outcome' AS outcome, coalesce(found ->> 'detail', '') AS detail
FROM (
    SELECT * EXCLUDE (report), report ->> 'engine' AS engine, unnest(report -> '$.findings[*]') AS found
    FROM (
        SELECT run_id, tenant_id, step_index, payload ->> 'phase' AS phase,
            replace(event_type, 'VERIFICATION_', '') AS decision, unnest(payload -> '$.reports[*]') AS report
        FROM event_log JOIN run_log USING (serial)
        WHERE event_type IN ('VERIFICATION_PASS', 'VERIFICATION_FAIL', 'VERIFICATION_ESCALATE')
        QUALIFY event_index = max(event_index) OVER (PARTITION BY serial, step_index, phase)
    )
);
