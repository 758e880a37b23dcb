package kept

import (
	"context"

	"github.com/starload/starload/sdk"
)

// Probe implements [sdk.Prober]. A map goes on without a shelf that is out of reach, so opening it proves nothing.
func (m *Map) Probe(ctx context.Context) error {
	if prober, ok := m.Shelf.(sdk.Prober); ok {
		return prober.Probe(ctx)
	}
	return nil
}
