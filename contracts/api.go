package contracts

import "time"

// APIPrefix starts the path of every API route.
const APIPrefix = "/api/v1"

// MaxUpload is the size of the largest file that the API takes.
const MaxUpload = 100 << 30

// Submission asks for a run of a job file.
type Submission struct {
	FileName    string            `json:"file_name" doc:"The job file's name, for messages"`
	Source      string            `json:"source" doc:"The job file's text"`
	Params      map[string]string `json:"params,omitempty"`
	RunDate     string            `json:"run_date,omitempty" doc:"YYYY-MM-DD; today in the job's time zone by default"`
	FullRefresh bool              `json:"full_refresh,omitempty" doc:"Read everything, and replace the targets of the incremental reads"`
	Tables      []string          `json:"tables,omitempty" doc:"Load only these tables of the copy steps, and run no other step"`
	// Files holds an entry for each step that has `file:`.
	Files map[string][]NamedObject `json:"files,omitempty" doc:"The uploaded files of each step, by step name"`
	// Missing is recorded as a failed run, so that a file that never arrived shows in the history.
	Missing *Failure `json:"missing,omitempty" doc:"Why a step's files could not be found"`
	Origin  string   `json:"origin,omitempty" maxLength:"4096" doc:"The job file's path on the caller's machine, where a retry looks for corrected files"`
	// RunID lets a caller that got no answer ask again.
	RunID   string `json:"run_id,omitempty" pattern:"^[0-9]{8}-[0-9]{6}-[a-z0-9]{8}$" doc:"The run's id: the time in UTC and 8 random characters, as in 20260131-020000-k3x7q2ab. If a run has it already, that run is returned and none is started"`
	Awaited bool   `json:"awaited,omitempty" doc:"The caller is a waiter under run_id. If it falls silent, the same request takes up its run"`
	// Dir is the job file's folder. It is not sent to a server.
	Dir string `json:"-"`
}

// Sandbox is a named collection of files.
type Sandbox struct {
	Format      int       `json:"format"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Created     time.Time `json:"created"`
}

// NewSandbox asks for a sandbox.
type NewSandbox struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// SandboxChange is a sandbox's new description.
type SandboxChange struct {
	Description string `json:"description"`
}

// SandboxFile is a file in a sandbox.
type SandboxFile struct {
	Name     string    `json:"name"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	Version  string    `json:"version,omitempty" doc:"Changes with each upload. An upload that gives it in If-Match replaces no other"`
}

// Connection is a connection without its credentials.
type Connection struct {
	Name      string    `json:"name"`
	Address   string    `json:"address,omitempty"`
	Problem   string    `json:"problem,omitempty" doc:"What is wrong with its URL"`
	Origin    Origin    `json:"origin,omitempty" enum:"environment,stored,default"`
	AdminOnly bool      `json:"admin_only,omitempty" doc:"It reaches the workers' own files or credentials, so only an admin may change it"`
	Updated   time.Time `json:"updated,omitzero"`
	UpdatedBy string    `json:"updated_by,omitempty"`
}

// ConnectionTest is what answered on a connection.
type ConnectionTest struct {
	Address string `json:"address"`
	System  string `json:"system"`
	// Warnings says what will not work through the connection, such as writes for which a grant is missing.
	Warnings []string `json:"warnings,omitempty"`
}
