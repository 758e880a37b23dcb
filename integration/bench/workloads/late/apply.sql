-- It relies on what holds for this data: one change for each member, which splits a version in two.
CREATE TEMP TABLE split AS
SELECT s.*, customer_key AS old_key, durable_key, valid_to, is_current, version,
    ((SELECT max(customer_key) FROM dim_customer) + row_number() OVER ())::int AS new_key
FROM staged s JOIN dim_customer c ON c.customer_id = s.customer_id AND changed_at >= valid_from AND changed_at < valid_to;
ANALYZE split;

UPDATE dim_customer c SET valid_to = changed_at, is_current = false FROM split WHERE customer_key = old_key;
UPDATE dim_customer c SET version = c.version + 1 FROM split s WHERE c.durable_key = s.durable_key AND c.version > s.version;
INSERT INTO dim_customer
SELECT new_key, customer_id, name, category, durable_key, changed_at, valid_to, is_current, version + 1, false, 'category' FROM split;

UPDATE fact_sale SET customer_key = new_key FROM split WHERE customer_key = old_key AND sold_at >= changed_at;
COMMIT;
