"""Uses Delta and Iceberg tables in each way that a program has. The answers follow from the documents of both."""

import os

from delta import configure_spark_with_delta_pip
from delta.tables import DeltaTable
from expect import fails, rows
from pyspark.sql import DataFrame, DataFrameWriter, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.functions import partitioning

builder = (
    SparkSession.builder.config("spark.jars.packages", "io.delta:delta-spark_2.13:4.0.0")
    .config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
    .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
    .config("spark.sql.catalog.local", "org.apache.iceberg.spark.SparkCatalog")
    .config("spark.sql.catalog.local.type", "hadoop")
    .config("spark.sql.catalog.local.warehouse", "ice")
)
spark = configure_spark_with_delta_pip(builder).getOrCreate()
table = spark.table


def frame(*values: tuple[object, ...], more: str = "") -> DataFrame:
    return spark.createDataFrame(list(values), "id bigint, part string" + more)


def delta(rows: DataFrame, mode: str, **options: object) -> DataFrameWriter:
    return rows.write.format("delta").mode(mode).options(**options)


def read(path: str, form: str = "delta", **options: object) -> DataFrame:
    return spark.read.format(form).options(**options).load(path)


# The modes of save.
assert not DeltaTable.isDeltaTable(spark, "t")
fails("Path does not exist", lambda: read("t"))
fails("is not a Delta table", lambda: DeltaTable.forPath(spark, "t"))
first = frame((1, "a"), (2, "b"))
fails("REPLACE_WHERE_MISMATCH", lambda: delta(first, "overwrite", replaceWhere="part = 'a'").save("t"))
delta(first, "overwrite", replaceWhere="part < 'c'").partitionBy("part").save("t")
live = read("t")
fails("PATH_ALREADY_EXISTS", lambda: delta(first, "error").save("t"))
delta(first, "ignore").save("t")
delta(frame((3, "a")).select("PART", "id"), "append").save("t")
rows(live, (1, "a"), (2, "b"), (3, "a"))
fails("DELTA_FAILED_TO_MERGE_FIELDS", lambda: delta(first.withColumn("id", F.lit(1)), "append").save("t"))
fails("A schema mismatch detected", lambda: delta(first.withColumn("n", F.lit(1)), "overwrite").save("t"))
fails("is partitioned by [part]", lambda: delta(first, "append").partitionBy("id").save("t"))
delta(frame((4, "a")), "overwrite", partitionOverwriteMode="dynamic").save("t")
fails("REPLACE_WHERE_MISMATCH", lambda: delta(first, "overwrite", replaceWhere="id = 2").save("t"))
delta(frame((2, "c")), "overwrite", replaceWhere="id = 2").save("t")
rows(live, (4, "a"), (2, "c"))
delta(frame((5, "c", (1,)), more=", s struct<x: int>"), "append", mergeSchema=True).save("t")
delta(frame((6, "c", (2,)), more=", s struct<y: int>").drop("part"), "append", mergeSchema=True).save("t")
rows(read("t").select("id", "part", "s.*").filter("id > 3"), (4, "a", None, None), (5, "c", 1, None), (6, None, None, 2))
rows(read("t", versionAsOf=1), (1, "a"), (2, "b"), (3, "a"))
rows(read("t@v0"), (1, "a"), (2, "b"))
delta(read("t", versionAsOf=0).selectExpr("string(id) AS id", "part"), "overwrite", overwriteSchema=True).save("t")
rows(read("t"), ("1", "a"), ("2", "b"))

# Tables by name, of which one lies in a folder that is there already.
delta(read("t"), "append", path=os.path.abspath("t")).saveAsTable("named")
read("t").limit(0).write.mode("append").saveAsTable("named")
assert table("named").count() == 4
delta(first, "overwrite").partitionBy("part").saveAsTable("people")
frame((7, "b")).write.option("partitionOverwriteMode", "dynamic").insertInto("people", overwrite=True)
rows(table("people"), (1, "a"), (7, "b"))
rows(spark.read.option("versionAsOf", 0).table("people"), (1, "a"), (2, "b"))
fails("TABLE_OR_VIEW_ALREADY_EXISTS", lambda: delta(first, "error").saveAsTable("people"))

