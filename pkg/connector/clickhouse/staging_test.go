package clickhouse

import "testing"

// The test server has no Keeper, so this is all that is checked of replicated tables.
func TestStagingForAReplicatedTableIsLocal(t *testing.T) {
	target := table{
		engine: "ReplicatedReplacingMergeTree",
		clauses: "ReplicatedReplacingMergeTree('/tables/{shard} (a)', '{replica}', version) ORDER BY id " +
			"SETTINGS disk = disk(type = s3, secret_access_key = '[HIDDEN]'), index_granularity = 8192",
	}
	want := "ReplacingMergeTree(version) ORDER BY id SETTINGS index_granularity = 8192, " + noMergeSettings
	if got := target.stagingClauses(noMergeSettings); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
