{{define "columns"}}{ {{- range .Fields}}{{.Name}}: '{{.Type}}', {{end -}} }{{end -}}
-- Joining before staging probes the riders once, and stages integers in place of text.
SET preserve_insertion_order = false;
{{template "hint" .}}
{{if eq .Input "duckdb"}}ATTACH 'data/trips.duckdb' AS source (READ_ONLY);{{end}}
BEGIN;

-- Times are read without a zone, since ICU's parser and casts are slow.
CREATE TEMP VIEW staged AS
SELECT * REPLACE (make_timestamptz(epoch_us(started_at)) AS started_at)
{{- if .Expressions}},
    (fare * seats * 0.85)::decimal(9, 2) AS net, if(km >= 20, 'long', 'short') AS band,
    upper(split_part(agent, '/', 1)) AS client, hour(started_at)::smallint AS hour
{{- end}}
FROM
{{- if eq .Input "csv" "files"}} read_csv('data/trips{{if eq .Input "csv"}}*{{else}}/*.csv{{end}}', header = true, auto_detect = false, quote = '"', escape = '"', columns = {{template "columns" .}})
{{- else if eq .Input "jsonl"}} read_ndjson('data/trips.jsonl', columns = {{template "columns" .}})
{{- else if eq .Input "parquet"}} 'data/trips.parquet'
{{- else if eq .Input "duckdb"}} source.trips
{{- else}} (
    SELECT unnest(arg_max(after, source.lsn))
    FROM read_ndjson('data/trips.jsonl', columns = {after: 'STRUCT({{range $i, $f := .Fields}}{{if $i}}, {{end}}{{.Name}} {{.Type}}{{end}})', source: 'STRUCT(lsn bigint)'})
    GROUP BY after.trip_no
)
{{- end}}
{{- if .Expressions}}
WHERE agent != 'test'
{{- end}};

CREATE TEMP TABLE keyed AS
SELECT rider_key, {{template "keys" .}}{{template "measures" .}}, {{.Rider.Names "CASE WHEN rider_key IS NULL THEN s.% END AS %" ", "}}
FROM staged s
{{- range slice .Lookups 1}}
JOIN {{template "on" .}}
{{- end}}
{{if ge .Rider.Versions 10}}ASOF {{end}}LEFT JOIN {{template "on" .Rider}};

CREATE TEMP TABLE placeholder AS
SELECT *, ((SELECT max(rider_key) FROM dim_rider) + row_number() OVER ())::int AS new_key
FROM (SELECT DISTINCT {{.Rider.Names "%" ", "}} FROM keyed WHERE rider_key IS NULL);

INSERT INTO dim_rider SELECT {{template "placeholder" .}} FROM placeholder;

CREATE TEMP VIEW finished AS
SELECT coalesce(rider_key, new_key) AS rider_key, {{template "keys" .}}{{template "measures" .}}, 1::bigint AS load_id
FROM keyed LEFT JOIN placeholder USING ({{.Rider.Names "%" ", "}});

{{if .Keyed}}DELETE FROM fact_trip WHERE trip_no IN (SELECT trip_no FROM keyed);{{end}}
{{if eq .Output "warehouse"}}INSERT INTO fact_trip BY NAME FROM finished;{{else}}COPY finished TO 'out/trips.{{.Output}}';{{end}}

{{if .Aggregates -}}
CREATE OR REPLACE TABLE agg_tiers AS
SELECT z.label AS zone, r.tier, paid, count(*) AS trips, sum(fare) AS fares
FROM fact_trip JOIN dim_zone z USING (zone_key) JOIN dim_rider r USING (rider_key) GROUP BY ALL;
CREATE OR REPLACE TABLE agg_drivers AS SELECT driver_key, count(*) AS trips, max(km) AS longest FROM fact_trip GROUP BY ALL;
{{end -}}
COMMIT;
