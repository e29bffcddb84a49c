package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

//go:embed starter
var starter embed.FS

func newInit() *cobra.Command {
	return leaf("init [FOLDER]", "Start a job: write a job file and sample rows that run as they are",
		func(_ context.Context, c call) error {
			folder := "."
			if len(c.args) > 0 {
				folder = c.args[0]
			}
			files, err := fs.Sub(starter, "starter")
			if err != nil {
				return err
			}
			names, _ := fs.Glob(files, "*") // the pattern is valid
			for _, name := range names {
				if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
					return usageErrorf("%s exists already, so nothing was written; "+
						"name another folder, as in `millrace init sales`", filepath.Join(folder, name))
				}
			}
			if err := os.CopyFS(folder, files); err != nil {
				return err
			}
			job := filepath.Join(folder, "job.yaml")
			message := fmt.Sprintf("Wrote %s and the rows that it reads. Run it with:\n  millrace run %[1]s\n", job)
			return c.print(message)
		})
}
