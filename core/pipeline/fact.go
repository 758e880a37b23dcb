package pipeline

import (
	"slices"

	"github.com/starload/starload/sdk"
)

type factLoader struct {
	*streamLoader
	*Fact
	given factSettings
}

func (l *loader) fact(name string) *Fact {
	f := &factLoader{Fact: &Fact{}, given: l.file.Facts[name]}
	f.streamLoader = l.newStream(factsPath.to(name), "fact", &f.Stream, f.given.streamSettings)
	f.table(f.given.Table, "fact_")
	f.reserve(LoadID)

	f.declare()
	for name := range f.declared {
		f.refuse(f.columnPath(name), "is for a dimension's columns; a fact keeps no history", "scd")
	}
	f.claimColumns()
	f.Time = f.stored(f.at.to("time"), f.given.Time, asTime)
	f.Where = f.condition("where", f.given.Where)
	f.lookups(f.Time)
	if f.sound(f.at.to("lookups")) {
		f.require(f.at.to("columns"), len(f.Columns)+len(f.given.Lookups) > 0, "a fact needs a stored column or a lookup")
	}
	f.grain()

	f.require(f.at.to("source"), len(f.given.Source) > 0, "where the rows come from, as in {plugin: file, path: sales.csv}")
	f.sources(f.given.Source)
	if slices.ContainsFunc(f.Sources, func(s Source) bool { return s.Traits.Changelog }) {
		f.require(f.at.to("key"), len(f.given.Key) > 0, "the source updates and deletes rows, so name the columns that identify one")
	}
	f.sinks()
	return f.Fact
}

func (f *factLoader) grain() {
	f.key(f.given.Key)
	f.Partial = f.given.Partial
	if len(f.given.Key) == 0 && f.sound(f.at.to("key")) {
		const why = "needs key: the columns that say which earlier row is meant"
		f.refuse(f.at, why, "sequence", "deleted")
		if f.Partial {
			f.refuse(f.at, why, "partial")
		}
	}
	if f.Partial && f.given.Sequence != "" {
		f.fail(f.at.to("partial"), "fills a row in the order of arrival, so it cannot go with sequence")
	}
	f.Sequence = f.stored(f.at.to("sequence"), f.given.Sequence, asOrder)
	f.Deleted = f.condition("deleted", f.given.Deleted)
}

func (f *factLoader) sinks() {
	list := f.at.to("sinks")
	f.require(list, len(f.given.Sinks) > 0, "where the rows go, as in [warehouse]")
	for i, given := range f.given.Sinks {
		at := f.item(list, i)
		if given.Plugin != "warehouse" {
			if sink, ok := f.block(at, sdk.KindSink, given, ""); ok {
				f.Sinks = append(f.Sinks, sink)
			}
			continue
		}
		if f.InWarehouse {
			f.fail(at, "lists the warehouse twice")
		} else if len(f.names(at)) > 1 {
			f.fail(at, "the warehouse takes its settings at the top of the file")
		}
		f.InWarehouse = true
	}
	if f.Partial && !f.InWarehouse && f.sound(list) {
		f.fail(f.at.to("partial"), "fills rows that the warehouse holds; add warehouse to sinks")
	}
}
