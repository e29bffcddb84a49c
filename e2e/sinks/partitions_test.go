package sinks_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

// replacingTwoPartitions loads 1 and 2 into a table that has 100 and 200 in a third partition.
func replacingTwoPartitions(t *testing.T, tg connectortest.Target) *connectortest.Load {
	tg.Ask(t, "CREATE TABLE t (p Int64, n Int64) ENGINE = MergeTree PARTITION BY p ORDER BY () "+
		"SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1")
	tg.Ask(t, "INSERT INTO t SETTINGS async_insert = 0 VALUES (1, 50), (3, 100), (3, 200)")
	l := connectortest.NewLoad(t, tg, contracts.OverwritePartitions, "p bigint, n bigint", "VALUES (1, 1), (2, 2)")
	l.Write.PartitionBy = []string{"p"}
	return l
}

func TestReplacingPartitionsLeavesOthersAsTheyAre(t *testing.T) {
	for name, c := range map[string]struct {
		before, after []string
		holds         string
	}{
		"unfinished mutation": {
			[]string{"SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE n = 100 SETTINGS mutations_sync = 0, alter_sync = 0"},
			[]string{"SYSTEM START MERGES t", "ALTER TABLE t DELETE WHERE n < 0 SETTINGS mutations_sync = 1"}, "3\t203",
		},
		"lightweight update": {[]string{"UPDATE t SET n = 10 WHERE n IN (50, 100)"}, nil, "4\t213"},
		"detached partition": {[]string{"ALTER TABLE t DETACH PARTITION 3"}, []string{"ALTER TABLE t ATTACH PARTITION 3"}, "4\t303"},
	} {
		t.Run(name, func(t *testing.T) {
			onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
				l := replacingTwoPartitions(t, tg)
				for _, statement := range c.before {
					tg.Ask(t, statement)
				}
				l.Run()
				for _, statement := range c.after {
					tg.Ask(t, statement)
				}
				tg.Expect(t, connectortest.CountAndSum, c.holds)
			})
		})
	}
}
