CREATE TABLE dim_member AS
SELECT *, member_key AS durable_key, '1900-01-01'::timestamptz AS valid_from, '9999-12-31'::timestamptz AS valid_to,
    true AS is_current, 1 AS version, false AS is_inferred, 'new'::text AS change_reason
FROM (SELECT (row_number() OVER ())::int AS member_key, * FROM staged) numbered;
