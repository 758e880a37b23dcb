COPY finished TO 'out/sales.parquet';
COMMIT;
