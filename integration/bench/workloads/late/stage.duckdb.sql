BEGIN;
CREATE TEMP TABLE staged (customer_id text, name text, category text, changed_at timestamptz);
COPY staged FROM 'data/customer-late.csv' (HEADER);
