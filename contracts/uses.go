package contracts

// UseQuery names one thing that jobs may use: a sandbox or one of its files, a connection, or a secret.
type UseQuery struct {
	Sandbox    string `query:"sandbox"`
	File       string `query:"file" doc:"A file of that sandbox; all its files by default"`
	Connection string `query:"connection"`
	Secret     string `query:"secret"`
}

// Use is a step, in the latest version of a stored job, that uses it with the job's default parameters.
type Use struct {
	Job    string   `json:"job"`
	Active bool     `json:"active"`
	Step   string   `json:"step"`
	Kind   StepKind `json:"kind"`
	// The other fields are about a read of a sandbox.
	Dated       bool        `json:"dated,omitempty" doc:"Which files the step reads depends on the run date"`
	OtherFiles  int         `json:"other_files,omitempty" doc:"How many other files the step matches"`
	Incremental string      `json:"incremental,omitempty" enum:"files,rows" doc:"What the step reads only if it is new"`
	Modes       []WriteMode `json:"modes,omitempty" doc:"Those of the writes that its rows reach"`
}
