"""The builders of the package `delta` that stand for one statement of SQL."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import ArrayType, DataType, MapType, StructField, StructType

from _millrace import refusal

if TYPE_CHECKING:
    from _millrace.delta_table import DeltaTable


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def literal(text: str) -> str:
    """A dollar sign is escaped too, since it could start a variable."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\u0024") + "'"


def path_name(path: str) -> str:
    """Names the table at a path. A bare word would be taken for a table of the database `delta`."""
    return "delta." + _quoted(path if re.search("[/:]", path) else "./" + path)


def _names(given: tuple[str | Iterable[str], ...]) -> list[str]:
    """Reads names that are given one by one, or as one list."""
    return [name for item in given for name in ([item] if isinstance(item, str) else item)]


def _type(of: DataType) -> str:
    match of:
        case StructType():
            return "STRUCT<" + ", ".join(f"{_quoted(field.name)}: {_type(field.dataType)}" for field in of) + ">"
        case ArrayType():
            return f"ARRAY<{_type(of.elementType)}>"
        case MapType():
            return f"MAP<{_type(of.keyType)}, {_type(of.valueType)}>"
    return str(of.simpleString())


class DeltaTableBuilder(refusal.Refusing):
    _name = "DeltaTableBuilder"
    _remedy = "leave it out"

    def __init__(
        self, session: SparkSession | None, verb: str, find: Callable[[SparkSession, str], "DeltaTable"]
    ) -> None:
        self._session = session or SparkSession.active()
        self._verb = verb
        self._find = find
        self._table = ""
        self._location = ""
        self._comment: str | None = None
        self._columns: list[str] = []
        self._partitions: list[str] = []
        self._properties: dict[str, str] = {}

    def tableName(self, identifier: str) -> "DeltaTableBuilder":
        self._table = identifier
        return self

    def location(self, location: str) -> "DeltaTableBuilder":
        self._location = location
        return self

    def comment(self, comment: str) -> "DeltaTableBuilder":
        self._comment = comment
        return self

    def addColumn(
        self,
        colName: str,
        dataType: str | DataType,
        nullable: bool = True,
        generatedAlwaysAs: object = None,
        generatedByDefaultAs: object = None,
        comment: str | None = None,
    ) -> "DeltaTableBuilder":
        if generatedAlwaysAs is not None or generatedByDefaultAs is not None:
            refusal.refuse("a generated column", "compute its value in the DataFrame")
        column = f"{_quoted(colName)} {dataType if isinstance(dataType, str) else _type(dataType)}"
        column += "" if nullable else " NOT NULL"
        column += "" if comment is None else f" COMMENT {literal(comment)}"
        self._columns.append(column)
        return self

    def addColumns(self, cols: Iterable[StructField]) -> "DeltaTableBuilder":
        for field in cols:
            generated = field.metadata.get("delta.generationExpression")
            self.addColumn(field.name, field.dataType, field.nullable, generated, None, field.metadata.get("comment"))
        return self

    def partitionedBy(self, *cols: str | Iterable[str]) -> "DeltaTableBuilder":
        self._partitions = _names(cols)
        return self

    def property(self, key: str, value: str) -> "DeltaTableBuilder":
        self._properties[key] = value
        return self

    def execute(self) -> "DeltaTable":
        if not self._table and not self._location:
            raise ValueError("the table needs a tableName or a location")
        table = self._table or path_name(self._location)
        statement = f"{self._verb} {table}"
        if self._columns:
            statement += f" ({', '.join(self._columns)})"
        statement += " USING delta"
        if self._partitions:
            statement += f" PARTITIONED BY ({', '.join(map(_quoted, self._partitions))})"
        if self._table and self._location:
            statement += f" LOCATION {literal(self._location)}"
        if self._comment is not None:
            statement += f" COMMENT {literal(self._comment)}"
        if self._properties:
            pairs = (f"{literal(key)} = {literal(value)}" for key, value in self._properties.items())
            statement += f" TBLPROPERTIES ({', '.join(pairs)})"
        self._session.sql(statement)
        return self._find(self._session, table)


class DeltaOptimizeBuilder:
    def __init__(self, session: SparkSession, table: str) -> None:
        self._session = session
        self._table = table
        self._filters: list[str] = []

    def where(self, partitionFilter: str) -> "DeltaOptimizeBuilder":
        self._filters.append(f"({partitionFilter})")
        return self

    def executeCompaction(self) -> DataFrame:
        return self._session.sql(self._statement())

    def executeZOrderBy(self, *cols: str | Iterable[str]) -> DataFrame:
        return self._session.sql(f"{self._statement()} ZORDER BY ({', '.join(_names(cols))})")

    def _statement(self) -> str:
        return f"OPTIMIZE {self._table}" + (" WHERE " + " AND ".join(self._filters) if self._filters else "")
