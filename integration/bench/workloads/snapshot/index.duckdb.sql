-- Starload's table has no index here either.
COMMIT;
