// Package dimension is the dimension manager: it turns changes into members, versions and surrogate keys, and answers
// lookups from a key map.
//
// A member's rows are a pure function of its changes, so any change, however late, is applied the same way:
//
//	recall     read what the warehouse knows of the members that a group of changes names
//	fold       order each member's changes, break ties and carry values forward, giving a timeline
//	(policy)   the SCD plugin cuts the timeline into versions
//	reconcile  match the versions to the stored rows, which keep their keys
//	write      store the difference, the change log, and the journal from which facts are re-keyed
//
// Most changes are not logged, because a row says all there is to say about the change that opened it. A member's
// history is its log, plus the changes that its rows imply at the instants of which the log says nothing.
package dimension

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Config is what a Manager works with.
type Config struct {
	Layout     *schema.Dimension
	Outriggers []*lookup.Link
	Warehouse  sdk.Warehouse
	Env        sdk.Env
	Zone       *time.Location
	AsOf       time.Time // the run's time, or zero
	Tally      *stream.Tally
	// Provisional says that a commit may yet be rolled back, so key maps are not to be stored.
	Provisional bool
}

// Manager is the one writer of a dimension in this process, and the lookup.Dimension that its facts share.
type Manager struct {
	Config
	*schema.Dimension
	logAll bool // the log is to hold the whole history by itself

	// mu is held for writing from the start of a commit to its end, so lookups never see an uncommitted key.
	mu sync.RWMutex
	mapping
	polls  polls
	policy sdk.SCD // nil until it is needed, and after a failure
}

// New returns a manager that has not yet touched the warehouse.
func New(config Config) *Manager { return &Manager{Config: config, Dimension: config.Layout} }

// Close closes the manager's plugins.
func (m *Manager) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.closePlugins()
}

func (m *Manager) closePlugins() error {
	err := errors.Join(m.closeKeyMap(), sdk.Close(m.policy))
	m.policy = nil
	return err
}

// commit is a transaction on the dimension. It holds the table's lock, so it can issue keys in memory.
type commit struct {
	*Manager
	tx       sdk.Tx
	head     ledger.Head // as it will be
	began    ledger.Head // as it was
	filled   surrogate.Set
	gates    []ledger.Gate // by outrigger
	counts   stream.Counts
	news     news
	erased   erasures // nil until it is needed
	wrote    bool
	finished bool
}

func (m *Manager) begin(ctx context.Context) (*commit, error) {
	m.mu.Lock()
	tx, err := m.Warehouse.Begin(ctx, ledger.TableLock(m.Table))
	if err != nil {
		m.mu.Unlock()
		return nil, err
	}
	c := &commit{Manager: m, tx: tx, filled: surrogate.Set{}}
	if c.began, err = ledger.ReadHead(ctx, tx, m.Table); err != nil {
		c.Close()
		return nil, err
	}
	c.head = c.began
	c.head.Change++
	for _, link := range m.Outriggers {
		c.gates = append(c.gates, link.Gate(m.Table, column.Timestamp.Field(pipeline.ValidFrom)))
	}
	return c, nil
}

// transact runs work in a commit, and counts what it did.
func (m *Manager) transact(ctx context.Context, work func(*commit) error) error {
	c, err := m.begin(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := work(c); err != nil {
		return err
	}
	if err := c.finish(ctx); err != nil {
		return err
	}
	m.Tally.Add(c.counts)
	return nil
}

// issue returns the next surrogate key.
func (c *commit) issue() (int64, error) {
	if c.head.NextKey > c.MaxKey() {
		return 0, fmt.Errorf("%s has used all the keys that fit a %s; set a wider key_type", c.Table, c.KeyType.Type())
	}
	c.head.NextKey++
	return c.head.NextKey - 1, nil
}

func (c *commit) finish(ctx context.Context) error {
	if !c.wrote {
		c.head.Change--
	} else if err := ledger.Stamp(ctx, c.tx, &c.head); err != nil {
		return err
	}
	if err := ledger.WriteHead(ctx, c.tx, c.began, c.head); err != nil {
		return err
	}
	if err := c.announce(ctx); err != nil {
		return err
	}
	if err := ledger.AddGates(ctx, c.tx, c.gates...); err != nil {
		return err
	}
	if err := c.tx.Commit(ctx); err != nil {
		return err
	}
	c.finished = true
	c.sealKeyMap(ctx)
	return nil
}

// Close ends the commit. Unless it finished, the key map may hold keys that do not exist, and is thrown away.
func (c *commit) Close() {
	c.tx.Rollback()
	if !c.finished {
		_ = c.closePlugins() // the failure that brought us here is the one to report
	}
	c.mu.Unlock()
}
