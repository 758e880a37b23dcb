package dimension

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// erasedLabel is what an erased member's text attributes read.
const erasedLabel = "Erased"

// Erased counts what an erasure scrubbed.
type Erased struct{ Rows, Rejects int64 }

// Erase scrubs all the values of the member with a natural key, that key among them. Its rows keep their keys and
// ranges. It can be repeated.
func (m *Manager) Erase(ctx context.Context, parts []arrow.Array) (erased Erased, err error) {
	id := naturalkey.IDs(m.NaturalKeys(parts))[0]
	err = m.transact(ctx, func(c *commit) error {
		was, err := c.rowsOf(ctx, parts)
		if err != nil {
			return err
		}
		if erased.Rejects, err = ledger.ScrubRejects(ctx, c.tx, m.names(id, parts)); err != nil {
			return err
		}
		if err := New(Config{Layout: m.Scratch()}).drop(ctx, c.tx); err != nil { // what an interrupted reload left
			return err
		}
		// A member that has no row may still have bad rows, or a delete in the log.
		if _, err := c.tx.Delete(ctx, c.Log, ofMembers([]naturalkey.ID{id})); err != nil {
			return err
		}
		if erased.Rows = was.NumRows(); erased.Rows > 0 {
			return c.scrub(ctx, id, was)
		} else if erased.Rejects == 0 {
			return fmt.Errorf("%s has no member %s", m.Name, naturalkey.Describe(parts, 0))
		}
		return nil
	})
	if err != nil {
		return erased, err
	}
	return erased, m.refresh(ctx) // which clears the key maps' stores
}

// rowsOf returns all the rows of one member.
func (c *commit) rowsOf(ctx context.Context, parts []arrow.Array) (arrow.RecordBatch, error) {
	keys, err := c.resolve(ctx, c.lastVersions(parts))
	if err != nil {
		return nil, err
	}
	last, err := c.read(ctx, sdk.Having(c.KeyColumn, keys))
	if err != nil || last.NumRows() == 0 {
		return last, err
	}
	rows, _, _ := c.Split(last)
	return c.read(ctx, sdk.Having(pipeline.DurableKey, []int64{rows[0].Durable}))
}

func (c *commit) scrub(ctx context.Context, id naturalkey.ID, was arrow.RecordBatch) error {
	rows, values, _ := c.Split(was)
	if c.NaturalKeys(c.KeyOf(values)).IsNull(0) {
		return nil
	}
	labels := column.Take(column.Texts(erasedLabel), make([]int32, len(rows)))
	if err := c.update(ctx, c.Record(rows, c.Labelled(labels), column.Nulls(column.Text.Type(), len(rows))), was); err != nil {
		return err
	}
	if c.head.Digested = false; c.Digests != "" {
		if _, err := c.tx.Delete(ctx, c.Digests, sdk.Filter{}); err != nil {
			return err
		}
	}
	if err := c.bury(ctx, id.String(), rows); err != nil {
		return err
	}
	names := make([]string, len(values))
	for i := range names {
		names[i] = c.Fields[1+i].Name
	}
	return c.revise(ctx, []int64{rows[0].Durable}, ledger.Revision{Durable: rows[0].Durable, Kind: ledger.Erased, Columns: strings.Join(names, ",")})
}

// bury remembers an erased member by its ID, and has every key map start afresh without its natural key.
func (c *commit) bury(ctx context.Context, member string, rows []schema.Row) error {
	var versions []ledger.Erasure
	for _, row := range rows {
		if row.Version > 0 {
			versions = append(versions, ledger.Erasure{Table: c.Table, Member: member, Durable: row.Durable, Key: row.Key, From: row.From})
		}
	}
	c.wrote, c.head.Epoch = true, ledger.NewEpoch()
	return ledger.AddErasures(ctx, c.tx, versions...)
}

// names returns the test for a member's bad rows. One whose key was unreadable counts if it holds each part of the
// member's key as a word.
func (m *Manager) names(id naturalkey.ID, parts []arrow.Array) func(ledger.Reject) bool {
	var words []*regexp.Regexp
	for _, v := range column.Views(naturalkey.Normalize(parts, false)) {
		if !v.IsNull(0) {
			words = append(words, regexp.MustCompile(`(?i)(^|[^\pL\pN])`+regexp.QuoteMeta(string(v.Format(nil, 0)))+`($|[^\pL\pN])`))
		}
	}
	known, unreadable := ledger.Mention(m.Table, id.String()), ledger.Mention(m.Table, "")
	return func(r ledger.Reject) bool {
		return r.Names(known) || r.Names(unreadable) && !slices.ContainsFunc(words, func(word *regexp.Regexp) bool { return !word.MatchString(r.Record) })
	}
}
