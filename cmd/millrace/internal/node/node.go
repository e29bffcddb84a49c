// Package node wires a process: its settings, data directory, queue and services.
package node

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/run/monitor"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/secret/encrypted"
	"github.com/millrace-etl/millrace/services/api/accounts"
	"github.com/millrace-etl/millrace/services/connect"
	"github.com/millrace-etl/millrace/services/coordinator"
	"github.com/millrace-etl/millrace/services/reader"
	"github.com/millrace-etl/millrace/services/transform"
	"github.com/millrace-etl/millrace/services/writer"
)

// Node holds what a process has open: the queue, the object store and the connections.
type Node struct {
	settings    Settings
	env         worker.Env // without a tracer, which each role has of its own
	connections *registry.Registry
	keyring     *encrypted.Keyring
	accounts    *accounts.Accounts // with the api role
	welcome     io.Writer
	telemetry   *telemetry.Telemetry
	recorder    *monitor.Recorder
	// Monitor reads what this process and all others on its queue have recorded.
	Monitor  *monitor.Reader
	followUp runFollowUp
	queue    launch.Queue
	terminal connect.Terminal
	closers  []func()
}

// Open connects to NATS or, in embedded mode, takes the data directory. If `millrace serve` holds that,
// the error is a *Served; while a command does, Open calls waiting once and waits.
func Open(ctx context.Context, settings Settings, log *slog.Logger, waiting func()) (*Node, error) {
	n := &Node{settings: settings, env: worker.Env{Log: log}, welcome: io.Discard}
	if err := n.open(ctx, waiting); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

func (n *Node) open(ctx context.Context, waiting func()) error {
	own, err := n.settings.Store()
	if err != nil {
		return err
	}
	n.keyring = n.settings.keyring(own)
	n.env.Secrets = n.keyring
	n.connections = n.settings.connections(n.keyring)
	n.onClose(func() { _ = n.connections.Close() })
	if n.env.Bus, err = n.openBus(ctx, waiting); err != nil {
		return err
	}
	n.onClose(n.env.Bus.Close)
	if n.env.State, err = records.Open(ctx, n.env.Bus); err != nil {
		return err
	}
	n.record()
	n.superviseNATS()
	objects := objectstore.Objects{Own: own, Connect: n.connections.Store, AllowLocal: n.settings.Embedded()}
	n.env.Data = artifacts.New(objects, n.env.State)
	if n.telemetry, err = telemetry.Start(ctx, n.env.Log); err != nil {
		return err
	}
	n.onClose(n.telemetry.Close)
	n.followRuns()
	n.queue = n.Jobs(n.RunService())
	return nil
}

func (n *Node) onClose(undo func()) { n.closers = append(n.closers, undo) }

// Close stops the services and lets go of all that the node holds.
func (n *Node) Close() {
	for _, undo := range slices.Backward(n.closers) {
		undo()
	}
}

func (n *Node) envOf(role contracts.Role) worker.Env {
	env := n.env
	env.Tracer = n.telemetry.Tracer(role)
	env.Log = env.Log.With("role", role)
	env.Python.Allowed = n.settings.AllowCommands
	return env
}

// RunService starts runs and tells of them, for the user of this machine.
func (n *Node) RunService() launch.RunService {
	return launch.RunService{Env: n.envOf(contracts.APIRole), JaegerURL: n.settings.JaegerURL, Queue: n.queue}
}

// HasServer reports whether a `millrace serve` elsewhere would run a job submitted here.
func (n *Node) HasServer(ctx context.Context) (bool, error) {
	if n.settings.Embedded() {
		return false, nil
	}
	return n.env.Bus.HasServer(ctx)
}

// Work runs every service for a command, until Close. It first pauses the runs that a killed command left.
// The terminal may be nil.
func (n *Node) Work(ctx context.Context, terminal connect.Terminal) (launch.RunService, error) {
	if !n.settings.Embedded() {
		n.env.Owner = n.env.Bus.ID()
	}
	runs := n.RunService()
	runs.Connections = n.connections
	interrupted, err := runs.TakeOver(ctx, launch.PauseRuns)
	if err != nil {
		return runs, err
	}
	n.deliverOnClose()
	n.settings.AllowCommands = true // these workers run only their user's job
	n.env.Python.InCommand = true
	n.terminal = terminal
	if err := n.start(contracts.Roles, 0); err != nil {
		return runs, err
	}
	return runs, n.reportInterrupted(ctx, runs, interrupted)
}

// start runs the roles' services until Close, which gives their tasks the grace to finish.
func (n *Node) start(roles []contracts.Role, grace time.Duration) error {
	if err := n.makeScratch(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	var services conc.WaitGroup
	n.onClose(func() {
		stop()
		services.Wait()
	})
	reading := reader.Options{
		Connections: n.connections, Secrets: n.keyring, ChunkSize: n.settings.ChunkSize,
		AllowCommands: n.settings.AllowCommands,
	}
	for _, role := range roles {
		env := n.envOf(role)
		env.Slots = n.settings.Slots
		env.Grace = grace
		switch role {
		case contracts.CoordinatorRole:
			services.Go(func() { coordinator.Serve(ctx, env) })
		case contracts.ReaderRole:
			services.Go(func() { reader.Serve(ctx, env, reading) })
			services.Go(func() { reader.ServePreviews(ctx, env, reading) })
		case contracts.TransformRole:
			services.Go(func() { transform.Serve(ctx, env, n.connections) })
			services.Go(func() { transform.ServePreviews(ctx, env, n.connections) })
		case contracts.WriterRole:
			services.Go(func() { writer.Serve(ctx, env, n.connections, reading.AllowCommands) })
			services.Go(func() { writer.ServePreviews(ctx, env, n.connections) })
		case contracts.ConnectRole:
			services.Go(func() { connect.Serve(ctx, env, n.connectOptions()) })
		case contracts.APIRole: // it takes no tasks
		}
	}
	return nil
}
