package node

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/run/monitor"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// Monitoring is the settings for logs and traces.
type Monitoring struct {
	Logs bus.Retention
	// JaegerURL is where people's browsers find Jaeger, or "".
	JaegerURL string
}

// leastLogSize has room for the largest entry.
const leastLogSize = 1 << 20

func readMonitoring() (m Monitoring, err error) {
	if text := os.Getenv("MILLRACE_LOG_RETENTION"); text != "" {
		m.Logs.Age, err = ParseAge(text)
		if err != nil || m.Logs.Age < time.Second {
			return m, fmt.Errorf("MILLRACE_LOG_RETENTION takes a time such as 30d or 12h, not %q", text)
		}
	}
	if text := os.Getenv("MILLRACE_LOG_SIZE"); text != "" {
		size, err := humanize.ParseBytes(text)
		if err != nil || size < leastLogSize || size > math.MaxInt64 {
			return m, fmt.Errorf("MILLRACE_LOG_SIZE takes a size from 1MiB, such as 4GiB, not %q", text)
		}
		m.Logs.Bytes = int64(size)
	}
	if text := os.Getenv("MILLRACE_JAEGER_URL"); text != "" {
		address, err := url.Parse(text)
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" ||
			address.User != nil || strings.ContainsAny(text, "?#") {
			return m, errors.New("MILLRACE_JAEGER_URL takes the address of Jaeger's pages, " +
				"such as http://127.0.0.1:16686, with no password")
		}
		m.JaegerURL = strings.TrimSuffix(address.String(), "/")
	}
	return m, nil
}

// ParseAge reads a length of time, which may be in days.
func ParseAge(text string) (time.Duration, error) {
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.ParseUint(count, 10, 16)
		return time.Duration(days) * 24 * time.Hour, err
	}
	return time.ParseDuration(text)
}

// record has the node's log, tasks and runs recorded until Close.
func (n *Node) record() {
	n.recorder = monitor.NewRecorder(n.env.Bus, n.settings.Logs, n.masker, n.env.Log.Handler())
	n.onClose(n.recorder.Close)
	n.env.Log = n.recorder.Log()
	n.env.Observe = n.recorder.Observe
	n.env.Changed = n.recorder.Changed
	var sole *monitor.Recorder
	if n.settings.Embedded() {
		sole = n.recorder
	}
	find := func(ctx context.Context, id string) (contracts.Run, error) { return n.RunService().Find(ctx, id) }
	n.Monitor = monitor.NewReader(n.env.Bus, n.env.State, find, sole)
}

// secretsWait bounds the reading of the secrets to mask, so that a store that hangs does not hold up the log lines
// that report it. The secrets that this process has read before are masked all the same.
const secretsWait = time.Second

func (n *Node) masker(ctx context.Context) func(string) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), secretsWait)
	defer cancel()
	keeper := secret.NewKeeper(ctx, n.keyring).HideAll()
	for _, credential := range secretValues(os.Environ()) {
		keeper.HideInMessages(credential)
	}
	return keeper.Message
}

// shortestCredential keeps a password such as "test" from masking ordinary words.
const shortestCredential = 8

// secretValues are the token, the key, the webhook's address and the passwords in other URLs of Millrace's.
func secretValues(variables []string) (found []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, "MILLRACE_") {
			continue
		}
		if name != "MILLRACE_TOKEN" && name != "MILLRACE_ENCRYPTION_KEY" && name != "MILLRACE_WEBHOOK_URL" {
			value = passwordOf(value)
		}
		value = strings.TrimSpace(value)
		if len(value) >= shortestCredential {
			found = append(found, value)
		}
	}
	return found
}

func passwordOf(text string) (password string) {
	if location, err := url.Parse(strings.TrimSpace(text)); err == nil {
		password, _ = location.User.Password()
	}
	return password
}
