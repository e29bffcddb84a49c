"""createDataFrame by classic PySpark's rules, which check and convert values otherwise than the Connect client's."""

import sys
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkTypeError, PySparkValueError
from pyspark.sql import types
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import LocalRelation
from pyspark.sql.connect.session import SparkSession

from _millrace import rdd, refusal, values

# Spark takes the types of an RDD from its first rows, and reads at most so many.
_RDD_SAMPLE = 100
# Rows of so many bytes are uploaded once, in parts, and not sent with each call.
_UPLOADED_BYTES = 1 << 20
_PART_ROWS = 1024
_PART_BYTES = 16 << 20


def uses_arrow(session: SparkSession) -> bool:
    old = session.conf.get("spark.sql.execution.arrow.enabled", "false")
    return str(session.conf.get("spark.sql.execution.arrow.pyspark.enabled", old)).lower() == "true"


def _is_pandas(data: object) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def goes_by_arrow(session: SparkSession, data: object) -> bool:
    """Tells whether classic PySpark would make the DataFrame as the Connect client does."""
    if _is_pandas(data):
        return uses_arrow(session)
    return isinstance(data, pa.Table) or type(data).__name__ == "ndarray"


def create(session: SparkSession, data: Any, schema: Any, sampling: float | None, verify: bool) -> DataFrame:
    if isinstance(data, DataFrame):
        raise PySparkTypeError(
            errorClass="INVALID_TYPE", messageParameters={"arg_name": "data", "arg_type": "DataFrame"}
        )
    if isinstance(schema, str):
        schema = session._parse_ddl(schema)
    if _is_pandas(data):
        schema = [str(name) for name in data.columns] if schema is None else schema
        data = session._convert_from_pandas(data, schema, session.conf.get("spark.sql.session.timeZone"))
    is_rdd = isinstance(data, rdd.Elements)
    rows = data.gathered() if is_rdd else list(data)
    if not isinstance(schema, types.DataType):
        schema = _infer(session, rows, schema, is_rdd and sampling is None)
    elif verify:
        check = types._make_type_verifier(schema)
        for row in rows:
            check(row)
    if not isinstance(schema, types.StructType):
        schema = types.StructType().add("value", schema)
        rows = [(row,) for row in rows]
    table = _table(rows, schema) if rows else None
    relation = LocalRelation(table, schema=schema.json())
    if table is not None and table.nbytes >= _UPLOADED_BYTES:
        relation = session._cache_local_relation(relation, _PART_ROWS, _PART_BYTES, 4 * _PART_BYTES)
    if not is_rdd or isinstance(data, rdd.Local):
        relation._slices = data.slices() if is_rdd else session.sparkContext.defaultParallelism
    return DataFrame(relation, session)


def _infer(session: SparkSession, rows: list[object], names: Any, from_first: bool) -> types.StructType:
    if names is not None and not isinstance(names, (list, tuple)):
        raise PySparkTypeError(
            errorClass="NOT_LIST_OR_NONE_OR_STRUCT",
            messageParameters={"arg_name": "schema", "arg_type": type(names).__name__},
        )
    names = None if names is None else list(names)
    settings = session.client.get_config_dict(
        "spark.sql.pyspark.inferNestedDictAsStruct.enabled",
        "spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled",
        "spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled",
        "spark.sql.timestampType",
    )
    for count in range(1, _RDD_SAMPLE + 1) if from_first else [len(rows)]:
        schema = session._inferSchemaFromList(rows[:count], names, settings)
        if not types._has_nulltype(schema):
            break
    else:
        raise PySparkValueError(errorClass="CANNOT_DETERMINE_TYPE", messageParameters={})
    # Rows that are dicts are read by the keys that they have, before the columns get their names.
    rows[:] = map(types._create_converter(schema), rows)
    for position, name in enumerate(names or []):
        schema.fields[position].name = schema.names[position] = name
    return schema


def _table(rows: list[object], schema: types.StructType) -> pa.Table:
    internal = list(map(schema.toInternal, map(types._create_converter(schema), rows)))
    try:
        records = values.to_arrow(internal, schema)
    except values.UnsupportedType as error:
        refusal.refuse(str(error), "use a string, and cast it")
    return pa.Table.from_arrays(records.flatten(), schema.names)
