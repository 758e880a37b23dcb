INSERT INTO fact_sale
SELECT customer_key, product_key, employee_key, promotion_key, store_key, payment_key, channel_key,
    order_no, sold_at, amount, 1
FROM staged s
JOIN dim_customer c ON c.customer_id = s.customer_id AND sold_at >= c.valid_from AND sold_at < c.valid_to
JOIN dim_product p ON p.product_id = s.product_id AND sold_at >= p.valid_from AND sold_at < p.valid_to
JOIN dim_employee USING (employee_id)
JOIN dim_promotion USING (promotion_id)
JOIN dim_store USING (store_id)
JOIN dim_payment USING (payment_id)
JOIN dim_channel USING (channel_id);

COMMIT;
