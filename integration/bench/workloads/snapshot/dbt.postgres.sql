DROP TABLE IF EXISTS staged;
CREATE UNLOGGED TABLE staged (
    member_id text, name text, email text, phone text, street text, city text, region text, postcode text,
    segment text, credit_limit int, born date
);
\copy staged FROM 'data/members.csv' (FORMAT csv, HEADER)
ANALYZE staged;
