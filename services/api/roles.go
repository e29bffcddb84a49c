package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace-etl/millrace/contracts"
)

// roleKey names, in each operation of the OpenAPI document, the least role that may call it.
const roleKey = "x-role"

// public stands in a role's place on a route that needs no login.
const public contracts.UserRole = "public"

// requireRole returns a group whose routes need the given role instead of the default.
func requireRole(role contracts.UserRole, routes huma.API) huma.API {
	marked := huma.NewGroup(routes)
	marked.UseSimpleModifier(func(op *huma.Operation) {
		op.Extensions = map[string]any{roleKey: role}
		if role == public {
			op.Security = []map[string][]string{{}}
		}
	})
	return marked
}

// defaultRole lets a viewer GET, and an editor do the rest.
func defaultRole(op *huma.Operation) {
	switch {
	case op.Extensions[roleKey] != nil:
	case op.Method == http.MethodGet:
		op.Extensions = map[string]any{roleKey: contracts.Viewer}
	default:
		op.Extensions = map[string]any{roleKey: contracts.Editor}
	}
}
