package syntax

import (
	"slices"
	"strings"
)

const (
	noFunctions = "write the function's expression in the query, with Spark's built-in functions"
	noResources = "Millrace runs no Java; leave it out, and use Spark's built-in functions"
	noScripting = "write the statements one after another, and choose rows with WHERE or CASE"
	noRights    = "leave it out; rights are given on Millrace's jobs and connections"
	noLocks     = "leave it out; each statement takes effect whole or not at all"
	noIndexes   = "leave it out, since it changes no rows"
	noShell     = "run the program in a step of its own, beside the script"
	listedPage  = "docs/spark-functions.md lists the functions"
)

// unsupportedStatements has the way round each statement that Millrace does not run, by its first words.
var unsupportedStatements = map[string]string{
	"CREATE FUNCTION": noFunctions, "DROP FUNCTION": noFunctions, "REFRESH FUNCTION": noFunctions,
	"CREATE MACRO": noFunctions, "DROP MACRO": noFunctions,
	"DESCRIBE FUNCTION": listedPage, "DESC FUNCTION": listedPage,

	"ADD JAR": noResources, "ADD JARS": noResources, "ADD FILE": noResources, "ADD FILES": noResources,
	"ADD ARCHIVE": noResources, "ADD ARCHIVES": noResources, "LIST": noResources,

	"BEGIN": noScripting, "IF": noScripting, "WHILE": noScripting, "FOR": noScripting, "LOOP": noScripting,
	"REPEAT": noScripting, "END": noScripting, "CREATE PROCEDURE": noScripting,
	"SHOW PROCEDURES": noScripting, "DESCRIBE PROCEDURE": noScripting,

	"GRANT": noRights, "REVOKE": noRights, "CREATE ROLE": noRights, "DROP ROLE": noRights, "SET ROLE": noRights,
	"SHOW GRANT": noRights, "SHOW ROLE": noRights, "SHOW ROLES": noRights, "SHOW PRINCIPALS": noRights,

	"START TRANSACTION": noLocks, "COMMIT": noLocks, "ROLLBACK": noLocks, "LOCK": noLocks, "UNLOCK": noLocks,
	"SHOW LOCKS": noLocks, "SHOW TRANSACTIONS": noLocks, "SHOW COMPACTIONS": noLocks,

	"CREATE INDEX": noIndexes, "DROP INDEX": noIndexes, "ALTER INDEX": noIndexes, "SHOW INDEXES": noIndexes,

	"CREATE MATERIALIZED VIEW": "write CREATE TABLE … AS, and run the script on a schedule",
	"CREATE STREAMING TABLE":   "write CREATE TABLE … AS, and run the script on a schedule",
	"EXPORT TABLE":             "write INSERT OVERWRITE DIRECTORY",
	"IMPORT":                   "write CREATE TABLE with LOCATION",
	"SET COLLATION":            "write COLLATE in the queries that need it",
	"SOURCE":                   "put that file's statements here, or run it as a script step of its own",

	"DFS": noShell, "!": noShell,
}

// modifiers may stand between a statement's first word and the one that says what it is about.
var modifiers = words("OR REPLACE TEMPORARY TEMP")

// refuseUnsupported refuses, by its name, a statement that Millrace does not run.
func refuseUnsupported(tokens []token) {
	var name []string
	for i, word := range tokens {
		if i > 0 && modifiers[word.key] {
			continue
		}
		name = append(name, word.key)
		isSetting := name[0] == "SET" && word.key != "ROLE" && (i+1 == len(tokens) || tokens[i+1].kind != wordToken)
		if remedy := unsupportedStatements[strings.Join(name, " ")]; remedy != "" && !isSetting {
			tokens[0].Refuse("%s is not supported; %s", strings.Join(name, " "), remedy)
		}
		if len(name) == 3 {
			return
		}
	}
}

// refuseTransform refuses SELECT TRANSFORM (…) USING 'command', which pipes rows through a program.
func (p *parser) refuseTransform() {
	if !p.sees("TRANSFORM", "(") {
		return
	}
	if slices.Contains([]string{"USING", "ROW", "RECORDWRITER"}, p.tokenAt(p.peek(1).partner+1).key) {
		p.peek(0).Refuse("TRANSFORM … USING is not supported; write the program's work in SQL, or %s", noShell)
	}
}
