"""PyIceberg as the tests' peer."""

import os
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import samples
from peer import Peer, serve
from pyiceberg import transforms
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions import EqualTo, In
from pyiceberg.io import load_file_io
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.partitioning import _to_partition_representation
from pyiceberg.table import StaticTable, Table
from pyiceberg.types import DoubleType, IcebergType, LongType, StringType

S3 = {
    "s3.endpoint": os.environ["AWS_ENDPOINT_URL"],
    "s3.region": os.environ["AWS_REGION"],
    "s3.access-key-id": os.environ["AWS_ACCESS_KEY_ID"],
    "s3.secret-access-key": os.environ["AWS_SECRET_ACCESS_KEY"],
}
CATALOG = SqlCatalog("peer", uri="sqlite:///:memory:", **S3)
CATALOG.create_namespace("db")
NAME = "db.t"

OWN_TYPES = {
    "key": pa.array([uuid.UUID(int=1).bytes, b"\xff" * 16, uuid.UUID(int=1 << 127).bytes, None], pa.uuid()),
    "clock": pa.array([time(0), time(23, 59, 59, 999999), time(12, 0, 0, 500000), None], pa.time64("us")),
    "code": pa.array([b"\x00\x00", b"\xff\xff", b"ab", None], pa.binary(2)),
}
# The partitions of a table, by the name of its folder. PyIceberg writes only one transform of a column.
HIDDEN = {
    "buckets": dict.fromkeys(["id", "fine", "text", "bytes", "day", "instant", "key", "code"], "bucket[7]"),
    "ranges": dict.fromkeys(["id", "text", "bytes"], "truncate[3]")
    | dict.fromkeys(["clock", "code", "point.x"], "identity")
    | {"fine": "truncate[7]", "day": "month", "instant": "hour", "wall": "day", "point.at": "year"},
}


def partition_values(transform: Any, source: IcebergType) -> Callable[[pa.Array], pa.Array]:
    """Stands in for PyIceberg's optional library in Rust, with the transforms that it has in Python."""
    apply = transform.transform(source)
    result = schema_to_pyarrow(source) if isinstance(transform, transforms.TruncateTransform) else pa.int32()

    def of(value: object) -> object:
        return apply(value if isinstance(value, uuid.UUID) else _to_partition_representation(source, value))

    return lambda values: pa.array([of(value) for value in values.to_pylist()], result)


for kind in ["Bucket", "Truncate", "Year", "Month", "Day", "Hour"]:
    getattr(transforms, kind + "Transform").pyarrow_transform = partition_values


def publish(table: Table) -> None:
    """Makes the catalog's state that of the table at its path, and forgets the table."""
    folder = table.location() + "/metadata/"
    hint = table.io.new_input(folder + "version-hint.text")
    version = int(hint.open().read()) + 1 if hint.exists() else 1
    with table.io.new_output(f"{folder}v{version}.metadata.json").create() as file:
        file.write(table.io.new_input(table.metadata_location).open().read())
    with table.io.new_output(hint.location).create(overwrite=True) as file:
        file.write(str(version).encode())


@contextmanager
def changing(path: str, schema: pa.Schema | None = None, format_version: int = 2) -> Iterator[Table]:
    """PyIceberg writes only through a catalog. With a schema the table is new."""
    if schema is None:
        table = CATALOG.register_table(NAME, stored(path).metadata_location)
    else:
        table = CATALOG.create_table(NAME, schema, location=path, properties={"format-version": format_version})
    try:
        yield table
        publish(table.refresh())
    finally:
        CATALOG.drop_table(NAME)


def stored(path: str) -> Table:
    return StaticTable.from_metadata(path, S3)


def hidden_sample() -> pa.Table:
    rows = samples.rows(False).select(["id", "fine", "text", "bytes", "day", "instant", "wall", "point"])
    for name, values in OWN_TYPES.items():
        rows = rows.append_column(name, values)
    return rows


def create_hidden(path: str) -> None:
    rows = hidden_sample()
    with changing(path, rows.schema) as table:
        with table.update_spec() as spec:
            for position, (column, transform) in enumerate(HIDDEN[os.path.basename(path)].items()):
                spec.add_field(column, transforms.parse_transform(transform), f"part {position}")
        table.append(rows)


