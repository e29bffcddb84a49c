package sink

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// partitioner has an encoder divide rows by the table's partition fields. It gives the rows a further column for each,
// since a file may have to hold the field's own column too.
type partitioner struct {
	format contracts.StorageFormat
	keys   []partitionKey
	// conversions fill the table's columns and the further ones.
	conversions fit.Plan
	// values has those of each partition, by the name that the encoder knows it by.
	values map[string][]tablelog.Value
}

// newPartitioner completes the layout for chunks that have the schema.
func (t *target) newPartitioner(
	schema contracts.Schema, conversions *fit.Plan, layout *datafile.Layout,
) (*partitioner, error) {
	keys, err := t.partitionKeys()
	p := &partitioner{
		format: t.table.Format(), keys: keys, conversions: *conversions, values: map[string][]tablelog.Value{},
	}
	p.conversions.Columns = slices.Clone(conversions.Columns)
	layout.Folder = p.name
	layout.Derived = map[string]datafile.Derived{}
	for i, key := range keys {
		column := contracts.Column{Name: fmt.Sprint("_millrace_partition_", i), Type: key.result}
		at := slices.IndexFunc(conversions.Columns, func(m fit.Mapping) bool { return m.Target == key.path[0] })
		if at >= 0 { // Otherwise the column is NULL.
			m := conversions.Columns[at]
			own := t.field(m.Target).Type
			source := schema[schema.Index(m.Source)]
			if step := key.step(own); step > 0 && source.Type.Equal(own) {
				layout.Derived[column.Name] = datafile.Derived{Source: source, Apply: key.applyInSteps(step)}
			}
			m.Target = column.Name
			m.SQL, m.Type = key.valueSQL(m.SQL, own)
			column.Type = m.Type
			p.conversions.Columns = append(p.conversions.Columns, m)
		}
		layout.Partitions = append(layout.Partitions, column)
	}
	return p, err
}

func (p *partitioner) hasBuckets() bool {
	return slices.ContainsFunc(p.keys, func(key partitionKey) bool { return strings.HasPrefix(key.Transform, "bucket") })
}

// valueSQL gives the key's values as dates, or in a type whose text is a tablelog.Value. Its column has the given type.
func (k partitionKey) valueSQL(column string, own contracts.Type) (string, contracts.Type) {
	kind := k.result.Kind
	isPlain := kind == contracts.String || kind == contracts.Date || drift.Integer(k.result)
	if k.Transform == contracts.Identity && len(k.path) == 1 && isPlain {
		return column, k.result // Left as it is, it can take the encoder's direct route.
	}
	value := fmt.Sprintf("CAST(%s AS %s)", column, duck.TypeName(own))
	for _, name := range k.path[1:] {
		value = fmt.Sprintf("struct_extract(%s, %s)", value, duck.Literal(name))
	}
	value = k.transform.SQL(value)
	if isPlain {
		return value, k.result
	}
	return "CAST(" + ordered(value, k.result) + " AS VARCHAR)", contracts.Of(contracts.String)
}

// step is how many neighbouring values of a column of the type always lie in one partition, if the key divides times.
// Otherwise it is 0.
func (k partitionKey) step(own contracts.Type) int64 {
	isTimestamp := own.Kind == contracts.Timestamp || own.Kind == contracts.TimestampNTZ
	byDays := slices.Contains([]string{"year", "month", "day"}, k.Transform)
	switch {
	case byDays && own.Kind == contracts.Date:
		return 1
	case byDays && isTimestamp:
		return (24 * time.Hour).Microseconds()
	case k.Transform == "hour" && isTimestamp:
		return time.Hour.Microseconds()
	default:
		return 0
	}
}

// applyInSteps returns a datafile.Derived's Apply, which asks the transform once for each step.
func (k partitionKey) applyInSteps(step int64) func([]int64) error {
	known := map[int64]int64{}
	return func(numbers []int64) error {
		var start, end, result int64
		for i, number := range numbers {
			if number < start || number >= end {
				start = number - (number%step+step)%step
				end = start + step
				if _, isKnown := known[start]; !isKnown {
					value, err := k.transform.Apply(new(strconv.FormatInt(number, 10)))
					if err != nil {
						return err
					}
					known[start], _ = strconv.ParseInt(*value, 10, 64) // A transform of times gives a number.
				}
				result = known[start]
			}
			numbers[i] = result
		}
		return nil
	}
}

// ordered is the SQL of a value in a type that has its order, and whose text is its tablelog.Value.
func ordered(value string, of contracts.Type) string {
	switch of.Kind {
	case contracts.Date:
		return "(" + value + " - DATE '1970-01-01')"
	case contracts.Timestamp, contracts.TimestampNTZ:
		return "epoch_us(" + value + ")"
	case contracts.Binary:
		return "lower(hex(" + value + "))"
	default:
		return value
	}
}

// name is a datafile.Layout's Folder. It notes the partition's values in the form of the log.
func (p *partitioner) name(texts []*string) (name string, err error) {
	values := slices.Clone(texts)
	for i, key := range p.keys {
		name += ","
		if texts[i] == nil {
			continue
		}
		name += strconv.Quote(*texts[i])
		if *texts[i] == "" && p.format == contracts.DeltaTable {
			return "", fmt.Errorf("partition column %q: Delta would read the empty value back as NULL; "+
				"make it NULL with nullif(), or replace it in the query", key.Column)
		}
		if key.result.Kind != contracts.Date {
			continue
		}
		days, fits := valueOf(*texts[i], key.result, time.UTC)
		if !fits {
			return "", fmt.Errorf("partition column %q: the value %q is outside the years 1 to 9999; "+
				"filter or cap it in the query", key.Column, *texts[i])
		}
		values[i] = days
	}
	p.values[name] = values
	return name, nil
}
