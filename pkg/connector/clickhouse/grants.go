package clickhouse

import (
	"context"
	"fmt"
)

// grant is a privilege, and the writes that need it.
type grant struct{ privilege, neededBy string }

// Warnings names each grant that the user lacks for writing to the URL's database.
func (s *Server) Warnings(ctx context.Context) ([]string, error) {
	s, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	grants, err := s.writersGrants(ctx)
	if err != nil {
		return nil, err
	}
	var warnings []string
	if s.isOn("readonly") {
		warnings = append(warnings, fmt.Sprintf("the user %q is read-only, so no write will work", s.user))
	}
	for _, g := range grants {
		var has uint8
		if err := s.queryRow(ctx, "CHECK GRANT "+g.privilege, &has); err != nil {
			return nil, err
		}
		if has == 0 {
			warnings = append(warnings, fmt.Sprintf("%s needs: GRANT %s TO %s", g.neededBy, g.privilege, ident(s.user)))
		}
	}
	return warnings, nil
}

func (s *Server) writersGrants(ctx context.Context) ([]grant, error) {
	var database, engine string
	var hasReplicas bool
	err := s.queryRow(ctx, "SELECT currentDatabase(), any(engine), toBool(ifNull((SELECT count() FROM system.tables "+
		"WHERE database = currentDatabase() AND startsWith(engine, 'Replicated')), 0)) "+
		"FROM system.databases WHERE name = currentDatabase()", &database, &engine, &hasReplicas)
	const (
		anyWrite  = "a write"
		replacing = "an overwrite or an upsert"
		inserting = "an append that is published by INSERT"
	)
	all := " ON " + ident(database) + ".*"
	grants := []grant{
		{"SELECT" + all, anyWrite},
		{"INSERT" + all, anyWrite},
		{"ALTER" + all, anyWrite},
		{"CREATE TABLE" + all, anyWrite},
		{"DROP TABLE" + all, anyWrite},
		{"TABLE ENGINE ON MergeTree", anyWrite},
		{"TABLE ENGINE ON Memory", anyWrite},
		{"SELECT ON system.parts", anyWrite},
		{"SELECT ON system.processes", "an upsert in place, or cancelling a statement,"},
		{"SELECT ON system.mutations", replacing},
		{"SELECT ON system.detached_parts", replacing},
		{"SELECT ON system.merge_tree_settings", replacing},
		{"SELECT ON system.events", inserting},
		{"SELECT ON system.errors", inserting},
	}
	if hasReplicas {
		grants = append(grants, grant{"SYSTEM SYNC REPLICA" + all, "an upsert into a replicated table"})
	}
	if engine == "Replicated" {
		grants = append(grants, grant{"SELECT ON system.clusters", replacing})
	}
	return grants, err
}
