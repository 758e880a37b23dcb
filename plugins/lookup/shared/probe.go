package shared

import (
	"context"
	"fmt"
)

// Probe implements sdk.Prober.
func (s *shelf) Probe(ctx context.Context) error {
	if err := s.client.Ping(ctx).Err(); err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	return nil
}
