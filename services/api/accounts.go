package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

func addAccounts(routes huma.API, accounts api.Accounts) {
	type change struct {
		Name string `path:"name"`
		Body contracts.UserChange
	}
	admins := requireRole(contracts.Admin, routes)
	anyRole := requireRole(contracts.Viewer, routes)
	route(admins, http.MethodGet, "/users", "List users",
		func(ctx context.Context, _ *struct{}) ([]contracts.User, error) {
			return accounts.ListUsers(ctx)
		})
	route(admins, http.MethodPost, "/users", "Create a user",
		func(ctx context.Context, in *struct{ Body contracts.NewUser }) (contracts.User, error) {
			return accounts.CreateUser(ctx, in.Body)
		})
	route(admins, http.MethodPatch, "/users/{name}", "Change a user",
		func(ctx context.Context, in *change) (contracts.User, error) {
			return accounts.ChangeUser(ctx, in.Name, in.Body)
		})
	deleteRoute(admins, "/users/{name}", "Remove a user", func(ctx context.Context, in *byName) error {
		return accounts.RemoveUser(ctx, in.Name)
	})
	route(anyRole, http.MethodGet, "/tokens", "List tokens",
		func(ctx context.Context, _ *struct{}) ([]contracts.Token, error) {
			return accounts.ListTokens(ctx)
		})
	route(anyRole, http.MethodPost, "/tokens", "Create a token",
		func(ctx context.Context, in *struct{ Body contracts.NewToken }) (contracts.IssuedToken, error) {
			return accounts.CreateToken(ctx, in.Body)
		})
	deleteRoute(anyRole, "/tokens/{id}", "Revoke a token", func(ctx context.Context, in *byID) error {
		return accounts.RevokeToken(ctx, in.ID)
	})
}
