"""`tenon diff`."""

import csv
import gzip
import io
import json
import random
from collections import Counter

import pytest
from conftest import TINY


@pytest.fixture
def diff(tenon):
    def run(old, new, *flags, status=1):
        tenon.write("old.csv", old)
        tenon.write("new.csv", new)
        return tenon("diff", "old.csv", "new.csv", *flags, status=status)

    return run


OLD = "id,name,city\n3,Cy,Rome\n1,Ada,London\n2,Bob,Paris\n"
NEW = 'id,name,city\n4,Di,Oslo\n2,Rob,"Paris, TX"\n"1",Ada,"London"\n'


def test_rows_are_added_removed_and_changed_in_key_order(diff):
    result = diff(OLD, NEW, "--on", "id")
    assert result.lines == [
        "change,id,name,city",
        "before,2,Bob,Paris",
        'after,2,Rob,"Paris, TX"',
        "removed,3,Cy,Rome",
        "added,4,Di,Oslo",
    ]
    assert "1 added, 1 removed, 1 changed, 1 unchanged\nchanges by column: name 1, city 1\n" in result.err


def test_cells(diff):
    assert diff(OLD, NEW, "--on", "id", "--cells").lines == [
        "id,change,column,old,new",
        "2,changed,name,Bob,Rob",
        '2,changed,city,Paris,"Paris, TX"',
        "3,removed,,,",
        "4,added,,,",
    ]


def test_equal_tables_give_the_header_and_status_0(diff):
    reordered = "city;id;name\r\nParis;2;Bob\r\nLondon;1;Ada\r\nRome;3;Cy\r\n"
    for key in (["--on", "id"], ["--on", "1"], []):
        assert diff(OLD, reordered, *key, status=0).lines == ["change,id,name,city"]


def test_added_and_removed_columns_are_a_difference_but_change_no_row(tenon, diff):
    old, new = "id,gone,v\n1,g,a\n2,h,b\n", "v,id,fresh\na,1,f\nc,2,e\n"
    result = diff(old, new, "--on", "id", "--stats", "stats.json")
    assert result.lines == ["change,id,gone,v,fresh", "before,2,h,b,", "after,2,,c,e"]
    assert "columns added: fresh\ncolumns removed: gone\n" in result.err
    stats = json.loads((tenon.folder / "stats.json").read_text())
    assert (stats["changed"], stats["changes_by_column"], stats["columns_added"]) == (1, {"v": 1}, ["fresh"])
    assert len(diff(old, new, "--on", "id", "--ignore-columns", "v").lines) == 1
    diff(old, new, "--on", "id", "--ignore-columns", "v,gone,fresh", status=0)


def test_rows_with_an_empty_key_cancel_but_are_not_paired(diff):
    old, new = "id,v\n,a\n,b\n", "id,v\n,c\n,a\n"
    assert diff(old, new, "--on", "id").lines[1:] == ["removed,,b", "added,,c"]
    assert diff(old, new, "--on", "id", "--nulls-equal").lines[1:] == ["before,,b", "after,,c"]


def test_without_a_key_whole_rows_cancel_one_for_one(diff):
    assert diff("a,b\n1,x\n1,x\n,y\n2,z\n", "a,b\n,y\n1,x\n2,Z\n").lines[1:] == [
        "removed,1,x",
        "added,2,Z",
        "removed,2,z",
    ]


def test_keys_may_be_renamed_and_respelt(diff):
    result = diff(
        "id,v\n010,a\n09,b\n", "v,code\nc,9\na,10\nd,11\n", "--left-on", "id", "--right-on", "code", "--numeric"
    )
    assert result.lines == ["change,id,v", "before,09,b", "after,9,c", "added,11,d"]


def test_a_column_named_change_keeps_its_values(diff):
    assert diff("id,change\n", "id,change\n1,x\n", "--on", "id").lines == ["change,id,change_2", "added,1,x"]


