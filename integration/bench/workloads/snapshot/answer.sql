-- Every version, with whether it is open. Some tools end an open one with null.
SELECT count(*) AS right_rows, count(*) FILTER (WHERE is_open) AS members, sum(hash(concat_ws(',',
    member_id, name, email, phone, street, city, region, postcode, segment, credit_limit, born, is_open)) % 1000003) AS history
FROM (SELECT *, coalesce(valid_to > '9000-01-01', true) AS is_open FROM dim_member WHERE member_id IS NOT NULL) versions;
