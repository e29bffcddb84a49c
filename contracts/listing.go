package contracts

import "time"

// MaxPage is the most items that a listing returns at once.
const MaxPage = 1000

// Paging is what every paged listing takes.
type Paging struct {
	Limit  int `query:"limit" default:"20" minimum:"1" maximum:"1000"`
	Offset int `query:"offset" minimum:"0"`
}

// RunQuery chooses runs.
type RunQuery struct {
	Paging
	Search  string    `query:"q" maxLength:"200" doc:"Words, each in the id, the job's name, the run date, the status or the failure; case is ignored"`
	Sort    string    `query:"sort" doc:"started, finished, duration, job, status, run_date or rows, after a - for descending; -started by default"`
	Job     string    `query:"job"`
	Status  string    `query:"status" doc:"running, succeeded, failed or cancelled"`
	Trigger string    `query:"trigger" doc:"What started the run, such as schedule"`
	RunDate string    `query:"run_date"`
	Since   time.Time `query:"since" doc:"Started at or after this time"`
	Until   time.Time `query:"until" doc:"Started before this time"`
}

// RunLine is a run in a listing.
type RunLine struct {
	ID       string    `json:"id"`
	Job      string    `json:"job"`
	Version  int       `json:"version,omitempty" doc:"Of a stored job"`
	Status   Status    `json:"status"`
	Trigger  string    `json:"trigger,omitempty"`
	RunDate  string    `json:"run_date"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	Rows     int64     `json:"rows" doc:"Published by its writes"`
	Failure  string    `json:"failure,omitempty" doc:"The start of the failure's message"`
	Waits    string    `json:"waits,omitempty" doc:"For a run that has not begun, the job under after that it waits for"`
	RetryOf  string    `json:"retry_of,omitempty"`
	MendedBy string    `json:"mended_by,omitempty" doc:"Of a run that failed or was cancelled: a retry of it that succeeded, or a later manual run or backfill of its date that did"`
}

// RunPage is a page of runs.
type RunPage struct {
	Items []RunLine `json:"items"`
	Total int       `json:"total" doc:"On all pages"`
}

// JobQuery chooses stored jobs.
type JobQuery struct {
	Paging
	Search string `query:"q" maxLength:"200" doc:"Words, each in the name or the description; case is ignored"`
	Sort   string `query:"sort" doc:"name (the default), updated, last_run, next_tick, status or active, after a - for descending"`
	Active string `query:"active" enum:"true,false"`
	Status string `query:"status" doc:"That of the latest run, or none, or waiting"`
}

// JobPage is a page of stored jobs.
type JobPage struct {
	Items []StoredJob `json:"items"`
	Total int         `json:"total" doc:"On all pages"`
}

// OverviewQuery chooses the period of an overview.
type OverviewQuery struct {
	Days     int    `query:"days" default:"14" minimum:"1" maximum:"366" doc:"Today and those before it"`
	Timezone string `query:"timezone" doc:"The IANA zone in which days begin; UTC by default"`
}

// Overview is how the runs of a period ended.
type Overview struct {
	Jobs       int `json:"jobs"`
	ActiveJobs int `json:"active_jobs"`
	Running    int `json:"running"`
	Queued     int `json:"queued"`
	Tally
	Days           []DayTally `json:"days" doc:"The oldest first"`
	Failed24h      int        `json:"failed_24h"`
	RecentFailures []RunLine  `json:"recent_failures" doc:"The latest 50 of the last 24 hours"`
	FailingJobs    []JobTally `json:"failing_jobs" doc:"The 10 jobs that failed most in the period"`
}

// Tally counts runs by how they ended.
type Tally struct {
	Succeeded   int      `json:"succeeded"`
	Failed      int      `json:"failed"`
	Cancelled   int      `json:"cancelled"`
	SuccessRate *float64 `json:"success_rate,omitempty" doc:"From 0 to 1, of those that succeeded or failed"`
}

// DayTally counts the runs that ended on a day.
type DayTally struct {
	Date string `json:"date"`
	Tally
}

// JobTally counts a job's runs.
type JobTally struct {
	Job string `json:"job"`
	Tally
}

// FailureEvent is what the webhook is sent. It may come more than once for a run.
type FailureEvent struct {
	Event    string    `json:"event"` // run.failed
	Text     string    `json:"text"`  // one line for a chat channel
	Run      string    `json:"run"`
	Job      string    `json:"job"`
	Version  int       `json:"version,omitempty"`
	RunDate  string    `json:"run_date"`
	Trigger  string    `json:"trigger,omitempty"`
	RetryOf  string    `json:"retry_of,omitempty"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished"`
	TraceID  string    `json:"trace_id"`
	Failure  Failure   `json:"failure"`
}
