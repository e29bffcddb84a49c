name: dimension
description: Keep the history of customers as a type-2 dimension, by one MERGE into a Delta table
schedule: {cron: "0 3 * * *"}
params: {exports: "."}
steps:
  - name: load
    script: etl.sql
