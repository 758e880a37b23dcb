name: taxi
{{- if eq .KeyMap "redis"}}
redis: {url: "${BENCH_REDIS}"}
{{- end}}

dimensions:
{{- range .Lookups}}
  {{.Name}}:
    source: {plugin: file, path: data/{{.Name}}.csv}
    key: [{{.Names "%" ", "}}]
    changed_at: changed_at
    {{- if eq .Versions 1}}
    scd: 1
    {{- end}}
    {{- if eq .Name "rider"}}
    key_map: {{$.KeyMap}}
    {{- end}}
    {{- if $.Published}}
    publish: {plugin: file, path: published}
    {{- end}}
    columns: { {{- range .Key}}{{.Name}}: {{.Type}}, {{end}}label: text, tier: text}
{{- end}}

facts:
  trip:
    source: {{.Source}}
    sinks: {{.Sinks}}
    time: started_at
    {{- if .Keyed}}
    key: trip_no
    {{- end}}
    {{- if .Expressions}}
    where: agent != "test"
    {{- end}}
    columns:
      trip_no: bigint
      started_at: timestamp
      km: double
      fare: decimal(9,2)
      seats: smallint
      paid: boolean
      note: text
      {{- if .Expressions}}
      net: {type: "decimal(9,2)", expr: fare * seats * 0.85}
      band: {type: text, expr: 'km >= 20 ? "long" : "short"'}
      client: {type: text, expr: 'upper(split(agent, "/")[0])'}
      hour: {type: smallint, expr: started_at.Hour()}
      {{- end}}
    lookups:
    {{- range .Lookups}}
      {{.Name}}_key: {dimension: {{.Name}}, by: [{{.Names "%" ", "}}]}
    {{- end}}
{{- if .Aggregates}}

aggregates:
  tiers:
    fact: trip
    group_by: {zone: zone_key.label, tier: rider_key.tier, paid: paid}
    measures: {trips: count, fares: sum(fare)}
  drivers:
    fact: trip
    group_by: {driver_key: driver_key}
    measures: {trips: count, longest: max(km)}
{{- end}}
