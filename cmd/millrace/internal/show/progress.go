package show

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	barSteps = 1000
	// lineEvery paces the plain lines of a stage that is still at work.
	lineEvery = 10 * time.Second
)

// Progress shows a run's stages: as bars on a terminal, otherwise as plain lines. What is written to it
// appears above the bars. It is safe for concurrent use.
type Progress struct {
	out    io.Writer
	mutex  sync.Mutex
	bars   *mpb.Progress // nil off a terminal
	stages map[int]*stageView
	warned map[string]bool
}

type stageView struct {
	bar     *mpb.Bar
	status  string
	printed time.Time
	guard   sync.Mutex // of status, which the bar reads as it draws
}

// NewProgress writes to out.
func NewProgress(out io.Writer) *Progress {
	return &Progress{out: out, stages: map[int]*stageView{}, warned: map[string]bool{}}
}

func (p *Progress) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.above().Write(text)
}

// Beside returns the writer through which to reach another stream. On a terminal, text goes above the bars.
func (p *Progress) Beside(other io.Writer) io.Writer {
	if isTerminal(p.out) && isTerminal(other) {
		return p
	}
	return other
}

func (p *Progress) above() io.Writer {
	if p.bars != nil {
		return p.bars
	}
	return p.out
}

// warn tells of each warning once. Those of a run that has ended are in its summary.
func (p *Progress) warn(run *contracts.Run) {
	for _, warning := range run.Warnings {
		if run.Status == contracts.Running && !p.warned[warning] {
			p.warned[warning] = true
			_, _ = io.WriteString(p.above(), Warnings([]string{warning}))
		}
	}
}

func isTerminal(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Update shows where the run stands.
func (p *Progress) Update(run *contracts.Run) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.warn(run)
	for at, stage := range run.Stages {
		share, status := stageProgress(stage)
		view := p.stages[at]
		if status == "" || view == nil && isBrief(run, stage) {
			continue
		}
		if view == nil {
			view = p.addStage(run.Title(at))
			p.stages[at] = view
		}
		urgent := stage.Complete() || stage.WaitsForRun != ""
		if view.bar != nil {
			view.set(status)
			view.bar.SetCurrent(int64(share * barSteps))
		} else if status != view.status && (urgent || time.Since(view.printed) > lineEvery) {
			view.status = status
			view.printed = time.Now()
			_, _ = fmt.Fprintf(p.out, "%s: %s\n", run.Title(at), status) // progress is no reason to fail a run
		}
	}
}

// isBrief reports whether a stage of a script has been too quick to show. A script has hundreds of those.
func isBrief(run *contracts.Run, stage contracts.Stage) bool {
	step := run.Steps[stage.Steps[0]]
	if step.Statement == nil && step.Kind != contracts.ScriptStep {
		return false
	}
	return stage.WaitsForRun == "" && cmp.Or(stage.Finished, time.Now()).Sub(stage.Started) < time.Second
}

func (p *Progress) addStage(title string) *stageView {
	view := &stageView{printed: time.Now()}
	if !isTerminal(p.out) {
		return view
	}
	if p.bars == nil {
		p.bars = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(30))
	}
	view.bar = p.bars.AddBar(barSteps,
		mpb.PrependDecorators(decor.Name(title, decor.WCSyncSpaceR)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return view.get() })))
	return view
}

func (v *stageView) set(status string) {
	v.guard.Lock()
	defer v.guard.Unlock()
	v.status = status
}

func (v *stageView) get() string {
	v.guard.Lock()
	defer v.guard.Unlock()
	return v.status
}

// stageProgress has no status for a stage that has not begun, or is too slight to show.
func stageProgress(stage contracts.Stage) (share float64, status string) {
	writesNoRows := stage.Kind.Role() == contracts.WriterRole && stage.Kind != contracts.Insert
	switch {
	case stage.WaitsForRun != "":
		return 0, "waiting for run " + stage.WaitsForRun + ", which is publishing to the same table"
	case stage.Kind == contracts.Program || stage.Stopped: // A program shows its own progress.
		return 0, ""
	case stage.Next == 0 || stage.Broken || stage.Kind == contracts.Prepare || stage.Kind == contracts.Discard:
		return 0, ""
	case stage.Complete() && (writesNoRows || stage.Kind == contracts.Scan && stage.Rows == 0):
		return 1, "done"
	case stage.Complete():
		return 1, "done, " + Count(stage.Rows, "row")
	case stage.Follows != nil:
		return float64(stage.Ended()) / float64(stage.Tasks),
			fmt.Sprintf("%d of %d chunks, %s", stage.Ended(), stage.Tasks, Count(stage.Rows, "row"))
	case stage.Progress > 0:
		return min(stage.Progress, 0.99), fmt.Sprintf("%.0f%%", 100*stage.Progress)
	default:
		return 0, "working"
	}
}

// Close leaves the bars as they stand. An Update after it is of another run.
func (p *Progress) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	defer clear(p.stages)
	if p.bars == nil {
		return
	}
	for _, view := range p.stages {
		view.bar.Abort(false)
	}
	p.bars.Wait()
	p.bars = nil
}
