package connect_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/program"
	"github.com/millrace-etl/millrace/services/connect"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func anyone(context.Context, string) (contracts.Caller, error) {
	return contracts.Caller{Role: contracts.Editor}, nil
}

func serve(t *testing.T, admit connect.Authenticator) pb.SparkConnectServiceClient {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	options := must(program.WithoutRun(registry.FromEnvironment(nil), t.TempDir()))
	open := func(context.Context, string) (*program.Session, error) { return program.Open(options), nil }
	server := connect.NewServer(t.Context(), open, admit)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { _ = conn.Close() })
	return pb.NewSparkConnectServiceClient(conn)
}

func rangeRequest(rows int64) *pb.ExecutePlanRequest {
	root := &pb.Relation{RelType: &pb.Relation_Range{Range: &pb.Range{End: rows, Step: 1}}}
	reattach := &pb.ExecutePlanRequest_RequestOption_ReattachOptions{ReattachOptions: &pb.ReattachOptions{Reattachable: true}}
	return &pb.ExecutePlanRequest{
		SessionId: uuid.NewString(), OperationId: new(uuid.NewString()), Plan: &pb.Plan{OpType: &pb.Plan_Root{Root: root}},
		RequestOptions: []*pb.ExecutePlanRequest_RequestOption{{RequestOption: reattach}},
	}
}

func drain(stream grpc.ServerStreamingClient[pb.ExecutePlanResponse]) (rows int64, err error) {
	for {
		response, err := stream.Recv()
		if err != nil {
			return rows, err
		}
		rows += response.GetArrowBatch().GetRowCount()
	}
}

func TestAClientThatAttachesAgainGetsEachRowOnce(t *testing.T) {
	client := serve(t, anyone)
	request := rangeRequest(400_000)
	first := must(client.ExecutePlan(t.Context(), request))
	must(first.Recv()) // the schema
	batch := must(first.Recv())
	rest, err := drain(must(client.ReattachExecute(t.Context(), &pb.ReattachExecuteRequest{
		SessionId: request.SessionId, OperationId: request.GetOperationId(), LastResponseId: &batch.ResponseId,
	})))
	if total := batch.GetArrowBatch().GetRowCount() + rest; !errors.Is(err, io.EOF) || total != 400_000 || rest == 0 {
		t.Fatalf("got %d rows, %d of them after attaching again, and %v", total, rest, err)
	}
}

func TestAnInterruptedOperationFails(t *testing.T) {
	client := serve(t, anyone)
	request := rangeRequest(1 << 50)
	stream := must(client.ExecutePlan(t.Context(), request))
	must(stream.Recv())
	must(client.Interrupt(t.Context(), &pb.InterruptRequest{SessionId: request.SessionId, InterruptType: pb.InterruptRequest_INTERRUPT_TYPE_ALL}))
	if _, err := drain(stream); !strings.Contains(err.Error(), "OPERATION_CANCELED") {
		t.Fatal(err)
	}
}

func TestEachCallNeedsTheToken(t *testing.T) {
	client := serve(t, connect.OnlyToken("open"))
	if _, err := drain(must(client.ExecutePlan(t.Context(), rangeRequest(1)))); status.Code(err) != codes.Unauthenticated {
		t.Errorf("a stream without the token: %v", err)
	}
	request := &pb.ConfigRequest{SessionId: uuid.NewString()}
	if _, err := client.Config(t.Context(), request); status.Code(err) != codes.Unauthenticated {
		t.Errorf("a call without the token: %v", err)
	}
	must(client.Config(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer open"), request))
}

func config(id, user string, operation *pb.ConfigRequest_Operation) *pb.ConfigRequest {
	return &pb.ConfigRequest{SessionId: id, UserContext: &pb.UserContext{UserId: user}, Operation: operation}
}

const zoneKey = "spark.sql.session.timeZone"

var (
	inTokyo = []*pb.KeyValue{{Key: zoneKey, Value: new("Asia/Tokyo")}}
	setZone = &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Set{Set: &pb.ConfigRequest_Set{Pairs: inTokyo}}}
	getZone = &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Get{Get: &pb.ConfigRequest_Get{Keys: []string{zoneKey}}}}
)