@pytest.mark.parametrize(
    ("old", "new", "tolerance", "status"),
    [
        ("1.00", "1.01", "0.01", 0),
        ("1.00", "1.0100000000000000001", "0.01", 1),
        ("-0.004", "0.006", "1e-2", 0),
        ("-0.005", "0.006", "1e-2", 1),
        ("1000", "999.9999", "0.0001", 0),
        ("1.50", "15e-1", "0", 0),
        ("12345678901234567890", "12345678901234567891", "0.5", 1),
        ("0", "", "1", 1),
        ("a", "b", "1", 1),
    ],
)
def test_tolerance_is_exact(diff, old, new, tolerance, status):
    diff(f"id,v\n1,{old}\n", f"id,v\n1,{new}\n", "--on", "id", "--tolerance", tolerance, status=status)


LEDGER = "ref,amount,account,posted\nA,1234.56,4000,2024-01-31\nB,10.00,4000,2024-02-27\n"
BANK = "Ref,Betrag,Konto,Tag\nA,1209.56,4000,2024-02-04\nB,10.01,4001,2024-03-01\n"
COMPARE = ["--on", "ref", "--compare", "amount=Betrag,account=Konto,posted=Tag", "--cells"]


def test_columns_of_different_names_must_be_paired(diff):
    assert "--compare OLD=NEW" in diff(LEDGER, BANK, "--on", "ref", status=2).err
    diff(LEDGER, BANK, "--on", "ref", "--ignore-columns", "amount,account,posted,Betrag,Konto,Tag", status=0)
    diff("a,b\n1,2\n", "b,c\n1,2\n", "--compare", "a=b,b=c", status=0)


@pytest.mark.parametrize(
    ("tolerance", "changes"),
    [
        ("amount=1", ["A amount", "A posted", "B account", "B posted"]),
        ("Betrag=0.01,posted=3d", ["A amount", "A posted", "B account"]),
        ("25,96h", []),
        ("25,account=0,posted=71h", ["A posted", "B account", "B posted"]),
    ],
)
def test_each_column_may_have_its_own_tolerance(diff, tolerance, changes):
    result = diff(LEDGER, BANK, *COMPARE, "--tolerance", tolerance, status=1 if changes else 0)
    assert [" ".join(line.split(",")[0:3:2]) for line in result.lines[1:]] == changes


@pytest.mark.parametrize(
    ("tolerance", "message"),
    [("posted=3", "cannot measure '2024-01-31'"), ("ref=1", "not compared"), ("1,2", "both 1 and 2")],
)
def test_a_tolerance_must_fit_its_column(diff, tolerance, message):
    assert message in diff(LEDGER, BANK, *COMPARE, "--tolerance", tolerance, status=2).err


def test_values_of_added_and_removed_rows(diff):
    assert diff(OLD, NEW, "--on", "id", "--cells", "--values").lines[3:] == [
        "3,removed,name,Cy,",
        "3,removed,city,Rome,",
        "4,added,name,,Di",
        "4,added,city,,Oslo",
    ]


def test_tolerance_pairs_the_rows_of_a_repeated_key(diff):
    old, new = "id,v,w\n1,9.999,a\n1,2,a\n1,2,b\n", "id,v,w\n1,1.999,b\n1,2.001,a\n1,10,a\n"
    diff(old, new, "--on", "id", "--tolerance", "0.01", status=0)


def as_csv(header, table):
    text = io.StringIO()
    csv.writer(text).writerows([header, *table])
    return text.getvalue()


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_agree_with_a_model_however_they_are_run(tenon, seed):
    rng = random.Random(seed)
    keys = ["", *map(str, range(rng.choice([2, 30])))]
    cells = ["", "x", 'a"b', "a,b", "a\nb", '"']

    def row():
        return (rng.choice(cells), rng.choice(keys), rng.choice(cells), rng.choice("pq"))

    old = [row() for _ in range(60)]
    new = [r for r in old if rng.random() < 0.8] + [row() for _ in range(12)]
    if seed % 2:
        rng.shuffle(new)
    order = rng.choice([[0, 1, 2, 3], [2, 3, 0, 1], [3, 2, 1, 0]])
    tenon.write("old.csv", as_csv("akbc", old))
    tenon.write("new.csv", as_csv(["akbc"[i] for i in order], [[r[i] for i in order] for r in new]))

    expected = []
    for key in keys:
        removed = [r for r in (Counter(old) - Counter(new)).elements() if r[1] == key]
        added = [r for r in (Counter(new) - Counter(old)).elements() if r[1] == key]
        names = ("before", "after") if key and len(removed) == len(added) == 1 else ("removed", "added")
        expected += [(names[0], *r) for r in removed] + [(names[1], *r) for r in added]

    result = tenon("diff", "old.csv", "new.csv", "--on", "k", status=1).out
    got = [tuple(r) for r in csv.reader(io.StringIO(result, newline=""))][1:]
    assert Counter(got) == Counter(expected)
    assert [r[2] for r in got] == sorted(r[2] for r in got)

    assert tenon("diff", "old.csv", "new.csv", "--on", "k", "--threads", 3, *TINY, status=1).out == result
    tenon("load", "old", "old.csv", "--key", "k")
    assert (
        tenon("diff", "@old", "-", "--on", "k", stdin=(tenon.folder / "new.csv").read_bytes(), status=1).out == result
    )


