SELECT count(*) AS right_rows, sum(hash(tag_id) % 1000003) AS tags
FROM fact_scan JOIN dim_tag USING (tag_key)
WHERE tag_key > 0 AND (SELECT count(*) FROM dim_tag WHERE is_inferred) = 1000;
