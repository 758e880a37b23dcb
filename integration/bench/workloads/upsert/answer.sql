-- The rows that are to be replaced date from the year before.
SELECT count(*) FILTER (WHERE sold_at >= '2025-01-01 00:00+00') AS right_rows, count(*) AS all_rows, sum(amount) AS amount,
    sum((order_no % 9973 + 1) * (hash(store_id) % 1031 + date_part('epoch', sold_at)::bigint % 1049)) AS orders
FROM fact_sale JOIN dim_store USING (store_key);
