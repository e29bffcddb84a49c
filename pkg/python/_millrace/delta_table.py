"""DeltaTable, whose methods become the statements that Millrace has for Delta tables."""

import dataclasses
import os
from typing import NoReturn, TypeAlias

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.connect import merge, plan, proto
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame
from pyspark.sql.types import DataType, StructField, StructType

from _millrace import delta_sql, refusal
from _millrace.delta_sql import DeltaOptimizeBuilder, DeltaTableBuilder

# Programs count on `from delta.tables import *` for PySpark's names too.
__all__ = [
    "Column",
    "DataFrame",
    "DataType",
    "DeltaMergeBuilder",
    "DeltaOptimizeBuilder",
    "DeltaTable",
    "DeltaTableBuilder",
    "SparkSession",
    "StructField",
    "StructType",
    "functions",
]

Expression: TypeAlias = str | Column
Values = dict[str, Expression]
_REMEDY = "docs/pyspark-delta.md lists the methods that are"


def _column(expression: Expression) -> Column:
    """A text is SQL, and not a value or only a name."""
    if not isinstance(expression, (str, Column)):
        raise TypeError(f"{expression!r} is neither a Column nor an expression in SQL; wrap it in lit()")
    return functions.expr(expression) if isinstance(expression, str) else expression


