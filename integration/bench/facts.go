package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
)

// runParquet writes the star's facts to a file in place of their table.
func runParquet(ctx context.Context, a *arena) error {
	const toFile = "facts.sale.sinks=[{plugin: file, path: out, format: parquet}]"
	r := newRetail(a.bench)
	enter := func(label string, p program) contender {
		st := r.load("parquet-"+label, withOutFolder(p))
		st.from, st.remark = r.loadDimensions("parquet-dimensions", "--set", toFile), sizeWritten
		return contender{st, label, "parquet/read.sql " + starAnswer, r.sales}
	}
	return a.hold(ctx, contest{
		cell: "star-parquet", peers: []string{"sql"}, goal: 3,
		title: fmt.Sprintf("star-parquet: %s facts to a file, and their placeholders", count(r.sales)),
		contenders: withUnhinted([]contender{
			enter("starload", starload(starPipeline, "--set", toFile)),
			enter("sql", handWritten("star/stage.*.sql", "parquet/write.*.sql")),
		}),
	})
}

func sizeWritten(s *site) (string, error) {
	var size int64
	err := filepath.Walk(filepath.Join(s.dir, "out"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	})
	return fmt.Sprintf("(%.1f MB written)", float64(size)/1e6), err
}

// runEarly loads rows that are nothing but a key, a tenth of whose values the dimension lacks.
func runEarly(ctx context.Context, a *arena) error {
	const pipeline, values, known = "early/pipeline.yaml", 10_000, 9_000
	key := dimension{prefix: "TAG-", digits: 6}.appendKey
	tags := &step{name: "early-dimension", files: []file{csvFile("tag.csv", "tag_id", known, key)}, program: starload(pipeline, "--only", "tag")}
	scans := csvFile("scans.csv", "tag_id", max(a.scaled(16_000_000), values), func(line []byte, i int) []byte {
		if random := diceFor(seedSale, i); i >= values {
			i = random.roll(values)
		}
		return key(line, i)
	})

	enter := func(label string, p program) contender {
		return contender{&step{name: "early-" + label, from: tags, files: []file{scans}, program: p}, label, "early/answer.sql", scans.rows}
	}
	return a.hold(ctx, contest{
		cell: "early", peers: []string{"sql"}, goal: 3,
		title:      fmt.Sprintf("early: %s facts, and %s placeholders", count(scans.rows), count(values-known)),
		contenders: withUnhinted([]contender{enter("starload", starload(pipeline)), enter("sql", handWritten("early/load.*.sql"))}),
	})
}

// runUpsert loads one file three ways, which all end in the same table.
func runUpsert(ctx context.Context, a *arena) error {
	const pipeline = "upsert/pipeline.yaml"
	r := retail{sales: a.scaled(5_000_000), unknown: 1, dimensions: []dimension{{"store", "ST", 3, 500, 1}}}
	sales := r.salesFile("sales.csv", r.sales)
	lastYears := csvFile("sales-before.csv", sales.header, r.sales, func(line []byte, i int) []byte { return r.appendSale(line, asCSV, i, -1) })
	keyed := starload(pipeline, "--set", "facts.sale.key=order_no")
	enter := func(label string, from *step, p program) contender {
		return contender{&step{name: "upsert-" + label, from: from, files: []file{sales}, program: p}, label, "upsert/answer.sql", r.sales}
	}
	return a.hold(ctx, contest{title: fmt.Sprintf("upsert: %s facts", count(r.sales)), contenders: []contender{
		enter("append", nil, starload(pipeline)),
		enter("new-keys", nil, keyed),
		enter("replacing", &step{name: "upsert-before", files: []file{lastYears}, program: keyed}, keyed),
	}})
}

// runIdle runs a small star again, with nothing new. Its size does not follow -scale.
func runIdle(ctx context.Context, a *arena) error {
	r := newRetail(&bench{options: options{scale: 0.001}})
	loaded := &step{name: "idle-loaded", files: append(r.dimensionFiles(), r.salesFile("sales.csv", r.sales)), program: starload(starPipeline)}
	return a.hold(ctx, contest{
		title:      fmt.Sprintf("idle: nothing new for seven dimensions and %s facts", count(r.sales)),
		contenders: []contender{{&step{name: "idle", from: loaded, program: starload(starPipeline)}, "starload", starAnswer, r.sales}},
	})
}
