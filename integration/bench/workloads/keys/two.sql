-- A fact is right if its members have the numbers that the fact was made for.
SELECT count(*), sum(amount)
FROM fact_payment f JOIN dim_card c USING (card_key) JOIN dim_device d USING (device_key)
WHERE f.card_no = c.card_no AND f.device_no = d.device_no;
