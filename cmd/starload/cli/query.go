package cli

import (
	"bufio"
	"encoding/csv"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func (a *app) queryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "query PIPELINE SQL",
		Short:   "Run SQL on the pipeline's warehouse",
		Example: `  starload query pipeline.yaml "select * from dim_customer_current"`,
		Args:    cobra.ExactArgs(2),
	}
	asCSV := command.Flags().Bool("csv", false, "print CSV, with each value exactly as it is, for other programs")
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, args []string) error {
		result := &result{out: bufio.NewWriter(cmd.OutOrStdout()), asCSV: *asCSV}
		err := a.withWarehouse(cmd.Context(), p, func(w sdk.Warehouse) error { return w.Query(cmd.Context(), args[0], result.add) })
		if err != nil {
			return err
		}
		return result.flush()
	})
}

// pageRows is the most rows that are held back to align them. A longer result is printed in pages.
const pageRows = 10_000

// result prints a query's rows.
type result struct {
	table
	out     *bufio.Writer
	asCSV   bool
	printed bool
}

func (r *result) add(batch arrow.RecordBatch) error {
	vectors := column.Views(batch.Columns())
	for c := len(r.header); c < len(vectors); c++ {
		kind := vectors[c].Type.Kind
		r.header = append(r.header, batch.ColumnName(c))
		r.numeric = append(r.numeric, kind.IsInteger() || kind == column.Decimal || kind == column.Double)
	}
	for i := range int(batch.NumRows()) {
		row := make([]string, len(vectors))
		for c, v := range vectors {
			if !v.IsNull(i) {
				row[c] = string(v.Format(nil, i))
			}
		}
		r.rows = append(r.rows, row)
	}
	if len(r.rows) < pageRows {
		return nil
	}
	return r.flush()
}

func (r *result) flush() (err error) {
	if r.header == nil || r.printed && len(r.rows) == 0 {
		return nil
	}
	if r.asCSV {
		err = r.writeCSV()
	} else {
		_, err = fmt.Fprint(r.out, &r.table)
	}
	if r.rows, r.printed = nil, true; err != nil {
		return err
	}
	return r.out.Flush()
}

func (r *result) writeCSV() error {
	rows, out := r.rows, csv.NewWriter(r.out)
	if !r.printed {
		rows = append([][]string{r.header}, rows...)
	}
	for _, row := range rows {
		if len(row) == 1 && row[0] == "" { // unquoted, it would be an empty line, which readers skip
			out.Flush()
			fmt.Fprintln(r.out, `""`)
		} else if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
