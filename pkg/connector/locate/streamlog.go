package locate

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// streamLogFolder lists the files that a Spark stream has committed to the folder above it. A failed attempt leaves
// others there, whose rows the next attempt writes again.
const streamLogFolder = "_spark_metadata/"

var batchKey = regexp.MustCompile(`^((?:.*/)?)` + streamLogFolder + `(\d{1,18})(\.compact)?$`)

// batch is a file of such a log.
type batch struct {
	objectstore.Entry
	number  int
	compact bool // it repeats all batches before it
}

// streamLogs finds the batches among entries, by the folder that they are about.
func streamLogs(entries []objectstore.Entry) map[string][]batch {
	logs := map[string][]batch{}
	for _, entry := range entries {
		if !strings.Contains(entry.Key, streamLogFolder) {
			continue
		}
		if parts := batchKey.FindStringSubmatch(entry.Key); parts != nil {
			number, _ := strconv.Atoi(parts[2]) // the pattern admits only what fits
			logs[parts[1]] = append(logs[parts[1]], batch{Entry: entry, number: number, compact: parts[3] != ""})
		}
	}
	return logs
}

func listStreamLog(ctx context.Context, holder objectstore.Store, folder string) (map[string][]batch, error) {
	entries, err := holder.List(ctx, folder+streamLogFolder, 1)
	return streamLogs(entries), err
}

// keepCommitted drops the entries that lie in a stream's folder and are not in its log, as Spark does.
func keepCommitted(
	ctx context.Context, holder objectstore.Store, entries []objectstore.Entry, logs map[string][]batch,
) ([]objectstore.Entry, error) {
	for folder, batches := range logs {
		inStream := func(entry objectstore.Entry) bool {
			return strings.HasPrefix(entry.Key, folder) && !strings.HasPrefix(entry.Key, folder+streamLogFolder)
		}
		committed := map[string]bool{} // by name alone, which is unique, as the log has the paths of another machine
		for _, entry := range entries {
			if inStream(entry) {
				committed[path.Base(entry.Key)] = false
			}
		}
		if len(committed) == 0 {
			continue
		}
		if err := readLog(ctx, holder, batches, committed); err != nil {
			return nil, fmt.Errorf("%s says which files hold the rows, but %w; restore it, or delete it to read every file",
				folder+streamLogFolder, err)
		}
		entries = slices.DeleteFunc(entries, func(entry objectstore.Entry) bool {
			return inStream(entry) && !committed[path.Base(entry.Key)]
		})
	}
	return entries, nil
}

// readLog marks the names that the batches commit, from the last compact one on.
func readLog(ctx context.Context, holder objectstore.Store, batches []batch, committed map[string]bool) error {
	slices.SortFunc(batches, func(a, b batch) int { return cmp.Compare(a.number, b.number) })
	from := 0
	next := 0
	for i, b := range batches {
		if b.compact {
			from = i
			next = b.number
		}
	}
	for _, b := range batches[from:] {
		if b.number > next {
			return fmt.Errorf("its batch %d is missing", next)
		}
		next = b.number + 1
		content, err := holder.Open(ctx, b.Entry, 0, b.Size)
		if err != nil {
			return err
		}
		if err := errors.Join(readBatch(content, committed), content.Close()); err != nil {
			return fmt.Errorf("its batch %d cannot be read: %w", b.number, err)
		}
	}
	return nil
}

func readBatch(content io.Reader, committed map[string]bool) error {
	lines := bufio.NewScanner(content)
	if !lines.Scan() || lines.Text() != "v1" {
		return cmp.Or(lines.Err(), errors.New("it does not start with v1"))
	}
	for lines.Scan() {
		var file struct{ Path, Action string }
		if err := json.Unmarshal(lines.Bytes(), &file); err != nil {
			return err
		}
		name, err := url.PathUnescape(path.Base(file.Path))
		if err != nil {
			return err
		}
		if _, listed := committed[name]; listed {
			committed[name] = file.Action != "delete"
		}
	}
	return lines.Err()
}
