package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/pkg/answer"
	"github.com/millrace-etl/millrace/pkg/control"
)

const connectionTestLimit = 30 * time.Second

func newConnection() *cobra.Command {
	return group("connection", "List and test connections",
		connectionLeaf("ls", "List the connections, without their credentials", listConnections),
		connectionLeaf("test NAME", "Connect, and say what answered", testConnection),
	)
}

func connectionLeaf(use, short string, do func(context.Context, call, control.Connections) error) *cobra.Command {
	return leaf(use, short, func(ctx context.Context, c call) error {
		if c.settings.Server == "" {
			connections := c.settings.Connections()
			defer connections.Close()
			return do(ctx, c, connections)
		}
		remote, err := c.client()
		if err != nil {
			return err
		}
		return do(ctx, c, remote)
	})
}

func listConnections(ctx context.Context, c call, connections control.Connections) error {
	listed, err := connections.ListConnections(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "ADDRESS"}}
	for _, connection := range listed {
		rows = append(rows, []string{connection.Name, cmp.Or(connection.Problem, connection.Address)})
	}
	return c.print(show.Columns(rows))
}

func testConnection(ctx context.Context, c call, connections control.Connections) error {
	ctx, cancel := context.WithTimeout(ctx, connectionTestLimit)
	defer cancel()
	result, err := connections.TestConnection(ctx, c.args[0])
	if err != nil {
		return err
	}
	return c.print(answer.Visible(fmt.Sprintf("%s works: %s at %s", c.args[0], result.System, result.Address)) + "\n")
}
