package file

import (
	"context"
	"fmt"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
)

// Readable reports whether a file's extension names a format.
func Readable(name string) bool {
	_, _, err := Settings{}.kindOf(name)
	return err == nil
}

// Describe implements [sdk.Describer], by the first file that the paths match.
func (s *source) Describe(ctx context.Context) ([]sdk.Input, error) {
	files, err := (&run{source: s}).list()
	if err != nil || len(files) == 0 {
		return nil, err
	}
	c, err := s.open(ctx, files[0].name)
	if err != nil {
		return nil, err
	}
	defer c.close()
	if c.describe == nil {
		return nil, fmt.Errorf("%s: the format %s cannot list its columns", c.name, c.kind.name)
	}
	var in format.Input
	if c.shape == random {
		in.At, err = c.whole()
	} else {
		in.Reader, err = c.from(0)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.name, err)
	}
	return c.describe(ctx, in, c.name)
}

// Probe implements [sdk.Prober]: the paths must match, and each file must open and have a format.
func (s *source) Probe(ctx context.Context) error {
	files, err := (&run{source: s}).list()
	for _, e := range files {
		c, err := s.open(ctx, e.name)
		if err != nil {
			return err
		}
		c.close()
	}
	return err
}
