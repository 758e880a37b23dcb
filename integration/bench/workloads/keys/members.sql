-- A member is right if it has one row, and the key that its place in the file gives it.
SELECT (SELECT count(*) FROM dim_card WHERE card_key = card_no + 1 AND is_current AND version = 1)
    + (SELECT count(*) FROM dim_device WHERE device_key = device_no + 1 AND is_current AND version = 1);
