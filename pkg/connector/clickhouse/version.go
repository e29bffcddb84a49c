package clickhouse

import "fmt"

// version is a release of ClickHouse, such as 25.3.
type version struct{ year, month int }

// What differs between releases, apart from the types' ranges, which capabilities has.
var (
	// oldestVersion is the oldest long-term release that has all the statements which a load needs.
	oldestVersion = version{25, 3}
	// Before orderedAlters, an ALTER changes the table's comment before its partitions, whatever the written order.
	orderedAlters = version{26, 4}
	// Before durableReplace, rows that REPLACE PARTITION removed from a table without replicas come back if the
	// server restarts within some minutes.
	durableReplace = version{26, 6}
)

func parseVersion(text string) (v version, err error) {
	if _, err := fmt.Sscanf(text, "%d.%d", &v.year, &v.month); err != nil {
		return v, fmt.Errorf("the server gives its version as %.40q, which is none of ClickHouse's", text)
	}
	return v, nil
}

func (v version) atLeast(other version) bool {
	return v.year > other.year || v.year == other.year && v.month >= other.month
}

func (v version) String() string { return fmt.Sprintf("%d.%d", v.year, v.month) }
