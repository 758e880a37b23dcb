package pipeline

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Member reads a user's name for a member: its dimension, and a text for each column of its natural key.
func (p *Pipeline) Member(dimension string, texts []string) (*Dimension, []arrow.Array, error) {
	var names []string
	for _, d := range p.Dimensions {
		names = append(names, d.Name)
	}
	if !slices.Contains(names, dimension) {
		return nil, nil, fmt.Errorf("the pipeline has no dimension %q%s", dimension, settings.Hint(dimension, names))
	}
	d := p.Dimensions[slices.Index(names, dimension)]
	switch {
	case d.Calendar != nil:
		return nil, nil, fmt.Errorf("%s is a calendar, which holds only dates", d.Name)
	case len(texts) != len(d.Key) && len(d.Key) == 1:
		return nil, nil, fmt.Errorf("the key of %s has 1 column; give one value", d.Name)
	case len(texts) != len(d.Key):
		return nil, nil, fmt.Errorf("the key of %s has %d columns; give a value for each", d.Name, len(d.Key))
	}
	key := make([]arrow.Array, len(texts))
	for i, part := range d.Key {
		value := column.NewConverter(part.Type, column.Dialect{Zone: p.Timezone}, 1)
		if err := value.Parse([]byte(texts[i])); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", part.Name, err)
		}
		key[i] = value.Finish()
	}
	return d, key, nil
}
