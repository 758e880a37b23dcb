package ledger

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/starload/starload/sdk"
)

// Publication is how far a dimension's changes have been published.
type Publication struct {
	Table   string `column:"table_name"`
	Lineage string `column:"lineage"` // tells the dimension from one that was dropped and loaded again
	Active  bool   `column:"active"`
	Change  int64  `column:"change"` // 0 if all is still to be published
	NextKey int64  `column:"next_key"`
	Release int64  `column:"release"`
	Live    int64  `column:"live"` // the last release that replicas may apply
}

var publications = define[Publication]("publications", []string{"table_name"})

// ReadPublication returns how far a dimension has been published, or the zero value.
func ReadPublication(ctx context.Context, tx sdk.Tx, table string) (Publication, error) {
	return publications.one(ctx, tx, table)
}

// Published reports, by table, whether a dimension's changes are being recorded for publication.
func Published(ctx context.Context, tx sdk.Tx) (map[string]bool, error) {
	active := map[string]bool{}
	return active, publications.each(ctx, tx, sdk.Filter{}, func(p Publication) { active[p.Table] = p.Active })
}

// SetPublished starts or stops the recording of a dimension's changes for publication.
func SetPublished(ctx context.Context, tx sdk.Tx, table string, active bool) error {
	p, err := ReadPublication(ctx, tx, table)
	if err != nil || p.Active == active {
		return err
	}
	if p.Table == "" {
		p.Table, p.Lineage = table, rand.Text()
	}
	p.Active, p.Change = active, 0
	return publications.put(ctx, tx, p, "table_name")
}

// letter says that a member's existing rows changed. Members are published whole, as they then are, so it holds no values.
type letter struct {
	Table   string `column:"table_name"`
	Change  int64  `column:"change"`
	Durable int64  `column:"durable_key"`
}

var outbox = define[letter]("outbox", nil)

// Post notes, if the dimension is published, that the change which head has reached altered some members' rows.
func Post(ctx context.Context, tx sdk.Tx, head Head, members []int64) error {
	if len(members) == 0 {
		return nil
	}
	if p, err := ReadPublication(ctx, tx, head.Table); err != nil || !p.Active {
		return err
	}
	letters := make([]letter, len(members))
	for i, durable := range members {
		letters[i] = letter{head.Table, head.Change, durable}
	}
	return outbox.add(ctx, tx, letters...)
}

// Posted returns, in order, the durable keys of the members that are still to be published.
func Posted(ctx context.Context, tx sdk.Tx, table string) ([]int64, error) {
	letters, err := outbox.of(ctx, tx, table)
	members := make([]int64, len(letters))
	for i, l := range letters {
		members[i] = l.Durable
	}
	slices.Sort(members)
	return slices.Compact(members), err
}

// RecordPublication stores how far a dimension has been published, and empties its outbox up to there.
func RecordPublication(ctx context.Context, tx sdk.Tx, p Publication) error {
	where := outbox.compared("change", sdk.Below, letter{Table: p.Table, Change: p.Change + 1})
	if _, err := tx.Delete(ctx, outbox.Name, where); err != nil {
		return err
	}
	return publications.put(ctx, tx, p, "table_name")
}

// Provider is what a replica's pipeline has acknowledged.
type Provider struct {
	Table    string `column:"table_name"`
	Name     string `column:"provider"`
	Received int64  `column:"received"` // the last release that it has
	Release  int64  `column:"release"`  // the one that its table shows
}

var providers = define[Provider]("providers", nil)

// Providers returns, by name, the providers that have acknowledged a release of a dimension.
func Providers(ctx context.Context, tx sdk.Tx, table string) (map[string]Provider, error) {
	rows, err := providers.of(ctx, tx, table)
	byName := map[string]Provider{}
	for _, p := range rows {
		byName[p.Name] = p
	}
	return byName, err
}

// PutProvider adds a provider or replaces it.
func PutProvider(ctx context.Context, tx sdk.Tx, p Provider) error {
	return providers.put(ctx, tx, p, "table_name", "provider")
}
