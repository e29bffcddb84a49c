package spark

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/millrace-etl/millrace/pkg/platform/netguard"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const (
	service = "/spark.connect.SparkConnectService/"
	// largestReply is the largest message that Spark sends by default.
	largestReply = 128 << 20
	// releaseTimeout is how long a cluster may take to stop a session's work.
	releaseTimeout = 10 * time.Second
)

// session holds settings and temporary views on the cluster.
type session struct {
	*Cluster
	conn *grpc.ClientConn
	id   string
	// serverID makes a server that has restarted refuse the next call, rather than run it without the settings.
	serverID string
}

func dial(ctx context.Context, address string) (net.Conn, error) {
	return (&net.Dialer{Control: netguard.Control}).DialContext(ctx, "tcp", address)
}

func (c *Cluster) inSession(ctx context.Context, settings map[string]string, work func(*session) error) error {
	transport := insecure.NewCredentials()
	if c.secure {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	conn, err := grpc.NewClient("passthrough:///"+c.address, grpc.WithTransportCredentials(transport),
		grpc.WithContextDialer(dial),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(codec{}), grpc.MaxCallRecvMsgSize(largestReply)))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	s := &session{Cluster: c, conn: conn, id: uuid.NewString()}
	// Spark would otherwise expand ${…} in the text, and in the values of parameters.
	set := one(1, pair("spark.sql.variable.substitute", "false"))
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		set = set.with(1, pair(name, settings[name]))
	}
	reply, err := s.call(ctx, "Config", s.request().with(3, one(1, set)))
	if err != nil {
		return err
	}
	s.serverID = string(reply.at(4))
	defer s.release(ctx)
	return work(s)
}

// release stops whatever the session is running, and forgets it. If that fails, Spark does so once the session has been
// idle.
func (s *session) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_, _ = s.call(ctx, "Interrupt", s.request().withInt(4, 1)) // INTERRUPT_TYPE_ALL
	_, _ = s.call(ctx, "ReleaseSession", s.request())
}

// request starts any request, with session_id and user_context.
func (s *session) request() message { return text(1, s.id).with(2, text(1, s.user)) }

// sameServer is request with client_observed_server_side_session_id, whose number varies.
func (s *session) sameServer(number protowire.Number) message {
	if s.serverID == "" {
		return s.request()
	}
	return s.request().withText(number, s.serverID)
}

func (s *session) withCredentials(ctx context.Context) context.Context {
	ctx = metadata.AppendToOutgoingContext(ctx, s.headers...)
	if s.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+s.token)
}

func (s *session) call(ctx context.Context, method string, request message) (reply message, err error) {
	err = s.conn.Invoke(s.withCredentials(ctx), service+method, request, &reply)
	return reply, s.explain(ctx, err)
}

func (s *session) analyse(ctx context.Context, question message) (message, error) {
	return s.call(ctx, "AnalyzePlan", append(s.sameServer(17), question...))
}

// execute runs a Plan to its end, and gives each ExecutePlanResponse to take, which may be nil.
//
// The execution is reattachable: Spark ends its stream every few minutes, and stops the work unless it is asked for
// the rest. Otherwise the work of a worker that has died would go on.
func (s *session) execute(ctx context.Context, plan message, take func(message) error) error {
	operation, reattachable := uuid.NewString(), one(1, message{}.withInt(1, 1))
	method := "ExecutePlan"
	request := s.sameServer(8).with(3, plan).withText(4, "millrace").with(5, reattachable).withText(6, operation)
	var last []string // the id of the last response
	for complete := false; !complete; {
		err := s.stream(ctx, method, request, func(reply message) error {
			last = []string{string(reply.at(13))}
			complete = complete || reply.at(14) != nil // result_complete
			if take == nil {
				return nil
			}
			return take(reply)
		})
		if err != nil {
			return err
		}
		method, request = "ReattachExecute", s.sameServer(6).withText(3, operation).withText(5, last...)
	}
	return nil
}

func (s *session) stream(ctx context.Context, method string, request message, take func(message) error) error {
	streaming, stop := context.WithCancel(s.withCredentials(ctx))
	defer stop()
	stream, err := s.conn.NewStream(streaming, &grpc.StreamDesc{ServerStreams: true}, service+method)
	if err != nil {
		return s.explain(ctx, err)
	}
	if err := stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
		return s.explain(ctx, err)
	}
	_ = stream.CloseSend() // a failure shows in what is received
	for {
		var reply message
		if err := stream.RecvMsg(&reply); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return s.explain(ctx, err)
		}
		if err := take(reply); err != nil {
			return err
		}
	}
}

func (s *session) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	refusal := status.Convert(err)
	said, _, _ := strings.Cut(refusal.Message(), ";\n") // the plan follows
	said = strings.TrimSpace(said)
	if s.token != "" {
		said = strings.ReplaceAll(said, s.token, "[secret]")
	}
	switch code := refusal.Code(); {
	case code == codes.Unavailable:
		return retryable.Mark(fmt.Errorf("cannot reach Spark at %s: %s; "+
			"check that its Connect server is up, and whether it wants use_ssl=true", s.address, said))
	case strings.HasPrefix(said, "[INVALID_HANDLE."):
		return retryable.Mark(fmt.Errorf("the session on Spark at %s was lost, as by a restart or a long silence: %s",
			s.address, said))
	case code == codes.Unauthenticated, code == codes.PermissionDenied:
		return fmt.Errorf("the Spark at %s refused the token: %s; give it in the URL, as in sc://host:15002/;token=TOKEN",
			s.address, said)
	case code == codes.Unimplemented:
		return fmt.Errorf("%s is no Spark Connect server: %s; check the port, which is 15002 by default", s.address, said)
	default:
		return fmt.Errorf("from Spark: %s", said)
	}
}
