package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

const sandbox = "bench"

// cluster is Millrace's services on a new NATS and MinIO, each in a process of its own. All count as servers.
type cluster struct {
	trial
	client   []string // the variables of a command that sends work to it
	services map[contracts.Role][]int
	stops    []func()
}

// startCluster starts a process for each entry of roles. The caller stops the cluster, also after an error.
func (t *trial) startCluster(ctx context.Context, roles []contracts.Role) (*cluster, error) {
	c := &cluster{trial: *t, services: map[contracts.Role][]int{}}
	c.serverPIDs = slices.Clone(t.serverPIDs)
	nats, err := servers.StartNATS()
	if err != nil {
		return c, err
	}
	c.stops = append(c.stops, nats.Stop)
	c.count(nats.Process)
	minIO, err := servers.StartMinIO()
	if err != nil {
		return c, err
	}
	c.stops = append(c.stops, minIO.Stop)
	c.count(minIO.Process)
	bucket, err := minIO.NewBucket(ctx)
	if err != nil {
		return c, err
	}
	ports, err := servers.FreePorts(1)
	if err != nil {
		return c, err
	}
	listen := fmt.Sprint("127.0.0.1:", ports[0])
	token := "MILLRACE_TOKEN=" + rand.Text()
	c.client = []string{"MILLRACE_SERVER=http://" + listen, token}
	shared := []string{
		"MILLRACE_NATS_URL=" + nats.URL, "MILLRACE_STORE_URL=" + bucket, connection("warehouse", t.database.Native),
		"MILLRACE_ENCRYPTION_KEY=" + base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text())[:32]), token,
	}
	for _, role := range roles {
		environment := shared
		if role == contracts.APIRole {
			environment = append(environment, "MILLRACE_LISTEN="+listen)
		}
		if err := c.serve(ctx, role, environment); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (c *cluster) stop() {
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
}

// serve returns once the role is ready.
func (c *cluster) serve(ctx context.Context, role contracts.Role, environment []string) error {
	service := c.command(ctx, environment, c.millrace, "serve", "--roles", string(role))
	log, err := service.StderrPipe()
	if err == nil {
		err = service.Start()
	}
	if err != nil {
		return err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if strings.Contains(lines.Text(), "msg=ready") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			c.stops = append(c.stops, func() { _ = errors.Join(service.Process.Signal(syscall.SIGTERM), service.Wait()) })
			c.services[role] = append(c.services[role], service.Process.Pid)
			c.serverPIDs = append(c.serverPIDs, service.Process.Pid)
			return nil
		}
	}
	return fmt.Errorf("the %s ended: %w\n%s", role, service.Wait(), &said)
}

// upload puts a file of the workload's folder into the sandbox.
func (c *cluster) upload(ctx context.Context, file string) error {
	if _, err := c.measure(ctx, c.client, c.millrace, "sandbox", "create", sandbox); err != nil {
		return err
	}
	_, err := c.measure(ctx, c.client, c.millrace, "sandbox", "upload", sandbox, file)
	return err
}

// run sends the job to the services. Its peak includes theirs.
func (c *cluster) run(ctx context.Context, text string) (cost, error) {
	if err := c.write("services.yaml", text); err != nil {
		return cost{}, err
	}
	spent, err := c.measure(ctx, c.client, c.millrace, "run", "services.yaml")
	for _, pids := range c.services {
		spent.peak += usageOf(pids...).peak
	}
	return spent, err
}
