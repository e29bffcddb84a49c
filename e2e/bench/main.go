// Command bench times Millrace beside the best tool for each kind of work, and fails unless both give the same rows.
// docs/benchmarks.md describes its use, and workloads.go lists what it runs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// options are the command's flags.
type options struct {
	only, millrace, cache, keep      string
	scale                            float64
	runs                             int
	list, withPeers, withSpark, hold bool
}

// bench is what all workloads share.
type bench struct {
	options
	root, folders string // the repository, and the parent of the workloads' folders
	started       startedServers
	figures       []figure
}

func main() {
	var o options
	flag.StringVar(&o.only, "only", "", "run the workloads whose group/name matches this regular expression")
	flag.BoolVar(&o.list, "list", false, "print the chosen workloads' names and run nothing")
	flag.Float64Var(&o.scale, "scale", 1, "multiply the size of the data by this")
	flag.IntVar(&o.runs, "runs", 0, "how often each contender runs (default: 2 to 5, by workload)")
	flag.BoolVar(&o.withPeers, "peers", true, "run the other tools too, and compare their rows with Millrace's")
	flag.BoolVar(&o.withSpark, "spark", true, "count Spark among the peers, installing it on first use")
	flag.StringVar(&o.millrace, "millrace", "", "the binary to measure (default: a build of this checkout)")
	flag.StringVar(&o.cache, "data", "", "the folder that keeps generated data (default: in the user's cache)")
	flag.StringVar(&o.keep, "keep", "", "leave each workload's job, data and scripts in a folder below this one")
	flag.BoolVar(&o.hold, "hold", false, "keep the servers up at the end until interrupted, for the scripts of -keep")
	flag.Parse()
	o.withSpark = o.withSpark && o.withPeers
	log.SetFlags(0)
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	if o.scale <= 0 {
		return errors.New("-scale must be above 0")
	}
	chosen, err := choose(o.only)
	if err != nil {
		return err
	}
	if o.list {
		for _, w := range chosen {
			fmt.Println(w.name)
		}
		return nil
	}
	b, err := newBench(o)
	if err != nil {
		return err
	}
	defer b.close()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err = b.runAll(ctx, chosen)
	if o.hold {
		log.Printf("the servers stay up until Ctrl-C or `kill %d`", os.Getpid())
		<-ctx.Done()
	}
	return err
}

func newBench(o options) (b *bench, err error) {
	b = &bench{options: o, folders: o.keep}
	if b.root, err = servers.Root(); err != nil {
		return nil, err
	}
	if b.millrace == "" {
		if b.millrace, err = servers.Millrace(); err != nil {
			return nil, err
		}
	}
	if b.cache == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		b.cache = filepath.Join(cache, "millrace", "bench-data")
	}
	if b.keep == "" {
		if b.folders, err = os.MkdirTemp("", "millrace-bench-"); err != nil {
			return nil, err
		}
	}
	// Commands run in the workloads' folders, where a relative path would lead elsewhere.
	for _, path := range []*string{&b.millrace, &b.cache, &b.folders} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *bench) close() {
	b.started.stop()
	if b.keep == "" {
		_ = os.RemoveAll(b.folders) // a leftover in the temporary folder changes no figure
	}
}

// runAll goes on after a workload fails, so that one fault does not cost the other figures.
func (b *bench) runAll(ctx context.Context, chosen []workload) error {
	var failed []string
	for _, w := range chosen {
		err := b.runWorkload(ctx, w)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			log.Printf("%s failed: %v", w.name, err)
			failed = append(failed, w.name)
		}
	}
	printFigures(b.figures)
	if len(failed) > 0 {
		return fmt.Errorf("these workloads failed: %v", failed)
	}
	return nil
}
