-- A fact is right if it has all seven members, in the versions that held at its time.
-- The sum ties each order to its values and natural keys.
SELECT facts.*, customers.*
FROM (
    SELECT count(*) AS right_rows, sum((order_no % 9973 + 1) * (
        hash(customer_id) % 1009 + hash(product_id) % 1013 + hash(employee_id) % 1019 + hash(promotion_id) % 1021
        + hash(store_id) % 1031 + hash(payment_id) % 1033 + hash(channel_id) % 1039
        + date_part('epoch', sold_at)::bigint % 1049)) AS orders, sum(amount) AS amount,
        (SELECT count(*) FROM fact_sale) AS all_rows
    FROM fact_sale
    JOIN dim_customer c USING (customer_key)
    JOIN dim_product p USING (product_key)
    JOIN dim_employee USING (employee_key)
    JOIN dim_promotion USING (promotion_key)
    JOIN dim_store USING (store_key)
    JOIN dim_payment USING (payment_key)
    JOIN dim_channel USING (channel_key)
    WHERE sold_at >= c.valid_from AND sold_at < c.valid_to AND sold_at >= p.valid_from AND sold_at < p.valid_to
) facts, (
    SELECT count(*) AS versions, count(DISTINCT durable_key) AS members, sum(hash(concat_ws(',',
        customer_id, name, category, date_part('epoch', valid_from), date_part('epoch', valid_to),
        is_current, version, is_inferred, change_reason)) % 1000003) AS history
    FROM dim_customer
) customers;
