"""How many partitions Spark would give a DataFrame, where that follows from its plan and the sizes of its files."""

import os
import re

from pyspark.sql.connect import expressions, plan
from pyspark.sql.connect.dataframe import DataFrame

# Spark's defaults: what it counts for opening a file, and the most that it gives a partition.
_OPEN_BYTES = 4 << 20
_MOST_BYTES = 128 << 20
_SETTINGS = [
    "spark.sql.files.maxPartitionBytes",
    "spark.sql.files.maxPartitionNum",
    "spark.sql.files.minPartitionNum",
    "spark.sql.files.openCostInBytes",
    "spark.sql.leafNodeDefaultParallelism",
]
_KEEPING = (plan.Drop, plan.NADrop, plan.NAFill, plan.NAReplace, plan.SubqueryAlias, plan.ToDF, plan.WithColumnsRenamed)
_SHUFFLING_TEXT = re.compile(r"\b(over|select)\b", re.IGNORECASE)


def count(frame: DataFrame) -> int | None:
    """Returns None where the number depends on what Spark finds as it runs the query, as after a join."""
    # Spark gives rows that it knows to be empty no partitions.
    return None if frame.isEmpty() else _count(frame, filtered=False)


def _count(frame: DataFrame, filtered: bool) -> int | None:
    node, session = frame._plan, frame.sparkSession
    match node:
        case plan.RepartitionByExpression():
            return node.num_partitions  # type: ignore[no-any-return]
        case plan.Repartition() if node._shuffle or node._num_partitions == 1:
            return int(node._num_partitions)
        case plan.Repartition():
            before = _count(DataFrame(node._child, session), filtered)
            return before and min(before, int(node._num_partitions))
        case plan.Filter() | plan.Project() | plan.WithColumns() if _keeps_partitions(frame):
            return _count(DataFrame(node._child, session), filtered or isinstance(node, plan.Filter))
        case _ if isinstance(node, _KEEPING):
            return _count(DataFrame(node._child, session), filtered or isinstance(node, plan.NADrop))
        case _ if any(session.conf.get(key, None) is not None for key in _SETTINGS):
            return None
        case plan.Range():
            return int(node._num_partitions or session.sparkContext.defaultParallelism)
        case plan.DataSource() if node._format != "jdbc":
            return _of_files(frame, filtered)
    return getattr(node, "_slices", None)


def _keeps_partitions(frame: DataFrame) -> bool:
    """Tells whether a projection or a filter has no window, subquery or aggregate."""
    node = frame._plan
    parts: list[expressions.Expression] = []
    for column in [node.filter] if isinstance(node, plan.Filter) else node._columns:
        column._expr.foreach(parts.append)
    for part in parts:
        if isinstance(part, (expressions.WindowExpression, expressions.SubqueryExpression)):
            return False
        if isinstance(part, expressions.SQLExpression) and _SHUFFLING_TEXT.search(part._expr):
            return False
    return not isinstance(node, plan.Project) or frame.limit(2).count() == 2  # An aggregate gives one row.


def _of_files(frame: DataFrame, filtered: bool) -> int | None:
    paths = [location.removeprefix("file://") for location in frame.inputFiles()]
    # A filter may leave out the folders of partitions.
    if not all(os.path.isfile(path) and not (filtered and "=" in path) for path in paths):
        return None
    sizes = [os.path.getsize(path) for path in paths]
    share = sum(size + _OPEN_BYTES for size in sizes) // frame.sparkSession.sparkContext.defaultParallelism
    most = min(_MOST_BYTES, max(_OPEN_BYTES, share))
    options = {key.lower() for key in frame._plan._options or {}}
    splittable = all(path.endswith((".parquet", ".csv", ".json", ".jsonl", ".txt")) for path in paths)
    if max(sizes) > most and (not splittable or options & {"multiline", "wholetext"}):
        return None
    pieces = [min(most, size - start) for size in sizes for start in range(0, size, most)]
    partitions, held = 1, 0
    for piece in sorted(pieces, reverse=True):
        if held + piece > most:
            partitions, held = partitions + 1, 0
        held += piece + _OPEN_BYTES
    return partitions
