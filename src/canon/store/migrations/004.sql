-- A run says which dataset it belongs to, and where it read. Runs of 0.1.0 and 0.2.0 say only where.
ALTER TABLE run_log ADD COLUMN name VARCHAR;
ALTER TABLE run_log ADD COLUMN dataset_key VARCHAR;
ALTER TABLE run_log ADD COLUMN home VARCHAR;
ALTER TABLE run_log ADD COLUMN location VARCHAR;

UPDATE run_log SET location = try(payload ->> '$.dataset.location')
FROM event_log WHERE event_log.serial = run_log.serial AND event_index = 0;

CREATE OR REPLACE VIEW runs AS
SELECT run_id, tenant_id, flow_id, status, mode,
    started_at::TIMESTAMP AS started_at, updated_at::TIMESTAMP AS finished_at, steps,
    dataset_id, dataset_version, dataset_hash, dataset_state, replay_of, replay_form,
    plan_hash, trace_hash, chain_head, ledger_head,
    coalesce(name, dataset_id) AS name, dataset_key, location AS folder
FROM run_log;

-- A decision is the latest until another takes its place. 0.2.0 let one in a folder of the same name do so, and that
-- does not count.
CREATE OR REPLACE VIEW reviews AS
WITH made AS (
    SELECT entry_log.*, decode(content) AS remarks, dataset_key, location
    FROM entry_log
    LEFT JOIN blobs ON digest = (payload ->> 'remarks')
    LEFT JOIN run_log ON run_id = (payload ->> 'run_id')
    WHERE kind = 'decision'
)
SELECT payload ->> 'run_id' AS run_id, tenant_id, (payload ->> 'step_index')::BIGINT AS step_index,
    payload ->> 'dataset_id' AS dataset_id, payload ->> 'id' AS id,
    payload ->> 'question' AS question, payload ->> 'scope' AS scope,
    payload ->> 'state' AS state, payload ->> 'status' AS status, remarks ->> 'answer' AS answer,
    coalesce(remarks ->> '$.citations[*].quote', []) AS quotes,
    coalesce(payload ->> '$.cited[*].source', []) AS sources,
    payload ->> 'by' AS "by", recorded_at::TIMESTAMP AS "at", remarks ->> 'note' AS note,
    ledger_head[:16] AS decision, payload ->> 'replaces' AS replaces,
    NOT EXISTS (
        FROM made AS later
        WHERE (later.payload ->> 'replaces') = made.ledger_head[:16]
        AND (later.dataset_key IS NOT NULL OR later.location = made.location)
    ) AS is_latest
FROM made;
