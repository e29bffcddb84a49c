"""The SparkSession and the SQLContext that a program gets."""

import functools
import re
import sys
from collections.abc import Callable
from typing import NoReturn

import pyspark
from pyspark import SparkConf
from pyspark._globals import _NoValue
from pyspark.sql import SparkSession
from pyspark.sql.connect import proto
from pyspark.sql.connect import session as connect
from pyspark.sql.connect.catalog import Catalog
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.utils import to_str

from _millrace import client, jvm, local, refusal
from _millrace.context import SparkContext

# These are about the application, and mean nothing to the server.
_OWN = re.compile(r"spark\.(master|remote|app\.name|app\.id|api\.mode|submit\.pyFiles|executorEnv\..+)")
# Spark passes over these in the builder of a session that exists.
_STATIC = ("spark.sql.warehouse.dir", "spark.sql.catalogImplementation", "spark.sql.extensions")


class Settings(RuntimeConf):  # type: ignore[misc]
    def __init__(self, session: "Session") -> None:
        super().__init__(session.client)
        self._own: dict[str, str] = session._own

    def get(self, key: str, default: object = _NoValue) -> str | None:
        return self._own[key] if key in self._own else super().get(key, default)

    def set(self, key: str, value: str | int | bool) -> None:
        if _OWN.fullmatch(key):
            self._own[key] = to_str(value)
        else:
            super().set(key, value)


class Session(connect.SparkSession, SparkSession):  # type: ignore[misc]
    """A Connect session that is also an instance of the classic class."""

    def __init__(self, *_: object, **__: object) -> None:
        """Does nothing. Python calls it on the session that SparkSession(sc) has found or opened."""

    @classmethod
    def open(cls, context: SparkContext) -> "Session":
        session = object.__new__(cls)
        session._client = client.Client()
        session._session_id = session._client._session_id
        session.release_session_on_close = True
        session._sc = context
        session._own = {}
        session.configure(context._settings)
        context._sessions.append(session)
        connect.SparkSession._set_default_and_active_session(session)
        return session

    @classmethod
    def of(cls, context: SparkContext) -> "Session":
        with context._lock:
            return context._sessions[0] if context._sessions else cls.open(context)

    def configure(self, settings: dict[str, str]) -> None:
        """Gives the server the settings of a builder, which may be static. What it does not take fails the program."""
        self._own.update({key: value for key, value in settings.items() if _OWN.fullmatch(key)})
        pairs = [proto.KeyValue(key=key, value=value) for key, value in settings.items() if key not in self._own]
        if not pairs:
            return
        operation = proto.ConfigRequest.Operation(set=proto.ConfigRequest.Set(pairs=pairs, silent=True))
        for warning in self.client.config(operation).warnings:
            refusal.refuse("a setting of the builder", warning)

    def close(self) -> None:
        super().stop()

    def stop(self) -> None:
        self._sc.stop()

    def newSession(self) -> "Session":
        return Session.open(self._sc)

    def createDataFrame(
        self, data: object, schema: object = None, samplingRatio: float | None = None, verifySchema: bool = True
    ) -> DataFrame:
        if local.goes_by_arrow(self, data):
            return super().createDataFrame(data, schema)
        return local.create(self, data, schema, samplingRatio, verifySchema)

    @property
    def conf(self) -> Settings:
        return Settings(self)

    @property
    def sparkContext(self) -> SparkContext:
        return self._sc  # type: ignore[no-any-return]

    @property
    def _jvm(self) -> jvm.Package:
        return jvm.Package()

    @property
    def _jsc(self) -> jvm.JavaContext | None:
        return self.sparkContext._jsc

    @property
    def _jsparkSession(self) -> NoReturn:
        refusal.refuse("_jsparkSession", "there is no JVM, so use spark.catalog or spark.sql")

    def __reduce__(self) -> NoReturn:
        self.sparkContext.__reduce__()


