// Package lake reads and writes tables that are folders of files. It picks the table's format, such as Hive's, and
// leaves the work to the package of that format. NewSink is the writer and NewSource the reader.
package lake

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/hive"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// tableFormat is a way of keeping a table in a folder. Formats differ in how a load is committed. They share the data
// files themselves, which package datafile writes and reads.
type tableFormat interface {
	// Names lists the values of a write step's `format` that choose this table format.
	Names() []string
	// CheckWrite finds what this format cannot do of a write step, and the step's key that asks for it.
	CheckWrite(write contracts.Write) (key string, err error)
	// NewSink returns the sink that commits loads to tables in a store. It is called for each phase of a load, so it
	// must be cheap and hold nothing that needs closing.
	NewSink(store objectstore.Store, world commit.World) connector.Sink
}

var tableFormats = []tableFormat{hive.Format{}, versionedFormat{}}

// formatOf returns the table format that a write step chooses, which is Hive's unless it names another.
func formatOf(write contracts.Write) tableFormat {
	for _, format := range tableFormats {
		if slices.Contains(format.Names(), write.Format) {
			return format
		}
	}
	return hive.Format{}
}

// CheckWrite finds what is wrong with a write step before any file is opened, and the key that it is in.
func CheckWrite(write contracts.Write) (key string, err error) {
	if _, err := place.TableFolder(write.Path); err != nil {
		return "path", err
	}
	var names []string
	for _, format := range tableFormats {
		names = append(names, format.Names()...)
	}
	if write.Format != "" && !slices.Contains(names, write.Format) {
		return "format", fmt.Errorf("a lake table cannot have the format %q; choose from %s",
			write.Format, strings.Join(names, ", "))
	}
	return formatOf(write).CheckWrite(write)
}