func TestSessionsAreApart(t *testing.T) {
	client := serve(t, anyone)
	id := uuid.NewString()
	must(client.Config(t.Context(), config(id, "ada", setZone)))
	for _, request := range []*pb.ConfigRequest{config(id, "ada", getZone), config(id, "bo", getZone), config(uuid.NewString(), "ada", getZone)} {
		zone := must(client.Config(t.Context(), request)).GetPairs()[0].GetValue()
		if isSame := request.SessionId == id && request.UserContext.UserId == "ada"; isSame != (zone == "Asia/Tokyo") {
			t.Errorf("%v: the zone is %s", request, zone)
		}
	}
}

func TestARequestPastTheLimitIsRefused(t *testing.T) {
	client := serve(t, connect.OnlyToken("open"))
	request := &pb.ConfigRequest{SessionId: strings.Repeat("x", connect.MaxRequestBytes)}
	if _, err := client.Config(t.Context(), request); status.Code(err) != codes.Unauthenticated {
		t.Errorf("without the token: %.200v", err)
	}
	_, err := client.Config(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer open"), request)
	if status.Code(err) != codes.ResourceExhausted {
		t.Errorf("with the token: %.200v", err)
	}
}

func TestAResultComesInBoundedBatchesAndWaitsForItsClient(t *testing.T) {
	client := serve(t, anyone)
	stream := must(client.ExecutePlan(t.Context(), rangeRequest(1<<50))) // No memory would hold it.
	must(stream.Recv())
	var rows int64
	for range 5 {
		batch := must(stream.Recv()).GetArrowBatch()
		if size := len(batch.GetData()); size < connect.BatchBytes || size > 2*connect.BatchBytes || batch.GetStartOffset() != rows {
			t.Fatalf("a batch of %d bytes starts at row %d, after %d rows", size, batch.GetStartOffset(), rows)
		}
		rows += batch.GetRowCount()
	}
}

// inBubble serves over pipes in memory, so that a test can let hours pass.
func inBubble(t *testing.T, test func(*testing.T, pb.SparkConnectServiceClient)) {
	options := must(program.WithoutRun(registry.FromEnvironment(nil), t.TempDir()))
	synctest.Test(t, func(t *testing.T) {
		open := func(context.Context, string) (*program.Session, error) { return program.Open(options), nil }
		anyone := func(context.Context, string) (contracts.Caller, error) {
			return contracts.Caller{Role: contracts.Editor}, nil
		}
		server := connect.NewServer(t.Context(), open, anyone)
		listener := bufconn.Listen(1 << 16)
		go func() { _ = server.Serve(listener) }()
		defer server.Stop()
		dial := func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
		conn := must(grpc.NewClient("passthrough:///pipe", grpc.WithContextDialer(dial), grpc.WithTransportCredentials(insecure.NewCredentials())))
		defer conn.Close()
		test(t, pb.NewSparkConnectServiceClient(conn))
	})
}

func TestAnIdleSessionExpiresAndIsNotReplacedSilently(t *testing.T) {
	inBubble(t, func(t *testing.T, client pb.SparkConnectServiceClient) {
		id := uuid.NewString()
		request := config(id, "ada", getZone)
		request.ClientObservedServerSideSessionId = &must(client.Config(t.Context(), config(id, "ada", setZone))).ServerSideSessionId
		for range 2 {
			time.Sleep(connect.IdleTimeout - time.Second)
			must(client.Config(t.Context(), request))
		}
		time.Sleep(connect.IdleTimeout + time.Second)
		if _, err := client.Config(t.Context(), request); err == nil || !strings.Contains(err.Error(), "SESSION_CHANGED") {
			t.Fatal(err)
		}
	})
}

func TestAnOperationWhoseClientHasGoneIsReleased(t *testing.T) {
	inBubble(t, func(t *testing.T, client pb.SparkConnectServiceClient) {
		request := rangeRequest(0)
		request.Plan = &pb.Plan{} // Its refusal needs no DuckDB, which could not run in a bubble.
		_, refusal := drain(must(client.ExecutePlan(t.Context(), request)))
		again := &pb.ReattachExecuteRequest{SessionId: request.SessionId, OperationId: request.GetOperationId()}
		time.Sleep(connect.DetachedTimeout - time.Second)
		if _, err := drain(must(client.ReattachExecute(t.Context(), again))); err.Error() != refusal.Error() {
			t.Fatalf("got %v, want %v", err, refusal)
		}
		time.Sleep(connect.DetachedTimeout + time.Second)
		if _, err := drain(must(client.ReattachExecute(t.Context(), again))); !strings.Contains(err.Error(), "OPERATION_NOT_FOUND") {
			t.Fatal(err)
		}
	})
}
