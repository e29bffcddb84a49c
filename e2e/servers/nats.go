package servers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// NATS is a server with JetStream that syncs every write.
type NATS struct {
	*Process
	URL     string
	monitor int
}

// StartNATS starts nats-server in a process of its own.
func StartNATS() (*NATS, error) {
	if address := os.Getenv(NATSVariable); address != "" {
		return &NATS{URL: address}, nil
	}
	return startNATS("/healthz", "")
}

// StartNATSWith starts a server with further lines in its configuration file.
func StartNATSWith(config string) (*NATS, error) { return startNATS("/healthz", config) }

func startNATS(healthPath, config string) (*NATS, error) {
	program, err := launcher()
	if err != nil {
		return nil, err
	}
	server := &NATS{}
	var written error
	server.Process, err = start("nats", 2, func(p *Process, ports []int) {
		server.URL = "nats://" + loopback(ports[0])
		server.monitor = ports[1]
		file := filepath.Join(p.Dir, "nats.conf")
		written = os.WriteFile(file, []byte("host: 127.0.0.1\n"+config), 0o600)
		p.command = []string{
			program, "nats", "-c", file, "-js", "-sd", p.Dir, "-p", strconv.Itoa(ports[0]), "-m", strconv.Itoa(ports[1]),
		}
		p.ready = answers(ports[1], healthPath)
	})
	return server, errors.Join(written, err)
}

// NATSCluster is servers that share their streams.
type NATSCluster []*NATS

// StartNATSCluster starts three servers, and waits until they have a leader.
func StartNATSCluster() (cluster NATSCluster, err error) {
	ports, err := FreePorts(3)
	if err != nil {
		return nil, err
	}
	var routes []string
	for _, port := range ports {
		routes = append(routes, strconv.Quote("nats://"+loopback(port)))
	}
	for i, port := range ports {
		config := fmt.Sprintf("server_name: n%d\ncluster {name: test, listen: %q, routes: [%s]}",
			i, loopback(port), strings.Join(routes, ", "))
		// A server is not healthy until a majority is up.
		server, err := startNATS("/healthz?js-server-only=true", config)
		if err != nil {
			cluster.Stop()
			return nil, err
		}
		cluster = append(cluster, server)
	}
	for _, server := range cluster {
		server.ready = answers(server.monitor, "/healthz")
		if err := server.await(); err != nil {
			cluster.Stop()
			return nil, err
		}
	}
	return cluster, nil
}

// URLs names every server, as MILLRACE_NATS_URL takes them.
func (c NATSCluster) URLs() string {
	var urls []string
	for _, server := range c {
		urls = append(urls, server.URL)
	}
	return strings.Join(urls, ",")
}

// Stop ends the servers and removes their data.
func (c NATSCluster) Stop() {
	for _, server := range c {
		server.Stop()
	}
}
