SET work_mem = '1GB';
SET temp_buffers = '2GB';
SET jit = off;
BEGIN;

CREATE TEMP TABLE staged (
{{- range $i, $f := .Fields}}{{if $i}}, {{end}}{{.Name}} {{if eq .Type "double"}}float8{{else if eq .Type "timestamp"}}timestamptz{{else}}{{.Type}}{{end}}{{end -}}
) ON COMMIT DROP;
\copy staged FROM 'data/trips.csv' (FORMAT csv, HEADER)
ANALYZE staged;

INSERT INTO dim_rider
SELECT {{template "placeholder" .}}
FROM (
    SELECT {{.Rider.Names "%" ", "}}, (SELECT max(rider_key) FROM dim_rider) + row_number() OVER () AS new_key
    FROM staged s
    WHERE NOT EXISTS (SELECT FROM dim_rider r WHERE {{.Rider.Names "s.% = r.%" " AND "}} AND is_current)
    GROUP BY {{.Rider.Names "%" ", "}}
) placeholder;

INSERT INTO fact_trip (rider_key, {{template "keys" .}}{{template "measures" .}}, load_id)
SELECT rider_key, {{template "keys" .}}{{template "measures" .}}, 1
FROM staged s
{{- range .Lookups}}
JOIN {{template "on" .}}
{{- end}}
{{- if .Keyed}}
ON CONFLICT (trip_no) DO UPDATE SET {{range .Lookups}}{{.Name}}_key = excluded.{{.Name}}_key, {{end}}
    (started_at, km, fare, seats, paid, note, load_id) =
    (excluded.started_at, excluded.km, excluded.fare, excluded.seats, excluded.paid, excluded.note, excluded.load_id)
{{- end}};

COMMIT;
