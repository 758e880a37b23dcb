SET work_mem = '1GB';
SET maintenance_work_mem = '1GB';
SET temp_buffers = '2GB';
SET jit = off;
BEGIN;
CREATE TEMP TABLE staged (
    member_id text, name text, email text, phone text, street text, city text, region text, postcode text,
    segment text, credit_limit int, born date
) ON COMMIT DROP;
\copy staged FROM 'data/members.csv' (FORMAT csv, HEADER)
