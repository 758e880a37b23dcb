-- Takes the finished facts out again, for copy.postgres.sql.
\copy {{template "facts" .}} TO 'facts.bin' (FORMAT binary)
TRUNCATE {{template "facts" .}};
