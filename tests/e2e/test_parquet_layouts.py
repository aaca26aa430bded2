"""Parquet as older or careless writers lay it out. No library at hand writes these, so the files are built here."""

import json
import struct

import pytest
from conftest import needs_module

REQUIRED, OPTIONAL, REPEATED = range(3)
MAP, MAP_KEY_VALUE, LIST = 1, 2, 3


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


class Long(int):
    pass


def thrift(value):
    """The kind and the bytes of a value in Thrift's compact protocol. A struct is a dict by field id."""
    if isinstance(value, int):
        return 6 if isinstance(value, Long) else 5, varint(2 * value)
    if isinstance(value, str):
        return 8, varint(len(value)) + value.encode()
    if isinstance(value, list):
        return 9, bytes([0xF0 | thrift(value[0])[0]]) + varint(len(value)) + b"".join(thrift(x)[1] for x in value)
    fields = [(number, *thrift(member)) for number, member in value.items() if member is not None]
    return 12, b"".join(bytes([kind]) + varint(2 * number) + body for number, kind, body in fields) + b"\0"


def group(name, repetition, *children, annotation=None):
    return [{3: repetition, 4: name, 5: len(children), 6: annotation}, *(node for child in children for node in child)]


def leaf(name, repetition):
    return [{1: 1, 3: repetition, 4: name}]


def page(repetitions, definitions, values):
    def levels(numbers):
        runs = b"".join(bytes([2, number]) for number in numbers)
        return struct.pack("<I", len(runs)) + runs if numbers else b""

    body = levels(repetitions) + levels(definitions) + struct.pack(f"<{len(values)}i", *values)
    return thrift({1: 0, 2: len(body), 3: len(body), 5: {1: len(definitions), 2: 0, 3: 3, 4: 3}})[1] + body


def parquet(column, rows, *leaves, before=b"", understate=0):
    """One column, whose leaves of 32-bit integers are each given as repetition levels, definition levels and values."""
    data, chunks = b"PAR1", []
    for entries in leaves:
        pages = before + page(*entries)
        size = Long(len(pages) - understate)
        about = {1: 1, 2: [0], 3: ["x"], 4: 0, 5: Long(len(entries[1])), 6: size, 7: size, 9: Long(len(data))}
        chunks.append({2: Long(0), 3: about | {11: Long(0)}})
        data += pages
    schema = group("schema", REQUIRED, column)
    footer = thrift({1: 1, 2: schema, 3: Long(0), 4: [{1: chunks, 2: Long(0), 3: Long(rows)}]})[1]
    return data + footer + struct.pack("<I", len(footer)) + b"PAR1"


TWO_THEN_NONE = ([0, 1, 0], [1, 1, 0], [1, 2])
LAYOUTS = {
    "repeated leaf": (parquet(leaf("a", REPEATED), 2, TWO_THEN_NONE), [[1, 2], []]),
    "repeated group": (
        parquet(group("a", REPEATED, leaf("x", REQUIRED)), 2, TWO_THEN_NONE),
        [[{"x": 1}, {"x": 2}], []],
    ),
    "list of two levels": (
        parquet(group("a", OPTIONAL, leaf("x", REPEATED), annotation=LIST), 3, ([0, 1, 0, 0], [2, 2, 1, 0], [1, 2])),
        [[1, 2], [], None],
    ),
    "list of a group named array": (
        parquet(group("a", REQUIRED, group("array", REPEATED, leaf("x", REQUIRED)), annotation=LIST), 2, TWO_THEN_NONE),
        [[{"x": 1}, {"x": 2}], []],
    ),
    "lists of two levels in a list": (
        parquet(
            group("a", REQUIRED, group("array", REPEATED, leaf("array", REPEATED), annotation=LIST), annotation=LIST),
            1,
            ([0, 2, 1, 1], [2, 2, 1, 2], [1, 2, 3]),
        ),
        [[[1, 2], [], [3]]],
    ),
    "map with optional keys": (
        parquet(
            group("a", REQUIRED, group("map", REPEATED, leaf("k", OPTIONAL), leaf("v", OPTIONAL)), annotation=MAP),
            1,
            ([0, 1], [2, 2], [1, 2]),
            ([0, 1], [2, 1], [7]),
        ),
        [{"1": 7, "2": None}],
    ),
    "map with no values": (
        parquet(
            group("a", REQUIRED, group("map", REPEATED, leaf("k", REQUIRED)), annotation=MAP_KEY_VALUE),
            2,
            TWO_THEN_NONE,
        ),
        [[1, 2], []],
    ),
    "empty page": (parquet(leaf("a", OPTIONAL), 2, ([], [1, 0], [5]), before=page([], [], [])), [5, None]),
    "understated chunk": (parquet(leaf("a", OPTIONAL), 2, ([], [1, 0], [5]), understate=9), [5, None]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_read_and_written_again(tenon, layout):
    needs_module("columnar")
    contents, values = LAYOUTS[layout]
    tenon.write("a.parquet", contents)
    tenon("export", "a.parquet", "-o", "again.parquet")
    for name in ("a.parquet", "again.parquet"):
        assert [json.loads(line)["a"] for line in tenon("export", name, "--format", "jsonl").lines] == values


def test_leaves_that_disagree_are_an_error(tenon):
    needs_module("columnar")
    pair = group("a", REPEATED, leaf("x", REQUIRED), leaf("y", REQUIRED))
    for second in (([0, 0], [1, 0], [1]), ([0, 1, 1, 0], [1, 1, 1, 0], [1, 2, 3]), ([0, 0, 1], [1, 1, 1], [1, 2, 3])):
        tenon.write("a.parquet", parquet(pair, 2, TWO_THEN_NONE, second))
        assert "damaged" in tenon("export", "a.parquet", status=2).err
