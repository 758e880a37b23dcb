-- One join finds the changed, the new and the deleted.
CREATE TEMP TABLE changed AS
SELECT s.*, d.member_key AS old_key, d.durable_key, d.version,
    ((SELECT max(member_key) FROM dim_member) + row_number() OVER ())::int AS new_key
FROM staged s FULL JOIN (SELECT * FROM dim_member WHERE is_current) d ON d.member_id = s.member_id
WHERE s.member_id IS NULL OR d.member_id IS NULL
    OR s.name IS DISTINCT FROM d.name OR s.email IS DISTINCT FROM d.email OR s.phone IS DISTINCT FROM d.phone
    OR s.street IS DISTINCT FROM d.street OR s.city IS DISTINCT FROM d.city OR s.region IS DISTINCT FROM d.region
    OR s.postcode IS DISTINCT FROM d.postcode OR s.segment IS DISTINCT FROM d.segment
    OR s.credit_limit IS DISTINCT FROM d.credit_limit OR s.born IS DISTINCT FROM d.born;

UPDATE dim_member SET valid_to = now(), is_current = false FROM changed WHERE member_key = old_key;

INSERT INTO dim_member
SELECT new_key, member_id, name, email, phone, street, city, region, postcode, segment, credit_limit, born,
    coalesce(durable_key, new_key), now(), '9999-12-31', true, coalesce(version, 0) + 1, false,
    CASE WHEN old_key IS NULL THEN 'new' ELSE 'changed' END
FROM changed WHERE member_id IS NOT NULL;

COMMIT;
