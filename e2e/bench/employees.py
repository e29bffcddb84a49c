"""The employees job in Spark, over JDBC from the database in SOURCE.

Arguments: write or compare, the folder, the job's query, the run date and the JDBC driver's jar.
`compare` fails unless Spark reads from the folder the rows that its own join gives.
"""
import datetime
import os
import sys
import urllib.parse

from pyspark.sql import SparkSession

action, folder, query, run_date, jar = sys.argv[1:]
source = urllib.parse.urlparse(os.environ["SOURCE"])
spark = (
    SparkSession.builder.master("local[*]")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.memory", "2g")
    .config("spark.driver.extraClassPath", jar)
    .config("spark.sql.session.timeZone", "UTC")
    .config("spark.sql.sources.partitionOverwriteMode", "dynamic")
    .getOrCreate()
)
login = {
    "url": f"jdbc:mysql://{source.hostname}:{source.port}{source.path}",
    "driver": "org.mariadb.jdbc.Driver",
    "user": source.username,
    "password": urllib.parse.unquote(source.password or ""),
}
for table in ["employees", "salaries"]:
    spark.read.format("jdbc").options(
        **login, dbtable=table, partitionColumn="emp_no", numPartitions=4,
        lowerBound=os.environ["LOWEST_KEY"], upperBound=os.environ["HIGHEST_KEY"],
    ).load().createOrReplaceTempView(table)
history = spark.sql(query, args={"run_date": datetime.date.fromisoformat(run_date)})
if action == "write":
    history.write.mode("overwrite").partitionBy("year", "load_date").parquet(folder)
else:
    found = spark.read.parquet(folder).select(*history.columns)
    digests = [
        rows.selectExpr("count(*)", "sum(CAST(xxhash64(*) AS decimal(38)))", "count_if(year = 9999)").first()
        for rows in (history, found)
    ]
    if found.dtypes != history.dtypes or digests[0] != digests[1]:
        sys.exit(f"Spark's join has {history.dtypes} {digests[0]}, and the folder {found.dtypes} {digests[1]}")
spark.stop()
