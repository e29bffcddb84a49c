"""Rows with a column of every type: the least values, the greatest, awkward ones, and NULLs."""

import math
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa

LOW, HIGH = 0, 1

INSTANT = pa.timestamp("us", "UTC")
POINT = pa.struct([("x", pa.int32()), ("at", INSTANT), ("tags", pa.list_(pa.string()))])
EARLY = datetime.fromisoformat("1969-12-31 23:59:59.999001")
LATE = datetime.fromisoformat("2024-02-29 12:00:00.123999")
FIRST = datetime.fromisoformat("0001-01-01")
LAST = datetime.fromisoformat("9999-12-31 23:59:59.999999")

COLUMNS: dict[str, tuple[pa.DataType, list[object]]] = {
    "flag": (pa.bool_(), [False, True, True]),
    "tiny": (pa.int8(), [-128, 127, 0]),
    "small": (pa.int16(), [-32768, 32767, 0]),
    "medium": (pa.int32(), [-(2**31), 2**31 - 1, 0]),
    "big": (pa.int64(), [-(2**63), 2**63 - 1, 2**53 + 1]),
    "single": (pa.float32(), [-0.1, 0.1, -0.0]),
    "dual": (pa.float64(), [-math.inf, 1.7976931348623157e308, 5e-324]),
    "undefined": (pa.list_(pa.float64()), [[1.0], [math.inf], [math.nan]]),
    "price": (pa.decimal128(9, 2), [Decimal("-9999999.99"), Decimal("9999999.99"), Decimal("0.05")]),
    "fine": (pa.decimal128(38, 18), [Decimal("-1234567890123456.123456789"), Decimal("9" * 20 + "." + "9" * 18), 0]),
    "whole": (pa.decimal128(38, 0), [Decimal("-" + "9" * 38), Decimal("9" * 30), 0]),
    "text": (pa.string(), ["", "😀" * 80, "é \"'\\\n\t"]),
    "bytes": (pa.binary(), [b"", b"\xff" * 80, b"\x00a"]),
    "day": (pa.date32(), [date(1, 1, 1), date(9999, 12, 31), date(1582, 10, 10)]),
    "instant": (INSTANT, [EARLY.replace(tzinfo=UTC), LATE.replace(tzinfo=UTC), datetime(1970, 1, 1, tzinfo=UTC)]),
    "wall": (pa.timestamp("us"), [FIRST, LAST, LATE]),
    "numbers": (pa.list_(pa.list_(pa.int64())), [[], [[1, None], None, []], [[2]]]),
    "pairs": (pa.map_(pa.string(), pa.decimal128(20, 1)), [[], [("a", Decimal("1.5")), ("b", None)], [("", 0)]]),
    "point": (POINT, [{}, {"x": 1, "at": LATE.replace(tzinfo=UTC), "tags": ["a", None]}, {"tags": []}]),
}

PARTITIONS: dict[str, tuple[pa.DataType, list[object]]] = {
    "p_flag": (pa.bool_(), [False, True, True]),
    "p_tiny": (pa.int8(), [-128, 127, 0]),
    "p_big": (pa.int64(), [-(2**63), 2**63 - 1, 0]),
    "p_single": (pa.float32(), [-0.1, 3.0, 0.5]),
    "p_dual": (pa.float64(), [-1e-7, 1e20, 0.1]),
    "p_price": (pa.decimal128(9, 2), [Decimal("0.05"), Decimal("1000.00"), Decimal("1.50")]),
    "p_text": (pa.string(), [" a/b=c%2F", "é:+?#*", "null"]),
    "p_day": (pa.date32(), [date(1, 1, 1), date(9999, 12, 31), date(1970, 1, 1)]),
    "p_instant": COLUMNS["instant"],
    "p_wall": (pa.timestamp("us"), [EARLY, LATE, datetime.fromisoformat("2024-03-31 02:30")]),
}


def rows(partitioned: bool) -> pa.Table:
    """A row's id is its position."""
    # A NaN takes away a file's bounds, so it is only where each row has a file of its own.
    with_nan: dict[str, tuple[pa.DataType, list[object]]] = {"nan": (pa.float64(), [1.0, 2.0, math.nan])}
    columns = COLUMNS | with_nan | PARTITIONS if partitioned else COLUMNS
    arrays = {name: pa.array([*values, None], data_type) for name, (data_type, values) in columns.items()}
    return pa.table({"id": pa.array(range(4), pa.int64()), **arrays})


def type_name(data_type: pa.DataType) -> str:
    """Names a type without what only tells how Arrow lays it out."""
    if pa.types.is_map(data_type):
        return f"map<{type_name(data_type.key_type)}, {type_name(data_type.item_type)}>"
    if pa.types.is_struct(data_type):
        return "struct<" + ", ".join(f"{field.name}: {type_name(field.type)}" for field in data_type) + ">"
    if pa.types.is_nested(data_type):
        return f"list<{type_name(data_type.value_type)}>"
    return str(data_type).removeprefix("large_").removesuffix("_view")
