package sparktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// Oracle is a connection to the real Spark that e2e/spark/oracle.sh starts.
type Oracle struct {
	conn    net.Conn
	replies *json.Decoder
	tables  string
}

// Dial connects to Spark, for which each NAME.parquet in the folder becomes the table NAME.
func Dial(tables string) (*Oracle, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	if tables, err = filepath.Abs(tables); err != nil {
		return nil, err
	}
	socket := cmp.Or(os.Getenv("MILLRACE_SPARK_ORACLE"), filepath.Join(cache, "millrace", "spark-oracle.sock"))
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, fmt.Errorf("start Spark with e2e/spark/oracle.sh: %w", err)
	}
	return &Oracle{conn: conn, replies: json.NewDecoder(conn), tables: tables}, nil
}

// Ask returns Spark's answer. That Spark fails on the query is an answer, not an error.
func (o *Oracle) Ask(question Question) (Answer, error) {
	request := struct {
		Question
		Tables string `json:"tables"`
	}{question, o.tables}
	if err := json.NewEncoder(o.conn).Encode(request); err != nil {
		return Answer{}, fmt.Errorf("ask Spark %s: %w", question, err)
	}
	var answer Answer
	if err := o.replies.Decode(&answer); err != nil {
		return Answer{}, fmt.Errorf("read Spark's answer to %s: %w", question, err)
	}
	return answer, nil
}

// Close ends the connection and leaves Spark running.
func (o *Oracle) Close() error { return o.conn.Close() }
