CREATE TABLE replica_rider AS
SELECT _starload_key AS rider_key, COLUMNS(lambda c: NOT starts_with(c, '_starload_')) FROM 'published/*.parquet' WHERE _starload_key IS NOT NULL;
