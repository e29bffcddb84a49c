// Package wire is a loopback proxy that knows where a call begins and where its reply ends, so that a test can
// hold, lose or delay either.
package wire

import (
	"bufio"
	"context"
	"net"
	"sync"
	"sync/atomic"
)

const bufferSize = 1 << 16

// Proxy relays connections to one server.
type Proxy struct {
	listener net.Listener
	server   string
	protocol Protocol
	handle   func(*Call)

	mutex  sync.Mutex
	line   context.Context // connections last as long as it does
	hangUp context.CancelFunc
}

// Listen relays to the server's address until Close. A call waits while handle has it, and then takes its
// course unless it was cut.
func Listen(server string, protocol Protocol, handle func(*Call)) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, server: server, protocol: protocol, handle: handle}
	p.Reconnect()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client)
		}
	}()
	return p, nil
}

// Address is what clients dial.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Disconnect breaks every connection, and each new one until Reconnect.
func (p *Proxy) Disconnect() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.hangUp()
}

// Reconnect lets new connections through.
func (p *Proxy) Reconnect() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.line == nil || p.line.Err() != nil {
		p.line, p.hangUp = context.WithCancel(context.Background())
	}
}

// Close stops listening and breaks every connection.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Disconnect()
}

type connection struct {
	*Proxy
	client, upstream net.Conn
	awaited          atomic.Pointer[Call]
	ended            chan struct{} // closed when the server's side has
}

func (p *Proxy) relay(client net.Conn) {
	defer client.Close()
	p.mutex.Lock()
	line := p.line
	p.mutex.Unlock()
	upstream, err := new(net.Dialer).DialContext(line, "tcp", p.server)
	if err != nil {
		return
	}
	defer upstream.Close()
	defer context.AfterFunc(line, func() { _ = upstream.Close() })()
	c := &connection{Proxy: p, client: client, upstream: upstream, ended: make(chan struct{})}
	go c.relayReplies()
	for requests := bufio.NewReaderSize(client, bufferSize); ; {
		message, err := p.protocol.request(requests)
		if err != nil {
			return
		}
		call := &Call{Message: message, on: c, answered: make(chan struct{}), settled: make(chan struct{})}
		p.handle(call)
		close(call.settled)
		if call.cut {
			return
		}
		call.write()
	}
}

func (c *connection) relayReplies() {
	defer close(c.ended)
	defer c.client.Close()
	for replies := bufio.NewReaderSize(c.upstream, bufferSize); ; {
		piece, err := c.protocol.reply(replies)
		if err != nil {
			return
		}
		if call := c.awaited.Load(); call != nil && call.endsWith(piece) {
			c.awaited.Store(nil)
			call.reply = piece
			close(call.answered)
			<-call.settled
		}
		_, _ = c.client.Write(piece) // a call may be awaited after its client has gone
	}
}

// Call is a message on its way to the server. Its methods are for the handler's goroutine.
type Call struct {
	Message
	on                *connection
	sent, cut         bool
	reply             []byte
	answered, settled chan struct{}
}

// ClientPort tells which process makes the call.
func (c *Call) ClientPort() int { return c.on.client.RemoteAddr().(*net.TCPAddr).Port }

func (c *Call) write() {
	if !c.sent {
		c.sent = true
		_, _ = c.on.upstream.Write(c.raw) // relayReplies sees a broken connection too
	}
}

// Begin passes the call to the server, whose reply is held back until the handler returns.
func (c *Call) Begin() {
	if !c.sent && c.endsWith != nil {
		c.on.awaited.Store(c)
	}
	c.write()
}

// Finish is Begin, and waits until the server has acted or gone.
func (c *Call) Finish(ctx context.Context) {
	select {
	case <-c.on.ended:
		if !c.sent && c.on.protocol.stateless { // the server has closed a connection that seemed idle
			c.finishAnew(ctx)
		}
		return
	default:
	}
	c.Begin()
	if c.endsWith == nil {
		return
	}
	select {
	case <-c.answered:
	case <-c.on.ended:
	case <-ctx.Done():
	}
}

func (c *Call) finishAnew(ctx context.Context) {
	c.sent = true
	upstream, err := net.Dial("tcp", c.on.server)
	if err != nil {
		return
	}
	defer upstream.Close()
	defer context.AfterFunc(ctx, func() { _ = upstream.Close() })()
	if _, err := upstream.Write(c.raw); err == nil {
		_, _ = upstream.Read(make([]byte, 1))
	}
}

// Cut breaks the client's connection. The server gets the call only through Begin or Finish.
func (c *Call) Cut() {
	c.cut = true
	_ = c.on.client.Close()
}

// Tear is Cut after the client has had all but the last byte of what Finish held back.
func (c *Call) Tear() {
	select {
	case <-c.answered:
		_, _ = c.on.client.Write(c.reply[:len(c.reply)-1])
	default:
	}
	c.Cut()
}
