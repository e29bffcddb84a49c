package schedule_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func (r *rig) uploads(namesAndContents ...string) (files []contracts.NamedObject) {
	for i := 0; i < len(namesAndContents); i += 2 {
		object, err := r.runs.Upload(r.Context(), strings.NewReader(namesAndContents[i+1]), -1)
		r.must(err)
		files = append(files, contracts.NamedObject{Name: namesAndContents[i], Object: object})
	}
	return files
}

func TestVersions(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	text := "\uFEFF# é \r\nname: a\r\nsteps: [{name: rows, read: {file: ./in.csv}}]  \r\n\r\n"
	save := func(save contracts.JobSave) string {
		saved, err := r.SaveJob(t.Context(), "a", save)
		r.must(err)
		return fmt.Sprint(saved.Version, saved.Changed)
	}
	_, err := r.SaveJob(t.Context(), "a", contracts.JobSave{Source: text})
	r.refused(err, "no such file is stored")
	r.want(save(contracts.JobSave{Source: text, Files: r.uploads("in.csv", "n\n1\n")}), "1 true")
	r.want(save(contracts.JobSave{Source: text, Files: r.uploads("in.csv", "n\n1\n")}), "1 false")
	r.want(save(contracts.JobSave{Source: text, Files: r.uploads("in.csv", "n\n22\n")}), "2 true")
	r.want(save(contracts.JobSave{Source: strings.Replace(text, "rows", "renamed", 1), BaseVersion: new(2)}), "3 true")
	_, err = r.SaveJob(t.Context(), "a", contracts.JobSave{Source: text, BaseVersion: new(2), Files: r.uploads("in.csv", "lost")})
	r.refused(err, "version 3 of a was saved")

	first, err := r.JobVersion(t.Context(), "a", 1)
	r.must(err)
	r.want(fmt.Sprint(first.Source, first.Files[0].Size), text+"4")
	started, err := r.TriggerJob(t.Context(), "a", contracts.JobTrigger{})
	r.must(err)
	definition, err := r.runs.Data.Definition(t.Context(), new(r.going()))
	r.must(err)
	r.want(fmt.Sprint(r.going().Version, definition.Files["renamed"][0].Object.Size), "3 5")

	_, err = r.SaveJob(t.Context(), "b", contracts.JobSave{Source: strings.Replace(text, "name: a", "name: b", 1), Files: definition.Files["renamed"]})
	r.refused(err, "uploaded first")

	r.refused(r.RemoveJob(t.Context(), "a"), "has a run going")
	r.finish(started.Run, contracts.Succeeded)
	r.must(r.RemoveJob(t.Context(), "a"))
	for _, folder := range []string{"job-files/", "uploads/"} {
		if left, err := r.runs.Data.Objects.Own.List(t.Context(), folder, objectstore.AnyDepth); len(left) > 0 {
			t.Errorf("left %v, %v", left, err)
		}
	}
	r.want(save(contracts.JobSave{Source: "name: a" + selects, BaseVersion: new(0)}), "4 true")
	if versions, err := r.JobVersions(t.Context(), "a"); len(versions) != 1 {
		t.Errorf("got %v, %v", versions, err)
	}
}

func TestAWaitThatCouldNeverEndIsRefused(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	r.save("first", selects)
	r.save("second", "after: first"+selects)
	r.save("third", "after: [second]"+selects)
	for after, want := range map[string]string{
		"secnd": `2:9: no stored job is named "secnd" (apply that one first); did you mean "second"?`,
		"third": "first after third after second after first",
		"first": "cannot wait for itself",
	} {
		_, err := r.SaveJob(t.Context(), "first", contracts.JobSave{Source: "name: first\nafter: [" + after + "]" + selects})
		r.refused(err, want)
	}
	r.refused(r.RemoveJob(t.Context(), "second"), "third waits for second")
}

func TestListingJobs(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	r.save("Idle", "description: The Quarterly figures"+selects)
	r.finish(r.activate("broken", selects).Run, contracts.Failed)
	r.activate("armed", nightly+selects)
	r.activate("waiting", "after: broken"+selects)
	for want, query := range map[string]contracts.JobQuery{
		"4: armed broken Idle waiting": {},
		"4: Idle broken":               {Sort: "-name", Paging: contracts.Paging{Limit: 2, Offset: 1}},
		"4: armed":                     {Sort: "next_tick", Paging: contracts.Paging{Limit: 1}},
		"1: Idle":                      {Search: "quarterLY"},
		"1: broken":                    {Status: "failed"},
		"1: waiting":                   {Status: "waiting"},
		"2: armed waiting":             {Status: "none", Active: "true"},
	} {
		if query.Limit == 0 {
			query.Limit = 20
		}
		page, err := r.ListJobs(t.Context(), query)
		r.must(err)
		got := fmt.Sprint(page.Total, ":")
		for _, job := range page.Items {
			got += " " + job.Name
		}
		r.want(got, want)
	}
}
