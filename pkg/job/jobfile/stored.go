package jobfile

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// ParamsBehind returns digests of the parameters that the read and sql steps at some positions use, and of
// those among them that differ from their defaults.
func (f *File) ParamsBehind(behind func(step int) bool) (values, overrides string, err error) {
	used := map[string]string{}
	changed := map[string]string{}
	if len(f.Job.Params) == 1 { // The job has no parameter but the run date.
		return NoParams, NoParams, nil
	}
	written, err := decode(f.Name, f.Source)
	if err != nil {
		return "", "", err
	}
	var sources []contracts.Step
	for i, earlier := range written.Job.Steps {
		if behind(i) && (earlier.Kind().YieldsRows() || earlier.Kind().GeneratesSteps()) {
			sources = append(sources, earlier)
		}
	}
	for name, param := range f.paramsIn(sources...) {
		if name == contracts.RunDateParam {
			continue
		}
		used[name] = param.Text
		if fallback, declared := written.Job.Params[name]; !declared || param.Text != fallback.Text {
			changed[name] = param.Text
		}
	}
	return digest(used), digest(changed), nil
}

// NoParams is what ParamsBehind returns for steps that use no parameter.
var NoParams = digest(map[string]string{})

func digest(params map[string]string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", params)))
}

var paramMention = regexp.MustCompile(`(?::|\$\{params\.)(\w+)`)

// FileOfAnyDate is a step's `file:` or `sandbox:` as a glob that matches it for every run date, and whether it
// depends on the date at all.
func (f *File) FileOfAnyDate(step int) (glob string, dated bool, err error) {
	written, err := decode(f.Name, f.Source)
	if err != nil {
		return "", false, err
	}
	read := written.Job.Steps[step].Read
	if read == nil {
		return written.Job.Steps[step].File(), false, nil
	}
	glob = reference.ReplaceAllStringFunc(read.File+read.Sandbox, func(text string) string {
		date := runDateReference.FindStringSubmatch(text)
		if date == nil {
			text, _ = f.lookUp(text, "", "", secret.Verbatim) // It cannot fail, since Parse has looked it up before.
			return text
		}
		dated = true
		if date[2] == "" {
			date[2] = "yyyy-MM-dd"
		}
		return datePart.ReplaceAllStringFunc(date[2], anyDatePart)
	})
	return glob, dated, nil
}

func anyDatePart(part string) string {
	switch {
	case part[0] == '\'':
		return strings.Trim(part, "'")
	case strings.HasPrefix(part, "MMM"):
		return "[A-Z][a-z][a-z]*"
	case len(part) == 1:
		return "{[0-9],[0-9][0-9]}"
	default:
		return strings.Repeat("[0-9]", len(part))
	}
}

// IsName reports whether text can name a job.
func IsName(text string) bool { return plainName.MatchString(text) }

// ParamsOf returns the values of the parameters that a step's SQL names, the run date among them.
func (f *File) ParamsOf(step int) map[string]contracts.Param {
	return f.paramsIn(f.Job.Steps[step])
}

// paramsIn returns the parameters that steps name. A script counts as naming all, since a name may be computed.
func (f *File) paramsIn(steps ...contracts.Step) map[string]contracts.Param {
	if slices.ContainsFunc(steps, func(step contracts.Step) bool { return step.Script != "" }) {
		return f.Job.Params
	}
	text, _ := json.Marshal(steps) // They hold nothing that cannot be encoded.
	used := map[string]contracts.Param{}
	for _, mention := range paramMention.FindAllSubmatch(text, -1) {
		for name, param := range f.Job.Params {
			if strings.EqualFold(name, string(mention[1])) {
				used[name] = param
			}
		}
	}
	return used
}

// Overrides returns the parameters whose values differ from their defaults.
func (f *File) Overrides() (map[string]string, error) {
	written, err := decode(f.Name, f.Source)
	if err != nil {
		return nil, err
	}
	overrides := map[string]string{}
	for name, fallback := range written.Job.Params {
		if value := f.Job.Params[name].Text; value != fallback.Text {
			overrides[name] = value
		}
	}
	return overrides, nil
}

// ParseEdited is Parse with the arguments of an earlier version's run. It leaves out parameters that the job has lost.
func ParseEdited(name, source string, arguments Arguments) (*File, error) {
	written, err := decode(name, source)
	if err != nil {
		return nil, err
	}
	arguments.Params = maps.Clone(arguments.Params)
	maps.DeleteFunc(arguments.Params, func(param, _ string) bool {
		_, declared := written.Job.Params[param]
		return !declared && !IsScript(name)
	})
	return Parse(name, source, arguments)
}

// UsesRunDate reports whether the job's rows may depend on the run date.
func (f *File) UsesRunDate() bool {
	names := func(text string) bool { return strings.Contains(strings.ToLower(text), contracts.RunDateParam) }
	datesByRun := func(step contracts.Step) bool { return step.Write != nil && step.Write.DatesByRun() }
	return names(f.Source) || slices.ContainsFunc(slices.Collect(maps.Values(f.Scripts)), names) ||
		slices.ContainsFunc(f.Job.Steps, datesByRun)
}
