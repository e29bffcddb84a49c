package monitor

import (
	"context"
	"log/slog"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// Log is the process's logger. A line with the attribute "run" is also in that run's log, and "step"
// names one step or, as a []string, several.
func (r *Recorder) Log() *slog.Logger { return slog.New(handler{recorder: r, console: r.console}) }

type handler struct {
	recorder *Recorder
	console  slog.Handler
	attrs    []slog.Attr
	group    string
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.console, h.attrs = h.console.WithAttrs(attrs), append(slices.Clip(h.attrs), slog.GroupAttrs(h.group, attrs...))
	return h
}

func (h handler) WithGroup(name string) slog.Handler {
	h.console, h.group = h.console.WithGroup(name), dotted(h.group, name)
	return h
}

func dotted(group, name string) string {
	if group == "" || name == "" {
		return group + name
	}
	return group + "." + name
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	line := h.lineOf(record)
	run := line.Run
	line.Run = ""
	h.recorder.add(item{run: run, line: &line})
	level := record.Level
	if ctx.Value(runEventKey{}) != nil {
		level = slog.LevelInfo
	}
	if !h.console.Enabled(ctx, level) {
		return nil
	}
	return h.console.Handle(ctx, record)
}

func (h handler) lineOf(record slog.Record) contracts.LogLine {
	line := contracts.LogLine{Time: record.Time.UTC(), Level: contracts.LogInfo, Message: record.Message}
	if record.Level >= slog.LevelError {
		line.Level = contracts.LogError
	} else if record.Level >= slog.LevelWarn {
		line.Level = contracts.LogWarn
	}
	for _, attr := range h.attrs {
		addAttr(&line, "", attr)
	}
	for attr := range record.Attrs {
		addAttr(&line, h.group, attr)
	}
	return line
}

// maxSteps keeps a line about a stage of very many steps within its size.
const maxSteps = 64

func addAttr(line *contracts.LogLine, group string, attr slog.Attr) {
	name := dotted(group, attr.Key)
	value := attr.Value.Resolve()
	steps, several := value.Any().([]string)
	switch {
	case value.Kind() == slog.KindGroup:
		for _, inner := range value.Group() {
			addAttr(line, name, inner)
		}
	case name == "run" && isToken(value.String()):
		line.Run = value.String()
	case name == "role" && slices.Contains(contracts.Roles, contracts.Role(value.String())):
		line.Role = contracts.Role(value.String())
	case name == "step" && several:
		line.Steps = slices.Clone(steps[:min(len(steps), maxSteps)])
	case name == "step" && value.String() != "":
		line.Steps = []string{value.String()}
	case value.String() != "":
		line.Fields = append(line.Fields, contracts.LogField{Name: name, Value: value.String()})
	}
}
