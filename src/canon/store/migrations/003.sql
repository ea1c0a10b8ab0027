-- `doubtful` and `gap` follow the rules of `store/results.py`, also for results whose readers said nothing of either.
CREATE OR REPLACE VIEW results AS
SELECT run_id, tenant_id, step_index,
    asked ->> 'agent' AS agent, asked ->> 'uses' AS uses,
    asked ->> 'id' AS id, asked ->> 'question' AS question, asked ->> 'scope' AS scope,
    ending ->> 'status' AS status,
    CASE WHEN (ending -> 'error') IS NULL THEN wording ->> 'answer' END AS answer,
    CASE WHEN (ending -> 'error') IS NULL THEN (output ->> '$.conclusion.confidence')::DOUBLE END AS confidence,
    CASE WHEN (ending ->> 'status') <> 'insufficient' THEN output ->> '$.conclusion.claims[0].id' END AS claim_id,
    ending ->> '$.error.code' AS error_code, ending ->> '$.error.message' AS error_message,
    CASE WHEN status = 'insufficient' THEN coalesce(
        output ->> '$.conclusion.gap',
        CASE WHEN coalesce(output -> '$.nearest[0]', output -> '$.conclusion.nearest[0]') IS NULL
            THEN 'absent' ELSE 'unsure' END
    ) END AS gap,
    coalesce(
        status IN ('conflicting', 'rejected', 'failed')
        OR (output -> '$.conclusion.doubt') IS NOT NULL
        OR gap = 'unsure'
        OR list_contains(wording ->> '$.citations[*].superseded', 'true')
        OR list_contains(wording ->> '$.citations[*].ocr', 'true')
        OR ((wording -> '$.citations[0]') IS NOT NULL AND confidence < 0.7),
        false
    ) AS doubtful
FROM worded_steps
WHERE (asked ->> 'question') IS NOT NULL;
