package sdk

import (
	"errors"
	"fmt"
)

// Retry marks an error as one that may pass, such as a lost connection. The engine drops what is uncommitted,
// closes the stream's plugins, waits, and starts again from the last commit. An unmarked error is fatal.
func Retry(err error) error {
	if err == nil || IsRetry(err) {
		return err
	}
	return retryError{err}
}

// IsRetry reports whether err, or an error that it wraps, came from [Retry].
func IsRetry(err error) bool { return errors.As(err, new(retryError)) }

type retryError struct{ error }

func (e retryError) Unwrap() error { return e.error }

// RejectedRows is returned by [Sink.Write] when it took a batch except for some rows. The engine sets those aside
// as bad rows and goes on.
type RejectedRows struct {
	Rows   []int // indexes in the batch
	Reason string
}

func (e *RejectedRows) Error() string {
	return fmt.Sprintf("%d rows rejected: %s", len(e.Rows), e.Reason)
}
