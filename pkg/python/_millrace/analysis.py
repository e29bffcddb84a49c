"""Has each DataFrame analysed when it is made, as in classic Spark, so that a fault is raised at its own line.

The first analysis also fixes the files and the temporary views that a DataFrame reads. Its cost grows with the plan. So
in a long chain, a step is not sent if it names only what is known to exist, and its types are checked with a later one.
"""

import functools
import hashlib
import itertools
import pickle
import re
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass

import grpc
from pyspark.errors import AnalysisException
from pyspark.sql import Column
from pyspark.sql.connect import expressions, plan, proto, types
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.connect.column import Column as ConnectColumn
from pyspark.sql.connect.dataframe import DataFrame, DataFrameNaFunctions, DataFrameStatFunctions
from pyspark.sql.connect.group import GroupedData, PandasCogroupedOps
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.tvf import TableValuedFunction
from pyspark.sql.types import BooleanType, DateType, NumericType, StringType, TimestampType

from _millrace.session import Session

# A plan with more operators than this in a row is a long chain.
LONG_CHAIN = 100
# Local rows of more bytes than this are left out of an analysis.
_LARGE_ROWS = 16 << 10
# So many of the latest plans are kept as messages, from which the next is built.
_RECENT = 8
_WORD = re.compile(r"'[^']*'|`([^`]*)`|\b([^\W\d]\w*)")
_PLAIN = (
    expressions.CaseWhen,
    expressions.CastExpression,
    expressions.ColumnReference,
    expressions.LiteralExpression,
    expressions.UnresolvedFunction,
)
_PLAIN_TYPES = (NumericType, StringType, BooleanType, DateType, TimestampType)


@dataclass(frozen=True)
class Known:
    """What is known of a plan without asking the server."""

    columns: list[str]
    depth: int
    # These words are no columns, and the server has accepted them in an earlier step: keywords, functions and fields.
    words: frozenset[str]


class _Building(threading.local):
    def __init__(self) -> None:
        self.for_analysis = False
        # A method that the program has called is running. The DataFrames that it makes on its way need no analysis.
        self.in_method = False
        self.recent: dict[plan.LogicalPlan, proto.Relation] = {}


_building = _Building()
# The names on which the program has called outer(), in quotes as the server's messages have them.
_outer_names: set[str] = set()


def _known(node: plan.LogicalPlan | None) -> Known | None:
    return getattr(node, "_known", None)


def _words(node: plan.LogicalPlan) -> set[str]:
    """Lists the names that a withColumn or a filter uses."""
    found: set[str] = set()

    def visit(expression: expressions.Expression) -> None:
        if isinstance(expression, expressions.ColumnReference):
            found.add(expression._unparsed_identifier.lower())
        elif isinstance(expression, expressions.SQLExpression):
            found.update((quoted or bare).lower() for quoted, bare in _WORD.findall(expression._expr) if quoted or bare)

    if isinstance(node, (plan.WithColumns, plan.Filter)):
        for column in node._columns if isinstance(node, plan.WithColumns) else [node.filter]:
            column._expr.foreach(visit)
    return found


def _predict(node: plan.LogicalPlan, before: Known) -> list[str] | None:
    """Gives the columns after a step that is sure to find its names, or else None."""
    columns = before.columns
    lower = [name.lower() for name in columns]
    if node._references or not _words(node) <= before.words.union(lower):
        return None
    match node:
        case plan.Filter():
            return columns
        case plan.WithColumns():
            added = {name.lower(): name for name in node._columnNames}
            replaced = [added.get(key, name) for key, name in zip(lower, columns)]
            return replaced + [name for key, name in added.items() if key not in lower]
        case plan.WithColumnsRenamed() if len(node._colsMap) == 1:
            ((old, new),) = node._colsMap.items()
            return [new if key == old.lower() else name for key, name in zip(lower, columns)]
        case plan.Drop() if all(isinstance(column, str) for column in node._columns):
            dropped = {name.lower() for name in node._columns}
            return [name for key, name in zip(lower, columns) if key not in dropped]
        case plan.SetOperation():
            other = _known(node.other)
            return columns if other and other.columns == columns else None
    return None


