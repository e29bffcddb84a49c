"""The uses of RDDs that the program's own process can serve, one element at a time.

Every other is refused.
"""

import abc
import contextlib
import copy
import itertools
import pickle
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

from pyspark import cloudpickle
from pyspark.errors.exceptions import connect
from pyspark.sql import functions
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession

from _millrace import partitions, refusal

# So many elements may become a DataFrame, for which the program holds them all.
MAX_GATHERED = 1_000_000


class Refused(refusal.Refusing):
    _name = "RDD"
    _remedy = "use the DataFrame: select with a udf in place of map, and groupBy in place of reduceByKey"

    def __iter__(self) -> NoReturn:
        refusal.refuse("iterating over an RDD", self._remedy)


class Elements(Refused, abc.ABC):
    """Values that come from a list or a DataFrame, and pass through the program one by one."""

    @abc.abstractmethod
    def toLocalIterator(self) -> Iterator[Any]: ...

    def slices(self) -> int | None:
        """Returns the number of Spark's partitions, if that can be told."""
        return None

    def getNumPartitions(self) -> int:
        known = self.slices()
        if known is None:
            what = "getNumPartitions, where it depends on the rows as after a join or an aggregate,"
            refusal.refuse(what, "leave it out, or call repartition(n) first")
        return known

    def gathered(self) -> list[Any]:
        elements = list(itertools.islice(self.toLocalIterator(), MAX_GATHERED + 1))
        if len(elements) > MAX_GATHERED:
            refusal.refuse(f"making a DataFrame of an RDD with over {MAX_GATHERED:,} elements", Refused._remedy)
        return elements

    def toDF(self, schema: object = None, sampleRatio: float | None = None) -> DataFrame:
        return SparkSession.active().createDataFrame(self, schema, sampleRatio)

    def zipWithIndex(self) -> "Elements":
        return Numbered(self)

    def keys(self) -> "Elements":
        return self.map(lambda pair: pair[0])

    def values(self) -> "Elements":
        return self.map(lambda pair: pair[1])

    def flatMap(self, f: Callable[[Any], Iterable[Any]], preservesPartitioning: bool = False) -> "Elements":
        return Mapped(self, f)

    def map(self, f: Callable[[Any], Any], preservesPartitioning: bool = False) -> "Elements":
        return Mapped(self, lambda element: [f(element)])

    def filter(self, f: Callable[[Any], object]) -> "Elements":
        return Mapped(self, lambda element: [element] if f(element) else [])

    def collect(self) -> list[Any]:
        return list(self.toLocalIterator())

    def collectAsMap(self) -> dict[Any, Any]:
        return dict(self.toLocalIterator())

    def take(self, num: int) -> list[Any]:
        return list(itertools.islice(self.toLocalIterator(), max(num, 0)))

    def first(self) -> Any:
        for element in self.take(1):
            return element
        raise ValueError("RDD is empty")

    def count(self) -> int:
        return sum(1 for _ in self.toLocalIterator())

    def isEmpty(self) -> bool:
        return not self.take(1)


class Local(Elements):
    """The result of parallelize or emptyRDD."""

    _remedy = "make a DataFrame with spark.createDataFrame, or use the Python list itself"

    def __init__(self, elements: list[object], slices: int) -> None:
        # As in Spark, the list may change afterwards, and each use gets its own copies.
        self._pickled = cloudpickle.dumps(elements)
        self._slices = slices

    def toLocalIterator(self) -> Iterator[Any]:
        return iter(pickle.loads(self._pickled))

    def slices(self) -> int:
        return self._slices

    def gathered(self) -> list[Any]:
        return self.collect()


class Numbered(Elements):
    """The result of zipWithIndex."""

    def __init__(self, source: Elements) -> None:
        self._source = source

    def toLocalIterator(self) -> Iterator[Any]:
        return zip(self._source.toLocalIterator(), itertools.count())

    def slices(self) -> int | None:
        return self._source.slices()


class Mapped(Elements):
    """The result of a function that gives any number of values for each element."""

    def __init__(self, source: Elements, function: Callable[[Any], Iterable[Any]]) -> None:
        self._source = source
        self._function = function

    def slices(self) -> int | None:
        return self._source.slices()

    def toLocalIterator(self) -> Iterator[Any]:
        # Spark runs a copy in another process, so the function changes neither the program's variables nor its output.
        function = pickle.loads(cloudpickle.dumps(self._function))
        for element in self._source.toLocalIterator():
            try:
                with contextlib.redirect_stdout(sys.stderr):
                    results = list(function(element))
            except Exception as error:
                failed_task = connect.EXCEPTION_CLASS_MAPPING["org.apache.spark.SparkException"]
                raise failed_task(traceback.format_exception_only(error)[-1].strip()) from error
            yield from results


class OfFrame(Elements):
    """One element for each row of a DataFrame, which can count and limit them itself."""

    def __init__(self, frame: DataFrame) -> None:
        self._frame = frame

    def toLocalIterator(self) -> Iterator[Any]:
        return iter(self._frame.toLocalIterator())

    def take(self, num: int) -> list[Any]:
        limited = copy.copy(self)
        limited._frame = self._frame.limit(max(num, 0))
        return limited.collect()

    def count(self) -> int:
        return int(self._frame.count())

    def isEmpty(self) -> bool:
        return bool(self._frame.isEmpty())


class Rows(OfFrame):
    """A DataFrame's rdd."""

    def slices(self) -> int | None:
        return partitions.count(self._frame)


class Documents(OfFrame):
    """The result of toJSON."""

    _remedy = "select to_json(struct('*')), or collect the texts"

    def __init__(self, frame: DataFrame) -> None:
        super().__init__(frame.select(functions.to_json(functions.struct("*"))))

    def toLocalIterator(self) -> Iterator[Any]:
        return (row[0] for row in super().toLocalIterator())
