-- Takes the finished facts out again, for copy.postgres.sql.
\copy fact_sale TO 'facts.bin' (FORMAT binary)
TRUNCATE fact_sale;
