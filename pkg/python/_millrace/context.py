"""A SparkContext with no JVM: the application's settings, and the calls that change no result."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterable
from types import ModuleType
from typing import TYPE_CHECKING, ClassVar, NoReturn

import pyspark
from pyspark import SparkConf, cloudpickle
from pyspark.errors import IllegalArgumentException, PySparkRuntimeError

from _millrace import jvm, rdd, refusal, shared, shipping

if TYPE_CHECKING:
    from _millrace.session import Session


class _Jvm:
    """PySpark asks the class for _jvm to learn that no JVM runs. A program asks its own context."""

    def __get__(self, instance: object, owner: type) -> jvm.Package | None:
        return None if instance is None else jvm.Package()


class SparkContext(refusal.Refusing):
    _name = "SparkContext"
    _remedy = "there are no RDDs, accumulators or JVM, so read with spark.read, and count with a DataFrame's agg"
    _active_spark_context: ClassVar["SparkContext | None"] = None
    _lock = threading.RLock()
    _jvm = _Jvm()

    applicationId = ""
    defaultParallelism = 1
    version = pyspark.__version__
    pythonVer = f"{sys.version_info.major}.{sys.version_info.minor}"
    uiWebUrl = None

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: list[str] | None = None,
        conf: SparkConf | None = None,
    ) -> None:
        if SparkContext._active_spark_context is not None:
            raise ValueError("Cannot run multiple SparkContexts at once; use SparkContext.getOrCreate")
        given = dict(conf.getAll()) if conf else {}
        self.master = master or given.get("spark.master", "local[*]")
        self.appName = appName or given.get("spark.app.name", os.path.basename(sys.argv[0]))
        self.startTime = int(time.time() * 1000)
        self._settings = given | {
            "spark.master": self.master,
            "spark.app.name": self.appName,
            "spark.app.id": self.applicationId,
        }
        self._sessions: list[Session] = []
        self._properties: dict[str, str | None] = {}
        self._checkpoints: str | None = None
        self._jsc: jvm.JavaContext | None = jvm.JavaContext(self._configure)
        threads = self.master.removeprefix("local[").removesuffix("]") if self.master != "local" else "1"
        parallelism = given.get("spark.default.parallelism", threads)
        if parallelism.isdigit():
            self.defaultParallelism = int(parallelism)
        self.defaultMinPartitions = min(self.defaultParallelism, 2)
        for path in [*(pyFiles or []), *filter(None, given.get("spark.submit.pyFiles", "").split(","))]:
            self.addPyFile(path)
        for key, value in given.items():
            if key.startswith("spark.executorEnv."):
                shipping.variables[key.removeprefix("spark.executorEnv.")] = value
        SparkContext._active_spark_context = self

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> "SparkContext":
        with cls._lock:
            return cls._active_spark_context or cls(conf=conf)

    def stop(self) -> None:
        with self._lock:
            if SparkContext._active_spark_context is self:
                SparkContext._active_spark_context = None
            self._jsc = None
            while self._sessions:
                self._sessions.pop().close()

    def __enter__(self) -> "SparkContext":  # noqa: PYI034
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError(errorClass="CONTEXT_ONLY_VALID_ON_DRIVER", messageParameters={})

    def _configure(self, key: str, value: str) -> None:
        for session in self._sessions:
            session.configure({key: value})
        self._settings[key] = value

    def getConf(self) -> SparkConf:
        return SparkConf().setAll(list(self._settings.items()))

    _conf = property(getConf)

    def sparkUser(self) -> str:
        import getpass

        return getpass.getuser()

    def setLogLevel(self, logLevel: str) -> None:
        if logLevel.upper() not in jvm.LEVELS:
            raise IllegalArgumentException(f"the log level {logLevel} is none of {', '.join(jvm.LEVELS)}")
        jvm.root.level = logLevel.upper()

    def setLocalProperty(self, key: str, value: str | None) -> None:
        self._properties[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        return self._properties.get(key)

    def setJobDescription(self, value: str | None) -> None:
        self.setLocalProperty("spark.job.description", value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        self.setLocalProperty("spark.jobGroup.id", groupId)
        self.setJobDescription(description)

    def setCheckpointDir(self, dirName: str) -> None:
        self._checkpoints = dirName

    def getCheckpointDir(self) -> str | None:
        return self._checkpoints

    def broadcast(self, value: shared.T) -> shared.Broadcast[shared.T]:
        # As in Spark, later changes to the value do not reach the broadcast.
        return shared.Broadcast(pickle.loads(cloudpickle.dumps(value)))

    def addPyFile(self, path: str) -> None:
        shipping.add(_local(path))

    def addFile(self, path: str, recursive: bool = False) -> None:
        shipping.added.insert(0, _local(path))

    def parallelize(self, c: Iterable[object], numSlices: int | None = None) -> rdd.Local:
        return rdd.Local(list(c), self.defaultParallelism if numSlices is None else int(numSlices))

    def emptyRDD(self) -> rdd.Local:
        return rdd.Local([], 0)


def _local(path: str) -> str:
    path = path.removeprefix("file://")
    if "://" in path:
        refusal.refuse("adding a file by its URL", "put it beside the program, or in the step's files")
    os.stat(path)  # A missing file fails here, as in Spark.
    return os.path.abspath(path)


def install(application: str, cores: int) -> None:
    SparkContext.applicationId = application or f"local-{int(time.time() * 1000)}"
    SparkContext.defaultParallelism = cores
    for name, replacement in [("context", SparkContext), ("files", shared.SparkFiles)]:
        # The package pyspark-client lacks these modules.
        module = sys.modules.setdefault(f"pyspark.{name}", ModuleType(f"pyspark.{name}"))
        setattr(module, replacement.__name__, replacement)
        setattr(pyspark, replacement.__name__, replacement)
