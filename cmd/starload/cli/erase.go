package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/starload/starload/core/dimension"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

func (a *app) eraseCommand() *cobra.Command {
	return a.withPipeline(&cobra.Command{
		Use:   "erase PIPELINE DIMENSION KEY...",
		Short: "Scrub a member's values everywhere, and keep its keys",
		Long: "Scrub all the values of one member, for good: from its versions, the private history, bad rows, key maps, aggregates\n" +
			"and replicas. KEY is its natural key, an argument for each column; an empty one is null.",
		Example: "  starload erase pipeline.yaml customer C1042",
		Args:    cobra.MinimumNArgs(3),
	}, func(cmd *cobra.Command, p *pipeline.Pipeline, args []string) error {
		d, key, err := memberOf(p, args[0], args[1:])
		if err != nil {
			return usageError{err}
		}
		r, err := run.New(p, run.Options{Log: a.console.logger()})
		if err != nil {
			return err
		}
		erased, err := r.Erase(cmd.Context(), d, key)
		if erased != (dimension.Erased{}) {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: erased %s and %s\n\nOut of reach:\n  %s\n", d.Name,
				plural(int(erased.Rows), "row"), plural(int(erased.Rejects), "bad row"), strings.Join(run.Copies(p, d), "\n  "))
		}
		return err
	})
}

func memberOf(p *pipeline.Pipeline, name string, texts []string) (*pipeline.Dimension, []arrow.Array, error) {
	var names []string
	for _, d := range p.Dimensions {
		names = append(names, d.Name)
	}
	if !slices.Contains(names, name) {
		return nil, nil, fmt.Errorf("the pipeline has no dimension %q%s", name, settings.Hint(name, names))
	}
	d := p.Dimensions[slices.Index(names, name)]
	switch {
	case d.Calendar != nil:
		return nil, nil, fmt.Errorf("%s is a calendar, which holds only dates", name)
	case d.Manager != "":
		return nil, nil, fmt.Errorf("the pipeline %q manages %s; erase the member there", d.Manager, name)
	case len(texts) != len(d.Key):
		return nil, nil, fmt.Errorf("the key of %s has %s; give an argument for each", name, plural(len(d.Key), "column"))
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
