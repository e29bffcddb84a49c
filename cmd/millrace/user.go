package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/node"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/client"
)

func newUser() *cobra.Command {
	var role string
	add := leaf("add NAME", "Add a user, whose password is read from standard input",
		func(ctx context.Context, c call) error {
			password, err := c.secretInput(ctx, "password")
			if err != nil {
				return err
			}
			return c.report(withAccounts(ctx, c, func(accounts api.Accounts) (string, error) {
				added, err := accounts.CreateUser(ctx, contracts.NewUser{
					Name: c.args[0], Role: contracts.UserRole(role), Password: password,
				})
				return fmt.Sprintf("Added the %s %s", added.Role, added.Name), err
			}))
		})
	add.Flags().StringVar(&role, "role", string(contracts.Viewer), "viewer, editor or admin")
	return group("user", "Manage who can log in", add,
		listing("ls", "List the users", []string{"NAME", "ROLE", "CREATED (UTC)"},
			func(ctx context.Context, c call) ([]contracts.User, error) {
				return withAccounts(ctx, c, func(accounts api.Accounts) ([]contracts.User, error) {
					return accounts.ListUsers(ctx)
				})
			},
			func(each contracts.User) []string {
				return []string{each.Name, string(each.Role), timeOr(each.Created, "")}
			}),
		leaf("role NAME ROLE", "Make a user a viewer, an editor or an admin", func(ctx context.Context, c call) error {
			return changeUser(ctx, c, "role", contracts.UserChange{Role: contracts.UserRole(c.args[1])})
		}),
		leaf("password NAME", "Set a user's password from standard input, which ends their sessions",
			func(ctx context.Context, c call) error {
				password, err := c.secretInput(ctx, "password")
				if err != nil {
					return err
				}
				return changeUser(ctx, c, "password", contracts.UserChange{Password: password})
			}),
		leaf("rm NAME", "Remove a user, with their sessions and tokens", func(ctx context.Context, c call) error {
			return c.report(withAccounts(ctx, c, func(accounts api.Accounts) (string, error) {
				return "Removed the user " + c.args[0], accounts.RemoveUser(ctx, c.args[0])
			}))
		}),
	)
}

func changeUser(ctx context.Context, c call, what string, change contracts.UserChange) error {
	return c.report(withAccounts(ctx, c, func(accounts api.Accounts) (string, error) {
		changed, err := accounts.ChangeUser(ctx, c.args[0], change)
		return fmt.Sprintf("Set the %s of %s", what, changed.Name), err
	}))
}

func newToken() *cobra.Command {
	return group("token", "Manage API tokens", newTokenCreate(),
		listing("ls", "List your tokens; an admin sees everyone's",
			[]string{"ID", "NAME", "USER", "ROLE", "EXPIRES (UTC)"},
			func(ctx context.Context, c call) ([]contracts.Token, error) {
				return withAccounts(ctx, c, func(accounts api.Accounts) ([]contracts.Token, error) {
					return accounts.ListTokens(ctx)
				})
			},
			func(each contracts.Token) []string {
				return []string{
					each.ID, each.Name, cmp.Or(each.User, "-"), string(each.Role), timeOr(each.Expires, "never"),
				}
			}),
		leaf("rm ID", "Revoke a token", func(ctx context.Context, c call) error {
			return c.report(withAccounts(ctx, c, func(accounts api.Accounts) (string, error) {
				return "Revoked the token " + c.args[0], accounts.RevokeToken(ctx, c.args[0])
			}))
		}),
	)
}

func newTokenCreate() *cobra.Command {
	var user, role string
	var life time.Duration
	command := leaf("create NAME", "Make a token and print it, this once", func(ctx context.Context, c call) error {
		wanted := contracts.NewToken{Name: c.args[0], User: user, Role: contracts.UserRole(role)}
		if c.Flags().Changed("expires") {
			wanted.Expires = time.Now().Add(life)
		}
		issued, err := withAccounts(ctx, c, func(accounts api.Accounts) (contracts.IssuedToken, error) {
			return accounts.CreateToken(ctx, wanted)
		})
		if err == nil {
			c.notef("Token %s has the role %s. Keep it now, as it cannot be shown again.", issued.ID, issued.Role)
		}
		return c.report(issued.Value, err)
	})
	command.Flags().StringVar(&user, "user", "", "whose token it is (default your own)")
	command.Flags().StringVar(&role, "role", "",
		"viewer, editor or admin (default the most that you and the user both have)")
	command.Flags().DurationVar(&life, "expires", 0, "how long it works, such as 720h (default for ever)")
	return command
}

func withAccounts[T any](ctx context.Context, c call, use func(api.Accounts) (T, error)) (result T, err error) {
	var accounts api.Accounts
	if c.settings.Server != "" {
		accounts, err = c.client()
	} else {
		var local *node.Node
		local, err = c.openNode(ctx, slog.LevelWarn)
		if served := new(node.Served); errors.As(err, &served) {
			accounts, err = client.New(served.URL, served.Token)
		} else if err == nil {
			defer local.Close()
			accounts, err = local.Accounts(ctx)
		}
	}
	if err != nil {
		return result, err
	}
	return use(accounts)
}
