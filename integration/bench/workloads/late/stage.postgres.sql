SET work_mem = '1GB';
SET jit = off;
BEGIN;
CREATE TEMP TABLE staged (customer_id text, name text, category text, changed_at timestamptz);
\copy staged FROM 'data/customer-late.csv' (FORMAT csv, HEADER)
ANALYZE staged;
