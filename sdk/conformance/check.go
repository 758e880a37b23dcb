// Package conformance checks that a plugin keeps its contract. `starload plugins test` runs the same checks on any
// executable.
package conformance

import "context"

// Check is one promise of a contract. Run returns nil if the plugin keeps it.
type Check struct {
	Name string
	Run  func(ctx context.Context) error
}
