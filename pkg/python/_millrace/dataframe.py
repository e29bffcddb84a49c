"""The methods of DataFrames and of Python functions in which the Connect client differs from classic PySpark."""

import copy
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, NoReturn

from pyspark.sql import Column, Row, types
from pyspark.sql.connect import proto
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.expressions import CommonInlineUserDefinedFunction, PythonUDF
from pyspark.sql.connect.group import GroupedData
from pyspark.sql.connect.plan import NAFill
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.connect.udf import UserDefinedFunction
from pyspark.sql.conversion import ArrowTableToRowsConversion
from pyspark.sql.pandas.types import _create_converter_to_pandas
from pyspark.sql.udf import UserDefinedFunction as ClassicFunction

from _millrace import jvm, local, rdd, refusal, shipping, texts, values

if TYPE_CHECKING:
    import pandas

Filler = bool | int | float | str

_to_pandas = DataFrame.toPandas
_iterate = DataFrame.toLocalIterator
_aggregate = GroupedData.agg
_fill = DataFrame.fillna
_load = DataFrameReader.load
_pickle = PythonUDF.to_plan
_call = UserDefinedFunction._build_common_inline_user_defined_function


def collect(frame: DataFrame) -> list[Row]:
    table, schema = frame._to_table()
    as_bytes = not types._has_type(schema, types.BinaryType) or frame._get_binary_as_bytes()
    rows: list[Row] = ArrowTableToRowsConversion.convert(table, schema, binary_as_bytes=as_bytes)
    return [values.in_java_order(row, schema) for row in rows] if values.has_map(schema) else rows


def iterate(frame: DataFrame, prefetchPartitions: bool = False) -> Iterator[Row]:
    """Starts the query at once, as Spark does, so that it does not see what the program writes before its loop."""
    rows = _iterate(frame, prefetchPartitions)
    started = itertools.chain(list(itertools.islice(rows, 1)), rows)
    schema = frame._schema
    return (values.in_java_order(row, schema) for row in started) if values.has_map(schema) else started


def to_pandas(frame: DataFrame) -> "pandas.DataFrame":
    """Without Arrow, Spark gives an array as a list and a struct as a Row, and finds a column's dtype by its values."""
    if local.uses_arrow(frame.sparkSession) or not frame.columns:
        return _to_pandas(frame)
    import pandas

    rows = frame.collect()
    if rows:
        table = pandas.DataFrame.from_records(rows, index=range(len(rows)), columns=frame.columns)
    else:
        table = pandas.DataFrame(columns=frame.columns)
    zone = frame.sparkSession.conf.get("spark.sql.session.timeZone")
    structs = frame.sparkSession.conf.get("spark.sql.execution.pandas.structHandlingMode")
    columns = []
    for (_, column), field in zip(table.items(), frame._schema):
        convert = _create_converter_to_pandas(
            field.dataType,
            field.nullable,
            timezone=zone,
            struct_in_pandas="row" if structs == "legacy" else structs,
            error_on_duplicated_field_names=False,
            timestamp_utc_localized=False,
        )
        columns.append(convert(column))
    return pandas.concat(columns, axis="columns")


def fill(
    frame: DataFrame, value: Filler | dict[str, Filler], subset: str | tuple[str, ...] | list[str] | None = None
) -> DataFrame:
    """A single value fills only the columns of its kind, and a dict fills all that it names.

    The protocol cannot tell a dict with one entry from a single value, so that entry is sent twice.
    """
    if isinstance(value, int) and not isinstance(value, bool):
        value = float(value)
    filled = _fill(frame, value, subset)
    if isinstance(value, dict) and len(value) == 1:
        return DataFrame(NAFill(frame._plan, list(value) * 2, list(value.values()) * 2), frame.sparkSession)
    return filled


def aggregate(groups: GroupedData, *columns: Column | dict[str, str]) -> DataFrame:
    """The columns of a dict come in the order in which the JVM hashes their names."""
    if len(columns) == 1 and isinstance(columns[0], dict):
        return _aggregate(groups, values.in_scala_order(columns[0]))
    return _aggregate(groups, *columns)


def pickled(function: PythonUDF, client: SparkConnectClient) -> proto.PythonUDF:
    """Pickles a function once, with the program's modules."""
    if not hasattr(function, "_pickled"):
        message = _pickle(function, client)
        message.command = shipping.pack(message.command)
        function._pickled = message
    return function._pickled


def call(function: UserDefinedFunction, *args: object, **kwargs: object) -> CommonInlineUserDefinedFunction:
    """Fixes the variables that a function reads at its first use, as Spark does, and not at each action."""
    expression = _call(function, *args, **kwargs)
    expression._function = vars(function).setdefault("_first_use", expression._function)
    pickled(expression._function, SparkSession.active().client)
    return expression


def load(reader: DataFrameReader, path: object = None, *args: object, **options: object) -> DataFrame:
    if isinstance(path, rdd.Elements):
        if options.get("format") != "json":
            refusal.refuse("reading an RDD other than as JSON", "make a DataFrame of the texts, and select from_csv")
        path = texts.as_file(path)
        reader = copy.copy(reader)
        reader._options = {key: text for key, text in reader._options.items() if key.lower() not in texts.FILE_OPTIONS}
    return _load(reader, path, *args, **options)


def _refuse_jvm(_: DataFrame) -> NoReturn:
    refusal.refuse("_jdf", jvm.REMEDY)


def install() -> None:
    DataFrame.collect = collect
    DataFrame.toLocalIterator = iterate
    DataFrame.toPandas = to_pandas
    DataFrame.fillna = fill
    DataFrame.agg = lambda frame, *columns: frame.groupBy().agg(*columns)
    GroupedData.agg = aggregate
    DataFrame.rdd = property(rdd.Rows)
    DataFrame.toJSON = lambda frame, use_unicode=True: rdd.Documents(frame)
    DataFrame._jdf = property(_refuse_jvm)
    # The client remembers the first answer, though the table may have changed since.
    DataFrame.isEmpty = lambda frame: frame.limit(1).count() == 0
    DataFrameReader.load = load
    PythonUDF.to_plan = pickled
    UserDefinedFunction._build_common_inline_user_defined_function = call
    ClassicFunction.__new__ = staticmethod(lambda _, *args, **kwargs: UserDefinedFunction(*args, **kwargs))
