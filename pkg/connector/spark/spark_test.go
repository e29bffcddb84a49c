package spark

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

func open(address string) (*Cluster, error) {
	location, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	return Open(location)
}

func TestOpen(t *testing.T) {
	for address, want := range map[string]string{
		"sc://spark": "{spark:15002 millrace  false [] }",
		"sc://spark:443/;token=a%3Bb;X-Cluster=7":     "{spark:443 millrace a;b true [x-cluster 7] }",
		"sc://spark/;token=t;use_ssl=false;user_id=u": "{spark:15002 u t false [] }",
		"sc://localhost/;token=t;store=s3://b/p/":     "{localhost:15002 millrace t false [] s3://b/p}",
	} {
		if cluster, err := open(address); err != nil || fmt.Sprint(*cluster) != want {
			t.Errorf("%s: got %v, %v; want %s", address, cluster, err, want)
		}
	}
	for _, address := range []string{
		"sc://", "sc://u:sesame@spark", "sc://spark/sesame", "sc://spark/?token=sesame", "sc://spark/;sesame", "sc://spark/;use_ssl=sesame",
	} {
		if _, err := open(address); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: got %v, want a refusal that repeats none of it", address, err)
		}
	}
}

func TestAClusterThatHangsUpIsTriedAgain(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	cluster, err := open("sc://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	if err := cluster.Exec(t.Context(), "DROP TABLE t", nil, "UTC"); !retryable.Is(err) {
		t.Errorf("no statement was sent, and the error is final: %v", err)
	}
	if err := cluster.Exec(t.Context(), "DROP TABLE t; SELECT :typo", nil, "UTC"); err == nil || !strings.Contains(err.Error(), "unknown parameter :typo") {
		t.Errorf("got %v before connecting, want the unknown parameter", err)
	}
}

func TestPingRefusesSparkBefore4(t *testing.T) {
	for release, accepted := range map[string]bool{"3.5.6": false, "3.4.1-amzn-0": false, "": false, "4.0.0-preview2": true, "10.1.0": true} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		server := grpc.NewServer(grpc.ForceServerCodec(codec{}), grpc.UnknownServiceHandler(func(_ any, call grpc.ServerStream) error {
			return errors.Join(call.RecvMsg(new(message)), call.SendMsg(one(8, text(1, release))))
		}))
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)
		cluster, err := open("sc://" + listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		version, err := cluster.Ping(t.Context())
		refused := err != nil && !retryable.Is(err) && strings.Contains(err.Error(), "needs 4.0 or later")
		if accepted && (err != nil || version != "Spark "+release) || !accepted && !refused {
			t.Errorf("%q: got %q, %v", release, version, err)
		}
	}
}

// FuzzReplies gives whatever a server might send to all that reads it. None may panic, or give rows without end.
func FuzzReplies(f *testing.F) {
	f.Add([]byte(one(1, text(1, "id").with(2, one(20, one(1, one(7, nil)))))))
	f.Add(
		[]byte("\xff\xff\xff\xff\x20\x00\x00\x00\x10\x00\x00\x00\x0c\x00\x10\x00\x00\x00\x04\x00\x08\x00\x00\x00\x0c\x00\x00\x00\x03\x00\x00\x00\x04\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		fieldsOf(reply, 0)
		rows := 0
		_ = eachRow(reply, 1, func([]*string) error {
			rows++
			if rows > 8*len(reply)*len(reply) {
				t.Fatalf("%d rows from %d bytes", rows, len(reply))
			}
			return nil
		})
	})
}
