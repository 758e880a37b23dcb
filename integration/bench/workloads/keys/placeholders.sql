-- Each fact has a placeholder of its own.
SELECT count(DISTINCT card_key) FROM fact_payment JOIN dim_card USING (card_key) WHERE is_inferred;