def analyse(frame: DataFrame) -> None:
    node = frame._plan
    if _known(node):
        return
    before = _known(node._child) or Known([], 0, frozenset())
    columns = _predict(node, before) if before.depth >= LONG_CHAIN else None
    words = before.words
    if columns is None:
        columns = [field.name for field in _ask(frame).struct.fields]
        words |= _words(node).difference(name.lower() for name in before.columns)
    node._known = Known(columns, before.depth + 1, words)


def _ask(frame: DataFrame) -> proto.DataType:
    """Returns the frame's schema as the server sends it. Decoding it takes longer than the call."""
    node, client = frame._plan, frame._session.client
    if not hasattr(node, "_schema_message"):
        request = client._analyze_plan_request_with_metadata()
        _building.for_analysis = True
        try:
            relation = node.plan(client)
        finally:
            _building.for_analysis = False
        _building.recent = dict([*_building.recent.items(), (node, relation)][-_RECENT:])
        request.schema.plan.root.CopyFrom(relation)
        try:
            response = client._stub.AnalyzePlan(request, metadata=client._builder.metadata())
        except grpc.RpcError as error:
            client._handle_error(error)
        node._schema_message = response.schema.schema
    return node._schema_message


def _schema(frame: DataFrame) -> types.StructType:
    node = frame._plan
    if not hasattr(node, "_decoded_schema"):
        node._decoded_schema = _schema_of_step(frame) or types.proto_schema_to_pyspark_data_type(_ask(frame))
    return node._decoded_schema


def _own_schema(frame: DataFrame) -> types.StructType:
    """Gives each DataFrame one copy, which the program may change, as classic PySpark does."""
    if "_own_schema" not in vars(frame):
        frame._own_schema = pickle.loads(pickle.dumps(frame._schema))
    return frame._own_schema


def _schema_of_step(frame: DataFrame) -> types.StructType | None:
    """Finds the types of a plain withColumn in a long chain from only the columns that it reads, where that will do."""
    node = frame._plan
    known, before = _known(node), getattr(node._child, "_decoded_schema", None)
    if not isinstance(node, plan.WithColumns) or not known or known.depth <= LONG_CHAIN or before is None:
        return None
    parts: list[expressions.Expression] = []
    for column in node._columns:
        column._expr.foreach(parts.append)
    names = _words(node)
    read = [field for field in before.fields if field.name.lower() in names]
    own_ids = (None, node._child._plan_id)
    if not all(isinstance(part, _PLAIN) and getattr(part, "_plan_id", None) in own_ids for part in parts):
        return None
    if not read or len(read) != len(names) or not all(isinstance(field.dataType, _PLAIN_TYPES) for field in read):
        return None
    columns = plan.LocalRelation(None, types.StructType(read).json())
    columns._root_plan_id = node._child._plan_id
    step = DataFrame(plan.WithColumns(columns, node._columnNames, node._columns, node._metadata), frame.sparkSession)
    computed = {field.name: field for field in types.proto_schema_to_pyspark_data_type(_ask(step)).fields}
    kept = itertools.zip_longest(known.columns, before.fields)
    return types.StructType([computed[name] if name in node._columnNames else field for name, field in kept])


def _columns(frame: DataFrame) -> list[str]:
    analyse(frame)
    return list(frame._plan._known.columns)


def _reads_rows(node: plan.LogicalPlan) -> bool:
    """Tells whether an operator takes its columns from the values of its input."""
    if isinstance(node, plan.Aggregate):
        return node._pivot_col is not None and not node._pivot_values
    return isinstance(node, (plan.StatCrosstab, plan.Transpose))


Build = Callable[[plan.LogicalPlan, SparkConnectClient], proto.Relation]


