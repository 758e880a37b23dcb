SELECT count(*) AS right_rows
FROM replica_rider JOIN dim_rider USING (rider_key, rider_id, label, tier, durable_key, valid_from, valid_to, is_current, version);
