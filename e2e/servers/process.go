package servers

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	startLimit = 2 * time.Minute
	startPoll  = 20 * time.Millisecond
)

// Process is a server that this package started. It is nil for one named in the environment.
type Process struct {
	PID int
	Dir string // holds its data, and its output in server.log

	command     []string
	environment []string
	ready       func() error
	guardInput  io.Closer
	ended       chan struct{}
}

// start has configure fill in a process for a new folder and free ports, and runs it.
// Another program can take a port first, so it tries again.
func start(name string, portCount int, configure func(p *Process, ports []int)) (p *Process, err error) {
	for range 3 {
		ports, failure := FreePorts(portCount)
		if failure != nil {
			return nil, failure
		}
		p = &Process{}
		if p.Dir, err = os.MkdirTemp("", "millrace-"+name+"-"); err != nil {
			return nil, err
		}
		configure(p, ports)
		if err = p.Restart(); err == nil {
			return p, nil
		}
		p.Stop()
	}
	return nil, fmt.Errorf("start %s: %w", name, err)
}

// Restart kills the server if it runs, starts it on the same ports and data, and waits until it answers.
func (p *Process) Restart() error {
	if p == nil {
		return errors.New("a server named in the environment cannot be restarted")
	}
	p.Kill()
	guard, err := launcher()
	if err != nil {
		return err
	}
	output, err := os.OpenFile(filepath.Join(p.Dir, "server.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.Command(guard, append([]string{"guard"}, p.command...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.Dir, append(os.Environ(), p.environment...), output
	// Away from the terminal, the guard lives through a Ctrl-C to do its work.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	guardInput, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	announced, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, _ = fmt.Fscan(announced, &p.PID) // await reports a guard that failed
	ended := make(chan struct{})
	p.guardInput, p.ended = guardInput, ended
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	return p.await()
}

func (p *Process) await() error {
	deadline := time.After(startLimit)
	for p.ready() != nil {
		select {
		case <-time.After(startPoll):
		case <-p.ended:
			return fmt.Errorf("the server ended:\n%s", p.lastOutput())
		case <-deadline:
			return fmt.Errorf("no answer in %s: %w\n%s", startLimit, p.ready(), p.lastOutput())
		}
	}
	return nil
}

func (p *Process) lastOutput() []byte {
	output, _ := os.ReadFile(filepath.Join(p.Dir, "server.log"))
	return output[max(0, len(output)-2000):]
}

// Kill ends the server as kill -9 does, and keeps its data.
func (p *Process) Kill() {
	if p != nil && p.guardInput != nil {
		_ = p.guardInput.Close()
		<-p.ended
	}
}

// Stop ends the server and removes its data.
func (p *Process) Stop() {
	if p != nil {
		p.Kill()
		_ = os.RemoveAll(p.Dir) // a leftover in the temporary folder harms no test
	}
}

// The ports lie below the ephemeral range. The system could give an ephemeral port to another program before
// a server listens on it, or while the server restarts.
const firstPort, portSpan = 10000, 22000

var (
	portOffset = rand.Int64N(portSpan)
	portsTried atomic.Int64
)

// FreePorts returns loopback ports on which nothing listens, and which it has not returned lately.
func FreePorts(count int) (ports []int, err error) {
	for tries := 0; len(ports) < count; tries++ {
		port := int(firstPort + (portOffset+portsTried.Add(1))%portSpan)
		listener, err := net.Listen("tcp", loopback(port))
		if err == nil {
			ports, err = append(ports, port), listener.Close()
		}
		if err != nil && tries > 100 {
			return nil, err
		}
	}
	return ports, nil
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

func answers(port int, path string) func() error {
	return func() error {
		client := http.Client{Timeout: 5 * time.Second}
		response, err := client.Get("http://" + loopback(port) + path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return nil
	}
}

func listens(port int) error {
	conn, err := net.Dial("tcp", loopback(port))
	if err != nil {
		return err
	}
	return conn.Close()
}
