package faults_test

import (
	"fmt"
	"syscall"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// fault is something that goes wrong at a trigger.
type fault struct {
	kind *kind
	at   trigger
	// lag gives the server a head start on a fault during a call.
	lag time.Duration
	// These are for the kinds that need them.
	until  trigger
	victim contracts.Role
	delay  time.Duration
}

func (f fault) String() string {
	text := fmt.Sprintf("%s %s", f.kind.name, f.at)
	switch {
	case f.kind.lasts:
		return fmt.Sprintf("%s, until %s", text, f.until)
	case f.victim != "":
		return fmt.Sprintf("%s: the first %s", text, f.victim)
	case f.delay != 0:
		return fmt.Sprintf("%s, by %s", text, f.delay)
	default:
		return text
	}
}

// kind is a way to go wrong. While inject runs, the call or its reply is held.
type kind struct {
	name   string
	inject func(*injector, fault, *exchange)
	lasts  bool // until a trigger
}

var (
	cutCall = &kind{name: "cut the connection", inject: func(_ *injector, _ fault, e *exchange) { e.Cut() }}

	tearReply = &kind{name: "cut the reply short", inject: func(_ *injector, _ fault, e *exchange) { e.Tear() }}

	delayCall = &kind{name: "delay", inject: func(_ *injector, f fault, _ *exchange) { time.Sleep(f.delay) }}

	// The caller gives up and goes on, and the server gets the call when it is long out of date.
	lateCall = &kind{name: "cut the connection and deliver the call late", lasts: true, inject: func(d *injector, f fault, e *exchange) {
		await := d.stall(f.until, nil)
		e.Cut()
		await(func() { e.Finish(d.ctx) })
	}}

	killCaller = &kind{name: "kill the caller", inject: func(d *injector, _ fault, e *exchange) {
		d.callerOf(e).signal(syscall.SIGKILL)
		if e.Call != nil {
			e.Cut()
		}
	}}

	stopCaller = &kind{name: "send the caller SIGTERM", inject: func(d *injector, _ fault, e *exchange) { d.callerOf(e).signal(syscall.SIGTERM) }}

	killOther = &kind{name: "kill a service", inject: func(d *injector, f fault, _ *exchange) { d.serving(f.victim)[0].signal(syscall.SIGKILL) }}

	killNATS       = killServer("NATS", natsServer)
	killMinIO      = killServer("MinIO", objectStore)
	killClickHouse = killServer("ClickHouse", clickHouseServer)

	freezeCaller = &kind{name: "freeze the caller", lasts: true, inject: func(d *injector, f fault, e *exchange) {
		caller := d.callerOf(e)
		caller.signal(syscall.SIGSTOP)
		// A writer that is frozen with the warehouse open keeps all others out, so it wakes when one has given up.
		await := d.stall(f.until, func(p point, _ *exchange) bool { return d.system.name == warehouse.name && p.what == release })
		d.addService(caller.role)
		await(func() {
			if e.Call != nil {
				e.Finish(d.ctx)
			}
			caller.signal(syscall.SIGCONT)
		})
	}}

	isolateCaller = &kind{name: "cut the caller off from NATS", lasts: true, inject: func(d *injector, f fault, e *exchange) {
		caller := d.callerOf(e)
		caller.nats.Disconnect()
		await := d.stall(f.until, nil)
		d.addService(caller.role)
		d.background.Go(func() { await(caller.nats.Reconnect) })
	}}

	// The disk stays full until the attempt has ended.
	fillDisk = &kind{name: "fill the caller's scratch disk", inject: func(d *injector, _ fault, e *exchange) {
		caller := d.callerOf(e)
		free := caller.fillDisk()
		await := d.stall(trigger{}, func(p point, other *exchange) bool {
			return other.caller == caller && (p.what == commit || p.what == release)
		})
		d.background.Go(func() { await(free) })
	}}

	loseRows = &kind{name: "lose staged rows", inject: func(d *injector, _ fault, _ *exchange) {
		check(eventually(d.ctx, waitLimit, func() error { return d.target.(clickHouseTarget).losePart(d.ctx) }))
	}}

	cancelRun = &kind{name: "cancel the run", inject: func(d *injector, _ fault, _ *exchange) {
		check(eventually(d.ctx, waitLimit, func() error {
			_, err := d.api.Cancel(d.ctx, d.runID())
			return err
		}))
	}}
)

func killServer(name string, s server) *kind {
	return &kind{name: "kill " + name, inject: func(d *injector, _ fault, _ *exchange) { d.processes[s].kill(&d.background) }}
}
