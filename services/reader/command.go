package reader

import (
	"context"
	"errors"

	"github.com/millrace-etl/millrace/contracts"
)

func (t task) runCommand(context.Context) (files []contracts.NamedObject, options contracts.FileOptions, notes []string, err error) {
	return nil, t.read.FileOptions, nil, errors.New("this build cannot read programs")
}
