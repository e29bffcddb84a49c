package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/format/render"
)

func newSandbox() *cobra.Command {
	var description string
	create := sandboxLeaf("create NAME", "Make an empty sandbox",
		func(ctx context.Context, c call, sandboxes api.Sandboxes) error {
			wanted := contracts.NewSandbox{Name: c.args[0], Description: description}
			if _, err := sandboxes.CreateSandbox(ctx, wanted); err != nil {
				return err
			}
			return c.print("Created the sandbox " + c.args[0] + "\n")
		})
	create.Flags().StringVar(&description, "description", "", "what the sandbox holds")
	return group("sandbox", "Keep files where every worker can read them", create,
		sandboxLeaf("upload NAME FILE...", "Put files in a sandbox, replacing those of the same name", uploadToSandbox),
		sandboxLeaf("download NAME FILE", "Write a file of a sandbox to standard output", downloadFromSandbox),
		sandboxLeaf("describe NAME DESCRIPTION", "Change a sandbox's description", describeSandbox),
		sandboxLeaf("ls [NAME]", "List the sandboxes, or the files of one", listSandboxes),
		sandboxLeaf("rm NAME [FILE]", "Remove a file, or a sandbox with all its files", removeFromSandbox),
	)
}

func sandboxLeaf(use, short string, do func(context.Context, call, api.Sandboxes) error) *cobra.Command {
	return leaf(use, short, func(ctx context.Context, c call) error {
		sandboxes, err := c.sandboxes()
		if err != nil {
			return err
		}
		return do(ctx, c, sandboxes)
	})
}

func uploadToSandbox(ctx context.Context, c call, sandboxes api.Sandboxes) error {
	var files []contracts.NamedObject
	named := map[string]string{}
	for _, pattern := range c.args[1:] {
		found, err := locate.Local(ctx, ".", pattern)
		if err != nil {
			return err
		}
		for _, file := range found {
			if err := file.RefuseUpload(); err != nil {
				return err
			}
			name := filepath.Base(file.Name)
			if other, taken := named[name]; taken {
				return usageErrorf("%s and %s would both become %s; rename one", other, file.Name, name)
			}
			named[name] = file.Name
			files = append(files, contracts.NamedObject{Name: name, Object: file.Object})
		}
	}
	for _, file := range files {
		err := readLocal(ctx, file.Object, func(content io.Reader) error {
			_, err := sandboxes.PutSandboxFile(ctx, c.args[0], file.Name, content, file.Object.Size)
			return err
		})
		if err != nil {
			return fmt.Errorf("upload %s: %w", file.Name, err)
		}
		size := humanize.Bytes(uint64(file.Object.Size))
		if err := c.print(fmt.Sprintf("Uploaded %s/%s, %s\n", c.args[0], render.Visible(file.Name), size)); err != nil {
			return err
		}
	}
	return nil
}

func downloadFromSandbox(ctx context.Context, c call, sandboxes api.Sandboxes) error {
	content, err := sandboxes.OpenSandboxFile(ctx, c.args[0], c.args[1])
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(c.OutOrStdout(), content)
	return err
}

func describeSandbox(ctx context.Context, c call, sandboxes api.Sandboxes) error {
	if _, err := sandboxes.ChangeSandbox(ctx, c.args[0], contracts.SandboxChange{Description: c.args[1]}); err != nil {
		return err
	}
	return c.print("Changed the description of " + c.args[0] + "\n")
}

func listSandboxes(ctx context.Context, c call, sandboxes api.Sandboxes) error {
	if len(c.args) == 1 {
		return listSandboxFiles(ctx, c, sandboxes)
	}
	listed, err := sandboxes.ListSandboxes(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "CREATED (UTC)", "DESCRIPTION"}}
	for _, sandbox := range listed {
		rows = append(rows, []string{sandbox.Name, sandbox.Created.UTC().Format(time.DateTime), sandbox.Description})
	}
	return c.print(show.Columns(rows))
}

func listSandboxFiles(ctx context.Context, c call, sandboxes api.Sandboxes) error {
	files, err := sandboxes.ListSandboxFiles(ctx, c.args[0])
	if err != nil {
		return err
	}
	rows := [][]string{{"FILE", "SIZE", "UPLOADED (UTC)"}}
	for _, file := range files {
		rows = append(rows, []string{
			file.Name, humanize.Bytes(uint64(file.Size)), file.Modified.UTC().Format(time.DateTime),
		})
	}
	return c.print(show.Columns(rows))
}

// removeFromSandbox also takes NAME/FILE, as a job file spells it.
func removeFromSandbox(ctx context.Context, c call, sandboxes api.Sandboxes) (err error) {
	removed := strings.Join(c.args, "/")
	if name, file, isFile := strings.Cut(removed, "/"); isFile {
		err = sandboxes.RemoveSandboxFile(ctx, name, file)
	} else {
		err = sandboxes.RemoveSandbox(ctx, name)
	}
	if err != nil {
		return err
	}
	return c.print("Removed " + render.Visible(removed) + "\n")
}
