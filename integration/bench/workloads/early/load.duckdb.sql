-- One read of the file: rows that find their member are staged as integers.
SET preserve_insertion_order = false;
{{template "hint" .}}
BEGIN;

CREATE TEMP TABLE keyed AS
SELECT tag_key, CASE WHEN tag_key IS NULL THEN s.tag_id END AS unknown_id
FROM read_csv('data/scans.csv', header = true, auto_detect = false, columns = {tag_id: 'TEXT'}) s
LEFT JOIN dim_tag USING (tag_id);

CREATE TEMP TABLE placeholder AS
SELECT unknown_id, ((SELECT max(tag_key) FROM dim_tag) + row_number() OVER ())::int AS new_key
FROM (SELECT DISTINCT unknown_id FROM keyed WHERE unknown_id IS NOT NULL);

INSERT INTO dim_tag SELECT new_key, unknown_id, new_key, '1900-01-01', '9999-12-31', true, 1, true, NULL FROM placeholder;
INSERT INTO fact_scan SELECT coalesce(tag_key, new_key), 1 FROM keyed LEFT JOIN placeholder USING (unknown_id);

COMMIT;
