package sink

import (
	"encoding/hex"
	"math/big"
	"os"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// describe takes a file's size and statistics from its footer.
func describe(path string, table tablelog.Definition) (newFile, error) {
	info, err := os.Stat(path)
	if err != nil {
		return newFile{}, err
	}
	file, err := parquet.OpenFile(path)
	if err != nil {
		return newFile{}, err
	}
	defer file.Close()
	described := newFile{Bytes: info.Size(), Rows: file.Rows(), Ranges: map[string]tablelog.Range{}}
	var visit func(fields []tablelog.Field, nodes []*parquet.Node, above []string)
	visit = func(fields []tablelog.Field, nodes []*parquet.Node, above []string) {
		for _, field := range fields {
			at := slices.IndexFunc(nodes, func(node *parquet.Node) bool { return stores(node, field, table.ByID) })
			path := append(slices.Clip(above), field.Name)
			switch {
			case at < 0:
			case field.Type.Kind == contracts.Struct:
				visit(field.Children, nodes[at].Children, path)
			case len(field.Children) == 0 && len(nodes[at].Children) == 0 && nodes[at].Depth == 0:
				described.Ranges[rangeKey(path)] = rangeOf(file.Summarise(nodes[at]), nodes[at].Type, field.Type)
			}
		}
	}
	visit(table.Fields, file.Columns, nil)
	return described, nil
}

func stores(node *parquet.Node, field tablelog.Field, byID bool) bool {
	if byID && node.ID != 0 {
		return node.ID == field.ID
	}
	return slices.Contains(field.StoredNames, node.Name) || len(field.StoredNames) == 0 && node.Name == field.Name
}

// rangeOf gives no bounds for a file that has the column in an older type whose values are spelled otherwise.
func rangeOf(summary parquet.Summary, inFile, column contracts.Type) tablelog.Range {
	known := tablelog.Range{Nulls: max(summary.Nulls, tablelog.Unknown), NaNs: tablelog.Unknown}
	isAlike := inFile.Kind == column.Kind && inFile.Scale == column.Scale || drift.Integer(inFile) && drift.Integer(column)
	if summary.Least != nil && isAlike {
		known.Min = spellBound(summary.Least, column)
		known.Max = spellBound(summary.Greatest, column)
		known.NaNs = 0
	}
	return known
}

func spellBound(bound *parquet.Bound, of contracts.Type) tablelog.Value {
	switch of.Kind {
	case contracts.String:
		if !utf8.Valid(bound.Bytes) { // Its writer has cut it short.
			return nil
		}
		return new(string(bound.Bytes))
	case contracts.Binary:
		return new(hex.EncodeToString(bound.Bytes))
	case contracts.Boolean:
		return new(strconv.FormatBool(bound.Whole.Sign() != 0))
	case contracts.Float:
		return new(strconv.FormatFloat(bound.Float, 'g', -1, 32))
	case contracts.Double:
		return new(strconv.FormatFloat(bound.Float, 'g', -1, 64))
	case contracts.Decimal:
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(of.Scale)), nil)
		return new(new(big.Rat).SetFrac(bound.Whole, unit).FloatString(of.Scale))
	default:
		return new(bound.Whole.String())
	}
}

// rangeIn is what a file's partition values, or else its statistics, say of a column.
func rangeIn(file tablelog.File, column string) tablelog.Range {
	value, isPartition := stored.PartitionValue(file, column)
	switch {
	case !isPartition:
		return file.Range(column)
	case value == nil:
		return tablelog.Range{Nulls: file.Rows}
	default:
		return tablelog.Range{Min: value, Max: value, NaNs: tablelog.Unknown}
	}
}
