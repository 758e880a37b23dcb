-- Joining before staging probes the customers once, and stages integers in place of text.
SET preserve_insertion_order = false;
{{template "hint" .}}
BEGIN;

CREATE TEMP TABLE keyed AS
SELECT customer_key, product_key, employee_key, promotion_key, store_key, payment_key, channel_key,
    order_no, sold_at, amount, CASE WHEN customer_key IS NULL THEN s.customer_id END AS unknown_id
FROM read_csv('data/sales.csv', header = true, auto_detect = false, columns = {
    order_no: 'BIGINT', sold_at: 'TIMESTAMPTZ', amount: 'DECIMAL(12,2)', customer_id: 'TEXT', product_id: 'TEXT',
    employee_id: 'TEXT', promotion_id: 'TEXT', store_id: 'TEXT', payment_id: 'TEXT', channel_id: 'TEXT'}) s
JOIN dim_employee USING (employee_id)
JOIN dim_promotion USING (promotion_id)
JOIN dim_store USING (store_id)
JOIN dim_payment USING (payment_id)
JOIN dim_channel USING (channel_id)
JOIN dim_product p ON p.product_id = s.product_id AND sold_at >= p.valid_from AND sold_at < p.valid_to
LEFT JOIN dim_customer c ON c.customer_id = s.customer_id AND sold_at >= c.valid_from AND sold_at < c.valid_to;

CREATE TEMP TABLE placeholder AS
SELECT unknown_id, ((SELECT max(customer_key) FROM dim_customer) + row_number() OVER ())::int AS new_key
FROM (SELECT DISTINCT unknown_id FROM keyed WHERE unknown_id IS NOT NULL);

INSERT INTO dim_customer
SELECT new_key, unknown_id, 'Unknown', 'Unknown', new_key, '1900-01-01', '9999-12-31', true, 1, true, NULL
FROM placeholder;

CREATE TEMP VIEW finished AS
SELECT coalesce(customer_key, new_key) AS customer_key, product_key, employee_key, promotion_key, store_key, payment_key,
    channel_key, order_no, sold_at, amount, 1::bigint AS load_id
FROM keyed LEFT JOIN placeholder USING (unknown_id);
