package credentials

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/run/answer"
)

// ListTables implements api.Vault.
func (v Vault) ListTables(ctx context.Context, name string) ([]contracts.ListedTable, error) {
	lines, err := v.linesOf(ctx, question{Name: name, Tables: true})
	listed := make([]contracts.ListedTable, len(lines))
	for i, line := range lines {
		listed[i].Database = *line.Row[0]
		listed[i].Name = *line.Row[1]
		listed[i].Kind = contracts.TableKind(*line.Row[2])
	}
	return listed, err
}

// TableColumns implements api.Vault.
func (v Vault) TableColumns(ctx context.Context, name string, table contracts.TableName) (contracts.Schema, error) {
	lines, err := v.linesOf(ctx, question{Name: name, Columns: &table})
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 {
		return nil, refusal.NotFoundf("the connection %q has no table or view %s", name, table)
	}
	return lines[0].Columns, nil
}

func (v Vault) linesOf(ctx context.Context, asked question) (lines []contracts.AnswerLine, err error) {
	stored, err := v.askForRows(ctx, asked)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	for decoder := json.NewDecoder(stored); ; {
		var line contracts.AnswerLine
		err := decoder.Decode(&line)
		if errors.Is(err, io.EOF) {
			return lines, nil
		}
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
}

// spoolCatalog stores a row for each table, or the columns of one table if that exists. A catalog may have more of
// either than a message holds.
func (v Vault) spoolCatalog(ctx context.Context, asked question) (contracts.Object, error) {
	opened, err := v.Connections.Catalog(asked.Name)
	if err != nil {
		return contracts.Object{}, err
	}
	return answer.Store(ctx, v.Store, 0, func(ctx context.Context, rows connector.Answer) error {
		if asked.Columns != nil {
			return v.answerColumns(ctx, opened, asked, rows)
		}
		entries, err := catalog.AllTables(ctx, opened)
		for _, entry := range entries {
			if err := rows.Row([]*string{&entry.Database, &entry.Name, new(string(entry.Kind))}); err != nil {
				return err
			}
		}
		return err
	})
}

func (v Vault) answerColumns(ctx context.Context, from catalog.Reader, asked question, rows connector.Answer) error {
	name := *asked.Columns
	table, err := from.Table(ctx, name)
	if err == nil && table.Versioned() {
		table, err = named.Complete(ctx, v.Connections, named.In(asked.Name, table))
	}
	switch {
	case errors.Is(err, catalog.ErrNoTable):
		return nil
	case err != nil:
		return err
	case table.Unsupported != "":
		return fmt.Errorf("%s can be neither read nor written, since %s", name, table.Unsupported)
	default:
		return rows.Columns(table.Schema())
	}
}
