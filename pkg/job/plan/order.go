package plan

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// This file has the rules for which reads can see what a write or an exec does.

// Waits reports whether a step is a read that may show what one of the earlier steps does, so that it cannot be
// scanned before them. No step changes a sandbox, nor the files of a `file:` step that is not among lateFiles.
func Waits(earlier []contracts.Step, step contracts.Step, lateFiles []string) bool {
	read := step.Read
	if read == nil || read.Sandbox != "" || read.File != "" && !slices.Contains(lateFiles, step.Name) {
		return false
	}
	return slices.ContainsFunc(earlier, func(other contracts.Step) bool { return other.Kind().HasEffect() })
}

// LateFiles names the `file:` steps whose files an earlier step may write, in a job file that lies in dir.
// destinationOf returns nil where it does not know a step's destination.
func LateFiles(job contracts.Job, dir string, destinationOf func(contracts.Step) *contracts.Destination) []string {
	var late []string
	for i, step := range job.Steps {
		if step.Read == nil || step.Read.File == "" {
			continue
		}
		writesThem := func(other contracts.Step) bool {
			return other.Kind().HasEffect() && mayChange(other, destinationOf(other), *step.Read, FileURL(dir, *step.Read))
		}
		if slices.ContainsFunc(job.Steps[:i], writesThem) {
			late = append(late, step.Name)
		}
	}
	return late
}

// FileURL is the address of a `file:` step's file, folder or glob, in a job file that lies in dir.
func FileURL(dir string, read contracts.Read) string {
	if filepath.IsAbs(read.File) {
		return "file://" + read.File
	}
	return "file://" + filepath.Join(dir, read.File)
}

// SafeFiles names the read steps whose files lie outside every lake table that the job writes. files are those of
// the `file:` steps. addressOf returns "" for a connection whose address it does not know.
func SafeFiles(job contracts.Job, files map[string][]contracts.NamedObject, addressOf func(string) string) []string {
	var tables []string
	for _, step := range job.Steps {
		if mayWriteAnyFolder(step) {
			return nil
		}
		if !writesLake(step) {
			continue
		}
		address := addressOf(step.Write.Connection)
		if address == "" {
			return nil
		}
		tables = append(tables, Location(address, step.Write.LakePath()))
	}
	if tables == nil {
		return nil
	}
	written := func(address, within string) bool {
		location := Location(address, within)
		return address == "" || slices.ContainsFunc(tables, func(table string) bool { return overlap(table, location) })
	}
	writtenFile := func(file contracts.NamedObject) bool { // An upload is a copy already.
		return file.Object.Local && written("file://", file.Object.Key)
	}
	var safe []string
	for _, step := range job.Steps {
		found := files[step.Name]
		switch read := step.Read; {
		case len(found) > 0 && !slices.ContainsFunc(found, writtenFile),
			read != nil && read.Path != "" && !written(addressOf(read.Connection), read.Path):
			safe = append(safe, step.Name)
		}
	}
	return safe
}

func writesLake(step contracts.Step) bool { return step.Write != nil && step.Write.LakePath() != "" }

// mayWriteAnyFolder reports whether a step writes files whose place only the catalog, a script or a program knows.
func mayWriteAnyFolder(step contracts.Step) bool {
	return step.Write != nil && namesCatalog(step) || step.HasUnknownEffect() && step.Exec == nil ||
		step.RunsCommand()
}

func namesCatalog(step contracts.Step) bool {
	return contracts.IsCatalogConnection(step.Connection())
}

// mayReplaceFiles reports whether one of the steps writes to a folder that may hold the files of a read step.
func mayReplaceFiles(steps []contracts.Step, read contracts.Step, safeFiles []string) bool {
	readsFiles := read.Read.Path != "" || read.Read.File != "" || namesCatalog(read)
	replaces := func(step contracts.Step) bool {
		// An append to a catalog's table leaves every file as it is.
		return writesLake(step) || mayWriteAnyFolder(step) && !step.Appends()
	}
	return readsFiles && !slices.Contains(safeFiles, read.Name) && slices.ContainsFunc(steps, replaces)
}

func sameConnection(a, b contracts.Step) bool {
	return contracts.ConnectionKey(a.Connection()) == contracts.ConnectionKey(b.Connection())
}

// sparkSystem is the Destination.System of a Spark cluster, any of whose statements may write files.
const sparkSystem = "sc"

// catalogSystems are the systems whose tables are folders of files, which may lie anywhere.
var catalogSystems = []string{"builtin", "thrift", "http", "https"}

// synonyms gives one name to the schemes that can reach the same server.
var synonyms = strings.NewReplacer("postgresql", "postgres", "mariadb", "mysql")

// writesFiles matches the words by which a database's statement can write a file.
var writesFiles = regexp.MustCompile(`(?i)\b(copy|export|outfile|dumpfile|function|call)\b`)

// mayChange reports whether a write or an exec that takes effect at a destination may change what a read finds at
// the address source. It is false where either place is unknown.
func mayChange(effect contracts.Step, to *contracts.Destination, read contracts.Read, source string) bool {
	readsCatalog := slices.Contains(catalogSystems, contracts.SystemOf(source))
	switch {
	case to == nil || source == "":
		return false
	case effect.RunsCommand():
		return true
	case read.FromDatabase() && !readsCatalog:
		// One server can have many addresses, so only another kind of system is ruled out.
		return synonyms.Replace(to.System) == synonyms.Replace(contracts.SystemOf(source))
	case effect.Exec != nil:
		return to.System == sparkSystem || writesFiles.MatchString(effect.Exec.SQL)
	case effect.HasUnknownEffect():
		return true
	case effect.Write.LakePath() != "":
		return readsCatalog || overlap(Location(to.Address, to.Table), Location(source, read.Path))
	default:
		return slices.Contains(catalogSystems, to.System)
	}
}

// Location spells a path within the folder or bucket at an address in one way, however the connection divides the
// two and whichever symbolic links lead there.
func Location(address, within string) string {
	scheme, root, _ := strings.Cut(address, "://")
	whole := path.Join(root, within)
	if scheme == "file" {
		whole = objectstore.FollowLinks(whole)
	}
	return scheme + "://" + whole
}

// overlap reports whether a file, folder or glob may match anything in a table's folder.
func overlap(table, pattern string) bool {
	folders := strings.Split(strings.TrimSuffix(table, "/"), "/")
	for i, part := range strings.Split(strings.TrimSuffix(pattern, "/"), "/") {
		if i == len(folders) || strings.Contains(part, "**") || strings.Contains(part, "{") {
			return true
		}
		matches, _ := path.Match(part, folders[i]) // A malformed glob can only be a plain name.
		if !matches && part != folders[i] {
			return false
		}
	}
	return true
}
