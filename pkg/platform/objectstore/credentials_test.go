package objectstore_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// cloud plays a credentials server and a bucket that takes only signed requests, both on loopback.
type cloud struct {
	url      string
	down     atomic.Bool
	asked    atomic.Int32
	unsigned atomic.Int32
	store    objectstore.Store
}

// newCloud hands out keys of that lifetime through the variable, and leaves the process no other source of keys.
func newCloud(t *testing.T, variable string, lifetime time.Duration) *cloud {
	c := &cloud{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		switch isBucket := strings.HasPrefix(r.URL.Path, "/bucket"); {
		case isBucket && strings.HasSuffix(r.URL.Path, "/expired"):
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, "<Error><Code>ExpiredToken</Code><Message>The provided token has expired.</Message></Error>")
		case isBucket && (r.Header.Get("Authorization") != "" || strings.HasSuffix(r.URL.Path, "/public")):
			w.WriteHeader(http.StatusNoContent)
		case isBucket:
			c.unsigned.Add(1)
			w.WriteHeader(http.StatusForbidden)
		case c.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Method == http.MethodPut || strings.HasSuffix(r.URL.Path, "/"): // the metadata service's token and role
			fmt.Fprint(w, "loader")
		default:
			c.asked.Add(1)
			fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": "id", "SecretAccessKey": "sesame", "Token": "sesame", "Expiration": %q}`,
				time.Now().Add(lifetime).Format(time.RFC3339Nano))
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	for _, name := range strings.Fields("AWS_ACCESS_KEY_ID AWS_ACCESS_KEY AWS_SECRET_ACCESS_KEY AWS_SECRET_KEY AWS_WEB_IDENTITY_TOKEN_FILE " +
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN " + containerRole) {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv(machineRole, c.url)
	t.Setenv("AWS_EC2_METADATA_DISABLED", fmt.Sprint(variable != machineRole))
	if variable == containerRole {
		t.Setenv(containerRole, c.url+"/keys")
	}
	var err error
	c.store, err = objectstore.Open(&url.URL{Scheme: "s3", Host: "bucket", RawQuery: "region=us-east-1&endpoint=" + c.url})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const (
	containerRole = "AWS_CONTAINER_CREDENTIALS_FULL_URI"
	machineRole   = "AWS_EC2_METADATA_SERVICE_ENDPOINT"
)

// expect wants a request to succeed, or else to fail retryably with the words and without blaming the key.
func (c *cloud) expect(t *testing.T, key string, words ...string) {
	t.Helper()
	err := c.store.Delete(t.Context(), key)
	if (err != nil) != (len(words) > 0) {
		t.Fatalf("got %v, want an error with %q", err, words)
	}
	for _, word := range words {
		if text := err.Error(); !retryable.Is(err) || !strings.Contains(text, word) || strings.Contains(text, "check the access key") {
			t.Errorf("got %v, want a retryable error with %q", err, word)
		}
	}
}

func TestFailedRenewalIsRetryableAndNamesItsCause(t *testing.T) {
	for _, variable := range []string{containerRole, machineRole} {
		c := newCloud(t, variable, -time.Second)
		c.expect(t, "a")
		c.down.Store(true)
		c.expect(t, "a", "renew the AWS credentials", "503")
		c.down.Store(false)
		c.expect(t, "a")
		if c.unsigned.Load() > 0 {
			t.Errorf("%s: a request went unsigned", variable)
		}
	}
}

func TestValidKeysOutlastAFailedRenewal(t *testing.T) {
	c := newCloud(t, containerRole, time.Hour)
	c.expect(t, "a")
	c.expect(t, "expired", "expired") // which makes the next request renew the keys
	c.down.Store(true)
	c.expect(t, "a")
	c.down.Store(false)
	c.expect(t, "expired", "expired")
	c.expect(t, "a")
	if asked := c.asked.Load(); asked != 2 {
		t.Errorf("keys were handed out %d times, want 2", asked)
	}
}

func TestRoleThatFailsFromTheStart(t *testing.T) {
	for _, variable := range []string{containerRole, machineRole} {
		c := newCloud(t, variable, time.Hour)
		c.down.Store(true)
		c.expect(t, "a", "AWS credentials", "503")
		c.down.Store(false)
		c.expect(t, "a")
	}
}

func TestWithoutCredentialsOnlyAPublicBucketOpens(t *testing.T) {
	c := newCloud(t, "", time.Hour)
	c.expect(t, "public")
	if err := c.store.Delete(t.Context(), "a"); retryable.Is(err) || !strings.Contains(fmt.Sprint(err), "no AWS credentials") {
		t.Errorf("got %v", err)
	}
}
