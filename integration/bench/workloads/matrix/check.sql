-- Keys are unique, versions are numbered and do not overlap, a member has one current row, and facts have the versions of their times.
{{range .Lookups -}}
SELECT error('dim_{{.Name}}: keys') FROM dim_{{.Name}} GROUP BY {{.Name}}_key HAVING count(*) > 1;
SELECT error('dim_{{.Name}}: versions') FROM dim_{{.Name}} WHERE version IS NOT NULL
WINDOW history AS (PARTITION BY durable_key ORDER BY version)
QUALIFY version != row_number() OVER history OR valid_to > lead(valid_from) OVER history
    OR is_current AND lead(version) OVER history IS NOT NULL;
SELECT error('fact_trip: {{.Name}}_key') FROM fact_trip LEFT JOIN dim_{{.Name}} USING ({{.Name}}_key)
WHERE durable_key IS NULL OR version > 1 AND started_at < valid_from OR started_at >= valid_to;
{{end -}}
SELECT error('fact_trip: rows') FROM fact_trip GROUP BY load_id HAVING count(*) != {{.Rows}};
