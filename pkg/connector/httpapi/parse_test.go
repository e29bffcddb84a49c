package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

// FuzzParseValues wants the verdict, the compact text and the parts that encoding/json gives, for a text and each start of it.
func FuzzParseValues(f *testing.F) {
	for _, text := range []string{
		` { "a" : [ 1 , -0.5e+10, 2E3 , null , { "b" : [ ] } , [ { } ] ] ,"a b":"x \" \\ \/ \u00e9 \ud800 y", "\u0063": {"d": {"e": true}} } `,
		"{\"a\":1}\r\n{\"a\":\t2} null false\n", `{"a":{"a":{"a":{"a":{"a":{"a":[1, {"a": null}]}}}}}}`, `{"a":1,"a":[2]}`, "[\"\xff é long enough\"]",
		`[1,]`, `{"a":1,}`, `[01]`, `[1.]`, `[.5]`, `[-]`, `[1e]`, `[+1]`, `{a:1}`, `{"a" 1}`, `[1 2]`, `[1}`, `{"a":1]`, `[nul]`, `[NaN]`, `["\x"]`, `["\u12g4"]`,
		"[\"a\tb and some more\"]", "[1,\x002]", "<html>", `"a""b"1-2`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, whole []byte) {
		for end := max(len(whole)-200, 0); end <= len(whole); end++ {
			agreesWithLibrary(t, whole[:end])
		}
	})
}

func TestNestingIsLimited(t *testing.T) {
	for _, depth := range []int{maxNesting, maxNesting + 1} {
		_, err := parseValues([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)))
		if (err != nil) != (depth > maxNesting) {
			t.Errorf("%d levels: %v", depth, err)
		}
	}
}

func agreesWithLibrary(t *testing.T, text []byte) {
	t.Helper()
	values, err := parseValues(text)
	var want []json.RawMessage
	var wantErr error
	for decoder := json.NewDecoder(bytes.NewReader(text)); wantErr == nil; {
		var value json.RawMessage
		wantErr = decoder.Decode(&value)
		want = append(want, value)
	}
	if (err == nil) != errors.Is(wantErr, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) != errors.Is(wantErr, io.ErrUnexpectedEOF) {
		t.Fatalf("%q: got %v, want %v", text, err, wantErr)
	}
	if err == nil && len(values) != len(want)-1 {
		t.Fatalf("%q: got %d values, want %d", text, len(values), len(want)-1)
	}
	for i, value := range values {
		sameValue(t, value, want[i])
	}
}

func sameValue(t *testing.T, got *node, want json.RawMessage) {
	t.Helper()
	var compact bytes.Buffer
	if err := json.Compact(&compact, want); err != nil || !bytes.Equal(got.bytes(), compact.Bytes()) {
		t.Fatalf("got %q, want %q (%v)", got.bytes(), compact.Bytes(), err)
	}
	var members map[string]json.RawMessage
	var items []json.RawMessage
	_ = json.Unmarshal(want, &members) // It stays empty for any other kind of value.
	_ = json.Unmarshal(want, &items)
	if len(got.object()) != len(members) || len(got.list()) != len(items) {
		t.Fatalf("%q: got %d members and %d items", want, len(got.object()), len(got.list()))
	}
	for key, member := range members {
		sameValue(t, got.object()[key], member)
	}
	for i, item := range items {
		sameValue(t, got.list()[i], item)
	}
}
