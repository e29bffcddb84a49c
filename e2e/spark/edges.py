"""Write the table of edge values that recorded and generated queries read.

Usage: python edges.py pkg/sql/spark/testdata/tables/edges.parquet

Rows 1 to 8 are ordinary, 9 to 11 hold each type's extremes and row 12 is NULL throughout.
"""

import sys
from datetime import date, datetime
from decimal import Decimal
from math import inf, nan

import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 12
DATES = [
    "2024-01-31", "2024-02-29", "2023-12-31", "1970-01-01", "2024-03-10", "2021-01-03",
    "1969-12-31", "2024-10-27", "1900-03-01", "2100-02-28", "2000-02-29",
]
TIMES = [
    "2024-01-31 10:00:00", "2024-02-29 23:59:59.999999", "2023-12-31 23:30:00.5", "1970-01-01 00:00:00",
    "2024-03-10 07:30:00", "2024-03-31 02:30:00", "1969-12-31 23:59:58.75", "2024-10-27 00:30:00",
    "2024-11-03 06:30:00", "2038-01-19 03:14:08", "2024-10-27 02:30:00.123",
]


def decimals(texts: str) -> list[Decimal]:
    return [Decimal(text) for text in texts.split()]


COLUMNS: dict[str, tuple[pa.DataType, list[object]]] = {
    "id": (pa.int32(), list(range(1, ROWS + 1))),
    "k": (pa.int32(), [1, 2, 1, None, 3, 2, 1, 3, 2, None, 1]),
    "n": (pa.int32(), [1, 2, 3, 0, -1, 5, -3, 7, 10, -2, 4]),
    "bo": (pa.bool_(), [True, False, True, False, None, True, False, True, True, False, False]),
    "ti": (pa.int8(), [1, -2, 5, 0, -1, 10, None, 25, 127, -128, 64]),
    "si": (pa.int16(), [3, -15, 100, 0, None, 255, -1, 150, 32767, -32768, 1000]),
    "i": (pa.int32(), [7, -25, 1500, 0, -1, None, 42, 12345, 2**31 - 1, -(2**31), 65536]),
    "bi": (pa.int64(), [10, -7, None, 0, 1, 3000000000, -1, 123456789, 2**63 - 1, -(2**63), 2**53 + 1]),
    "f": (pa.float32(), [1.5, -2.25, 0.1, 0.0, 100.0, 1e-4, 16777216.0, None, nan, -inf, 3.4e38]),
    "d": (pa.float64(), [2.5, -0.5, 1.005, 0.0, 1e7, None, -1234.5678, 0.00012, nan, inf, -1e300]),
    "de": (pa.decimal128(10, 2), decimals("1.50 -2.50 19.99 0 0.05 100 -0.01 1234.56 99999999.99 -99999999.99 2.25")),
    "wide": (pa.decimal128(38, 10), decimals(
        "1.5 -0.3333333333 12345.6789 0 0.0000000001 1000000 -2.5 7 "
        "9999999999999999999999999999.9999999999 -1234567890123456789012345678.0123456789 0.5")),
    "s": (pa.string(), [
        "Hello World", "abc", " pad ded  ", "", "a,b,,c", "ÉCOLE straße", "a_b%c\\d", "aXbXc",
        "日本語 😀 é", "line\nbreak\ttab\n", "İı ΟΔΟΣ ǆ ﬁ",
    ]),
    "num": (pa.string(), ["1", "-12", " 42 ", "0", "007", "+5", "3.7", "1e3", "abc", "", "9223372036854775808"]),
    "day": (pa.string(), [
        "2024-01-31", "2024-02-29 12:34:56", "2023-1-5", "1970-01-01T00:00:00Z", "2024-03-10 02:30:00", "2024",
        " 2024-06-01 ", "2024-10-27 02:30:00.5+02:00", "2023-02-29", "", "31/01/2024",
    ]),
    "js": (pa.string(), [
        '{"a":1,"b":"x"}', '{"a": 2.50, "b": null, "c": [1, 2]}', '{"a":"7","c":[{"a":1},{"a":2}]}', "{}",
        '[1,"two",{"a":3}]', '{"a":{"b":[true,false]},"b":"é\\n\\"q\\""}', '{"a":1e3,"A":5}', "null",
        '{"a":1', "", '{"a":12345678901234567890,"b":-0.0}',
    ]),
    "bin": (pa.binary(), [
        b"abc", b"Spark", b"\x00\x01", b"", b"a", "é".encode(), b"12", b"0123456789" * 4, b"\xff\xfe", b"\x80abc", b" ",
    ]),
    "dt": (pa.date32(), [date.fromisoformat(text) for text in DATES]),
    "ts": (pa.timestamp("us", "UTC"), [datetime.fromisoformat(text) for text in TIMES]),
    "ntz": (pa.timestamp("us"), [datetime.fromisoformat(text) for text in reversed(TIMES)]),
    "ai": (pa.list_(pa.int32()), [
        [1, 2, 3], [3, 1, 3, 2], [5], [], [0, -1], [1, None, 2], None, [7, 7], [2**31 - 1, 1], [None], [None, None, 4],
    ]),
    "ws": (pa.list_(pa.string()), [
        ["a", "b"], ["b", "A", "b"], [""], [], None, ["x", None], ["é", "z", "E"], ["1", "2"], [None], ["a,b"], ["c"],
    ]),
    "m": (pa.map_(pa.string(), pa.int32()), [
        [("a", 1), ("b", 2)], [("b", 5)], [("z", 0), ("a", -1)], [], [("a", None)], None, [("", 3)], [("A", 1)],
        [("a", 2**31 - 1)], [("c", 1), ("b", 2), ("a", 3)], [("é", 9)],
    ]),
    "st": (pa.struct([("x", pa.int32()), ("y", pa.string())]), [
        (1, "a"), (2, None), (None, "c"), (0, ""), (None, None), (1, "b"), None, (-5, "é"), (1, "a"), (9, "z"), (3, " "),
    ]),
}


def main() -> None:
    arrays = {name: pa.array(values + [None] * (ROWS - len(values)), kind) for name, (kind, values) in COLUMNS.items()}
    pq.write_table(pa.table(arrays), sys.argv[1], store_schema=False)


if __name__ == "__main__":
    main()
