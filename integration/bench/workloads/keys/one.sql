-- A fact is right if its member has the number that the fact was made for.
SELECT count(*), sum(amount) FROM fact_payment f JOIN dim_card c USING (card_key) WHERE f.card_no = c.card_no;
