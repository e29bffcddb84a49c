package httpapi

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// ways are all those in which a read can carry a key.
func ways(address, key, keyInURL string) map[string]contracts.HTTPRead {
	return map[string]contracts.HTTPRead{
		"bearer":  {URL: address, Auth: &contracts.HTTPAuth{Type: contracts.BearerAuth, Token: key}},
		"basic":   {URL: address, Auth: &contracts.HTTPAuth{Type: contracts.BasicAuth, Username: "ada", Password: key}},
		"user":    {URL: address, Auth: &contracts.HTTPAuth{Type: contracts.BasicAuth, Username: key}},
		"header":  {URL: address, Auth: &contracts.HTTPAuth{Type: contracts.APIKeyAuth, Key: key}},
		"param":   {URL: address, Auth: &contracts.HTTPAuth{Type: contracts.APIKeyAuth, Key: key, Param: "wskey"}},
		"headers": {URL: address, Headers: map[string]string{"X-API-Key": key}},
		"query":   {URL: address, Query: map[string][]string{"wskey": {key}}},
		"url":     {URL: address + "/?wskey=" + keyInURL},
	}
}

// eachWay gives the key as a secret, and written out.
func eachWay(t *testing.T, address string, test func(*testing.T, contracts.HTTPRead)) {
	for kind, keys := range map[string][2]string{"secret": {keyReference, keyReference}, "literal": {testKey, url.QueryEscape(testKey)}} {
		for name, read := range ways(address, keys[0], keys[1]) {
			t.Run(kind+"/"+name, func(t *testing.T) { test(t, read) })
		}
	}
}

func carriesKey(r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	return r.Header.Get("Authorization") == "Bearer "+testKey || user == testKey || user == "ada" && password == testKey ||
		r.Header.Get("X-API-Key") == testKey || r.FormValue("wskey") == testKey
}

func showsKey(text string) bool {
	for _, form := range []string{"Zq7", "Wx4", base64.StdEncoding.EncodeToString([]byte("ada:Zq7 k")), base64.StdEncoding.EncodeToString([]byte("Zq7 k/"))} {
		if strings.Contains(text, form) {
			return true
		}
	}
	return false
}

func dump(r *http.Request) string {
	text, _ := httputil.DumpRequest(r, true)
	return string(text)
}

func TestCredentialsReachEveryPageOfTheirOwnHost(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !carriesKey(r):
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/":
			w.Header().Set("Link", "</moved>; rel=next")
			say(w, "[1]")
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/last", http.StatusFound)
		default:
			say(w, "[2]")
		}
	})
	eachWay(t, address, func(t *testing.T, read contracts.HTTPRead) {
		read.Paginate = &contracts.Paginate{Type: contracts.LinkHeaderPaging}
		fetch(read, "").gives(t, "1\n2\n")
	})
}

func TestCredentialsReachNoOtherHost(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if showsKey(dump(r)) {
			t.Errorf("the other host got %s", dump(r))
		}
		say(w, "[2]")
	})
	for want, lead := range map[string]http.HandlerFunc{
		"2\n": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other+"?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
		},
		"1\n2\n": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Link", "<"+other+"?"+r.URL.RawQuery+">; rel=next")
			say(w, "[1]")
		},
	} {
		eachWay(t, serve(t, lead), func(t *testing.T, read contracts.HTTPRead) {
			read.Paginate = &contracts.Paginate{Type: contracts.LinkHeaderPaging}
			fetch(read, "").gives(t, want)
		})
	}
	inPath := serveInTurn(t, canned{status: 307, headers: []string{"Location", other + "/" + url.PathEscape(testKey)}})
	eachWay(t, inPath, func(t *testing.T, read contracts.HTTPRead) { fetch(read, "").fails(t, "holds a credential") })
	fetch(contracts.HTTPRead{URL: inPath, Body: "{}"}, "").fails(t, "not sent the `body`")
}

func TestErrorsHoldNoCredential(t *testing.T) {
	for _, handler := range []http.HandlerFunc{
		func(w http.ResponseWriter, r *http.Request) { http.Error(w, dump(r), http.StatusForbidden) },
		func(w http.ResponseWriter, r *http.Request) { say(w, `{"error":%s}`, Quote(dump(r))) },
		func(w http.ResponseWriter, _ *http.Request) { say(w, "%s%s", strings.Repeat("x", 295), testKey) },
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		eachWay(t, serve(t, handler), func(t *testing.T, read contracts.HTTPRead) {
			if err := fetch(read, "").err; err == nil || showsKey(err.Error()) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestASecretEchoedInRecordsIsKeptAndNoted(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) { say(w, `[{"link":%s},{"link":""}]`, Quote(r.RequestURI)) })
	got := fetch(contracts.HTTPRead{URL: address, Query: map[string][]string{"k": {keyReference}}}, "")
	got.gives(t, "{\"link\":\"/?k="+strings.ReplaceAll(url.QueryEscape(testKey), "+", "%20")+"\"}\n{\"link\":\"\"}\n")
	if !strings.Contains(fmt.Sprint(got.notes), "a secret in 1 of its rows") {
		t.Errorf("noted %q", got.notes)
	}
}

// serveTokens fails once, and then gives out numbered tokens.
func serveTokens(t *testing.T, inForm bool, issued *atomic.Int64) string {
	var failed atomic.Bool
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, proof, _ := r.BasicAuth()
		proof, _ = url.QueryUnescape(proof)
		if inForm {
			proof = r.FormValue("client_secret")
		}
		w.Header().Set("Content-Type", "application/json")
		switch {
		case !failed.Swap(true):
			w.WriteHeader(http.StatusServiceUnavailable)
		case proof != testKey || r.FormValue("scope") != "a b":
			w.WriteHeader(http.StatusUnauthorized)
			say(w, `{"error":"invalid_client","error_description":%s}`, Quote("no client has "+proof))
		default:
			say(w, `{"access_token":"token-number-%d","expires_in":3600}`, issued.Add(1))
		}
	})
}

func TestOAuth2RenewsARefusedTokenAndHidesIt(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch token, page := r.Header.Get("Authorization"), r.FormValue("page"); {
		case r.URL.Path == "/never", page > "1" && token != "Bearer token-number-2":
			http.Error(w, token, http.StatusUnauthorized)
		case page > "2":
			say(w, "[]")
		default:
			say(w, "[%s]", page)
		}
	})
	for _, inForm := range []bool{false, true} {
		var issued atomic.Int64
		auth := contracts.HTTPAuth{
			Type: contracts.OAuth2Auth, TokenURL: serveTokens(t, inForm, &issued), ClientID: "app", ClientSecret: keyReference, Scopes: []string{"a", "b"},
		}
		read := contracts.HTTPRead{URL: address, Auth: &auth, Paginate: &contracts.Paginate{Type: contracts.PagePaging, First: new(1)}}
		fetch(read, "").gives(t, "1\n2\n")
		if issued.Load() != 2 {
			t.Errorf("%d tokens were issued", issued.Load())
		}
		read.URL += "/never"
		fetch(read, "").fails(t, "401 Unauthorized: Bearer [secret];")
		auth.Scopes = nil
		got := fetch(read, "")
		got.fails(t, "cannot get a token")
		if showsKey(got.err.Error()) {
			t.Error(got.err)
		}
	}
}
