"""delta-rs as the tests' peer."""

import functools
import glob

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from deltalake import DeltaTable, Field, QueryBuilder, write_deltalake
from peer import Peer, serve


def among(column: str, rows: pa.Table) -> str:
    values = set(rows[column].to_pylist())
    return " OR ".join(f"{column} IS NULL" if value is None else f"{column} = {value!r}" for value in values)


def recode_checkpoints(table: str) -> None:
    """Gives checkpoints the encodings that Spark uses for Parquet's second version. It drops their tombstones."""
    prefixed = dict.fromkeys(["add.path", "add.stats", "txn.appId"], "DELTA_BYTE_ARRAY")
    for path in glob.glob(f"{table}/_delta_log/*.checkpoint.parquet"):
        actions = pq.read_table(path, columns=["add", "metaData", "protocol", "txn"])
        pq.write_table(
            actions, path, data_page_version="2.0", use_dictionary=False, column_encoding=prefixed, compression="none"
        )


@functools.lru_cache(maxsize=1)
def dataset(table: str, version: str) -> ds.Dataset:
    return DeltaTable(table, version=int(version)).to_pyarrow_dataset()


class DeltaRS(Peer):
    def create(self, table: str, rows: pa.Table, partition_by: list[str]) -> None:
        write_deltalake(table, rows, partition_by=partition_by or None, configuration={"delta.checkpointInterval": "3"})

    def change(self, table: str, operation: str, rows: pa.Table) -> None:
        stored = DeltaTable(table)
        match operation:
            case "append" | "overwrite":
                write_deltalake(stored, rows, mode=operation)
            case "partitions":
                write_deltalake(stored, rows, mode="overwrite", predicate=among("k", rows))
            case "upsert" if any("%" in uri for uri in stored.file_uris()):
                # Its merge fails to remove a file of its own whose path has an escape.
                stored.delete(among("id", rows))
                write_deltalake(stored, rows, mode="append")
            case "upsert":
                merge = stored.merge(rows, "s.id = t.id", source_alias="s", target_alias="t")
                merge.when_matched_update_all().when_not_matched_insert_all().execute()
            case "delete":
                stored.delete(among("id", rows))
            case "column":
                stored.alter.add_columns(Field(rows.column_names[-1], "long"))
            case "compact":
                stored.optimize.compact()
            case "checkpoint":
                stored.create_checkpoint()
            case "recode":
                recode_checkpoints(table)
            case "vacuum":
                stored.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True)
            case _:
                raise ValueError(operation)

    def version(self, table: str) -> str:
        return str(DeltaTable(table, without_files=True).version())

    def read(self, table: str, version: str) -> pa.Table:
        if version == "changes":
            feed = pa.table(DeltaTable(table).load_cdf(starting_version=1).read_all())
            return feed.select(["_commit_version", "id", "k", "v", "_change_type"])
        stored = DeltaTable(table, version=int(version) if version else None)
        return pa.table(QueryBuilder().register("t", stored).execute("SELECT * FROM t").read_all())

    def find(self, table: str, column: str, value: pa.Scalar) -> list[int] | None:
        found = dataset(table, self.version(table)).to_table(columns=["id"], filter=pc.field(column) == value)
        return list(found["id"].to_pylist())


if __name__ == "__main__":
    serve(DeltaRS())
