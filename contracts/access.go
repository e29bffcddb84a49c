package contracts

import (
	"slices"
	"time"
)

// UserRole says what a user or a token may do.
type UserRole string

// The user roles. Each may do all that the one before may.
const (
	Viewer UserRole = "viewer"
	Editor UserRole = "editor"
	Admin  UserRole = "admin"
)

// UserRoles lists the user roles from the least to the most.
var UserRoles = []UserRole{Viewer, Editor, Admin}

// Covers reports whether r may do all that other may. No role covers an unknown one.
func (r UserRole) Covers(other UserRole) bool {
	needed := slices.Index(UserRoles, other)
	return needed >= 0 && slices.Index(UserRoles, r) >= needed
}

// Caller is who makes a call.
type Caller struct {
	Name string   `json:"name" doc:"The user's name, or token:NAME for a token of no user"`
	Role UserRole `json:"role" enum:"viewer,editor,admin"`
	User string   `json:"user,omitempty" doc:"Absent for a token of no user"`
	// Token is empty for a session, for MILLRACE_TOKEN and for a command on the data directory.
	Token string `json:"token,omitempty" doc:"The ID of the API token that made the call"`
}

// User is a person who can log in.
type User struct {
	Name    string    `json:"name"`
	Role    UserRole  `json:"role" enum:"viewer,editor,admin"`
	Created time.Time `json:"created"`
}

// NewUser asks for a user.
type NewUser struct {
	Name     string   `json:"name"`
	Role     UserRole `json:"role" enum:"viewer,editor,admin"`
	Password string   `json:"password" doc:"At least 8 characters"`
}

// UserChange is an admin's change to a user. What is absent stays.
type UserChange struct {
	Role     UserRole `json:"role,omitempty" enum:"viewer,editor,admin"`
	Password string   `json:"password,omitempty" doc:"Ends the user's sessions"`
}

// PasswordChange is a user's change of their own password.
type PasswordChange struct {
	Current  string `json:"current"`
	Password string `json:"password"`
}

// Login asks for a session.
type Login struct {
	Name     string `json:"name"`
	Password string `json:"password"`
}

// Setup asks for the first admin.
type Setup struct {
	Code     string `json:"code" doc:"From the link that millrace serve prints, or MILLRACE_TOKEN"`
	Name     string `json:"name"`
	Password string `json:"password"`
}

// SetupState says whether the first admin is yet to be made.
type SetupState struct {
	Needed bool `json:"needed"`
}

// Token is an API token without its value.
type Token struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	User    string    `json:"user,omitempty" doc:"Absent for a token that an admin made for no user"`
	Role    UserRole  `json:"role" enum:"viewer,editor,admin" doc:"Never above its user's present role"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

// NewToken asks for an API token.
type NewToken struct {
	Name    string    `json:"name" doc:"What it is for"`
	User    string    `json:"user,omitempty" doc:"The caller by default; only an admin may name another"`
	Role    UserRole  `json:"role,omitempty" enum:"viewer,editor,admin" doc:"By default the most that the caller and the user both have"`
	Expires time.Time `json:"expires,omitzero" doc:"Never by default"`
	// RequestID makes the call safe to repeat.
	RequestID string `json:"request_id,omitempty" maxLength:"128" doc:"Any text. For a day, another call with it makes no token, and gets 409"`
}

// IssuedToken is a new token with its value, which is shown this once.
type IssuedToken struct {
	Token
	Value string `json:"value"`
}

// Origin is where a connection or a secret is defined.
type Origin string

// The origins. The environment hides what is stored, and that hides a default.
const (
	FromEnvironment Origin = "environment"
	FromStore       Origin = "stored"
	FromDefault     Origin = "default"
)

// ConnectionURL is the whole of a connection. It is never returned.
type ConnectionURL struct {
	URL             string `json:"url" doc:"With its credentials, unless keep_credentials is set"`
	KeepCredentials bool   `json:"keep_credentials,omitempty" doc:"A password or option that is written as *** keeps its stored value. The host, port and user must stay the same"`
}

// MaskedConnection is a stored connection as it is shown for editing.
type MaskedConnection struct {
	URL string `json:"url" doc:"With *** for its password, and for each option that may hold a credential"`
}

// ConnectionQuery is a query in a connection's own dialect.
type ConnectionQuery struct {
	Query string `json:"query" maxLength:"100000"`
	Limit int64  `json:"limit,omitempty" minimum:"0" doc:"The most rows to return; all by default"`
}

// AnswerLine is a line of the answer to a query: first the columns, then each row in the system's own text.
type AnswerLine struct {
	Columns Schema    `json:"columns,omitempty"`
	Row     []*string `json:"row,omitzero"`
}

// Secret is a secret without its value.
type Secret struct {
	Name      string    `json:"name"`
	Origin    Origin    `json:"origin" enum:"environment,stored"`
	Updated   time.Time `json:"updated,omitzero"`
	UpdatedBy string    `json:"updated_by,omitempty"`
	Problem   string    `json:"problem,omitempty" doc:"Why it cannot be decrypted"`
}

// SecretValue is a secret's value. It is never returned.
type SecretValue struct {
	Value string `json:"value"`
}
