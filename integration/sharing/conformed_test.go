// Package sharing tests what passes between pipelines and out of them: publications, receipts and notifications.
package sharing

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

func conformed(t *testing.T) *harness.Project {
	t.Parallel()
	p := harness.Postgres(t)
	p.Env = []string{"DATABASE_URL=" + p.URL, "DATABASE_SCHEMA=" + p.Schema}
	p.CopyExample("conformed", ".", "*/*.duckdb*", "exchange", "crm/customers/2.csv")
	return p
}

func TestTheConformedExample(t *testing.T) {
	require.Equal(t, 1, conformed(t).Follow("README.md"))
}

func TestDrillAcrossAgreesAfterACrashOfEach(t *testing.T) {
	top := conformed(t)
	in := func(folder string) *harness.Project {
		p := *top
		p.Dir = filepath.Join(top.Dir, folder)
		return &p
	}
	crm, sales, support := in("crm"), in("sales"), in("support")
	random := rand.New(rand.NewPCG(1, 2))
	took := 200 * time.Millisecond
	round := func() {
		for _, p := range []*harness.Project{crm, sales, support} {
			for range 3 {
				running := p.Start("run")
				time.Sleep(time.Duration(random.Float64() * float64(took)))
				running.Kill()
			}
			began := time.Now()
			p.Run()
			took = time.Since(began)
		}
	}
	round()
	require.NoError(t, os.CopyFS(top.Dir, os.DirFS(filepath.Join(top.Dir, "later"))))
	round()
	const release = "select distinct customer_release from dim_customer_release"
	sales.Expect(release, "1")
	support.Expect(release, "1")
	round()
	crm.Run()

	const rows = "select customer_release, customer_key, customer_id, segment, city, valid_from, valid_to from dim_customer_release"
	sales.Expect(rows, crm.Query(rows)...)
	support.Expect(rows, crm.Query(rows)...)
	sales.Expect("select release, segment, city, revenue from agg_revenue, _starload_aggregates",
		"2|Cafe|Hull|33.50", "2|Cafe|Leeds|40.00", "2|Canteen|York|12.00")
	support.Expect("select release, segment, city, tickets from agg_complaints, _starload_aggregates",
		"2|Cafe|Hull|1", "2|Cafe|Leeds|1", "2|Canteen|York|2")
	for _, p := range []*harness.Project{crm, sales, support} {
		p.Do(0, "check")
	}
}
