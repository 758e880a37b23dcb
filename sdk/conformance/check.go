package conformance

import "context"

// Check is one promise of a contract. Run returns nil if the plugin keeps it.
type Check struct {
	Name string
	Run  func(ctx context.Context) error
}
