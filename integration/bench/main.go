// Bench times Starload beside its peers, and checks that they give the same answer. docs/benchmarks.md has the method.
//
// A workload is a few contests. A contender is a step, which is one command and the state that it starts from.
// A state is the result of an earlier step, kept in a site (a folder and a database) and copied for each turn.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

func main() {
	b := &bench{log: log.New(os.Stderr, "", log.Ltime), report: &report{out: os.Stdout, versions: map[string]string{}}}
	b.home, b.postgresURL, b.brokers = inCheckout(".bench"), os.Getenv("STARLOAD_TEST_POSTGRES"), os.Getenv("STARLOAD_TEST_KAFKA")
	flag.Float64Var(&b.scale, "scale", 1, "a fraction or multiple of the stated sizes")
	flag.IntVar(&b.rounds, "rounds", 3, "how many turns each contender gets")
	flag.DurationVar(&b.enough, "enough", time.Minute, "a contender whose turns have taken this long gets no more")
	flag.StringVar(&b.binary, "binary", "", "the starload to time (default: build bin/starload)")
	flag.BoolVar(&b.prepareOnly, "prepare", false, "time nothing: install the peers, and make the data and the starting states")
	flag.BoolVar(&b.show, "show", false, "time nothing: set each contender up, and print its command")
	flag.DurationVar(&b.lasting, "for", 10*time.Minute, "how long the latency workload sends")
	flag.BoolVar(&b.reuse, "reuse", false, "start from states that another build of starload, or other scripts, prepared")
	warehouses := flag.String("warehouse", "duckdb,postgres", "the warehouses, separated by commas")
	contenders := flag.String("contenders", "", "only the rows with these names, separated by commas, such as starload,sql")
	sizes := flag.String("size", "small,large", "the sizes at which the cells of the matrix run, separated by commas")
	docs := flag.Bool("docs", false, "write each cell's latest result into docs/benchmarks.md and its chart, and run nothing")
	clean := flag.Bool("clean", false, "delete the generated data, topics and prepared states, and run nothing")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: go tool task bench -- [flags] [workload…]\n\nWorkloads (default: all): %s\n\n", names())
		flag.PrintDefaults()
	}
	flag.Parse()
	b.prepareOnly = b.prepareOnly || b.show
	comma := func(r rune) bool { return r == ',' }
	b.warehouses, b.contenders = strings.FieldsFunc(*warehouses, comma), strings.FieldsFunc(*contenders, comma)
	b.sizes = strings.FieldsFunc(*sizes, comma)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	chosen, err := choose(flag.Args())
	switch {
	case err != nil:
	case *docs:
		err = b.document()
	case *clean:
		err = b.clean(ctx)
	case b.scale <= 0 || b.rounds < 1 || b.lasting < time.Second:
		err = errors.New("-scale and -rounds must be above 0, and -for at least 1s")
	default:
		err = b.run(ctx, chosen)
	}
	if stop(); err != nil {
		b.log.Fatal(err)
	}
}

func choose(wanted []string) (chosen []workload, err error) {
	if len(wanted) == 0 {
		return workloads, nil
	}
	for _, name := range wanted {
		if name == "matrix" {
			chosen = append(chosen, matrix...)
			continue
		}
		i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("%q is not a workload: put flags first, and then any of %s", name, names())
		}
		chosen = append(chosen, workloads[i])
	}
	return chosen, nil
}

func names() string {
	names := []string{"matrix"}
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return strings.Join(names, ", ")
}