def check_hidden(path: str, ids: list[int]) -> None:
    """Each row must be that of the sample, and lie in the partition that PyIceberg would give it."""
    table = stored(path)
    sample = hidden_sample().to_pylist()
    got = sorted(table.scan().to_arrow().to_pylist(), key=lambda row: row["id"])
    assert got == [sample[id_ % 10] | {"id": id_} for id_ in ids], got
    for task in table.scan().plan_files():
        rows = pq.read_table(load_file_io().new_input(task.file.file_path).open()).flatten()
        for position, field in enumerate(table.spec().fields):
            source = table.schema().find_type(field.source_id)
            result = field.transform.result_type(source)
            column = rows[table.schema().find_column_name(field.source_id)]
            for value in field.transform.pyarrow_transform(source)(column).to_pylist():
                wanted = _to_partition_representation(result, value)
                assert task.file.partition[position] == wanted, (field, task.file.partition[position], wanted)


def create_evolved(path: str) -> None:
    """Starts in format version 1 with a file that has no field ids, and changes all that can change."""
    first = pa.table({"id": pa.array([1], pa.int32()), "name": ["a"], "score": pa.array([0.5], "f4"), "note": ["x"]})
    with changing(path, first.schema, format_version=1) as table:
        pq.write_table(first, path + "/imported.parquet")
        table.add_files([path + "/imported.parquet"])
        table.append(pa.Table.from_pylist([{"id": 2, "name": "b", "score": 1.5, "note": "y"}], first.schema))
        table.manage_snapshots().create_tag(table.metadata.current_snapshot_id, "early").commit()
        table.transaction().upgrade_table_version(2).commit_transaction()
        with table.update_schema() as schema:
            schema.rename_column("name", "title").delete_column("note")
            schema.update_column("id", LongType()).update_column("score", DoubleType())
        table.update_schema().add_column("remark", StringType()).commit()
        table.update_spec().add_identity("title").commit()
        later = [{"id": id_, "title": "c", "score": 0.1, "remark": "z"} for id_ in (3, 4)]
        table.append(pa.Table.from_pylist(later, table.schema().as_arrow()))


class PyIceberg(Peer):
    def create(self, table: str, rows: pa.Table, partition_by: list[str]) -> None:
        with changing(table, rows.schema) as created:
            with created.update_spec() as spec:
                for column in partition_by:
                    spec.add_identity(column)
            created.append(rows)

    def change(self, table: str, operation: str, rows: pa.Table) -> None:
        match operation:
            case "create hidden":
                create_hidden(table)
            case "check hidden":
                check_hidden(table, rows["id"].to_pylist())
            case "create evolved":
                create_evolved(table)
            case _:
                with changing(table) as changed:
                    self.play(changed, operation, rows)

    def play(self, table: Table, operation: str, rows: pa.Table) -> None:
        match operation:
            case "append":
                table.append(rows)
            case "overwrite":
                table.overwrite(rows)
            case "partitions":
                table.dynamic_partition_overwrite(rows)
            case "upsert":
                table.overwrite(rows, In("id", rows["id"].to_pylist()))
            case "delete":
                table.delete(In("id", rows["id"].to_pylist()))
            case "column":
                table.update_schema().add_column(rows.column_names[-1], LongType()).commit()
            case "vacuum":
                table.maintenance.expire_snapshots().older_than(datetime.now(UTC)).commit()
            case _:
                raise ValueError(operation)

    def version(self, table: str) -> str:
        return str(stored(table).metadata.current_snapshot_id or "")

    def read(self, table: str, version: str) -> pa.Table:
        return stored(table).scan(snapshot_id=int(version) if version else None).to_arrow()

    def find(self, table: str, column: str, value: pa.Scalar) -> list[int] | None:
        if column == "p_dual":  # PyIceberg reads a double in a manifest as a float, also in its own tables.
            return None
        found = stored(table).scan(EqualTo(column, value.as_py()), selected_fields=("id",)).to_arrow()
        return list(found["id"].to_pylist())

    def sample(self, partitioned: bool) -> pa.Table:
        rows = samples.rows(partitioned)
        small = (pa.int8(), pa.int16())
        return rows.cast(pa.schema(f.with_type(pa.int32()) if f.type in small else f for f in rows.schema))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Delete operation did not match")
    serve(PyIceberg())
