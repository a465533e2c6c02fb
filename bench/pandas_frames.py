"""Made-up data frames with every type that pandas writes to Parquet, for round_trip.py and the tests' fixtures."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa


def typed_columns(rows: int, seed: int) -> dict[str, dict[str, Any]]:
    """Columns by name, in groups of related types."""
    random = np.random.default_rng(seed)

    def whole(below: int) -> np.ndarray:
        return random.integers(0, below, rows)

    def each(make: Callable[[int], Any], below: int = 100) -> list[Any]:
        """About one value in ten is missing."""
        return [None if random.random() < 0.1 else make(int(n)) for n in whole(below)]

    def arrow(kind: pa.DataType, make: Callable[[int], Any], below: int = 100) -> pd.Series:
        return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(each(make, below), kind)))

    def moments(unit: str) -> pd.Series:
        ticks = whole(10**7) * int(np.timedelta64(1, "s") / np.timedelta64(1, unit)) + whole(1000)
        return pd.Series(np.datetime64("2024-01-01", unit) + ticks)

    colour = ["red", "green", "blue"].__getitem__
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    units = ["s", "ms", "us", "ns"]
    lefts = whole(50)
    return {
        "numbers": {
            "bool": whole(2) == 1,
            "boolean": pd.array(each(bool, 2), "boolean"),
            **{name: whole(100).astype(name) for name in integers},
            **{f"nullable_{name}": pd.array(each(int), name.replace("u", "U").replace("i", "I")) for name in integers},
            "uint64_high": np.uint64(2**64 - 1) - whole(3).astype("uint64"),
            **{f"float{bits}": random.normal(size=rows).astype(f"float{bits}") for bits in (16, 32, 64)},
            **{f"nullable_float{bits}": pd.array(each(lambda n: n / 8), f"Float{bits}") for bits in (32, 64)},
            "decimal": each(lambda n: Decimal(n) / 4),
            "decimal128": arrow(pa.decimal128(38, 10), lambda n: Decimal(n - 50) / 8),
            "decimal256": arrow(pa.decimal256(60, 20), lambda n: Decimal(f"{n - 1}{'1234567890' * 3}.{'9' * 20}"), 4),
        },
        "times": {
            **{f"datetime_{unit}": moments(unit) for unit in units},
            **{f"utc_{unit}": moments(unit).dt.tz_localize("UTC") for unit in units},
            "berlin": moments("ns").dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"),
            "offset": moments("us").dt.tz_localize(dt.timezone(dt.timedelta(hours=5, minutes=30))),
            **{f"timedelta_{unit}": whole(10**5).astype("m8[s]").astype(f"m8[{unit}]") for unit in units},
            "date": each(lambda n: dt.date(1969, 12, 1) + dt.timedelta(n)),
            "date64": arrow(pa.date64(), lambda n: dt.date(2024, 1, 1) + dt.timedelta(n)),
            "time": each(lambda n: dt.time(n % 24, n % 60, 0, n)),
            **{f"time_{unit}": arrow(pa.time32(unit), lambda n: dt.time(n % 24, n % 60)) for unit in units[:2]},
            "time_ns": arrow(pa.time64("ns"), lambda n: n * 1_000_000_007),
            "period": pd.PeriodIndex.from_ordinals(600 + whole(36), freq="M"),
        },
        "text": {
            "object": each(colour, 3),
            "string": pd.array(each(colour, 3), "string[python]"),
            "string_arrow": pd.array(each(colour, 3), "string[pyarrow]"),
            "category": pd.Categorical(each(colour, 3)),
            "ordered": pd.Categorical.from_codes(whole(3), ["low", "medium", "high", "unused"], ordered=True),
            "integer_category": pd.Categorical(whole(4)),
            "bytes": each(lambda n: bytes([n, 0, 255, 92]), 3),
            "null": [None] * rows,
        },
        "nested": {
            "list": each(lambda n: list(range(n)), 4),
            "list_of_text": each(lambda n: [colour(i) for i in range(n)], 4),
            "list_of_lists": each(lambda n: [[0.5] * n, []], 3),
            "list_of_structs": each(lambda n: [{"size": i, "colour": colour(i)} for i in range(n)], 4),
            "struct": each(lambda n: {"size": n, "inner": {"on": n % 2 == 0, "share": n / 4}, "colour": colour(n % 3)}),
            "struct_of_types": each(
                lambda n: {
                    "day": dt.date(2024, 1, 1 + n),
                    "at": dt.datetime(2024, 1, 1, n, tzinfo=dt.timezone.utc),
                    "price": Decimal(f"{n}.10"),
                    "big": 2**62 + n,
                    "raw": bytes([n, 200]),
                    "wait": dt.timedelta(hours=n),
                },
                3,
            ),
            "interval": pd.arrays.IntervalArray.from_arrays(lefts, lefts + 1 + whole(9)),
        },
        # pandas cannot read these back with its own metadata, so only Arrow compares them.
        "arrow_only": {
            "fixed_bytes": arrow(pa.binary(3), lambda n: bytes([n, 0, 255]), 3),
            "uuid": arrow(pa.uuid(), lambda n: UUID(bytes=random.bytes(16), version=4).bytes),
            "map": arrow(pa.map_(pa.string(), pa.int32()), lambda n: [(colour(i), i) for i in range(n)], 4),
            "map_of_numbers": arrow(pa.map_(pa.int64(), pa.string()), lambda n: [(9 - i, colour(i)) for i in range(n)], 4),
            "large_list": arrow(pa.large_list(pa.int8()), lambda n: list(range(n)), 4),
            "fixed_list": pd.Series(pd.arrays.ArrowExtensionArray(pa.array([[n, 1] for n in lefts], pa.list_(pa.float32(), 2)))),
        },
    }


def frames(rows: int, seed: int) -> dict[str, pd.DataFrame]:
    """A frame for each group of types, and for each kind of index and of column names."""
    groups = {name: pd.DataFrame(columns) for name, columns in typed_columns(rows, seed).items()}
    plain = groups["numbers"][["int8", "float64"]]
    days = pd.date_range("2024-01-01", periods=rows, tz="Europe/Berlin", name="day")
    return {
        **groups,
        "range_index": plain.set_axis(pd.RangeIndex(10, 10 + 2 * rows, 2, name="row")),
        "filtered_index": plain.set_axis(np.arange(rows) ** 2),
        "date_index": plain.set_axis(days),
        "multi_index": plain.set_axis(pd.MultiIndex.from_arrays([groups["text"]["ordered"], days])),
        "number_names": plain.set_axis([0, 1], axis=1),
        "multi_names": plain.set_axis(pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")]), axis=1),
    }
