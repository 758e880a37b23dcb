package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// salesMessages holds sales as JSON, in order of time, as Flink's watermarks want them.
func (r retail) salesMessages(name string, rows int) file {
	braces, before := separators{`{"order_no":`, `,"sold_at":"`, `","amount":`}, `,"`
	for _, d := range r.dimensions {
		braces, before = append(braces, before+d.name+`_id":"`), `","`
	}
	braces = append(braces, `"}`)
	return file{name: name, rows: rows, row: func(line []byte, i int) []byte { return r.appendSale(line, braces, i, i*year/rows) }}
}

// runStream drains a topic. The rows named -start drain one that is all but empty, which shows what start-up costs.
func runStream(ctx context.Context, a *arena) error {
	r, many := newRetail(a.bench), a.scaled(2_000_000)
	c := contest{cell: "kafka", peers: []string{"flink"}, limit: "copy", title: fmt.Sprintf("kafka: %s messages", count(many))}
	for _, size := range []struct {
		suffix string
		rows   int
	}{{"", many}, {"-start", 1}} {
		name, sales := "stream"+size.suffix, a.topic(r.salesMessages("sales", size.rows))
		enter := func(label string, st *step) {
			c.contenders = append(c.contenders, contender{st, label + size.suffix, starAnswer, size.rows})
		}
		loaded := &step{
			name: name + "-starload", from: r.dimensionsLoaded(), reused: true,
			program: reading(sales, starload(starPipeline, "--once", "--set", "facts.sale.source="+a.source(sales))),
		}
		// Flink SQL cannot make placeholders, so it is given Starload's.
		indexed := &step{name: name + "-indexed", from: exported(name, loaded), program: handWritten("stream/index.*.sql")}
		enter("starload", loaded)
		enter("flink", &step{name: name + "-flink", from: indexed, program: reading(sales, flink("stream/load.flink.sql")), slow: true})
		if size.suffix == "" {
			enter("copy", bareCopy(name, loaded))
		}
	}
	c.then = func(results []result) { a.report.rates(many, results) }
	return a.hold(ctx, c)
}

// reading fills a topic for a program, and names it in the environment.
func reading(t topic, p program) program {
	return func(ctx context.Context, s *site) ([]string, error) {
		if err := s.ensureTopic(ctx, t); err != nil {
			return nil, err
		}
		s.env = append(s.env, "BENCH_BROKERS="+s.brokers, "BENCH_TOPIC="+t.name)
		return p(ctx, s)
	}
}

var flinkVersion = regexp.MustCompile(`<flink.version>(.*?)<`)

// flink runs a file of Flink SQL under workloads/ on a mini-cluster.
func flink(script string) program {
	return func(ctx context.Context, s *site) ([]string, error) {
		project, runner := s.peer("flink/pom.xml"), s.peer("flink/RunSql.java")
		pom, err := os.ReadFile(project)
		if err != nil {
			return nil, err
		}
		s.report.versions["Flink"] = string(flinkVersion.FindSubmatch(pom)[1])
		source, err := os.ReadFile(runner)
		if err != nil {
			return nil, err
		}
		jars, err := s.install(ctx, "flink", slices.Concat(pom, source), func(dir string) [][]string {
			return [][]string{
				{"mvn", "--batch-mode", "--quiet", "--file", project, "-DincludeScope=runtime", "-DoutputDirectory=" + dir,
					"org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"},
				{"javac", "-proc:none", "-cp", filepath.Join(dir, "*"), "-d", dir, runner},
			}
		})
		return []string{
			"java", "-Xms4g", "-Xmx8g", "-XX:+UseParallelGC", "-Duser.timezone=UTC", "--add-opens=java.base/java.util=ALL-UNNAMED",
			"-cp", jars + ":" + filepath.Join(jars, "*"), "RunSql", s.peer("flink"), s.script(script),
		}, err
	}
}

// rates reports each contender's rows a second, leaving out the time that its row named -start took.
func (r *report) rates(rows int, results []result) {
	seconds := map[string]float64{}
	for _, next := range results {
		seconds[next.label] = median(next.seconds())
	}
	var table [][]string
	for _, label := range []string{"starload", "flink", "copy"} {
		start, known := seconds[label+"-start"]
		if rest := seconds[label] - start; rest > 0 && (known || label == "copy") {
			table = append(table, []string{label, fmt.Sprintf("%.2f", start), fmt.Sprintf("%.2f", rest), count(int(float64(rows) / rest))})
		}
	}
	r.table("kafka: start-up apart", []string{"", "start-up s", "the rest s", "rows a second"}, table)
}
