package kafka

import "context"

// Probe implements sdk.Prober. It looks the topic up, and joins no group.
func (s *source) Probe(ctx context.Context) error {
	_, err := s.cluster.Describe(ctx, false)
	return err
}
