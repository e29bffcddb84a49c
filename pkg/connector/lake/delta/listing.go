package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

const (
	// newest stands for the highest version.
	newest = -1
	// versionDigits is the length of the number that starts the name of a version's file.
	versionDigits      = 20
	lastCheckpointName = "_last_checkpoint"
)

func padded(version int64) string { return fmt.Sprintf("%0*d", versionDigits, version) }

func commitName(version int64) string { return padded(version) + ".json" }

// splitName returns the version that starts a file's name, and the rest of the name.
func splitName(file objectstore.Entry) (version int64, rest string, ok bool) {
	name := path.Base(file.Key)
	if len(name) <= versionDigits {
		return 0, "", false
	}
	number, err := strconv.ParseUint(name[:versionDigits], 10, 62)
	return int64(number), name[versionDigits:], err == nil
}

var (
	wholeCheckpoint = regexp.MustCompile(`^\.checkpoint\.(parquet|[0-9a-fA-F-]{36}\.(json|parquet))$`)
	checkpointPart  = regexp.MustCompile(`^\.checkpoint\.(\d{10})\.(\d{10})\.parquet$`)
)

// listing is the files of a log from some version on. Compacted commits are left out, since the commits themselves
// must stay beside them.
type listing struct {
	files   []objectstore.Entry
	commits map[int64]objectstore.Entry
	// checkpoints have all their parts. The newest comes first.
	checkpoints []checkpointFiles
	// last is the highest version, or -1 if there is none.
	last int64
}

type checkpointFiles struct {
	version int64
	parts   []objectstore.Entry
}

func (l *deltaLog) list(ctx context.Context, from int64) (listing, error) {
	files, err := l.folder.Store.ListAfter(ctx, l.key(""), padded(from))
	found := listing{files: files, commits: map[int64]objectstore.Entry{}, last: -1}
	parts := map[string][]objectstore.Entry{}
	for _, file := range files {
		version, rest, ok := splitName(file)
		switch {
		case !ok:
		case rest == ".json":
			found.commits[version] = file
			found.last = max(found.last, version)
		case wholeCheckpoint.MatchString(rest):
			found.addCheckpoint(version, []objectstore.Entry{file})
		case checkpointPart.MatchString(rest):
			numbers := checkpointPart.FindStringSubmatch(rest)
			part, _ := strconv.Atoi(numbers[1])
			count, _ := strconv.Atoi(numbers[2])
			set := padded(version) + numbers[2]
			if part != len(parts[set])+1 { // The files are in order, so an earlier part is missing.
				continue
			}
			parts[set] = append(parts[set], file)
			if part == count {
				found.addCheckpoint(version, parts[set])
			}
		}
	}
	slices.SortStableFunc(found.checkpoints, func(a, b checkpointFiles) int { return cmp.Compare(b.version, a.version) })
	return found, err
}

func (f *listing) addCheckpoint(version int64, parts []objectstore.Entry) {
	f.checkpoints = append(f.checkpoints, checkpointFiles{version: version, parts: parts})
	f.last = max(f.last, version)
}

// versions are those of the commits, in order.
func (f *listing) versions() []int64 { return slices.Sorted(maps.Keys(f.commits)) }

// oldest is the first version that can be opened, if any can.
func (f *listing) oldest() int64 {
	if _, isWhole := f.commits[0]; isWhole || len(f.checkpoints) == 0 {
		return 0
	}
	return f.checkpoints[len(f.checkpoints)-1].version
}

// errGap marks the error of a commit that is missing.
var errGap = errors.New("its log lacks a commit")

// commitsOf returns the files of the versions from first to last.
func (l *deltaLog) commitsOf(ctx context.Context, in listing, first, last int64) ([]objectstore.Entry, error) {
	var files []objectstore.Entry
	for version := first; version <= last; version++ {
		file, isListed := in.commits[version]
		if !isListed { // A listing may miss a file that was made while it ran, and yet show a later one.
			var err error
			file, err = l.folder.Store.Stat(ctx, l.key(commitName(version)))
			if errors.Is(err, objectstore.ErrNotFound) {
				return nil, fmt.Errorf("%w: version %d needs %s/%s; restore that file from a backup",
					errGap, last, LogFolder, commitName(version))
			}
			if err != nil {
				return nil, err
			}
		}
		files = append(files, file)
	}
	return files, nil
}

// lastCheckpoint is the content of the file that spares readers a listing of the whole log.
type lastCheckpoint struct {
	Version       int64 `json:"version"`
	Size          int64 `json:"size"`
	SizeInBytes   int64 `json:"sizeInBytes"`
	NumOfAddFiles int64 `json:"numOfAddFiles"`
}

// hintedVersion returns the version of a recent checkpoint, or 0. The file is only a hint, so no failure matters.
func (l *deltaLog) hintedVersion(ctx context.Context) int64 {
	file, err := l.folder.Store.Stat(ctx, l.key(lastCheckpointName))
	if err != nil {
		return 0
	}
	content, err := l.read(ctx, file)
	var hint lastCheckpoint
	if err != nil || json.Unmarshal(content, &hint) != nil {
		return 0
	}
	return max(hint.Version, 0)
}
