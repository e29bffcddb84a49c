"""Checks of what a step gives. The first that fails ends the program at its line."""

import sys
from collections.abc import Callable

from pyspark.sql import DataFrame


def rows(frame: DataFrame, *want: tuple[object, ...]) -> None:
    got = sorted((tuple(row) for row in frame.collect()), key=repr)
    assert got == sorted(want, key=repr), got


def fails(text: str, step: Callable[[], object], refused: bool = False) -> None:
    """Wants an error with a text, which a program may catch unless it is a refusal."""
    try:
        step()
    except Exception as error:  # noqa: BLE001
        assert text in str(error), error
        refusal = sys.modules["_millrace.refusal"]
        assert bool(refusal.first) == refused, error
        vars(refusal)["first"] = ""  # The run fails all the same, but the next step may write.
    else:
        raise AssertionError(f"no error with {text}")
