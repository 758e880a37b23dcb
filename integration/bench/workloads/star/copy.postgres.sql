-- The limit: the server takes in rows that are already keyed and encoded.
\copy {{template "facts" .}} FROM 'facts.bin' (FORMAT binary)
