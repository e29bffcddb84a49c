package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

// onServices runs the hiring job on a new NATS and MinIO, with each role in a new process. Only the run is
// timed: with inSandbox the file is uploaded before it, and otherwise as a part of it.
func (b bench) onServices(job string, inSandbox bool) func(context.Context) (cost, error) {
	return func(ctx context.Context) (spent cost, err error) {
		nats, err := servers.StartNATS()
		if err != nil {
			return spent, err
		}
		defer nats.Stop()
		minIO, err := servers.StartMinIO()
		if err != nil {
			return spent, err
		}
		defer minIO.Stop()
		bucket, err := minIO.NewBucket(ctx)
		if err != nil {
			return spent, err
		}
		ports, err := servers.FreePorts(1)
		if err != nil {
			return spent, err
		}
		listen, token := fmt.Sprint("127.0.0.1:", ports[0]), "MILLRACE_TOKEN="+rand.Text()
		shared := []string{
			"MILLRACE_NATS_URL=" + nats.URL, "MILLRACE_STORE_URL=" + bucket,
			"MILLRACE_CONNECTION_WAREHOUSE=" + b.database.Native.String(),
			"MILLRACE_ENCRYPTION_KEY=" + base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text())[:32]), token,
		}
		var services []*exec.Cmd
		for _, role := range contracts.Roles {
			environment := shared
			if role == contracts.APIRole {
				environment = append(environment, "MILLRACE_LISTEN="+listen)
			}
			service, err := b.serve(ctx, role, environment)
			if err != nil {
				return spent, err
			}
			defer func() { _ = errors.Join(service.Process.Signal(syscall.SIGTERM), service.Wait()) }()
			services = append(services, service)
		}
		spent, err = b.handOver(ctx, job, inSandbox, []string{"MILLRACE_SERVER=http://" + listen, token})
		for _, service := range services {
			spent.peak += peakOf(fmt.Sprint(service.Process.Pid))
		}
		return spent, err
	}
}

// serve returns once the role is ready.
func (b bench) serve(ctx context.Context, role contracts.Role, environment []string) (*exec.Cmd, error) {
	service := command(ctx, b.dir, environment, b.millrace, "serve", "--roles", string(role))
	log, err := service.StderrPipe()
	if err == nil {
		err = service.Start()
	}
	if err != nil {
		return nil, err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if strings.Contains(lines.Text(), "msg=ready") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return service, nil
		}
	}
	return nil, fmt.Errorf("the %s ended: %w\n%s", role, service.Wait(), &said)
}

func (b bench) handOver(ctx context.Context, job string, inSandbox bool, client []string) (cost, error) {
	if inSandbox {
		text, err := os.ReadFile(job)
		if err != nil {
			return cost{}, err
		}
		file := filepath.Join(filepath.Dir(job), "hiring.csv")
		job = filepath.Join(b.dir, "sandbox.yaml")
		_, created := measure(ctx, b.dir, client, b.millrace, "sandbox", "create", "hr")
		_, uploaded := measure(ctx, b.dir, client, b.millrace, "sandbox", "upload", "hr", file)
		written := os.WriteFile(job, []byte(strings.Replace(string(text), "file: hiring.csv", "sandbox: hr/hiring.csv", 1)),
			0o600)
		if err := errors.Join(created, uploaded, written); err != nil {
			return cost{}, err
		}
		syscall.Sync()
	}
	return measure(ctx, b.dir, client, b.millrace, "run", job)
}