class _RefusingClass(type):
    def __getattr__(cls, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        refusal.refuse(f"DeltaTable.{name}", _REMEDY)


class DeltaTable(refusal.Refusing, metaclass=_RefusingClass):
    _name = "DeltaTable"
    _remedy = _REMEDY

    def __init__(self, frame: DataFrame, table: str) -> None:
        """The table is named as in SQL."""
        self._frame = frame
        self._table = table

    @classmethod
    def forPath(cls, sparkSession: SparkSession, path: str, hadoopConf: dict[str, str] | None = None) -> "DeltaTable":
        if hadoopConf:
            refusal.refuse("hadoopConf", "give the address and the credentials of a store to its connection")
        return cls.forName(sparkSession, delta_sql.path_name(os.fspath(path)))

    @classmethod
    def forName(cls, sparkSession: SparkSession, tableOrViewName: str) -> "DeltaTable":
        try:
            return cls(sparkSession.read.option("millrace.format", "delta").table(tableOrViewName), tableOrViewName)
        except AnalysisException as error:
            if error.getCondition() not in ("PATH_NOT_FOUND", "TABLE_OR_VIEW_NOT_FOUND"):
                raise
        raise AnalysisException(f"{tableOrViewName} is not a Delta table.", "DELTA_MISSING_DELTA_TABLE", {})

    @classmethod
    def isDeltaTable(cls, sparkSession: SparkSession, identifier: str) -> bool:
        try:
            cls.forPath(sparkSession, identifier)
        except AnalysisException as error:
            if error.getCondition() != "DELTA_MISSING_DELTA_TABLE":
                raise
            return False
        return True

    @classmethod
    def create(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder:
        return DeltaTableBuilder(sparkSession, "CREATE TABLE", cls.forName)

    @classmethod
    def createIfNotExists(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder:
        return DeltaTableBuilder(sparkSession, "CREATE TABLE IF NOT EXISTS", cls.forName)

    @classmethod
    def replace(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder:
        return DeltaTableBuilder(sparkSession, "REPLACE TABLE", cls.forName)

    @classmethod
    def createOrReplace(cls, sparkSession: SparkSession | None = None) -> DeltaTableBuilder:
        return DeltaTableBuilder(sparkSession, "CREATE OR REPLACE TABLE", cls.forName)

    def toDF(self) -> DataFrame:
        return self._frame

    def alias(self, aliasName: str) -> "DeltaTable":
        return DeltaTable(self._frame.alias(aliasName), self._table)

    def merge(self, source: DataFrame, condition: Expression) -> "DeltaMergeBuilder":
        if not isinstance(source, DataFrame):
            raise TypeError("the source of a merge must be a DataFrame; for a DeltaTable, call toDF()")
        return DeltaMergeBuilder(self, source, _column(condition))

    def update(self, condition: Expression | None = None, set: Values | None = None) -> None:
        command = proto.MergeIntoTableCommand(match_actions=[self._action("UPDATE", None, _required(set, "set"))])
        self._change("update", command, condition)

    def delete(self, condition: Expression | None = None) -> None:
        self._change("delete", proto.MergeIntoTableCommand(match_actions=[self._action("DELETE", None)]), condition)

    def history(self, limit: int | None = None) -> DataFrame:
        clause = "" if limit is None else f" LIMIT {int(limit)}"
        return self._frame.sparkSession.sql(f"DESCRIBE HISTORY {self._table}{clause}")

    def detail(self) -> DataFrame:
        return self._frame.sparkSession.sql(f"DESCRIBE DETAIL {self._table}")

    def vacuum(self, retentionHours: float | None = None) -> DataFrame:
        clause = "" if retentionHours is None else f" RETAIN {float(retentionHours):f} HOURS"
        self._frame.sparkSession.sql(f"VACUUM {self._table}{clause}")
        return self._frame.sparkSession.createDataFrame([], StructType())

    def restoreToVersion(self, version: int) -> DataFrame:
        return self._frame.sparkSession.sql(f"RESTORE TABLE {self._table} TO VERSION AS OF {int(version)}")

    def restoreToTimestamp(self, timestamp: str) -> DataFrame:
        moment = delta_sql.literal(timestamp)
        return self._frame.sparkSession.sql(f"RESTORE TABLE {self._table} TO TIMESTAMP AS OF {moment}")

    def optimize(self) -> DeltaOptimizeBuilder:
        return DeltaOptimizeBuilder(self._frame.sparkSession, self._table)

    def _action(self, kind: str, condition: Expression | None, values: Values | None = None) -> proto.Expression:
        action = merge._build_merge_action(
            self._frame.sparkSession.client,
            getattr(proto.MergeAction, "ACTION_TYPE_" + kind),
            None if condition is None else _column(condition),
            None if values is None else {name: _column(value) for name, value in values.items()},
        )
        return proto.Expression(merge_action=action)

    def _change(
        self,
        kind: str,
        command: proto.MergeIntoTableCommand,
        condition: Expression | None,
        source: DataFrame | None = None,
    ) -> DataFrame:
        """Sends the command of mergeInto. A hint in the place of its source has the kind and the target's aliases."""
        session = self._frame.sparkSession
        command.target_table_name = self._table
        if condition is not None:
            command.merge_condition.CopyFrom(_column(condition).to_plan(session.client))
        hint = command.source_table_plan.hint
        hint.name = "millrace." + kind
        hint.input.join.left.CopyFrom(self._frame._plan.plan(session.client))
        if source is not None:
            hint.input.join.right.CopyFrom(source._plan.plan(session.client))
        observations = {} if source is None else source._plan.observations
        _, answers, _ = session.client.execute_command(proto.Command(merge_into_table_command=command), observations)
        return ConnectFrame(plan.CachedRelation(answers["sql_command_result"]), session)


def _required(values: Values | None, name: str) -> Values:
    if not isinstance(values, dict):
        raise ValueError(f"{name} must be a dict with an expression for each column")  # noqa: TRY004
    return values


@dataclasses.dataclass(frozen=True, eq=False)
class DeltaMergeBuilder(refusal.Refusing):
    """As in Delta, each method returns a new builder."""

    _name = "DeltaMergeBuilder"
    _remedy = _REMEDY

    _target: DeltaTable
    _source: DataFrame
    _condition: Column
    _clauses: proto.MergeIntoTableCommand = dataclasses.field(default_factory=proto.MergeIntoTableCommand)

    def _with(self, **fields: object) -> "DeltaMergeBuilder":
        clauses = proto.MergeIntoTableCommand()
        clauses.CopyFrom(self._clauses)
        clauses.MergeFrom(proto.MergeIntoTableCommand(**fields))
        return dataclasses.replace(self, _clauses=clauses)

    def whenMatchedUpdate(self, condition: Expression | None = None, set: Values | None = None) -> "DeltaMergeBuilder":
        return self._with(match_actions=[self._target._action("UPDATE", condition, _required(set, "set"))])

    def whenMatchedUpdateAll(self, condition: Expression | None = None) -> "DeltaMergeBuilder":
        return self._with(match_actions=[self._target._action("UPDATE_STAR", condition)])

    def whenMatchedDelete(self, condition: Expression | None = None) -> "DeltaMergeBuilder":
        return self._with(match_actions=[self._target._action("DELETE", condition)])

    def whenNotMatchedInsert(
        self, condition: Expression | None = None, values: Values | None = None
    ) -> "DeltaMergeBuilder":
        return self._with(not_matched_actions=[self._target._action("INSERT", condition, _required(values, "values"))])

    def whenNotMatchedInsertAll(self, condition: Expression | None = None) -> "DeltaMergeBuilder":
        return self._with(not_matched_actions=[self._target._action("INSERT_STAR", condition)])

    def whenNotMatchedBySourceUpdate(
        self, condition: Expression | None = None, set: Values | None = None
    ) -> "DeltaMergeBuilder":
        action = self._target._action("UPDATE", condition, _required(set, "set"))
        return self._with(not_matched_by_source_actions=[action])

    def whenNotMatchedBySourceDelete(self, condition: Expression | None = None) -> "DeltaMergeBuilder":
        return self._with(not_matched_by_source_actions=[self._target._action("DELETE", condition)])

    def withSchemaEvolution(self) -> "DeltaMergeBuilder":
        return self._with(with_schema_evolution=True)

    def execute(self) -> DataFrame:
        return self._target._change("merge", self._with()._clauses, self._condition, self._source)
