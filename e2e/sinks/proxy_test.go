package sinks_test

import (
	"crypto/tls"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
)

// fault is what becomes of one message from the client.
type fault int

const (
	delivered  fault = iota
	lost             // the connection breaks before the server has it
	unanswered       // the connection breaks once the server has it
)

// proxy stands between a sink and ClickHouse, to add TLS or to break connections.
type proxy struct {
	address *url.URL
	decide  atomic.Pointer[func(message []byte) fault]
}

func startProxy(t *testing.T, upstream *url.URL, secure *tls.Config) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	p := &proxy{address: new(*upstream)}
	p.address.Host = listener.Addr().String()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, upstream.Host)
		}
	}()
	return p
}

func (p *proxy) relay(client net.Conn, upstream string) {
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, server)
	}()
	for buffer := make([]byte, 1<<16); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		verdict := delivered
		if decide := p.decide.Load(); decide != nil {
			verdict = (*decide)(buffer[:n])
		}
		if verdict != delivered {
			_ = client.Close()
		}
		if verdict != lost {
			_, err = server.Write(buffer[:n])
		}
		if err != nil || verdict != delivered {
			return
		}
	}
}

// injectOnce gives one message a fault: the first for which when is true. It returns whether that has happened.
func (p *proxy) injectOnce(verdict fault, when func(message []byte) bool) (didFire func() bool) {
	var fired atomic.Bool
	p.decide.Store(new(func(message []byte) fault {
		if !fired.Load() && when(message) && fired.CompareAndSwap(false, true) {
			return verdict
		}
		return delivered
	}))
	return func() bool {
		p.decide.Store(nil)
		return fired.Load()
	}
}
