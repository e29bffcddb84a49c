package scd2_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

var seeds = flag.Uint64("history.seeds", 2, "how many random sets of loads are compared with the model")

// A sighting has one of these values, written in SQL, or is absent.
const absent = "absent"

var sightedValues = []string{"'a'", "'a'", "'a'", "'a'", "'b'", "NULL", absent}

const (
	modelKeys = 60
	modelDays = 6
)

// historyModel has all that was ever seen: for each key, its value on each day.
type historyModel map[int]map[int]string

// versions is the history in the form of ExpectHistory. With changed_at, each version has the day on which it began.
func (m historyModel) versions(withChangedAt bool) string {
	var rows []string
	for _, id := range slices.Sorted(maps.Keys(m)) {
		before := absent
		for _, day := range slices.Sorted(maps.Keys(m[id])) {
			value := m[id][day]
			if value == before {
				continue
			}
			date := fmt.Sprintf("%02d", day)
			if before != absent {
				rows[len(rows)-1] = strings.TrimSuffix(rows[len(rows)-1], "-") + date
			}
			if withChangedAt {
				date += " " + date
			}
			if value != absent {
				rows = append(rows, fmt.Sprintf("%d %s %s -", id, strings.NewReplacer("'", "", "NULL", "-").Replace(value), date))
			}
			before = value
		}
	}
	return strings.Join(rows, ", ")
}

// modelLoad has for each key its values by day.
type modelLoad struct {
	day  int
	rows historyModel
}

// drawLoads makes loads of the kinds that the memory keeps in different ways: snapshots of one day, a few keys of one
// day, and with changed_at, several days of each key. Some are loaded twice, and some days get other values.
func drawLoads(random func(choices int) int, withChangedAt bool) (loads []modelLoad) {
	for range 7 {
		load := modelLoad{day: 1 + random(modelDays), rows: historyModel{}}
		percent := []int{100, 100, 90, 50, 10}[random(5)]
		isScattered := withChangedAt && random(3) == 0
		for id := range modelKeys {
			days := []int{load.day}
			if isScattered {
				days = []int{1 + random(modelDays), 1 + random(modelDays), 1 + random(modelDays)}
			}
			if id > 0 && random(100) >= percent {
				continue
			}
			load.rows[id] = map[int]string{}
			for _, day := range days {
				load.rows[id][day] = sightedValues[random(len(sightedValues))]
			}
		}
		loads = append(loads, load)
	}
	return append(loads, loads[random(len(loads))], loads[random(len(loads))])
}

func TestAnyOrderOfLoadsMatchesAModel(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { playLoads(t, 2+seed, seed%2 == 1) })
	}
}

// playLoads loads random days in a random order. After each load the table must be what all sightings so far
// give when they are sorted, which no order of the loads can change.
func playLoads(t *testing.T, seed uint64, withChangedAt bool) {
	c := newWarehouse(t)
	columns, changedAt := "id, v", ""
	if withChangedAt {
		columns += ", changed"
		changedAt = "changed date, "
	}
	model := historyModel{}
	for _, load := range drawLoads(rand.New(rand.NewPCG(seed, seed)).IntN, withChangedAt) {
		var rows []string
		for id, days := range load.rows {
			if model[id] == nil {
				model[id] = map[int]string{}
			}
			maps.Copy(model[id], days)
			for day, value := range days {
				row := fmt.Sprintf("%d, %s, %d)", id, value, contracts.Unmarked)
				if value == absent {
					row = fmt.Sprintf("%d, 'z', %d)", id, contracts.Deleted)
				}
				if withChangedAt {
					row = fmt.Sprintf("'2024-01-%02d', %s", day, row)
				}
				rows = append(rows, "("+row)
			}
		}
		ddl := changedAt + "id int, v string" + marked
		c.History(t, fmt.Sprintf("%02d", load.day), ddl, "VALUES "+strings.Join(rows, ", ")).Run()
		c.ExpectHistory(t, columns, model.versions(withChangedAt))
	}
}
