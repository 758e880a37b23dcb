-- The indexes that Starload's table has, built after the load.
ALTER TABLE dim_member ADD PRIMARY KEY (member_key);
CREATE INDEX ON dim_member (durable_key);
COMMIT;