class SQLContext:
    """The entry point of Spark 1, which passes most calls to the session."""

    def __init__(self, sparkContext: SparkContext | Session, sparkSession: Session | None = None) -> None:
        self._sc = sparkContext.sparkContext if isinstance(sparkContext, Session) else sparkContext
        self.sparkSession = sparkSession or Session.of(self._sc)
        self.setConf = self.sparkSession.conf.set
        self.getConf = self.sparkSession.conf.get
        self.registerFunction = self.sparkSession.udf.register
        self.dropTempTable = self.sparkSession.catalog.dropTempView

    @classmethod
    def getOrCreate(cls, sc: SparkContext) -> "SQLContext":
        return cls(sc)

    def __getattr__(self, name: str) -> object:
        on_catalog = name in ("cacheTable", "uncacheTable", "clearCache", "refreshTable", "createExternalTable")
        return getattr(self.sparkSession.catalog if on_catalog else self.sparkSession, name)

    def registerDataFrameAsTable(self, df: DataFrame, tableName: str) -> None:
        df.createOrReplaceTempView(tableName)

    def tables(self, dbName: str | None = None) -> DataFrame:
        if dbName is None:
            return self.sparkSession.sql("SHOW TABLES")
        return self.sparkSession.sql("SHOW TABLES IN `{}`".format(dbName.replace("`", "``")))

    def tableNames(self, dbName: str | None = None) -> list[str]:
        return [row.tableName for row in self.tables(dbName).collect()]


class HiveContext(SQLContext):
    def __init__(self, sparkContext: SparkContext | Session, sparkSession: Session | None = None) -> None:
        if isinstance(sparkContext, SparkContext) and not sparkContext._sessions:
            sparkContext._settings["spark.sql.catalogImplementation"] = "hive"
        super().__init__(sparkContext, sparkSession)


def _get_or_create(builder: SparkSession.Builder) -> Session:
    options = {key: value for key, value in builder._options.items() if value is not None}
    with SparkContext._lock:
        context = SparkContext.getOrCreate(SparkConf().setAll(list(options.items())))
        if context._sessions:
            options = {key: value for key, value in options.items() if key not in _STATIC}
            context._sessions[0].configure(options)
            return context._sessions[0]
        session = Session.open(context)
        session.configure(dict(options.items() - context._settings.items()))
        return session


def _create(builder: SparkSession.Builder) -> Session:
    session = Session.open(SparkContext.getOrCreate())
    session.configure(builder._options)
    return session


def _of_context(cls: type, sparkContext: SparkContext, *_: object, **__: object) -> Session:
    return Session.of(sparkContext)


def _giving_table(create: Callable[..., DataFrame]) -> Callable[..., DataFrame]:
    """The client's own result is a plan that would create the table again at each use."""

    @functools.wraps(create)
    def created(catalog: Catalog, tableName: str, *args: object, **kwargs: object) -> DataFrame:
        create(catalog, tableName, *args, **kwargs)
        return catalog._sparkSession.table(tableName)

    return created


def _refuse_streaming(*_: object, **__: object) -> NoReturn:
    refusal.refuse("streaming", "use spark.read, and run the program on a schedule")


def install() -> None:
    SparkSession.Builder._validate_startup_urls = lambda _: None
    SparkSession.Builder.getOrCreate = _get_or_create
    SparkSession.Builder.create = _create
    SparkSession.__new__ = staticmethod(_of_context)
    # The Connect class has a builder of its own, which knows nothing of the context.
    Session.builder = vars(SparkSession)["builder"]
    Session.Builder = SparkSession.Builder
    for module in (pyspark, pyspark.sql, sys.modules["pyspark.sql.context"]):
        vars(module).update(SQLContext=SQLContext, HiveContext=HiveContext)
    Catalog.createTable = _giving_table(Catalog.createTable)
    DataFrame.sql_ctx = property(lambda frame: SQLContext(frame.sparkSession))
    DataFrame.writeStream = Session.readStream = Session.streams = property(_refuse_streaming)
