CREATE TEMP VIEW fact_sale AS FROM 'out/*.parquet';
