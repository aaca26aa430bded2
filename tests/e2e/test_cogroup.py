"""`tenon cogroup`."""

import json

import pytest
from conftest import TINY


def groups(result):
    return [json.loads(line) for line in result.lines]


@pytest.mark.parametrize("sizes", [[], TINY])
def test_a_line_for_each_key_in_key_order(tenon, sizes):
    tenon.write("a.csv", 'id,v\n2,"say ""hi"""\n007,x\n2,\n')
    tenon.write("b.tsv", "w\tid\ny\t2\nz\t3\n")
    assert groups(tenon("cogroup", "a.csv", "b.tsv", "--on", "id", *sizes)) == [
        {"key": "007", "groups": [[{"id": "007", "v": "x"}], []]},
        {"key": "2", "groups": [[{"id": "2", "v": 'say "hi"'}, {"id": "2", "v": None}], [{"w": "y", "id": "2"}]]},
        {"key": "3", "groups": [[], [{"w": "z", "id": "3"}]]},
    ]


def test_a_key_of_several_columns_is_an_array_spelt_as_in_its_first_row(tenon):
    tenon.write("a.csv", "x,y\nA,01\n")
    tenon.write("b.csv", "y,x\n1,a\n2,B\n")
    tenon("load", "b", "b.csv", "--key", "x,y")
    lines = groups(tenon("cogroup", "a.csv", "@b", "b.csv", "--on", "x,y", "--ignore-case", "--numeric"))
    assert [(line["key"], [len(rows) for rows in line["groups"]]) for line in lines] == [
        (["A", "01"], [1, 1, 1]),
        (["B", "2"], [0, 1, 1]),
    ]
    assert lines[0]["groups"][1] == [{"y": "1", "x": "a"}]


def test_empty_keys_stand_apart_unless_they_match(tenon):
    tenon.write("a.csv", "k,v\n,1\n,2\n")
    line = ["cogroup", "a.csv", "a.csv", "--on", "k"]
    assert [list(map(len, group["groups"])) for group in groups(tenon(*line))] == [[2, 0], [0, 2]]
    assert [list(map(len, group["groups"])) for group in groups(tenon(*line, "--nulls-equal"))] == [[2, 2]]


def test_a_group_may_be_larger_than_memory(tenon):
    tenon.write("a.csv", "k,v\n" + f"hot,{'x' * 4000}\n" * 20_000)
    tenon.write("b.csv", "k\nhot\n")
    assert tenon.peak_mib("cogroup", "a.csv", "b.csv", "--on", "k", "--memory", "64M", "-o", "out.jsonl") < 64
    assert list(map(len, json.loads((tenon.folder / "out.jsonl").read_text())["groups"])) == [20_000, 1]
