-- The ledger takes entries other than runs. They count on from the same serial, and join the same chain of heads.
CREATE TABLE entry_log (
    serial BIGINT NOT NULL,
    ledger_head VARCHAR NOT NULL,
    tenant_id VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    recorded_at VARCHAR NOT NULL,
    payload VARCHAR NOT NULL USING COMPRESSION zstd,
    previous VARCHAR NOT NULL
);

-- Format 1 has a result's answer and citations in its event. Format 2 has them in the blob that the event names.
CREATE VIEW worded_steps AS
SELECT step_log.*, coalesce(decode(content), output ->> 'conclusion') AS wording
FROM step_log LEFT JOIN blobs ON digest = (output ->> '$.conclusion.wording');

CREATE OR REPLACE VIEW results AS
SELECT run_id, tenant_id, step_index,
    asked ->> 'agent' AS agent, asked ->> 'uses' AS uses,
    asked ->> 'id' AS id, asked ->> 'question' AS question, asked ->> 'scope' AS scope,
    ending ->> 'status' AS status,
    CASE WHEN (ending -> 'error') IS NULL THEN wording ->> 'answer' END AS answer,
    CASE WHEN (ending -> 'error') IS NULL THEN (output ->> '$.conclusion.confidence')::DOUBLE END AS confidence,
    CASE WHEN (ending ->> 'status') <> 'insufficient' THEN output ->> '$.conclusion.claims[0].id' END AS claim_id,
    ending ->> '$.error.code' AS error_code, ending ->> '$.error.message' AS error_message
FROM worded_steps
WHERE (asked ->> 'question') IS NOT NULL;

CREATE OR REPLACE VIEW citations AS
SELECT run_id, tenant_id, step_index, id, rank,
    cited ->> 'source' AS source,
    (cited ->> '$.span[0]')::BIGINT AS span_start, (cited ->> '$.span[1]')::BIGINT AS span_end,
    cited ->> 'quote' AS quote, cited ->> 'sha256' AS sha256, cited ->> 'offsets' AS offsets,
    (cited ->> 'line')::BIGINT AS line, (cited ->> 'page')::BIGINT AS page,
    cited ->> 'original_sha256' AS original_sha256
FROM (
    SELECT run_id, tenant_id, step_index, asked ->> 'id' AS id,
        unnest(wording -> '$.citations[*]') AS cited,
        generate_subscripts(wording -> '$.citations[*]', 1) AS rank
    FROM worded_steps
    WHERE (ending -> 'error') IS NULL
);

-- One row for each decision. Its answer, quotes and note lie in a blob, and are null once erased.
CREATE VIEW reviews AS
SELECT payload ->> 'run_id' AS run_id, tenant_id, (payload ->> 'step_index')::BIGINT AS step_index,
    payload ->> 'dataset_id' AS dataset_id, payload ->> 'id' AS id,
    payload ->> 'question' AS question, payload ->> 'scope' AS scope,
    payload ->> 'state' AS state, payload ->> 'status' AS status, remarks ->> 'answer' AS answer,
    coalesce(remarks ->> '$.citations[*].quote', []) AS quotes,
    coalesce(payload ->> '$.cited[*].source', []) AS sources,
    payload ->> 'by' AS "by", recorded_at::TIMESTAMP AS "at", remarks ->> 'note' AS note,
    ledger_head[:16] AS decision, payload ->> 'replaces' AS replaces,
    serial = max(serial) OVER (
        PARTITION BY tenant_id, payload ->> ['dataset_id', 'uses', 'question', 'scope']
    ) AS is_latest
FROM (
    SELECT entry_log.*, decode(content) AS remarks
    FROM entry_log LEFT JOIN blobs ON digest = (payload ->> 'remarks')
    WHERE kind = 'decision'
);

CREATE VIEW signatures AS
SELECT payload ->> 'run_id' AS run_id, tenant_id, payload ->> 'by' AS "by", recorded_at::TIMESTAMP AS "at",
    (payload ->> '$.states.open')::BIGINT AS open, (payload ->> '$.states.stale')::BIGINT AS stale
FROM entry_log
WHERE kind = 'signature';
