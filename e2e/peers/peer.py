"""Serves the tests' requests to another implementation of a table format: one line of JSON in, and one out."""

import json
import math
import sys
import traceback
from abc import ABC, abstractmethod
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import samples


class Peer(ABC):
    """A library that reads and writes tables by their paths. Each table has the unique column id."""

    @abstractmethod
    def create(self, table: str, rows: pa.Table, partition_by: list[str]) -> None: ...

    @abstractmethod
    def change(self, table: str, operation: str, rows: pa.Table) -> None:
        """Carries out an operation of the property test. A delete takes the ids, and a new column the last name."""

    @abstractmethod
    def version(self, table: str) -> str:
        """Returns the newest version as VERSION AS OF takes it, or "" if there is none."""

    @abstractmethod
    def read(self, table: str, version: str) -> pa.Table:
        """Reads a version, or for "" the newest."""

    @abstractmethod
    def find(self, table: str, column: str, value: pa.Scalar) -> list[int] | None:
        """Returns the ids of the rows with a value, skipping files as the library does, or None if it cannot."""

    def sample(self, partitioned: bool) -> pa.Table:
        """Returns the rows of every type that the format holds."""
        return samples.rows(partitioned)


def from_cells(columns: list[str], rows: list[list[str | None]]) -> pa.Table:
    """The column k is a string, and the others are integers."""
    texts = {name: pa.array([row[i] for row in rows], pa.string()) for i, name in enumerate(columns)}
    return pa.table({name: cells if name == "k" else cells.cast(pa.int64()) for name, cells in texts.items()})


def to_cells(rows: pa.Table) -> list[list[str | None]]:
    return [[None if cell is None else str(cell) for cell in row.values()] for row in rows.to_pylist()]


def differences(got: pa.Table, sample: pa.Table, ids: list[int]) -> list[str]:
    """Compares rows with those of the sample whose ids end in the same digit."""
    if got.column_names != sample.column_names or sorted(got["id"].to_pylist()) != ids:
        return [f"got the columns {got.column_names} and the ids {got['id'].to_pylist()}"]
    found = []
    for field in list(sample.schema)[1:]:
        if samples.type_name(got[field.name].type) != samples.type_name(field.type):
            found.append(f"{field.name} is a {got[field.name].type}, and not a {field.type}")
            continue
        for id_, value in zip(got["id"].to_pylist(), got[field.name].cast(field.type).to_pylist(), strict=True):
            wanted = sample[field.name][id_ % 10].as_py()
            if repr(value) != repr(wanted):
                found.append(f"{field.name} of row {id_} is {value!r}, and not {wanted!r}")
    return found


def skipping_faults(peer: Peer, table: str, sample: pa.Table, ids: list[int]) -> list[str]:
    """Looks for the least and the greatest value of each column, which wrong statistics would hide."""
    found = []
    for field in list(sample.schema)[1:]:
        for row in (samples.LOW, samples.HIGH):
            value = sample[field.name][row]
            if pa.types.is_nested(field.type) or isinstance(value.as_py(), float) and math.isnan(value.as_py()):
                continue
            got = peer.find(table, field.name, value)
            if got is not None and sorted(got) != [id_ for id_ in ids if sample[field.name][id_ % 10] == value]:
                found.append(f"{field.name} = {value} finds the rows {got}")
    return found


def answer(peer: Peer, request: dict[str, Any]) -> dict[str, Any]:
    table = request["table"]
    partitioned = request.get("partitioned", False)
    given = from_cells(request.get("columns", []), request.get("rows", []))
    match request["operation"]:
        case "create":
            peer.create(table, given, ["k"] if partitioned else [])
        case "read":
            rows = peer.read(table, request.get("version", ""))
            return {"columns": rows.column_names, "rows": to_cells(rows), "version": peer.version(table)}
        case "create sample":
            sample = peer.sample(partitioned)
            partition_by = [name for name in sample.column_names if name.startswith("p_")]
            pq.write_table(sample, request["file"])
            peer.create(table, sample, partition_by)
            return {"columns": partition_by}
        case "check file":
            rows = pq.read_table(request["file"], coerce_int96_timestamp_unit="us")
            return {"faults": differences(rows, peer.sample(partitioned), request["ids"])}
        case "check sample":
            sample = peer.sample(partitioned)
            faults = differences(peer.read(table, ""), sample, request["ids"])
            return {"faults": faults or skipping_faults(peer, table, sample, request["ids"])}
        case operation:
            peer.change(table, operation, given)
    return {}


def serve(peer: Peer) -> None:
    for line in sys.stdin:
        try:
            reply = answer(peer, json.loads(line))
        except Exception:  # noqa: BLE001 - The test that asked reports it, and the others go on.
            reply = {"faults": [traceback.format_exc()]}
        print(json.dumps(reply), flush=True)
