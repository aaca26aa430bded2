"""Files a few times larger than memory are joined a slice of the keys at a time."""

import gzip
import itertools
import json
import random

import pytest

SMALL = ["--on", "k", "--threads", "2", "--tune", "operator_bytes=400000,spill_block_bytes=512,text_block_bytes=4000"]


@pytest.fixture
def files(tenon):
    draw = random.Random(1)
    notes = ["", "plain text of some length", '"a, ""quoted""\r\nnote"', '5" disk', '"spare quotes"']
    for name, end in [("a", "\n"), ("b", "\r\n"), ("c", "\n")]:
        rows = [f"{draw.choice(notes)},{draw.randrange(15_000) or ''},{name}{i}" for i in range(10_000)]
        rows[5_000:5_000] = ["", "too,many,fields,here", "note,,no key"]
        tenon.write(f"{name}.csv", end.join([f"{name}1,k,{name}2", *rows]))
    tenon.write("keys.csv", "k\n" + "".join(f"{key}\n" for key in range(0, 30_000, 2)))


@pytest.mark.parametrize(
    ("kind", "inputs"),
    [
        *itertools.product(["inner", "left", "right", "full"], ["a b", "a a", "a b c"]),
        ("semi", "a keys"),
        ("anti", "a keys"),
    ],
)
def test_slices_give_what_a_merge_gives(tenon, files, kind, inputs):
    join = ["join", *(f"{name}.csv" for name in inputs.split()), f"--{kind}", *SMALL, "--rejects", "rejects.csv"]
    assert "partitions of the keys" in tenon(*join, "--using", "hash", "--explain").out

    def outcome(strategy):
        lines = sorted(tenon(*join, "--using", strategy, "--stats", "stats.json").out.split("\n"))
        stats = json.loads((tenon.folder / "stats.json").read_text())
        rejects = sorted((tenon.folder / "rejects.csv").read_text().splitlines())
        return lines, rejects, [side["rows"] for side in stats["inputs"]], sorted(map(str, stats["events"]))

    assert outcome("hash") == outcome("merge")


@pytest.mark.parametrize("odd_share", [0, 0.002])
def test_slices_of_plain_rows_with_a_few_that_must_be_parsed_again(tenon, odd_share):
    draw = random.Random(2)
    for name in "ab":
        notes = draw.choices(["", "plain text of some length", '"spare"'], [1, 2, 3 * odd_share], k=10_000)
        rows = [f"{note},{draw.randrange(15_000) or ''},{name}{i}\r\n" for i, note in enumerate(notes)]
        tenon.write(f"{name}.csv", f"{name}1,k,{name}2\r\n" + "".join(rows))
    join = ["join", "a.csv", "b.csv", "--full", *SMALL[:-1], f"{SMALL[-1]},batch_rows=16"]
    assert "partitions of the keys" in tenon(*join, "--using", "hash", "--explain").out
    assert sorted(tenon(*join, "--using", "hash").lines) == sorted(tenon(*join, "--using", "merge").lines)


def test_unmatched_rows_come_from_every_slice(tenon, files):
    def unmatched(strategy):
        sides = ["--left-unmatched", "l.csv", "--right-unmatched", "r.csv", "--rejects", "/dev/null"]
        tenon("join", "a.csv", "b.csv", *SMALL, *sides, "--using", strategy)
        return [sorted((tenon.folder / name).read_text().splitlines()) for name in ("l.csv", "r.csv")]

    assert unmatched("hash") == unmatched("merge")


def test_what_is_dear_to_read_again_is_spilled(tenon, files):
    def plan(right, *flags):
        return tenon("join", "a.csv", right, *SMALL, *flags, "--using", "hash", "--explain").out

    tenon.write("b.csv.gz", gzip.compress((tenon.folder / "b.csv").read_bytes()))
    assert "partitions of the keys" in plan("b.csv")
    assert "partitions of the keys" not in plan("b.csv.gz")
    assert "partitions of the keys" not in plan("b.csv", "--tune", "cache_bytes=100000")
    assert "partitions of the keys" not in plan("b.csv", "--tune", "operator_bytes=100000")
    assert "partitions of the keys" not in plan("b.csv", "--select", "k,b2")


def test_slices_spare_three_large_inputs_a_sort(tenon, files):
    assert "partitions of the keys" in tenon("join", "a.csv", "b.csv", "c.csv", *SMALL, "--explain").out
