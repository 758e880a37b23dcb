package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const snapshotAnswer = "snapshot/answer.sql"

// snapshotFile lists members. In the second snapshot every tenth has moved.
func snapshotFile(members int, second bool) file {
	const header = "member_id,name,email,phone,street,city,region,postcode,segment,credit_limit,born"
	return csvFile("members.csv", header, members, func(line []byte, i int) []byte {
		person, home := diceFor(seedMember, i), diceFor(seedChange, 2*i)
		if second && i%10 == 0 {
			home = diceFor(seedChange, 2*i+1)
		}
		line = dimension{prefix: "MEM-", digits: 16}.appendKey(line, i)
		line = fmt.Appendf(line, ",Member %d,member%d@example.com,+44 %010d", i, i, person.roll(1e10))
		line = fmt.Appendf(line, ",%d Street %d,City %d,Region %d,P%06d", home.roll(200), home.roll(50_000), home.roll(2_000), home.roll(50), home.roll(1e6))
		line = fmt.Appendf(line, ",Segment %d,%d,", person.roll(8), 100*person.roll(200))
		return time.Date(1940, 1, 1+person.roll(25_000), 0, 0, 0, 0, time.UTC).AppendFormat(line, time.DateOnly)
	})

}

// runSnapshot has each tool load a first snapshot into an empty warehouse, and then a second into what it built.
func runSnapshot(ctx context.Context, a *arena) error {
	members := a.scaled(1_000_000)
	moved, joined := (members+9)/10, members/100
	peers := []string{"sql", "dbt", "dlt"}
	first := contest{cell: "snapshot, first", peers: peers, title: fmt.Sprintf("snapshot: the original load of %s members", count(members))}
	second := contest{cell: "snapshot, second", peers: peers, title: fmt.Sprintf("snapshot: %s of them changed, and %s new", count(moved), count(joined))}
	for _, tool := range []struct {
		label         string
		first, second program
		slow          bool
	}{
		{"starload", starload("snapshot/pipeline.yaml"), starload("snapshot/pipeline.yaml"), false},
		{"sql", handWritten("snapshot/stage.*.sql", "snapshot/first.sql", "snapshot/index.*.sql"), handWritten("snapshot/stage.*.sql", "snapshot/second.sql"), false},
		{"dbt", dbtSnapshot, dbtSnapshot, true},
		{"dlt", dltSCD2, dltSCD2, true},
	} {
		original := &step{name: "snapshot-1-" + tool.label, files: []file{snapshotFile(members, false)}, program: tool.first, reused: true, slow: tool.slow}
		changed := &step{name: "snapshot-2-" + tool.label, from: original, files: []file{snapshotFile(members+joined, true)}, program: tool.second, slow: tool.slow}
		first.contenders = append(first.contenders, contender{original, tool.label, snapshotAnswer, members})
		second.contenders = append(second.contenders, contender{changed, tool.label, snapshotAnswer, members + moved + joined})
	}
	return a.hold(ctx, first, second)
}

// dbtSnapshot parses the project beforehand, as a scheduled job would have. dbt loads no files, so psql stages one.
func dbtSnapshot(ctx context.Context, s *site) ([]string, error) {
	programs, err := s.python(ctx, "dbt")
	if err != nil {
		return nil, err
	}
	s.env = append(s.env, roomy, "DO_NOT_TRACK=1", "DBT_SEND_ANONYMOUS_USAGE_STATS=false")
	dbt := func(verb string) []string {
		return []string{filepath.Join(programs, "dbt"), verb, "--target", s.warehouse.name()}
	}
	if _, err := os.Stat(filepath.Join(s.dir, "dbt_project.yml")); err != nil {
		if err := os.CopyFS(s.dir, os.DirFS(s.peer("dbt"))); err != nil {
			return nil, err
		}
	}
	if _, err := output(s.command(ctx, dbt("parse"))); err != nil || s.warehouse.name() == "duckdb" {
		return dbt("snapshot"), err
	}
	stage, err := handWritten("snapshot/dbt.*.sql")(ctx, s)
	return []string{"sh", "-c", quoteAll(stage) + " && exec " + quoteAll(dbt("snapshot"))}, err
}

func dltSCD2(ctx context.Context, s *site) ([]string, error) {
	programs, err := s.python(ctx, "dlt")
	s.env = append(s.env, "RUNTIME__DLTHUB_TELEMETRY=false", "DLT_DATA_DIR="+filepath.Join(s.dir, "dlt"))
	return []string{filepath.Join(programs, "python"), s.peer("dlt_scd2.py"), s.warehouse.name()}, err
}
