package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// clusterReplicas is the fewest replicas with which a stream outlives the loss of a server.
const clusterReplicas = 3

// The refusals of JetStream that its client has no names for.
var (
	errNoStorage     = apiError(server.JSStorageResourcesExceededErr)
	errNotClustered  = apiError(server.JSStreamReplicasNotSupportedErr)
	errNoPlacement   = apiError(server.JSClusterNoPeersErrF)
	errNoLeader      = apiError(server.JSClusterNotAvailErr)
	errStreamOffline = apiError(server.JSStreamOfflineErr)
)

func apiError(code server.ErrorIdentifier) error {
	return &jetstream.APIError{ErrorCode: jetstream.ErrorCode(code)}
}

// lacksStorage reports whether a stream was refused for its size. A cluster says so only in the error's text.
func lacksStorage(err error) bool {
	return errors.Is(err, errNoStorage) ||
		errors.Is(err, errNoPlacement) && strings.Contains(err.Error(), "insufficient storage")
}

// stream opens a stream, and creates it if it is missing.
func (b *Bus) stream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := b.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = b.createStream(ctx, config)
	} else if err == nil {
		stream, err = b.alignStream(ctx, stream)
	}
	switch {
	case err == nil:
		b.opened.Store(config.Name, true)
	case errors.Is(err, errNotClustered):
		err = fmt.Errorf("MILLRACE_NATS_REPLICAS is %d, but this NATS is a single server; unset it", b.replicas)
	case errors.Is(err, errNoPlacement):
		// The cluster's other servers may still be starting.
		err = retryable.Outage(fmt.Errorf("the cluster cannot keep %d replicas of %s; start that many servers, "+
			"or lower MILLRACE_NATS_REPLICAS: %w", b.wantedReplicas(), config.Name, err))
	}
	return stream, b.markOutage(err)
}

func (b *Bus) wantedReplicas() int {
	if b.conn.ConnectedClusterName() == "" && b.Connected() || b.Embedded() {
		return cmp.Or(b.replicas, 1)
	}
	return cmp.Or(b.replicas, clusterReplicas)
}

func (b *Bus) createStream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	config.Replicas = b.wantedReplicas()
	stream, err := b.js.CreateStream(ctx, config)
	if b.replicas == 0 && errors.Is(err, errNotClustered) { // A single server can have a cluster's name.
		config.Replicas = 1
		return b.js.CreateStream(ctx, config)
	}
	return stream, err
}

// alignStream gives an existing stream the replicas that were asked for, if any. It also turns direct reads off,
// since they let a replica that lags answer with an old value. All else stays as the operator set it.
func (b *Bus) alignStream(ctx context.Context, stream jetstream.Stream) (jetstream.Stream, error) {
	config := stream.CachedInfo().Config
	replicas := cmp.Or(b.replicas, config.Replicas)
	if replicas == config.Replicas && !config.AllowDirect {
		return stream, nil
	}
	rescaled := replicas != config.Replicas
	config.Replicas = replicas
	config.AllowDirect = false
	stream, err := b.js.UpdateStream(ctx, config)
	if err != nil || !rescaled || config.Name != queueStream {
		return stream, err
	}
	// The update has shown that the cluster can place the replicas. But the consumers of a stream that gained
	// replicas can be left without a leader when a server is lost, even once the stream itself has caught up.
	// So the queues begin anew, and the coordinators rebuild their messages from the runs' records.
	if err := b.js.DeleteStream(ctx, queueStream); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, err
	}
	return b.js.CreateStream(ctx, config)
}

// Unreplicated names the streams of Millrace that a cluster would lose with one of its servers, unless the number
// of replicas was asked for.
func (b *Bus) Unreplicated(ctx context.Context) (names []string, err error) {
	if b.replicas != 0 || b.wantedReplicas() == 1 {
		return nil, nil
	}
	streams := b.js.ListStreams(ctx)
	for info := range streams.Info() {
		name := info.Config.Name
		ours := name == queueStream || name == journalStream || strings.HasPrefix(name, "KV_millrace_")
		if ours && info.Cluster != nil && info.Cluster.Name != "" && info.Config.Replicas < clusterReplicas {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, streams.Err()
}

// replicasCurrent reports whether every replica of a stream has caught up with its leader. Only then may it be
// read through a consumer with one replica, which NATS places on any of them.
func replicasCurrent(info *jetstream.StreamInfo) bool {
	lags := func(replica *jetstream.PeerInfo) bool { return !replica.Current || replica.Offline }
	return info.Cluster == nil || !slices.ContainsFunc(info.Cluster.Replicas, lags)
}

// markOutage marks err as an outage if the server is unreachable or its cluster has no leader, and leaves the
// server's other refusals as they are.
func (b *Bus) markOutage(err error) error {
	leaderless := errors.Is(err, errNoLeader) || errors.Is(err, errStreamOffline)
	if err != nil && (leaderless || !b.Connected() || errors.Is(err, context.DeadlineExceeded)) {
		return retryable.Outage(err)
	}
	return err
}
