package monitor

import (
	"net/http"
	"reflect"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/starload/starload/core/status"
)

func (m *Monitor) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	prometheus.WrapRegistererWith(prometheus.Labels{"pipeline": m.Pipeline.Name}, registry).MustRegister(collector{m})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// collector reads the metrics when it is scraped, so that loading pays nothing for them.
type collector struct{ *Monitor }

// Describe leaves the collector unchecked: which metrics there are depends on the pipeline.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	out := samples(metrics)
	for _, p := range c.Run.Progress() {
		for count, value := range reflect.ValueOf(p.Counts).Fields() {
			out.add(prometheus.CounterValue, "rows_total", "What this run has committed, by the counts of its summary.", value.Int(),
				prometheus.Labels{"stream": p.Name, "count": count.Tag.Get("json")})
		}
		out.gauge("rows_in_flight", "Rows read and not yet committed.", p.InFlight, prometheus.Labels{"stream": p.Name})
	}
	s, err := c.status()
	out.gauge("caught_up", "1 once every stream has loaded what its sources held at the start.", oneIf(c.Run.CaughtUp()), nil)
	if out.gauge("warehouse_up", "1 if the warehouse's status could be read.", oneIf(err == nil), nil); err == nil {
		out.status(s)
	}
}

type samples chan<- prometheus.Metric

func (out samples) status(s *status.Status) {
	out.gauge("unsent_notifications", "Notifications that are still to be sent.", s.UnsentNotifications, nil)
	for _, stream := range s.Streams() {
		of := prometheus.Labels{"stream": stream.Name}
		out.gauge("rejects", "Bad rows that are set aside.", stream.Rejects, of)
		out.gauge("pending_rekeys", "Late changes that the rows are still to be re-keyed for.", int64(stream.PendingRekeys), of)
		lags, failures := map[string]int64{}, int64(0)
		for _, source := range stream.Sources {
			if failures += oneIf(source.Error != ""); source.Unit != "" {
				lags[source.Unit] += source.Behind
			}
		}
		out.gauge("unreachable_sources", "Sources whose lag could not be measured.", failures, of)
		for unit, behind := range lags {
			out.gauge("lag", "How much the sources hold past their committed positions.", behind, prometheus.Labels{"stream": stream.Name, "unit": unit})
		}
	}
	for _, f := range s.Facts {
		out.gauge("waiting_facts", "Facts that wait for a replica's members.", f.Waiting, prometheus.Labels{"stream": f.Name})
	}
	for _, d := range s.Dimensions {
		of := prometheus.Labels{"stream": d.Name}
		if d.Census != nil {
			out.gauge("members", "Live members, placeholders aside.", d.Members, of)
			out.gauge("placeholders", "Placeholders whose members have not come.", d.Placeholders, of)
		}
		if d.Release > 0 {
			out.gauge("release", "The release that the dimension's table shows.", d.Release, of)
		}
		if d.KeysLeft != nil {
			out.gauge("keys_left", "Surrogate keys that can still be issued.", *d.KeysLeft, of)
		}
		if d.Publication != nil {
			out.gauge("unpublished_changes", "Commits that are still to be published to replicas.", d.Publication.Unpublished, of)
		}
	}
}

func (out samples) gauge(name, help string, value int64, labels prometheus.Labels) {
	out.add(prometheus.GaugeValue, name, help, value, labels)
}

func (out samples) add(kind prometheus.ValueType, name, help string, value int64, labels prometheus.Labels) {
	description := prometheus.NewDesc("starload_"+name, help, nil, labels)
	metric, err := prometheus.NewConstMetric(description, kind, float64(value))
	if err != nil {
		metric = prometheus.NewInvalidMetric(description, err)
	}
	out <- metric
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
