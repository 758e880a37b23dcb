-- The limit: the server takes in rows that are already keyed and encoded.
\copy fact_sale FROM 'facts.bin' (FORMAT binary)
