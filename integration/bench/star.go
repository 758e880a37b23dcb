package main

import (
	"context"
	"errors"
	"fmt"
	"os"
)

const starPipeline, starAnswer = "star/pipeline.yaml", "star/answer.sql"

// dimensionsLoaded is the state that every load of sales starts from. The fact table is there, and empty.
func (r retail) dimensionsLoaded() *step { return r.loadDimensions("star-dimensions") }

func (r retail) loadDimensions(name string, flags ...string) *step {
	for _, d := range r.dimensions {
		flags = append(flags, "--only", d.name)
	}
	return &step{name: name, files: r.dimensionFiles(), program: starload(starPipeline, flags...)}
}

func (r retail) load(name string, p program) *step {
	return &step{name: "star-" + name, from: r.dimensionsLoaded(), files: []file{r.salesFile("sales.csv", r.sales)}, program: p}
}

// salesLoaded is Starload's own load of the sales.
func (r retail) salesLoaded() *step {
	loaded := r.load("starload", starload(starPipeline))
	loaded.reused = true
	return loaded
}

// exported moves the facts that another step loaded to a file, and leaves the placeholders that they need.
func exported(name string, loaded *step) *step {
	return &step{name: name + "-exported", from: loaded, mart: loaded.mart, program: handWritten("star/export.*.sql")}
}

// bareCopy copies in the rows that another step loaded, already keyed and encoded.
func bareCopy(name string, loaded *step) *step {
	return &step{name: name + "-copy", from: exported(name, loaded), mart: loaded.mart, program: handWritten("star/copy.*.sql")}
}

// withUnhinted enters the last contender, DuckDB's SQL, once more as most people would write it.
func withUnhinted(contenders []contender) []contender {
	c := contenders[len(contenders)-1]
	st := *c.step
	st.name, st.mart.Unhinted = st.name+"-unhinted", true
	c.step, c.label = &st, c.label+"-unhinted"
	return append(contenders, c)
}

func runStar(ctx context.Context, a *arena) error {
	r := newRetail(a.bench)
	c := contest{cell: "star", peers: []string{"sql"}, limit: "copy", title: fmt.Sprintf("star: %s facts", count(r.sales))}
	enter := func(label string, st *step) {
		c.contenders = append(c.contenders, contender{st, label, starAnswer, r.sales})
	}
	enter("starload", r.salesLoaded())
	enter("sql", r.load("sql", handWritten("star/stage.*.sql", "star/load.*.sql")))
	if a.warehouse.name() == "postgres" {
		enter("copy", bareCopy("star", r.salesLoaded()))
	} else {
		c.contenders = withUnhinted(c.contenders)
	}
	enter("starload-child-ends", r.load("child-ends", starload(starPipeline,
		"--set", "facts.sale.source.isolation=process", "--set", "warehouse.isolation=process")))
	enter("starload-child-all", r.load("child-all", starload(starPipeline, "--set", "isolation=process")))
	return a.hold(ctx, c)
}

// runMemory loads the sales, and then ten times as many, each from one compressed file that is deleted afterwards.
func runMemory(ctx context.Context, a *arena) (err error) {
	r := newRetail(a.bench)
	c := contest{title: fmt.Sprintf("memory: %s facts, and ten times as many", count(r.sales)), once: true}
	for _, times := range []int{1, 10} {
		label, sales := fmt.Sprintf("starload-%dx", times), r.salesFile("sales.csv.zst", times*r.sales)
		st := &step{name: "memory-" + label, from: r.dimensionsLoaded(), files: []file{sales}, program: starload(starPipeline)}
		c.contenders = append(c.contenders, contender{st, label, starAnswer, sales.rows})
		if !a.prepareOnly {
			defer func() { err = errors.Join(err, os.RemoveAll(sales.path(a.cache()))) }()
		}
	}
	return a.hold(ctx, c)
}
