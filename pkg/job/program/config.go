package program

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// defaults has the settings that PySpark's client asks for, beside those of a script.
var defaults = map[string]string{
	// Plans and local rows always come whole, in the request.
	"spark.connect.session.planCompression.threshold":                 "-1",
	"spark.connect.session.planCompression.defaultAlgorithm":          "NONE",
	"spark.sql.session.localRelationCacheThreshold":                   "1048576",
	"spark.sql.session.localRelationChunkSizeRows":                    "10000",
	"spark.sql.session.localRelationChunkSizeBytes":                   "16777216",
	"spark.sql.session.localRelationBatchOfChunksSizeBytes":           "1073741824",
	"spark.sql.execution.arrow.useLargeVarTypes":                      "false",
	"spark.sql.execution.arrow.pyspark.selfDestruct.enabled":          "false",
	"spark.sql.execution.pandas.convertToArrowArraySafely":            "true",
	"spark.sql.execution.pandas.inferPandasDictAsMap":                 "false",
	"spark.sql.execution.pandas.structHandlingMode":                   "legacy",
	"spark.sql.execution.pythonUDF.arrow.enabled":                     "false",
	"spark.sql.execution.pythonUDTF.arrow.enabled":                    "false",
	"spark.sql.execution.arrow.pyspark.enabled":                       "false",
	"spark.sql.execution.pyspark.binaryAsBytes":                       "true",
	"spark.sql.pyspark.inferNestedDictAsStruct.enabled":               "false",
	"spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled": "false",
	"spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled":      "false",
	"spark.sql.repl.eagerEval.enabled":                                "false",
	"spark.sql.repl.eagerEval.maxNumRows":                             "20",
	"spark.sql.repl.eagerEval.truncate":                               "20",
}

// tuning has Spark's defaults of the settings that programs print or compute with. They change nothing here.
var tuning = map[string]string{
	"spark.sql.adaptive.enabled":                    "true",
	"spark.sql.adaptive.coalescePartitions.enabled": "true",
	"spark.sql.adaptive.skewJoin.enabled":           "true",
	"spark.sql.autoBroadcastJoinThreshold":          "10485760b",
	"spark.sql.broadcastTimeout":                    "300000ms",
	"spark.sql.files.maxPartitionBytes":             "134217728b",
	"spark.sql.shuffle.partitions":                  "200",
}

// Configure reads and changes settings. Each is followed, known to change no answer, or refused, as in a script.
func (s *Session) Configure(ctx context.Context, operation *pb.ConfigRequest_Operation) ([]*pb.KeyValue, error) {
	var pairs []*pb.KeyValue
	err := s.inTurn(ctx, "spark.conf", func(c *call) (err error) {
		if err := c.changeSettings(operation); err != nil {
			return err
		}
		pairs, err = c.readSettings(operation)
		return err
	})
	return pairs, err
}

// changeSettings and readSettings each go through all their operations. Those that were not asked for are empty.
func (c *call) changeSettings(operation *pb.ConfigRequest_Operation) error {
	for _, pair := range operation.GetSet().GetPairs() {
		// Even a silent request is refused, since the client would only warn, and the answers might differ.
		if err := c.set(pair.GetKey(), pair.GetValue()); err != nil {
			return err
		}
	}
	for _, key := range operation.GetUnset().GetKeys() {
		if key == "" {
			continue // RESET would take it for all.
		}
		if _, err := c.execute(&statement.Reset{Key: key}, nil); err != nil {
			return err
		}
	}
	return nil
}

// hadoopPrefix lets a builder give a setting of Hive's.
const hadoopPrefix = "spark.hadoop."

func (c *call) set(key, value string) error {
	plain := strings.TrimPrefix(key, hadoopPrefix)
	switch {
	case plain == "hive.metastore.uris":
		return c.checkMetastore(value)
	case plain != key && strings.HasPrefix(plain, "hive.exec.dynamic.partition"):
		if err := c.set(plain, value); err != nil {
			return err
		}
	}
	_, err := c.execute(&statement.Set{Key: key, Value: value}, nil)
	return err
}

// checkMetastore refuses a program that names another metastore than the one in which its tables are looked up.
func (c *call) checkMetastore(uris string) error {
	address, err := c.options.World.Connections.Address(contracts.CatalogConnection)
	isCatalog := func(uri string) bool { return strings.EqualFold(strings.Trim(uri, " /"), strings.Trim(address, "/")) }
	if err != nil || slices.ContainsFunc(strings.Split(uris, ","), isCatalog) {
		return err
	}
	return unsupported("a hive.metastore.uris other than the connection `catalog`", "point that connection at it")
}

func (c *call) readSettings(operation *pb.ConfigRequest_Operation) (pairs []*pb.KeyValue, _ error) {
	own := c.script.Settings()
	for _, key := range operation.GetGet().GetKeys() {
		value := c.setting(key)
		if value == nil {
			return nil, failure("SQL_CONF_NOT_FOUND", "the setting %.100q has no value", key)
		}
		pairs = append(pairs, &pb.KeyValue{Key: key, Value: value})
	}
	for _, key := range operation.GetGetOption().GetKeys() {
		pairs = append(pairs, &pb.KeyValue{Key: key, Value: c.setting(key)})
	}
	for _, pair := range operation.GetGetWithDefault().GetPairs() {
		pairs = append(pairs, &pb.KeyValue{Key: pair.GetKey(), Value: cmp.Or(valueIn(own, pair.GetKey()), pair.Value)})
	}
	for _, key := range operation.GetIsModifiable().GetKeys() {
		_, known := script.DefaultSetting(key)
		pairs = append(pairs, &pb.KeyValue{Key: key, Value: new(strconv.FormatBool(known || tuning[key] != ""))})
	}
	if all := operation.GetGetAll(); all != nil {
		for _, key := range slices.Sorted(maps.Keys(own)) {
			if rest, found := strings.CutPrefix(key, all.GetPrefix()); found {
				pairs = append(pairs, &pb.KeyValue{Key: rest, Value: valueIn(own, key)})
			}
		}
	}
	return pairs, nil
}

func valueIn(settings map[string]string, key string) *string {
	if value, isSet := settings[key]; isSet {
		return &value
	}
	return nil
}

func (c *call) setting(key string) *string {
	value, known := c.script.Setting(key)
	if known {
		return &value
	}
	return cmp.Or(valueIn(defaults, key), valueIn(tuning, key))
}
