package jobfile

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

func (f *File) checkExec(i int, exec contracts.Exec) error {
	switch {
	case exec.Command != nil && (exec.Connection != "" || exec.SQL != ""):
		return f.StepError(i, "exec.command", "`exec` runs either `command`, or `sql` on a `connection`; use two steps")
	case exec.Command != nil:
		return f.checkCommand(i, exec.Command, exec.Env)
	case exec.Env != nil:
		return f.StepError(i, "exec.env", "`env` is for a `command`; remove it")
	case exec.Connection == "" && exec.SQL == "":
		return f.StepError(i, "exec", "`exec` needs `connection` and `sql`, or `command`")
	case exec.Connection == "":
		return f.StepError(i, "exec", "`exec` needs `connection`, on which its `sql` runs")
	case exec.SQL == "":
		return f.StepError(i, "exec", "`exec` needs `sql`, the statements to run on its `connection`")
	default: // Only the target system can check the statements.
		return nil
	}
}

// checkCommand checks the program of a read or an exec.
func (f *File) checkCommand(i int, command []string, env map[string]string) error {
	kind := string(f.Job.Steps[i].Kind())
	key := kind + ".command"
	_, isList := f.positions[stepPath(i).key(key).item(0)]
	switch {
	case len(command) == 0 || strings.TrimSpace(command[0]) == "":
		return f.StepError(i, key, "`command` starts with a program, as in [python3, fetch.py]")
	case !isList && strings.ContainsAny(command[0], " \t\n"):
		return f.StepError(i, key, "`command` is a list, as in [python3, fetch.py]; no shell splits it")
	case strings.ContainsRune(strings.Join(command, ""), 0):
		return f.StepError(i, key, "an argument cannot hold a NUL character; remove it")
	}
	return f.checkEnv(i, kind+".env", env)
}
