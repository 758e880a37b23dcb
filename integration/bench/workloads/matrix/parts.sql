{{/* Pieces that several scripts use. */}}

{{/* DuckDB takes a text file for small, and so hashes the facts in place of the dimensions, unless the joins stay as written. */}}
{{define "hint"}}{{if not .Unhinted}}SET disabled_optimizers = 'join_order,build_side_probe_side';{{end}}{{end}}

{{define "facts"}}{{if .Lookups}}fact_trip{{else}}fact_sale{{end}}{{end}}

{{define "keys"}}{{range slice .Lookups 1}}{{.Name}}_key, {{end}}{{end}}

{{define "measures"}}trip_no, started_at, km, fare, seats, paid, note{{if .Expressions}}, net, band, client, hour{{end}}{{end}}

{{/* The condition that joins the staged trips to a lookup's dimension. */}}
{{define "on" -}}
dim_{{.Name}} {{.Name}} ON {{.Names (print "s.% = " .Name ".%") " AND "}}
{{- if gt .Versions 1}} AND started_at >= {{.Name}}.valid_from{{if lt .Versions 10}} AND started_at < {{.Name}}.valid_to{{end}}{{end}}
{{- end}}

{{define "placeholder"}}new_key, {{.Rider.Names "%" ", "}}, 'Unknown', 'Unknown', new_key, '1900-01-01', '9999-12-31', true, 1, true, NULL{{end}}
