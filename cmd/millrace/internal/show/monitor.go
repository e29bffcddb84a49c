package show

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/render"
)

// LogLine is one line of text whatever it holds, so that no value can pass for another line.
func LogLine(line contracts.LogLine, withRun bool) string {
	text := fmt.Sprintf("%s %-5s %-11s ", line.Time.Format("2006-01-02 15:04:05.000"),
		strings.ToUpper(string(line.Level)), line.Role)
	if len(line.Steps) > 0 {
		text += strings.Join(line.Steps, ", ") + ": "
	}
	text += line.Message
	for _, field := range line.Fields {
		if strings.ContainsAny(field.Value, ` ="`) {
			field.Value = strconv.Quote(field.Value)
		}
		text += " " + field.Name + "=" + field.Value
	}
	if withRun && line.Run != "" {
		text += " run=" + line.Run
	}
	return render.Visible(text) + "\n"
}

func roleList(roles []contracts.Role) string {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	return strings.Join(names, ",")
}

// Workers lists the live workers with their load, and the work that waits for them.
func Workers(workers []contracts.Worker, queues []contracts.Queue) string {
	rows := [][]string{{"ID", "ROLES", "TASKS", "CPU", "MEMORY", "UP"}}
	for _, worker := range workers {
		rows = append(rows, []string{
			worker.ID, roleList(worker.Roles), fmt.Sprintf("%d of %d", len(worker.Tasks), worker.Slots),
			fmt.Sprintf("%.2f of %d", worker.Usage.CPU, worker.Cores), humanize.IBytes(uint64(worker.Usage.Memory)),
			worker.Usage.Time.Sub(worker.Started).Round(time.Second).String(),
		})
	}
	waiting := [][]string{{"QUEUE", "WAITING", "TAKEN", "BACKLOG"}}
	for _, queue := range queues {
		waiting = append(waiting, []string{
			string(queue.Role), strconv.Itoa(queue.Waiting), strconv.Itoa(queue.Taken), strconv.Itoa(queue.Backlog),
		})
	}
	return Columns(rows) + "\n" + Columns(waiting)
}

// Usage shows where a run's time went, and the most that each of its workers used.
func Usage(stages []contracts.StageSummary, usage contracts.Usage) string {
	times := [][]string{{"STAGE", "STEPS", "ROWS", "CHUNKS", "TOOK"}}
	for _, stage := range stages {
		if !stage.Started.IsZero() {
			times = append(times, []string{
				string(stage.Kind), strings.Join(stage.Steps, ", "), humanize.Comma(stage.Rows),
				strconv.Itoa(stage.Chunks), Took(stage.Started, stage.Finished),
			})
		}
	}
	peaks := [][]string{{"WORKER", "ROLES", "PEAK CPU", "PEAK MEMORY", "PEAK THREADS"}}
	for _, worker := range usage.Workers {
		var peak contracts.UsageSample
		for _, sample := range worker.Samples {
			peak.CPU = max(peak.CPU, sample.CPU)
			peak.Memory = max(peak.Memory, sample.Memory)
			peak.Threads = max(peak.Threads, sample.Threads)
		}
		peaks = append(peaks, []string{
			worker.Worker, roleList(worker.Roles), fmt.Sprintf("%.2f", peak.CPU), humanize.IBytes(uint64(peak.Memory)),
			strconv.Itoa(peak.Threads),
		})
	}
	return Columns(times) + "\n" + Columns(peaks)
}
