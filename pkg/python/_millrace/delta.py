"""Gives programs a package `delta` of Millrace's own, since that of delta-spark needs a JVM."""

import importlib
import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

_MODULES = ("delta", "delta.tables", "delta.pip_utils", "delta.exceptions")
# Delta raises these when a commit conflicts with another. Here such a write fails the run, which can be retried.
_EXCEPTIONS = [
    "ConcurrentAppendException",
    "ConcurrentDeleteDeleteException",
    "ConcurrentDeleteReadException",
    "ConcurrentTransactionException",
    "ConcurrentWriteException",
    "MetadataChangedException",
    "ProtocolChangedException",
]


def configure_spark_with_delta_pip(spark_session_builder: object, extra_packages: object = None) -> object:
    """Returns the builder as it is, since no jar is needed."""
    return spark_session_builder


def _is_another_module() -> bool:
    """Tells whether the program has a module `delta` that is not delta-spark's. A folder of tables is no module."""
    spec = PathFinder.find_spec("delta")
    if spec is None or spec.origin is None:
        return False
    return not os.path.exists(os.path.join(os.path.dirname(spec.origin), "pip_utils.py"))


def _names(module: str) -> Mapping[str, object]:
    if module == "delta.exceptions":
        base = type("DeltaConcurrentModificationException", (Exception,), {})
        return {base.__name__: base} | {name: type(name, (base,), {}) for name in _EXCEPTIONS}
    configure = {"configure_spark_with_delta_pip": configure_spark_with_delta_pip}
    if module == "delta.pip_utils":
        return configure
    tables = importlib.import_module("_millrace.delta_table")
    if module == "delta":
        return configure | {"DeltaTable": tables.DeltaTable, "tables": importlib.import_module("delta.tables")}
    return {name: getattr(tables, name) for name in tables.__all__}


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _MODULES or _is_another_module():
            return None
        return ModuleSpec(name, self, is_package=name == "delta")  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(_names(module.__name__))


def install() -> None:
    sys.meta_path.insert(0, _Finder())
