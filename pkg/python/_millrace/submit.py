"""Runs a program as spark-submit does."""

import importlib
import json
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import BinaryIO

from _millrace import delta, frames, imports, refusal, shipping


def main(channel: BinaryIO) -> None:
    program = json.loads(channel.readline())
    file = os.path.abspath(program["file"])
    sys.argv = [file, *(program["args"] or [])]
    shipping.start(os.path.dirname(os.path.realpath(file)), program["files"] or [])
    settings = program["id"], program["cores"], program["seed"]
    imports.after_pyspark(lambda: importlib.import_module("_millrace.classic").install(*settings))
    delta.install()
    module = ModuleType("__main__")
    module.__file__ = file
    module.__loader__ = loader = SourceFileLoader("__main__", file)
    sys.modules["__main__"] = module
    try:
        exec(compile(loader.get_data(file), file, "exec", dont_inherit=True), vars(module))  # noqa: S102
    except SystemExit as end:
        if end.code is not None and not isinstance(end.code, int):
            refusal.report(frames.placed(frames.origin_of(end), str(end.code)))
        raise
    except BaseException as error:  # noqa: BLE001
        frames.hide_own(error)
        sys.excepthook(type(error), error, error.__traceback__)
        reason = f"{type(error).__name__}: {error}"
        if isinstance(error, ModuleNotFoundError) and error.name == "pyspark":
            reason += f"; install pyspark-client 4.1 for {sys.executable}, or set PYSPARK_PYTHON"
        if not refusal.first or str(error) != refusal.first:
            refusal.report(frames.placed(frames.origin_of(error), reason))
        sys.exit(1)
