INSERT INTO fact_sale FROM finished;
COMMIT;
