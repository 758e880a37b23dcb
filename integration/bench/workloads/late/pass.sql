-- The limit: read what decides whether a fact must move, and move none.
SELECT count(*) AS right_rows, sum(customer_key) AS keys, date_part('epoch', max(sold_at)) AS latest FROM fact_sale;