# DeltaTable.
people = DeltaTable.forName(spark, "people")
changes = frame((1, "x"), (8, "y"), (9, "z"))
merge = people.alias("t").merge(changes.alias("s"), "t.id = s.id").whenMatchedUpdate(set={"part": "concat(t.part, s.part)"})
merge = merge.whenNotMatchedInsert("s.id = 9", {"id": F.col("s.id") * 10}).whenNotMatchedInsertAll()
rows(merge.whenNotMatchedBySourceDelete("t.id = 7").execute(), (4, 1, 1, 2))
people.update(people.toDF().part.isNull(), {"part": F.lit("none")})
people.delete("id = 8")
rows(people.toDF(), (1, "ax"), (90, "none"))
twice = people.merge(changes.union(changes), people.toDF()["id"] == changes["id"]).whenMatchedUpdateAll()
fails("MERGE_CARDINALITY_VIOLATION", twice.execute)
wider = people.toDF().alias("p").join(changes, "id").select("id", "p.part", F.lit(True).alias("seen"))
people.alias("t").merge(wider.alias("s"), "t.id = s.id").withSchemaEvolution().whenMatchedUpdateAll().execute()
rows(table("people"), (1, "ax", True), (90, "none", None))
last = people.history(1).first()
assert (last.version, last.operation, last.operationMetrics["numTargetRowsUpdated"]) == (5, "MERGE", "1"), last
rows(spark.read.option("timestampAsOf", last.timestamp).table("people").select("seen"), (True,), (None,))
assert DeltaTable.forPath(spark, "t").optimize().executeCompaction().first().metrics.numFilesRemoved == 2
people.delete("id = 1")
people.restoreToVersion(last.version)
rows(table("people").select("id"), (1,), (90,))
fails("retention", lambda: people.vacuum(0))
spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", False)
assert people.vacuum(0).count() == 0 and people.detail().first().partitionColumns == ["part"]
made = DeltaTable.createIfNotExists(spark).location("made").addColumns(first.schema).addColumn("n", "INT", False)
empty = made.partitionedBy("part").comment("it's ${mine}").property("team", "sales").execute()
assert empty.toDF().columns == ["id", "part", "n"] and DeltaTable.isDeltaTable(spark, "made")
fails("NOT NULL", lambda: delta(first, "append").save("made"))

# writeTo and mergeInto, on Iceberg.
name = "local.db.events"
days = [F.lit(f"2026-0{month}-01").cast("date") for month in (1, 2, 3)]
fails("TABLE_OR_VIEW_NOT_FOUND", lambda: first.writeTo(name).append())
fails("TABLE_OR_VIEW_NOT_FOUND", lambda: first.writeTo(name).using("iceberg").replace())
by_month = first.withColumn("day", days[0]).writeTo(name).tableProperty("team", "sales")
by_month.partitionedBy(partitioning.months("day"), partitioning.bucket(1, "id")).create()
frame((3, "c")).withColumn("day", days[1]).selectExpr("day", "part", "int(id) AS id").writeTo(name).append()
frame((4, "d")).withColumn("day", days[1]).writeTo(name).overwritePartitions()
frame((5, "a")).withColumn("day", days[2]).writeTo(name).overwrite(F.col("part") == "a")
rows(read(name, "iceberg").drop("day"), (2, "b"), (4, "d"), (5, "a"))
oldest = read(name + ".history", "iceberg").where("parent_id IS NULL").first().snapshot_id
rows(table(f"{name}.snapshot_id_{oldest}").drop("day"), (1, "a"), (2, "b"))
fails("CANNOT_FIND_DATA", lambda: first.writeTo(name).append())
fails("accept-any-schema", lambda: table(name).withColumn("n", F.lit(1)).writeTo(name).option("mergeSchema", True).append())
into = frame((2, "new"), (6, "f")).alias("s").mergeInto(name, F.expr("events.id = s.id"))
into = into.whenMatched().update({"part": F.col("s.part")}).whenNotMatched().insert({"id": F.col("s.id")})
into.whenNotMatchedBySource(F.col("events.id") == 4).delete().merge()
rows(table(name).drop("day"), (2, "new"), (5, "a"), (6, None))
assert read(name, "iceberg", **{"as-of-timestamp": 4102444800000}).count() == 3
assert read(name, "iceberg", branch="main").count() == 3
first.writeTo(name).tableProperty("write.spark.accept-any-schema", "true").createOrReplace()
frame((3, "c", 1), more=", n int").writeTo(name).option("mergeSchema", True).append()
table(name).limit(0).writeTo(name).overwritePartitions()
rows(table(name), (1, "a", None), (2, "b", None), (3, "c", 1))
first.write.format("iceberg").save("lake/ice")
frame((3, "c")).write.format("iceberg").mode("append").save("lake/ice")
rows(read("lake/ice", "iceberg"), (1, "a"), (2, "b"), (3, "c"))
fails("is not a Delta table", lambda: DeltaTable.forName(spark, name))

fails("txnAppId", lambda: delta(first, "append", txnAppId="job", txnVersion=1).save("t"), refused=True)
fails("the option mergeShema", lambda: delta(first, "append", mergeShema=True).save("t"), refused=True)
fails("readChangeFeed", lambda: read("t", readChangeFeed=True), refused=True)
fails("is Iceberg's", lambda: read("t", tag="v1"), refused=True)
fails('add format("delta")', lambda: first.write.mode("overwrite").saveAsTable("people"), refused=True)
fails("DeltaTable.convertToDelta is not supported", lambda: DeltaTable.convertToDelta(spark, "x"), refused=True)
fails("DeltaTable.generate is not supported", lambda: people.generate("symlink_format_manifest"), refused=True)
print("done")
