"""The hiring job in Spark, from hiring.csv to Parquet files. Its argument is the job's query."""
import sys

from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.master("local[*]")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")
    .getOrCreate()
)
spark.read.csv("hiring.csv", header=True, inferSchema=True).createOrReplaceTempView("inputDF")
spark.sql(sys.argv[1]).write.parquet("out/spark")
spark.stop()
