name: nightly
description: Keep ClickHouse equal to the shop's database, reading only what has changed
schedule: {cron: "0 2 * * *", catch_up: latest}
retries: 2
steps:
  - name: orders
    read:
      connection: shop
      table: orders
      incremental: {cursor: updated_at}
  - name: events
    read:
      connection: shop
      table: events
      incremental: {cursor: created_at}
  - name: load_orders
    write:
      from: orders
      connection: warehouse
      table: orders
      mode: upsert
      key: [id]
      order_by: [id]
      partition_by: [region]
  - name: load_events
    write: {from: events, connection: warehouse, table: events, mode: append}
