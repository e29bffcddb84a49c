package catalog

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// SameDatabase reports whether two definitions are equal.
func SameDatabase(a, b contracts.CatalogDatabase) bool {
	return a.Name == b.Name && SameLocation(a.Location, b.Location) && a.Comment == b.Comment &&
		maps.Equal(a.Properties, b.Properties)
}

// SameTable reports whether two definitions are equal, apart from when they were made.
func SameTable(a, b contracts.CatalogTable) bool {
	a = Registration(a)
	b = Registration(b)
	a.Created = time.Time{}
	b.Created = time.Time{}
	first, firstErr := json.Marshal(a)
	second, secondErr := json.Marshal(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// SameStorage reports whether two storages are equal.
func SameStorage(a, b contracts.Storage) bool {
	return a.Format == b.Format && maps.Equal(a.Options, b.Options)
}

func cloneStorage(storage *contracts.Storage) *contracts.Storage {
	if storage == nil {
		return nil
	}
	return &contracts.Storage{Format: storage.Format, Options: maps.Clone(storage.Options)}
}

// CloneDatabase returns a copy that shares nothing with the database.
func CloneDatabase(database contracts.CatalogDatabase) contracts.CatalogDatabase {
	database.Properties = maps.Clone(database.Properties)
	return database
}

// CloneTable returns a copy that shares only the insides of its columns' types, which nobody changes in place.
func CloneTable(table contracts.CatalogTable) contracts.CatalogTable {
	table.Columns = slices.Clone(table.Columns)
	table.PartitionBy = slices.Clone(table.PartitionBy)
	table.Partitioning = slices.Clone(table.Partitioning)
	table.Storage.Options = maps.Clone(table.Storage.Options)
	table.Properties = maps.Clone(table.Properties)
	if table.View != nil {
		view := *table.View
		view.Settings = maps.Clone(view.Settings)
		view.QueryColumns = slices.Clone(view.QueryColumns)
		table.View = &view
	}
	return table
}

// Difference returns the properties that are new or have another value, and the keys of those that are gone.
func Difference(before, after map[string]string) (updates map[string]string, removals []string) {
	updates = map[string]string{}
	removals = []string{}
	for key, value := range after {
		if old, found := before[key]; !found || old != value {
			updates[key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if _, stays := after[key]; !stays {
			removals = append(removals, key)
		}
	}
	return updates, removals
}
