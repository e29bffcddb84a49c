package spark

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/millrace-etl/millrace/contracts"
)

// plainKinds are the choices of a DataType that need no more said. CHAR and VARCHAR are strings.
var plainKinds = map[protowire.Number]contracts.Kind{
	1:  contracts.Void,
	2:  contracts.Binary,
	3:  contracts.Boolean,
	4:  contracts.TinyInt,
	5:  contracts.SmallInt,
	6:  contracts.Int,
	7:  contracts.BigInt,
	8:  contracts.Float,
	9:  contracts.Double,
	12: contracts.String,
	13: contracts.String,
	14: contracts.Date,
	15: contracts.Timestamp,
	16: contracts.TimestampNTZ,
}

// foreignKind stands for any type that no chunk holds, such as an interval, a variant or a collated string.
const foreignKind = contracts.Variant

// typeOf reads a DataType.
func typeOf(dataType message, depth int) contracts.Type {
	for choice, detail := range dataType.fields() {
		switch kind, plain := plainKinds[choice]; {
		case depth > contracts.MaxTypeDepth:
		case plain:
			return contracts.Of(kind)
		case choice == 10 && detail.at(1).number() >= 0:
			return contracts.DecimalOf(int(detail.at(2).number()), int(detail.at(1).number()))
		case choice == 11 && slices.Contains([]string{"", "UTF8_BINARY"}, string(detail.at(2))):
			return contracts.Of(contracts.String)
		case choice == 20:
			return contracts.ArrayOf(typeOf(detail.at(1), depth+1))
		case choice == 21:
			return contracts.StructOf(fieldsOf(detail, depth+1)...)
		case choice == 22:
			return contracts.MapOf(typeOf(detail.at(1), depth+1), typeOf(detail.at(2), depth+1))
		}
	}
	return contracts.Of(foreignKind)
}

func fieldsOf(structType message, depth int) (fields contracts.Schema) {
	for number, field := range structType.fields() {
		if number == 1 {
			fields = append(fields, contracts.Column{Name: string(field.at(1)), Type: typeOf(field.at(2), depth)})
		}
	}
	return fields
}

// schemaOf has Spark resolve a Relation, without running it.
func (s *session) schemaOf(ctx context.Context, relation message) (contracts.Schema, error) {
	reply, err := s.analyse(ctx, one(4, one(1, one(1, relation)))) // schema.plan.root
	return fieldsOf(reply.at(2, 1, 21), 0), err
}

// stored is a type as a chunk's file holds it, with INT for VOID.
func stored(t contracts.Type) contracts.Type { return t.ReplaceVoid(contracts.Int) }

// outOfRange is a condition that finds, at any depth, the moments that DuckDB would take for infinity. It is ""
// for a type that holds no moment.
func outOfRange(value string, t contracts.Type) string {
	var conditions []string
	inList := func(list string, of contracts.Type) {
		if condition := outOfRange("item", of); condition != "" {
			conditions = append(conditions, "exists("+list+", item -> "+condition+")")
		}
	}
	switch t.Kind {
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		return fmt.Sprintf("%s NOT BETWEEN %s '-290000-01-01' AND %[2]s '+290000-12-31'", value, t.Kind)
	case contracts.Array:
		inList(value, *t.Elem)
	case contracts.Map:
		inList("map_keys("+value+")", *t.Key)
		inList("map_values("+value+")", *t.Elem)
	default:
		for _, field := range t.Fields {
			if condition := outOfRange(value+"."+backticked(field.Name), field.Type); condition != "" {
				conditions = append(conditions, condition)
			}
		}
	}
	return strings.Join(conditions, " OR ")
}

// literalOf is a parameter as an Expression.Literal.
func literalOf(param contracts.Param) (message, error) {
	switch t := param.Type; t.Kind {
	case contracts.String:
		return text(13, param.Text), nil
	case contracts.Decimal:
		return one(12, text(1, param.Text).withInt(2, int64(t.Precision)).withInt(3, int64(t.Scale))), nil
	case contracts.Boolean:
		return message{}.withInt(3, int64(protowire.EncodeBool(param.Text == "true"))), nil
	case contracts.Int:
		value, err := strconv.ParseInt(param.Text, 10, 32)
		return message{}.withInt(6, value), err
	case contracts.BigInt:
		value, err := strconv.ParseInt(param.Text, 10, 64)
		return message{}.withInt(7, value), err
	case contracts.Date:
		day, err := time.Parse(time.DateOnly, param.Text)
		return message{}.withInt(16, day.Unix()/(24*60*60)), err
	default:
		return nil, errors.New("its type cannot be sent to Spark")
	}
}

// sqlOf is the Relation of some SQL, with the parameters that it names as values. Spark refuses a name that is none.
func sqlOf(sql string, names []string, params map[string]contracts.Param) (message, error) {
	relation := text(1, sql)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if param, known := params[name]; known {
			literal, err := literalOf(param)
			if err != nil {
				return nil, fmt.Errorf("the parameter %q: %w", name, err)
			}
			relation = relation.with(4, text(1, name).with(2, one(1, literal))) // named_arguments
		}
	}
	return one(10, relation), nil
}

// expression is an Expression in SQL.
func expression(sql string) message { return one(4, text(1, sql)) }

// project selects from a Relation what pick makes of each column, given the name that the column has there.
func project(
	relation message, schema contracts.Schema, pick func(name string, column contracts.Column) string,
) message {
	names := make([]string, len(schema))
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	projection := one(1, one(18, one(1, relation).withText(2, names...))) // to_df
	for i, column := range schema {
		projection = append(projection, one(3, expression(pick(names[i], column)))...)
	}
	return one(3, projection)
}
