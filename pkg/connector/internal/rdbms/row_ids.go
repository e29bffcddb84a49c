package rdbms

import (
	"context"
	"errors"

	"github.com/millrace-etl/millrace/contracts"
)

// RowNamer is a Session of a system whose rows a statement such as MERGE can change. See contracts.ChangeRows.
type RowNamer interface {
	// RowID is the expression for text that tells a row of the table from all others.
	RowID(ctx context.Context, table Source) (string, error)
	// Base tells the table's state from later ones. It refuses a table that no write could change.
	Base(ctx context.Context, table Source) (string, error)
}

func (r *reading) namer() (RowNamer, error) {
	namer, names := r.sessions[0].(RowNamer)
	if !names || r.source.Table == nil {
		return nil, errors.New("the rows of this source cannot be changed")
	}
	return namer, nil
}

// withRowID adds the id to the columns of a read with ForChange.
func (r *reading) withRowID(ctx context.Context, columns []Column) ([]Column, error) {
	if !r.request.Read.ForChange {
		return columns, nil
	}
	namer, err := r.namer()
	if err != nil {
		return nil, err
	}
	id := Column{Column: contracts.Column{Name: contracts.RowIDColumn, Type: contracts.Of(contracts.String)}}
	id.Expression, err = namer.RowID(ctx, r.source)
	return append(columns, id), err
}

// base is the Base of a read with ForChange, and "" for any other.
func (r *reading) base(ctx context.Context) (string, error) {
	if !r.request.Read.ForChange {
		return "", nil
	}
	namer, err := r.namer()
	if err != nil {
		return "", err
	}
	return namer.Base(ctx, r.source)
}
