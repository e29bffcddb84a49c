"""Gives the plans that PySpark's Connect client would send for a program under `millrace run`, with no server."""

import base64
import re
from types import SimpleNamespace
from typing import TypedDict

from _millrace import dataframe, local
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.connect import functions, proto, session, window

from .program import NAMES


class View(TypedDict):
    """A temporary view or, without a name, a DataFrame whose schema the client asks for."""

    name: str
    plan: str


def encoded(relation: proto.Relation) -> str:
    return base64.b64encode(relation.SerializeToString()).decode()


class Client:
    """Stands in for the client's connection. It notes the views, and asks classic Spark for settings."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        self.views: list[View] = []

    def get_config_dict(self, *keys: str) -> dict[str, str | None]:
        return {key: self.spark.conf.get(key) for key in keys}

    def _analyze(self, method: str, ddl_string: str) -> SimpleNamespace:
        return SimpleNamespace(parsed=self.spark._parse_ddl(ddl_string))

    def execute_command(self, command: proto.Command, *_: object) -> tuple[None, dict[str, str], None]:
        if command.HasField("create_dataframe_view"):
            view = command.create_dataframe_view
            self.views.append({"name": view.name, "plan": encoded(view.input)})
        return None, {}, None


class Session(session.SparkSession):  # type: ignore[misc]
    def __init__(self, spark: SparkSession) -> None:
        self._client = Client(spark)
        self._session_id = "recorder"

    def createDataFrame(self, data: list[object], schema: str | list[str]) -> DataFrame:
        return local.create(self, data, schema, sampling=None, verify=True)

    def __del__(self) -> None:
        """There is no connection to close."""


def strangers(lines: list[str]) -> set[str]:
    """Find the DataFrames that lend a column to one that is not made from them."""
    found: set[str] = set()
    sources: dict[str, set[str]] = {}
    for line in lines:
        variable, _, call = line.partition(" = ")
        sources[variable] = {variable}
        lenders = set()
        for name, bracket, attribute in re.findall(r"\b(d\d+)\b(?:(\[)|\.(\w+))?", call):
            if bracket or (attribute and not hasattr(DataFrame, attribute)):
                lenders.add(name)
            else:
                sources[variable] |= sources[name]
        found |= lenders - sources[variable]
    return found


def plan(spark: SparkSession, lines: list[str], classic: dict[str, DataFrame]) -> tuple[list[View], str]:
    """Give the plans that a server must know beforehand, and the plan of a program's last DataFrame."""
    dataframe.install()
    remote = Session(spark)
    names = NAMES | {"spark": remote, "F": functions, "W": window.Window}
    lenders = strangers(lines)
    for line in lines:
        exec(line, names)  # noqa: S102
        variable = line.partition(" = ")[0]
        if variable in classic:  # The client would ask the server for it.
            names[variable]._cached_schema = classic[variable].schema
        if variable in lenders:
            remote.client.views.append({"name": "", "plan": encoded(names[variable]._plan.plan(remote.client))})
    return remote.client.views, encoded(names[variable]._plan.plan(remote.client))
