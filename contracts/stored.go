package contracts

import "time"

// JobSave stores a job file as a new version, unless it equals the latest.
type JobSave struct {
	Source string `json:"source" doc:"The job file's text, which is kept byte for byte"`
	// Files is nil in a save from the console, which has none to give.
	Files       []NamedObject `json:"files,omitzero" doc:"The uploaded files of the file: steps, named by their paths from the job file. Left out, the latest version's are kept"`
	BaseVersion *int          `json:"base_version,omitempty" minimum:"0" doc:"The version that was edited, or 0 for a new job. If there is a newer one, the answer is 409"`
	// FilesOf restores the files of an earlier version along with its text.
	FilesOf int `json:"files_of,omitempty" minimum:"0" doc:"The version whose files are kept when files is left out; the latest by default"`
	// RenameFrom makes the save a new version of another job, which takes this name.
	RenameFrom string `json:"rename_from,omitempty" doc:"The job's name so far. It keeps its versions, runs, schedule and cursors"`
}

// JobSaved is what a save did.
type JobSaved struct {
	StoredJob
	Changed bool `json:"changed" doc:"Whether a version was made"`
}

// StoredJob is a job that a server keeps, as its latest version has it.
type StoredJob struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Version     int       `json:"version"`
	Active      bool      `json:"active"`
	Schedule    *Schedule `json:"schedule,omitempty"`
	Timezone    string    `json:"timezone"`
	After       []string  `json:"after,omitempty"`
	Created     time.Time `json:"created"`
	Updated     time.Time `json:"updated" doc:"When the latest version was saved"`
	UpdatedBy   string    `json:"updated_by,omitempty"`
	NextTick    time.Time `json:"next_tick,omitzero" doc:"Of an active job with a schedule"`
	LastRun     *RunLine  `json:"last_run,omitempty"`
	Queued      int       `json:"queued" doc:"Runs that are due and have not started"`
	Waits       string    `json:"waits,omitempty" doc:"Why the first of them has not started"`
}

// JobDetail is a stored job with its text and all that waits.
type JobDetail struct {
	StoredJob
	Source string            `json:"source"`
	Params map[string]string `json:"params,omitempty" doc:"The defaults"`
	Files  []SandboxFile     `json:"files"`
	Queue  []QueuedRun       `json:"queue"`
}

// QueuedRun is a run that is due and has not started, or several ticks of one date.
type QueuedRun struct {
	RunDate string    `json:"run_date"`
	Trigger string    `json:"trigger"`
	Due     time.Time `json:"due"`
	Count   int       `json:"count"`
	Waits   string    `json:"waits" doc:"Why it has not started"`
	Run     string    `json:"run,omitempty" doc:"Its id. A tick of the schedule has none until its turn has come"`
}

// JobVersion tells of one save.
type JobVersion struct {
	Version int       `json:"version"`
	Saved   time.Time `json:"saved"`
	SavedBy string    `json:"saved_by,omitempty"`
}

// JobVersionDetail is a version with its content.
type JobVersionDetail struct {
	JobVersion
	Source string        `json:"source"`
	Files  []SandboxFile `json:"files"`
}

// JobTrigger asks for one run of a stored job.
type JobTrigger struct {
	FullRefresh bool              `json:"full_refresh,omitempty" doc:"Read everything, and replace the targets of the incremental reads"`
	Tables      []string          `json:"tables,omitempty" doc:"Load only these tables of the copy steps, and run no other step"`
	Params      map[string]string `json:"params,omitempty"`
	RunDate     string            `json:"run_date,omitempty" doc:"YYYY-MM-DD; today in the job's time zone by default"`
	IgnoreAfter bool              `json:"ignore_after,omitempty" doc:"Do not wait for the jobs under after"`
	// RunID makes the call safe to repeat.
	RunID   string `json:"run_id,omitempty" pattern:"^[0-9]{8}-[0-9]{6}-[a-z0-9]{8}$" doc:"The run's id: the time in UTC and 8 random characters, as in 20260131-020000-k3x7q2ab. If a run has it already, no other is asked for"`
	Awaited bool   `json:"awaited,omitempty" doc:"The caller is a waiter under run_id. If it falls silent, the same request takes up its run"`
}

// JobStarted is a job after it was triggered or activated.
type JobStarted struct {
	StoredJob
	// Ticket finds the run of a request that had to wait.
	Ticket string `json:"ticket,omitempty" doc:"Set if a run was asked for"`
	Run    string `json:"run,omitempty" doc:"The id of that run, if it started at once; otherwise waits says why not"`
}

// MaxBackfillDates is the longest range of a backfill.
const MaxBackfillDates = 3660

// BackfillRange asks for a run for each date of a range. Asking for an unfinished one again resumes it.
type BackfillRange struct {
	From        string            `json:"from" doc:"The first date, as YYYY-MM-DD"`
	To          string            `json:"to" doc:"The last date"`
	Params      map[string]string `json:"params,omitempty"`
	Parallelism int               `json:"parallelism,omitempty" minimum:"0" maximum:"64" doc:"Dates at once: by default 4, or 1 if the order of the dates matters"`
	Again       bool              `json:"again,omitempty" doc:"Append also for dates that are already published"`
	IgnoreAfter bool              `json:"ignore_after,omitempty" doc:"Do not wait for the jobs under after"`
}

// FileBackfill asks for the backfill of a job file that is not stored.
type FileBackfill struct {
	BackfillRange
	FileName string        `json:"file_name" doc:"The job file's name, for messages"`
	Source   string        `json:"source"`
	Files    []NamedObject `json:"files,omitempty" doc:"The uploaded files of all dates, named by their paths from the job file"`
	// Dir is the job file's folder. It is not sent to a server.
	Dir string `json:"-"`
}

// Backfill is where a backfill stands.
type Backfill struct {
	ID string `json:"id"`
	BackfillRange
	Job      string         `json:"job"`
	Status   Status         `json:"status" doc:"failed once every date has ended, if any failed"`
	Started  time.Time      `json:"started"`
	Finished time.Time      `json:"finished,omitzero"`
	Dates    []BackfillDate `json:"dates"`
}

// The statuses that a backfill's date has beside those of a run.
const (
	DatePending Status = "pending"
	DateSkipped Status = "skipped"
)

// BackfillDate is one date of a backfill.
type BackfillDate struct {
	Date   string `json:"date"`
	Status Status `json:"status" enum:"pending,running,succeeded,skipped,failed,cancelled"`
	Run    string `json:"run,omitempty" doc:"Its latest run; for a skipped date, the run that published it"`
	Note   string `json:"note,omitempty" doc:"Why it waits, was skipped or could not start"`
}
