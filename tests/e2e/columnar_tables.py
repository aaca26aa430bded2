"""Tables of every type, for the tests of Parquet, Arrow IPC and ORC. It runs in the Python that has pyarrow."""

import datetime as dt
import math
import random
import uuid
from decimal import Decimal

import pyarrow as pa

POINT = pa.struct([("x", pa.int8()), ("tags", pa.list_(pa.string()))])


def every_type():
    """Four rows: the two ends of each type's range, something plain, and nulls."""

    def of(kind, *values):
        return pa.array([*values, None], kind)

    columns = {"id": pa.array([1, 2, 3, 4]), "nothing": pa.nulls(4), "truth": of(pa.bool_(), True, False, True)}
    for bits in (8, 16, 32, 64):
        columns[f"i{bits}"] = of(f"int{bits}", -(2 ** (bits - 1)), 2 ** (bits - 1) - 1, 0)
        columns[f"u{bits}"] = of(f"uint{bits}", 0, 2**bits - 1, 2 ** (bits - 1))
    for digits, scale in ((1, 0), (9, 9), (18, 2), (19, 0), (38, 10), (76, 40)):
        most = Decimal(f"{'9' * digits}E-{scale}")
        kind = (pa.decimal128 if digits <= 38 else pa.decimal256)(digits, scale)
        columns[f"d{digits}"] = of(kind, most, most.copy_negate(), Decimal(f"-1E-{scale}"))
    for unit, per_day in (("ms", 86_400_000), ("us", 86_400_000_000), ("ns", 86_400_000_000_000)):
        for name, zone in (("local", None), ("utc", "UTC"), ("oslo", "Europe/Oslo")):
            columns[f"{name}_{unit}"] = of(pa.timestamp(unit, zone), -1, 2**63 - 1, -(2**63) + 1)
        columns[f"time_{unit}"] = of((pa.time32 if unit == "ms" else pa.time64)(unit), 0, per_day - 1, 1000)
        columns[f"span_{unit}"] = of(pa.duration(unit), -1, 2**63 - 1, 1500)
    return pa.table(
        columns
        | {
            "half": of(pa.float32(), 65504.0, -0.0, 0.5).cast(pa.float16()),
            "float": of(pa.float32(), math.nan, -math.inf, 0.1),
            "double": of(pa.float64(), math.nan, -0.0, 5e-324),
            "day": of(pa.date32(), dt.date(1, 1, 1), dt.date(9999, 12, 31), dt.date(1969, 12, 31)),
            "text": of(pa.string(), "", 'a "b",\n\0\\x41', "åß✓"),
            "large": of(pa.large_string(), "", "007", "x" * 300),
            "view": of(pa.string_view(), "", "longer than twelve bytes", "x"),
            "bytes": of(pa.binary(), b"", bytes(range(256)), b"\\x41"),
            "fixed": of(pa.binary(2), b"\0\0", b"\xff\\", b"ab"),
            "uuid": of(pa.uuid(), bytes(16), b"\xff" * 16, uuid.UUID(int=12345).bytes),
            "json": of(pa.json_(), "{}", '{"a": [1]}', "null"),
            "list": of(pa.list_(pa.int16()), [], [2, None, 1], [None]),
            "pair": of(pa.list_(pa.float32(), 2), [1, 2], [None, 0], [3, 4]).fill_null([0, 0]),
            "lists": of(pa.large_list(pa.list_(pa.binary())), [[], None, [None, b"\xfe"]], [[]], []),
            "struct": of(POINT, {"x": 1, "tags": ["a", ""]}, {"x": None, "tags": None}, {"x": 2, "tags": []}),
            "structs": of(pa.list_(POINT), [None, {"x": None, "tags": None}], [], [{"x": 1, "tags": [None]}]),
            "strict": of(pa.list_(pa.field("element", pa.uint64(), False)), [2**64 - 1], [], [0, 1]),
            "map": of(pa.map_(pa.string(), pa.decimal128(5, 2)), [("b", Decimal("1.5")), ("", None)], [], [("a", 1)]),
            "days": of(pa.map_(pa.date32(), POINT), [(dt.date(2024, 1, 31), {"x": 1, "tags": []})], [], [(0, None)]),
        }
    )


def random_table(seed, rows):
    """Columns that stay in a dictionary, outgrow one late or never suit one; and nested ones of random shapes."""
    chance = random.Random(seed)

    def kind_of(depth):
        choice = chance.randrange(6 if depth < 3 else 2)
        if choice < 2:
            return [pa.int32(), pa.string()][choice]
        if choice == 2:
            return pa.struct([(name, kind_of(depth + 1)) for name in "abc"[: chance.randint(1, 3)]])
        return pa.map_(kind_of(9), kind_of(depth + 1)) if choice == 3 else pa.list_(kind_of(depth + 1))

    def value_of(kind, nulls=0.15):
        if chance.random() < nulls:
            return None
        if pa.types.is_struct(kind):
            return {field.name: value_of(field.type) for field in kind}
        count = chance.randrange(4)
        if pa.types.is_map(kind):
            return [(value_of(kind.key_type, 0), value_of(kind.item_type)) for _ in range(count)]
        if pa.types.is_list(kind):
            return [value_of(kind.value_type) for _ in range(count)]
        return chance.randrange(-500, 500) if kind == pa.int32() else "é," * count

    columns = {
        "id": range(rows),
        "few": [chance.choice([None, "red", "green, blue", ""]) for _ in range(rows)],
        "late": [i if i > rows * 0.6 else i % 7 for i in range(rows)],
        "words": [f"{chance.getrandbits(40):x} {i // 3}" if i % 11 else None for i in range(rows)],
        "real": [chance.random() for _ in range(rows)],
        "truth": [chance.choice([None, True, False]) for _ in range(rows)],
    }
    for name in ("n1", "n2", "n3"):
        kind = pa.list_(kind_of(1)) if name == "n1" else kind_of(0)
        columns[name] = pa.array([value_of(kind) for _ in range(min(rows, 2000))], kind).take(
            [i % 2000 for i in range(rows)]
        )
    return pa.table(columns)


def assert_same(want, got):
    """Compares names, types and values. NaN equals NaN, and the two zeros differ."""
    assert got.schema.equals(want.schema), (want.schema, got.schema)
    for name, a, b in zip(want.column_names, want.columns, got.columns, strict=True):
        if pa.types.is_floating(a.type):
            assert repr(a.cast(pa.float64()).to_pylist()) == repr(b.cast(pa.float64()).to_pylist()), name
        else:
            assert a.equals(b), (name, a, b)
