package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

// maxReplicas is NATS's own limit.
const maxReplicas = 5

func readNATS() (config bus.Config, err error) {
	config = bus.Config{
		URLs:            os.Getenv("MILLRACE_NATS_URL"),
		CredentialsFile: os.Getenv("MILLRACE_NATS_CREDS"),
		CAFile:          os.Getenv("MILLRACE_NATS_CA"),
		CertFile:        os.Getenv("MILLRACE_NATS_CERT"),
		KeyFile:         os.Getenv("MILLRACE_NATS_KEY"),
	}
	if (config.CertFile == "") != (config.KeyFile == "") {
		return config, errors.New("a client certificate takes both MILLRACE_NATS_CERT and MILLRACE_NATS_KEY")
	}
	if text := os.Getenv("MILLRACE_NATS_REPLICAS"); text != "" {
		config.Replicas, err = strconv.Atoi(text)
		if err != nil || config.Replicas < 1 || config.Replicas > maxReplicas {
			return config, fmt.Errorf("MILLRACE_NATS_REPLICAS takes a number from 1 to %d, not %q", maxReplicas, text)
		}
	}
	return config, nil
}

// checkNATSFiles names a setting whose file cannot be read. It leaves the value out of the error, since that may
// be the file's secret text in place of its path.
func checkNATSFiles(config bus.Config) error {
	for _, file := range []struct{ variable, path string }{
		{"MILLRACE_NATS_CREDS", config.CredentialsFile},
		{"MILLRACE_NATS_CA", config.CAFile},
		{"MILLRACE_NATS_CERT", config.CertFile},
		{"MILLRACE_NATS_KEY", config.KeyFile},
	} {
		if file.path == "" {
			continue
		}
		if _, err := os.ReadFile(file.path); err != nil {
			return fmt.Errorf("%s takes the path of a file that can be read: %w", file.variable, errors.Unwrap(err))
		}
	}
	return nil
}

// openBus connects to NATS or, in embedded mode, takes the data directory and starts NATS there.
func (n *Node) openBus(ctx context.Context, waiting func()) (*bus.Bus, error) {
	if n.settings.Embedded() {
		if err := n.lockDataDir(ctx, waiting); err != nil {
			return nil, err
		}
		return bus.Embed(ctx, filepath.Join(n.settings.DataDir, "nats"))
	}
	if err := checkNATSFiles(n.settings.NATS); err != nil {
		return nil, err
	}
	return bus.Dial(ctx, n.settings.NATS)
}

// superviseNATS keeps an embedded NATS taking writes, until Close.
func (n *Node) superviseNATS() {
	ctx, stop := context.WithCancel(context.Background())
	var supervisor conc.WaitGroup
	supervisor.Go(func() { n.env.Bus.Supervise(ctx, n.env.Log) })
	n.onClose(func() {
		stop()
		supervisor.Wait()
	})
}

// warnOfUnreplicatedStreams is only advice, so a failure to list the streams is ignored.
func (n *Node) warnOfUnreplicatedStreams(ctx context.Context) {
	streams, err := n.env.Bus.Unreplicated(ctx)
	if err == nil && len(streams) > 0 {
		n.env.Log.Warn("these streams stop when one server of the NATS cluster does; "+
			"set MILLRACE_NATS_REPLICAS=3 to replicate them", "streams", strings.Join(streams, ", "))
	}
}
