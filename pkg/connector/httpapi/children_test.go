package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// fetchEach reads for rows whose one column, v, has these values in JSON. Each line starts with its parent's position.
func fetchEach(scratch string, read contracts.HTTPRead, values ...string) (o outcome) {
	read.ForEach = "parents"
	rows := func(yield func(Row, error) bool) {
		for _, value := range values {
			if !yield(Row{"v": json.RawMessage(value)}, nil) {
				return
			}
		}
	}
	request := Request{Read: read, Secrets: secret.FromEnvironment([]string{"MILLRACE_SECRET_KEY=" + testKey})}
	parents := Parents{Count: int64(len(values)), Rows: rows, Parallelism: 4, Scratch: scratch}
	o.notes, o.err = FetchEach(context.Background(), request, parents, func(child Child) error {
		content, err := io.ReadAll(child.Content)
		o.lines += fmt.Sprintf("%d:%s", child.Parent, content)
		return err
	})
	return o
}

func numbers(count int) (values []string) {
	for i := range count {
		values = append(values, fmt.Sprint(i))
	}
	return values
}

func TestARowsValueStaysInItsPlace(t *testing.T) {
	var got atomic.Value
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		segments := strings.Split(r.URL.EscapedPath(), "/")
		segment, _ := url.PathUnescape(segments[2])
		got.Store([]string{fmt.Sprint(len(segments)), segment, r.URL.Query().Encode(), r.Header.Get("X-Row"), string(body)})
		say(w, "[]")
	})
	v := RowText("v")
	scratch := t.TempDir()
	pieces := rapid.SampledFrom([]string{
		"a", "/", "?", "#", "%", "%2F", "..", "&", "=", "+", " ", `"`, `\`, "é", "<", ";", "@", "${secrets.key}", keyReference, v,
	})
	rapid.Check(t, func(t *rapid.T) {
		value := "x" + strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "") + "y"
		body := rapid.SampledFrom([][3]string{
			{"application/json", `{"a":"<` + v + `>","b":` + RowJSON("v") + "}", `{"a":` + Quote("<"+value+">") + `,"b":` + Quote(value) + "}"},
			{"application/x-www-form-urlencoded", `{"a":` + RowJSON("v") + "}", "a=" + url.QueryEscape(value)},
			{"application/x-www-form-urlencoded", "a=" + v, "a=" + url.QueryEscape(value)},
			{"text/plain", "a " + v, "a " + value},
		}).Draw(t, "body")
		o := fetchEach(scratch, contracts.HTTPRead{
			URL: address + "/städte/" + v + "/orders?p=" + v, Query: map[string][]string{"q": {v}, "key": {keyReference}},
			Headers: map[string]string{"X-Row": v, "Content-Type": body[0]}, Body: contracts.HTTPBody(body[1]),
		}, Quote(value))
		want := []string{"4", value, url.Values{"p": {value}, "q": {value}, "key": {testKey}}.Encode(), value, body[2]}
		if sent, _ := got.Load().([]string); o.err != nil || !slices.Equal(sent, want) {
			t.Fatalf("sent %q, %v; want %q", sent, o.err, want)
		}
	})
}

func TestValuesThatNoRequestCanHold(t *testing.T) {
	address := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	v := RowText("v")
	inPath := contracts.HTTPRead{URL: address + "/a/" + v}
	inQuery := contracts.HTTPRead{URL: address, Query: map[string][]string{"q": {v}}}
	inHeader := contracts.HTTPRead{URL: address, Headers: map[string]string{"X-Row": v}}
	inForm := contracts.HTTPRead{
		URL: address, Headers: map[string]string{"Content-Type": "application/x-www-form-urlencoded"}, Body: contracts.HTTPBody(`{"a":` + RowJSON("v") + "}"),
	}
	for _, c := range []struct {
		read           contracts.HTTPRead
		value, message string
	}{
		{inPath, `".."`, `row 1 of parents (v = ".."): ${row.v}: this value would lead out`},
		{inPath, `"."`, "would lead out"},
		{inPath, `""`, "it is empty"},
		{inPath, `null`, "it is NULL"},
		{inPath, `[1]`, "cannot stand within text"},
		{inQuery, `null`, "it is NULL"},
		{inQuery, `[]`, "the array is empty"},
		{inQuery, `[1,null]`, "an item: it is NULL"},
		{inHeader, `"a\r\nb: c"`, "line break"},
		{inHeader, `"a "`, "ends with a space"},
		{inForm, `null`, "it is NULL"},
	} {
		fetchEach(t.TempDir(), c.read, c.value).fails(t, c.message)
	}
}

func TestARowsCredentialStaysOutOfMessages(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.Header.Get("Authorization"), http.StatusForbidden)
	})
	read := contracts.HTTPRead{URL: address, Headers: map[string]string{"Authorization": "Token " + RowText("v")}}
	o := fetchEach(t.TempDir(), read, `"tenant-0123456789"`)
	o.fails(t, "row 1 of parents: page 1")
	if strings.Contains(o.err.Error(), "0123456789") {
		t.Error(o.err)
	}
}

func TestChildrenComeInTheOrderOfTheirParents(t *testing.T) {
	lastAsked := make(chan struct{})
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch id := r.URL.Path[1:]; {
		case r.FormValue("offset") != "0" || id == "3":
			say(w, "[]")
		case id == "0": // It holds up none of the others.
			<-lastAsked
			say(w, "[0,0]")
		case id == "6":
			close(lastAsked)
			fallthrough
		default:
			say(w, "[%s]", id)
		}
	})
	read := contracts.HTTPRead{URL: address + "/" + RowText("v"), Paginate: &contracts.Paginate{Type: contracts.OffsetPaging}}
	fetchEach(t.TempDir(), read, numbers(7)...).gives(t, "0:0\n0\n1:1\n2:2\n4:4\n5:5\n6:6\n")
	fetchEach(t.TempDir(), read).gives(t, "")
}

func TestOnlyAFirstPageThatIsNotFoundIsSkipped(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/1" && r.FormValue("offset") == "0" {
			say(w, "[1]")
			return
		}
		http.NotFound(w, r)
	})
	read := contracts.HTTPRead{
		URL: address + "/" + RowText("v"), Paginate: &contracts.Paginate{Type: contracts.OffsetPaging}, NotFound: contracts.SkipNotFound,
	}
	fetchEach(t.TempDir(), read, "0").gives(t, "")
	fetchEach(t.TempDir(), read, "0", "1").fails(t, "row 2 of parents (v = 1): page 2 of")
	read.Auth = &contracts.HTTPAuth{Type: contracts.OAuth2Auth, TokenURL: address + "/token", ClientID: "me", ClientSecret: keyReference}
	fetchEach(t.TempDir(), read, "0").fails(t, "cannot get a token")
}

func TestChildrenShareOneTokenAndItsRenewal(t *testing.T) {
	var issued atomic.Int64
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token":
			w.Header().Set("Content-Type", "application/json")
			say(w, `{"access_token": "token-%d"}`, issued.Add(1))
		case len(r.URL.Path) > 2 && r.Header.Get("Authorization") == "Bearer token-1":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			say(w, "[]")
		}
	})
	auth := &contracts.HTTPAuth{Type: contracts.OAuth2Auth, TokenURL: address + "/token", ClientID: "me", ClientSecret: keyReference}
	fetchEach(t.TempDir(), contracts.HTTPRead{URL: address + "/" + RowText("v"), Auth: auth}, numbers(30)...).gives(t, "")
	if issued.Load() != 2 {
		t.Errorf("%d tokens were issued", issued.Load())
	}
}

func TestChildrenShareOneRate(t *testing.T) {
	address := serveBodies(t, "[]")
	began := time.Now()
	fetchEach(t.TempDir(), contracts.HTTPRead{URL: address + "/" + RowText("v"), Rate: "100/s"}, numbers(11)...).gives(t, "")
	if took := time.Since(began); took < 100*time.Millisecond {
		t.Errorf("11 requests took %s", took)
	}
}

func TestAPauseThatOneClientIsAskedForHoldsBackTheOthers(t *testing.T) {
	address := serveInTurn(t, canned{status: http.StatusTooManyRequests, headers: []string{"Retry-After", "600"}}, canned{body: "[]"})
	asleep := make(chan struct{})
	throttled, err := newClient(Request{Read: contracts.HTTPRead{URL: address}, Secrets: secret.FromEnvironment(nil)})
	if err != nil {
		t.Fatal(err)
	}
	defer throttled.http.CloseIdleConnections()
	throttled.pace.shared = true
	other := *throttled
	throttled.sleep = func(context.Context, time.Duration) error {
		close(asleep)
		return context.Canceled
	}
	var waited time.Duration
	other.sleep = func(_ context.Context, pause time.Duration) error {
		waited += pause
		return nil
	}
	accept := func(*reply) error { return nil }
	var first sync.WaitGroup
	first.Go(func() { _, _ = throttled.get(t.Context(), throttled.first, accept) })
	<-asleep
	if _, err := other.get(t.Context(), other.first, accept); err != nil || waited < 5*time.Minute {
		t.Errorf("the other client waited %s, %v", waited, err)
	}
	first.Wait()
}

func TestAReplyMayNameItsParent(t *testing.T) {
	read := contracts.HTTPRead{URL: serveBodies(t, `{"customer_id": 7, "orders": [1]}`) + "/" + RowText("v"), Records: "orders"}
	fetchEach(t.TempDir(), read, "7").gives(t, "0:1\n")
	fetchEach(t.TempDir(), read, "8").fails(t, "more pages may follow")
	for _, key := range []string{"total", "last_id", "pages", "cursor", "next"} {
		read.URL = serveBodies(t, `{"`+key+`": 7, "orders": [1]}`) + "/" + RowText("v")
		fetchEach(t.TempDir(), read, "7").fails(t, "follow")
	}
}