@pytest.mark.parametrize("flags", [[], ["--on", "k"], ["--on", "k", "--cells", "--trim", "--ignore-columns", "b"]])
def test_files_that_are_read_twice_give_the_same_diff_and_spill_less(tenon, flags):
    rng = random.Random(1)
    cells = ["", "x", 'a"b', "a,b", "some longer text"]
    old = [(rng.choice(cells), str(rng.randrange(15_000) or ""), rng.choice(cells), str(i)) for i in range(20_000)]
    new = [row for row in old if rng.random() < 0.995] + rng.sample(old, 30)
    # Values that only change places, between rows or between columns, must not cancel.
    for i in range(0, 400, 4):
        (a, k, b, c), (x, j, y, z) = new[i : i + 2]
        new[i : i + 3] = [(x, k, y, z), (a, j, b, c), (new[i + 2][2], new[i + 2][1], new[i + 2][0], new[i + 2][3])]
    rng.shuffle(new)
    tenon.write("old.csv", as_csv("akbc", old) + "\n")
    tenon.write("new.csv", as_csv("akbc", new))
    tenon.write("new.csv.gz", gzip.compress((tenon.folder / "new.csv").read_bytes()))

    def outcome(name):
        tuning = ["--threads", "2", "--tune", "operator_bytes=400000,text_block_bytes=4000,spill_block_bytes=512"]
        rows = tenon("diff", "old.csv", name, *flags, *tuning, "--stats", "stats.json", status=1).out
        stats = json.loads((tenon.folder / "stats.json").read_text())
        return stats.pop("spilled_bytes"), rows, [stats[key] for key in ("added", "removed", "unchanged", "events")]

    (twice_spilled, *twice), (once_spilled, *once) = outcome("new.csv"), outcome("new.csv.gz")
    assert twice == once
    assert twice_spilled < once_spilled / 4


def test_typed_columns_compare_as_they_are_written(tenon):
    tenon.write("old.csv", "id,n\n9,05\n10,6\n")
    tenon.write("new.csv", "id,n\n10,7\n9,5\n")
    tenon("load", "old", "old.csv", "--key", "id", "--types", "id:long,n:int")
    assert tenon("diff", "@old", "new.csv", "--on", "id", status=1).lines[1:] == ["before,10,6", "after,10,7"]


@pytest.mark.parametrize(("keys", "rows", "width"), [(1, 20_000, 4000), (4, 12, 3_900_000)])
def test_large_keys_and_large_rows_stay_within_the_memory_limit(tenon, keys, rows, width):
    lines = [f'k{i % keys},{i},"a,{"x" * width}"\n' for i in range(rows)]
    tenon.write("old.csv", "k,n,v\n" + "".join(lines))
    tenon.write("new.csv", "k,n,v\n" + "".join(reversed(lines)))
    assert tenon.peak_mib("diff", "old.csv", "new.csv", "--on", "k", "--memory", "64M") < 64


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cells"], "--on"),
        (["--on", "id", "--values"], "add --cells"),
        (["--on", "id", "--compare", "name"], "OLD=NEW"),
        (["--on", "id", "--compare", "id=name"], "part of the key"),
        (["--on", "id", "--tolerance", "1%"], "--tolerance takes a number"),
        (["--on", "id", "--ignore-columns", "id"], "part of the key"),
        (["--on", "id", "--ignore-columns", "cty"], "'city'"),
    ],
)
def test_flags_that_do_not_fit_are_refused(diff, flags, message):
    assert message in diff(OLD, NEW, *flags, status=2).err
