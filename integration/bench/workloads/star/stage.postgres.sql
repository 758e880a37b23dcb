SET work_mem = '1GB';
SET temp_buffers = '2GB';
SET jit = off;
BEGIN;

CREATE TEMP TABLE staged (
    order_no bigint, sold_at timestamptz, amount numeric(12, 2), customer_id text, product_id text,
    employee_id text, promotion_id text, store_id text, payment_id text, channel_id text
) ON COMMIT DROP;
\copy staged FROM 'data/sales.csv' (FORMAT csv, HEADER)
ANALYZE staged;

INSERT INTO dim_customer
SELECT new_key, customer_id, 'Unknown', 'Unknown', new_key, '1900-01-01', '9999-12-31', true, 1, true, NULL
FROM (
    SELECT customer_id, (SELECT max(customer_key) FROM dim_customer) + row_number() OVER () AS new_key
    FROM staged s
    WHERE NOT EXISTS (SELECT FROM dim_customer c WHERE c.customer_id = s.customer_id AND c.is_current)
    GROUP BY customer_id
) placeholder;
