"""Runs a program's functions on the batches that Millrace sends. worker.go describes the messages."""

import faulthandler
import functools
import json
import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO

from _millrace import delta, frames, imports

if TYPE_CHECKING:
    from _millrace.evaluate import Evaluator

# The end of a traceback says most, and a gRPC status has little room.
_LONGEST_ERROR = 1500


class Worker:
    def __init__(self) -> None:
        self.calls: dict[str, tuple[dict[str, Any], bytes]] = {}
        # A function is unpickled anew for each query, as it is for each of Spark's tasks.
        self.running: dict[str, Evaluator] = {}

    def run(self, name: str, rows: bytes) -> bytes:
        if name not in self.running:
            self.running[name] = load(*self.calls[name])
        return self.running[name].run(rows)

    def finish(self) -> bytes:
        running, self.running = self.running, {}
        for evaluator in running.values():
            evaluator.finish()
        return b""


def load(call: dict[str, Any], code: bytes) -> "Evaluator":
    own = f"{sys.version_info.major}.{sys.version_info.minor}"
    if call["version"] != own:
        raise RuntimeError(
            f"[PYTHON_VERSION_MISMATCH] the program runs on Python {call['version']}, and its functions on {own} "
            f"({sys.executable}); set PYSPARK_PYTHON to the same version wherever Millrace runs"
        )
    return _evaluate()(call, code)


@functools.cache
def _evaluate() -> Callable[[dict[str, Any], bytes], "Evaluator"]:
    """Imports PySpark only once there is a caller to be told if that fails."""
    with imports.without_collection():
        imports.check_pyspark()
        from _millrace import evaluate
    return evaluate.load


def describe(error: BaseException) -> str:
    lines = "".join(traceback.format_exception(frames.hide_own(error))).splitlines()
    # Whole lines are dropped, so that no secret is cut where masking would miss it.
    while len(lines) > 2 and sum(map(len, lines)) > _LONGEST_ERROR:
        del lines[1]
    return "\n".join(lines).encode(errors="replace").decode()


def main(channel: BinaryIO) -> None:
    delta.install()  # A function's module may import it.
    faulthandler.enable()
    worker = Worker()
    with open(3, "wb", closefd=False) as replies:
        while line := channel.readline():
            request = json.loads(line)
            code, rows = channel.read(request["code_bytes"]), channel.read(request["row_bytes"])
            if "call" in request:
                worker.calls[request["id"]] = (request["call"], code)
            results, error = b"", ""
            try:
                results = worker.run(request["id"], rows) if "id" in request else worker.finish()
            except BaseException as raised:  # noqa: BLE001
                worker.running.clear()
                error = describe(raised)
            replies.write(json.dumps({"error": error, "row_bytes": len(results)}).encode() + b"\n")
            replies.write(results)
            replies.flush()