def _economical(build: Build) -> Build:
    def built(node: plan.LogicalPlan, client: SparkConnectClient) -> proto.Relation:
        if not _building.for_analysis:
            return build(node, client)
        if node in _building.recent:
            return _building.recent[node]
        if isinstance(node, plan.LocalRelation) and node._table is not None and node._table.nbytes > _LARGE_ROWS:
            relation = plan.LocalRelation(node._table.slice(0, 0), node._schema).plan(client)
            relation.common.plan_id = node._plan_id
            return relation
        _building.for_analysis = not _reads_rows(node)
        try:
            return build(node, client)
        finally:
            _building.for_analysis = True

    return built


def _without_code(pack: Callable[..., proto.PythonUDF]) -> Callable[..., proto.PythonUDF]:
    """An analysis only has to tell functions apart, and one may hold a large value."""

    def pickled(function: expressions.PythonUDF, client: SparkConnectClient) -> proto.PythonUDF:
        whole = pack(function, client)
        if not _building.for_analysis:
            return whole
        if not hasattr(function, "_outline"):
            function._outline = proto.PythonUDF(
                output_type=whole.output_type,
                eval_type=whole.eval_type,
                python_ver=whole.python_ver,
                command=hashlib.sha256(whole.command).digest(),
            )
        return function._outline

    return pickled


def _eager(method: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(method)
    def analysed(*args: object, **kwargs: object) -> object:
        if _building.in_method:
            return method(*args, **kwargs)
        _building.in_method = True
        try:
            result = method(*args, **kwargs)
        finally:
            _building.in_method = False
        if isinstance(result, DataFrame):
            _analyse_unless_correlated(result)
        return result

    return analysed


def _analyse_unless_correlated(frame: DataFrame) -> None:
    """A subquery that names a column of an outer DataFrame is checked once it has become a part of that."""
    try:
        analyse(frame)
    except AnalysisException as error:
        lacks_column = (error.getCondition() or "").startswith(("UNRESOLVED_COLUMN", "CANNOT_RESOLVE_DATAFRAME_COLUMN"))
        if not (lacks_column and any(name in str(error) for name in _outer_names)):
            raise


def _outer(column: ConnectColumn) -> ConnectColumn:
    def note(expression: expressions.Expression) -> None:
        if isinstance(expression, expressions.ColumnReference):
            _outer_names.add('"' + expression._unparsed_identifier.replace("`", "") + '"')

    column._expr.foreach(note)
    return column


_item = DataFrame.__getitem__


def _checked_item(frame: DataFrame, item: object) -> Column | DataFrame:
    """Raises AnalysisException for df["unknown"], by which programs ask whether a column or a field exists."""
    if isinstance(item, str) and item != "*" and frame.columns.count(item) != 1:
        frame.select(item)
    return _item(frame, item)


def _subclasses(base: type) -> list[type]:
    return [found for child in base.__subclasses__() for found in (child, *_subclasses(child))]


def install() -> None:
    # The client builds a plan by recursion, with two calls for each of up to 2,000 operators.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 20_000))
    for operator in _subclasses(plan.LogicalPlan):
        if "plan" in vars(operator):
            operator.plan = _economical(operator.plan)  # type: ignore[attr-defined]
    expressions.PythonUDF.to_plan = _without_code(expressions.PythonUDF.to_plan)
    makers = (DataFrame, DataFrameNaFunctions, DataFrameStatFunctions, DataFrameReader, GroupedData)
    for maker in (*makers, PandasCogroupedOps, TableValuedFunction):
        for name, method in list(vars(maker).items()):
            if callable(method) and not name.startswith("_") and name != "transform":
                setattr(maker, name, _eager(method))
    Session.createDataFrame = _eager(Session.createDataFrame)  # type: ignore[method-assign]
    DataFrame._schema = property(_schema)
    DataFrame.schema = property(_own_schema)
    DataFrame.columns = property(_columns)
    DataFrame.__getitem__ = _checked_item
    ConnectColumn.outer = _outer
