"""The benchmark's work for delta-rs: `merge TABLE CHANGES`, or `commits TABLE COUNT with|without`."""

import json
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake


def merge(table: str, changes: str) -> None:
    DeltaTable(table).merge(
        pq.read_table(changes), "stored.order_id = changed.order_id", source_alias="changed", target_alias="stored"
    ).when_matched_update_all().when_not_matched_insert_all().execute()


def commits(table: str, count: str, checkpoint: str) -> None:
    """Writes all commits but the first by itself, since delta-rs would read the log again for each."""
    write_deltalake(table, pa.table({"id": [0]}))
    for version in range(1, int(count)):
        file = Path(table, f"part-{version}.parquet")
        pq.write_table(pa.table({"id": [version]}), file)
        bounds = {"id": version}
        stats = {"numRecords": 1, "minValues": bounds, "maxValues": bounds, "nullCount": {"id": 0}}
        now = int(file.stat().st_mtime * 1000)
        add = {
            "path": file.name,
            "partitionValues": {},
            "size": file.stat().st_size,
            "modificationTime": now,
            "dataChange": True,
            "stats": json.dumps(stats),
        }
        actions = [{"commitInfo": {"timestamp": now, "operation": "WRITE"}}, {"add": add}]
        Path(table, "_delta_log", f"{version:020}.json").write_text("".join(json.dumps(a) + "\n" for a in actions))
    if checkpoint == "with":
        DeltaTable(table).create_checkpoint()


if sys.argv[1] == "merge":
    merge(*sys.argv[2:])
else:
    commits(*sys.argv[2:])
