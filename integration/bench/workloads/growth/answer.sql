-- Versions begin a minute apart, and their categories count from 0.
SELECT count(DISTINCT customer_key) AS right_rows
FROM fact_visit JOIN dim_customer USING (customer_key)
WHERE changed_at = valid_from AND category = 'Group ' || (version - 1)
    AND (is_current OR valid_to = valid_from + INTERVAL '1 minute');
