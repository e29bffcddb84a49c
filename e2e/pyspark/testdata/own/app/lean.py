"""Checks what keeps a program quick, by counts and not by the clock."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
df = spark.range(2)
df.show()
assert "pandas" not in sys.modules

analyses = []
analyse = spark.client._stub.AnalyzePlan
spark.client._stub.AnalyzePlan = lambda *args, **kwargs: analyses.append(1) or analyse(*args, **kwargs)  # type: ignore[func-returns-value]
for step in range(1000):
    df = df.withColumn("n", F.expr("CAST(id AS INT)") + df.id if step % 2 else df["id"] + step)
assert len(analyses) <= 101, len(analyses)
assert df.collect()[1].n == 2

# The types of a long chain are found step by step, and are those of the whole.
for step in range(8):
    df = df.withColumn(f"N{step % 3}", F.coalesce(df.n, df.id) / 2 if step % 2 else F.col("id").cast("string"))
    assert df.schema == df.select("*").schema
