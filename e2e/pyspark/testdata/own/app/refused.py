"""Catches each refusal, prints it, and then tries to write."""

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
df = spark.range(3)
attempts = [
    lambda: df.rdd.map(str).distinct(),
    lambda: df.distinct().rdd.getNumPartitions(),
    lambda: spark.sparkContext.textFile("x"),
    lambda: spark.sparkContext.parallelize([1]).sum(),
    lambda: spark.sparkContext._jvm.org.apache.hadoop.fs.Path("x"),
    lambda: df._jdf,
    lambda: spark.readStream,
    lambda: spark.read.csv(spark.sparkContext.parallelize(["{}"])),
    lambda: SparkSession.builder.config("spark.sql.caseSensitive", "true").getOrCreate(),
    lambda: df.write.parquet("written"),
]
for attempt in attempts:
    try:
        attempt()  # type: ignore[no-untyped-call]
    except Exception as error:  # noqa: BLE001
        print(error)
