// Package monitor records what runs and workers do, and reads it back.
//
// Each process gathers its log lines, attempts and usage samples in memory, and appends them to one
// stream in batches, under the topic RUN.WORKER. A run's log and a worker's are two views of the same
// entries. Recording never blocks or fails a task.
package monitor

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	// noRun takes the place of the run's ID in the topic of lines that belong to no run.
	noRun = "_"
	// A batch and one more line fit a NATS message even if JSON escapes every byte.
	batchBytes = 128 << 10
	lineBytes  = 16 << 10
	// itemBytes is roughly what an item takes beside its texts.
	itemBytes = 200
)

// batch is an entry of the journal. Its lines and attempts leave out the run and the worker.
type batch struct {
	Format   int                     `json:"format"`
	Run      string                  `json:"run,omitempty"`
	Worker   string                  `json:"worker"`
	Lines    []contracts.LogLine     `json:"lines,omitempty"`
	Attempts []contracts.AttemptSpan `json:"attempts,omitempty"`
	Samples  []contracts.UsageSample `json:"samples,omitempty"`
	size     int
}

// item is one of a line, an attempt and a sample.
type item struct {
	run     string
	line    *contracts.LogLine
	attempt *contracts.AttemptSpan
	sample  *contracts.UsageSample
}

func (i item) size() int {
	size := itemBytes
	if i.line != nil {
		size += len(i.line.Message)
		for _, step := range i.line.Steps {
			size += len(step)
		}
		for _, field := range i.line.Fields {
			size += len(field.Name) + len(field.Value)
		}
	}
	return size
}

func (b *batch) add(i item) {
	b.size += i.size()
	switch {
	case i.line != nil:
		b.Lines = append(b.Lines, *i.line)
	case i.attempt != nil:
		b.Attempts = append(b.Attempts, *i.attempt)
	default:
		b.Samples = append(b.Samples, *i.sample)
	}
}

// pack masks the items' lines and gathers them by run.
func pack(items []item, worker string, mask func(string) string) (batches []*batch) {
	open := map[string]*batch{}
	for _, i := range items {
		if i.line != nil {
			clean(i.line, mask)
		}
		if open[i.run] == nil || open[i.run].size > batchBytes {
			open[i.run] = &batch{Format: contracts.Format, Run: i.run, Worker: worker}
			batches = append(batches, open[i.run])
		}
		open[i.run].add(i)
	}
	return batches
}

// clean masks a line's secrets and cuts it to size. It masks first, because a cut secret is not recognised.
func clean(line *contracts.LogLine, mask func(string) string) {
	room := lineBytes
	fit := func(text string) string {
		text = mask(text)
		if len(text) > room/2 {
			text = text[:room/2] + "…"
		}
		room = max(room-len(text), 0)
		return strings.ToValidUTF8(text, "?")
	}
	line.Message = fit(line.Message)
	for i := range line.Fields {
		line.Fields[i].Value = fit(line.Fields[i].Value)
	}
}

// isToken reports whether text can be one segment of a topic, with no dot or wildcard.
func isToken(text string) bool {
	return text != "" && len(text) <= 128 && !strings.ContainsFunc(text, isInvalidInToken)
}

func isInvalidInToken(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
}
