package bus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// reconnectWait is the pause before a server that has gone is dialled again.
const reconnectWait = 250 * time.Millisecond

// Config says how to reach NATS. Its files may be "". They are read again at each reconnect, so they can be renewed
// under a running process.
type Config struct {
	// URLs are separated by commas.
	URLs string
	// CredentialsFile holds a user's JWT and seed.
	CredentialsFile string
	// CAFile holds the authorities that may sign the servers' certificates, in place of the machine's own.
	CAFile string
	// CertFile and KeyFile are a client certificate.
	CertFile, KeyFile string
	// Replicas is the number of servers that keep each stream. With 0, a new stream has three on a cluster.
	Replicas int
}

func (c Config) options() []nats.Option {
	options := []nats.Option{nats.Name("millrace"), nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait)}
	if c.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(c.CredentialsFile))
	}
	if c.CAFile != "" {
		options = append(options, nats.RootCAs(c.CAFile))
	}
	if c.CertFile != "" {
		options = append(options, nats.ClientCert(c.CertFile, c.KeyFile))
	}
	return options
}

// Dial connects to NATS servers. If they may only be down, the error is marked as an outage.
func Dial(ctx context.Context, config Config) (*Bus, error) {
	conn, err := nats.Connect(config.URLs, config.options()...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", explainDial(err))
	}
	return open(ctx, &Bus{conn: conn, replicas: config.Replicas})
}

func explainDial(err error) error {
	network, isNetwork := errors.AsType[*net.OpError](err)
	// This is how crypto/tls reports that the other side ended the handshake with an alert.
	tlsAlert := isNetwork && network.Op == "remote error"
	switch {
	case errors.As(err, new(*url.Error)): // This error's text would show the password.
		return errors.New("the URL is malformed; check MILLRACE_NATS_URL")
	case errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired):
		return fmt.Errorf("%w; check the user in MILLRACE_NATS_URL, or name a credentials file in MILLRACE_NATS_CREDS", err)
	case errors.Is(err, nats.ErrTLS) || tlsAlert:
		return fmt.Errorf("%w; name the server's authority in MILLRACE_NATS_CA and, if it demands a client certificate, "+
			"one that it trusts in MILLRACE_NATS_CERT and MILLRACE_NATS_KEY", err)
	case errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF) || errors.As(err, new(net.Error)):
		return retryable.Outage(fmt.Errorf("%w; check MILLRACE_NATS_URL and that the server is up", err))
	default:
		return fmt.Errorf("%w; check MILLRACE_NATS_URL and the other MILLRACE_NATS_ settings", err)
	}
}
