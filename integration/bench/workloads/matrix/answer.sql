-- A trip is right if it has all its members, in the versions that held at its time.
-- The sums tie each trip to its values and natural keys.
{{if eq .Output "parquet"}}CREATE TEMP VIEW fact_trip AS FROM 'out/*.parquet';
{{- else if eq .Output "csv"}}CREATE TEMP VIEW fact_trip AS FROM read_csv('out/*.csv', quote = '"', escape = '"', types = {fare: 'decimal(9,2)', started_at: 'timestamp'});
{{- else if eq .Output "kafka"}}CREATE TEMP VIEW fact_trip AS SELECT * REPLACE (fare::decimal(9, 2) AS fare, started_at::timestamp AS started_at) FROM 'out/*.jsonl';
{{- end}}
WITH {{range $i, $l := .Lookups}}{{if $i}},
{{end}}{{.Name}} AS MATERIALIZED (
    SELECT {{.Name}}_key, valid_from, valid_to, hash(concat_ws(',', '{{.Name}}', {{.Names "%" ", "}})) % 1009 AS mark FROM dim_{{.Name}}
){{end}}
SELECT count(*) AS right_rows, (SELECT count(*) FROM fact_trip) AS all_rows, (SELECT count(*) FROM dim_rider) AS riders,
    sum((trip_no % 9973 + 1) * ({{range .Lookups}}{{.Name}}.mark + {{end}}(1000 * date_part('epoch', started_at))::bigint % 1049
        + (1000 * km)::bigint + (100 * coalesce(fare, -1))::bigint + seats + paid::int + hash(coalesce(note, '')) % 1013
        {{- if .Expressions}} + hash(concat_ws(',', net, band, client, hour)) % 1019{{end}})) AS trips
    {{- if .Aggregates}},
    (SELECT sum(hash(concat_ws(',', zone, tier, paid, trips, fares)) % 1009) FROM agg_tiers) AS tiers,
    (SELECT sum(hash(concat_ws(',', driver_key, trips, longest)) % 1009) FROM agg_drivers) AS drivers
    {{- end}}
FROM fact_trip
{{- range .Lookups}}
JOIN {{.Name}} USING ({{.Name}}_key)
{{- end}}
WHERE true{{range .Lookups}}{{if gt .Versions 1}} AND started_at >= {{.Name}}.valid_from AND started_at < {{.Name}}.valid_to{{end}}{{end}};
