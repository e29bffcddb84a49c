"""Makes each kind of write once, and fails at its end until a file exists."""

from pathlib import Path

from delta.tables import DeltaTable
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
rows = spark.createDataFrame([(1, 10)], "id int, n int")
if DeltaTable.isDeltaTable(spark, "counts"):
    raise AssertionError("a retry sees the table that its first attempt made")
rows.write.format("delta").save("counts")
rows.selectExpr("2 AS id", "n").write.format("delta").mode("append").save("counts")
counts = DeltaTable.forPath(spark, "counts")
counts.update("id = 2", {"n": "n + 1"})
print(spark.sql("UPDATE delta.`./counts` SET n = n + 100").first())
added = counts.alias("t").merge(rows.alias("s"), "t.id = s.id").whenMatchedUpdate(set={"n": "t.n + s.n"}).execute()
print(added.first())
Path("mended").read_text()
print(sorted(counts.toDF().collect()))
