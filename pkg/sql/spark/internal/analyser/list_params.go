package analyser

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// spreadLists makes the values of a list parameter those of the IN in which it stands. Spark itself takes such a
// parameter for one array, and refuses to compare that with anything but another.
func (a *analyser) spreadLists(in *syntax.Call) {
	if len(in.Args) < 2 {
		return
	}
	args := slices.Clone(in.Args[:1])
	for _, arg := range in.Args[1:] {
		if param, isParam := arg.(*syntax.Param); isParam && a.params[param.Name].Type.Kind == contracts.Array {
			args = append(args, param.Values(contracts.Param(a.params[param.Name]))...)
		} else {
			args = append(args, arg)
		}
	}
	in.Args = args
	if len(args) == 1 {
		in.MakeFalse()
	}
}
