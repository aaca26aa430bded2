"""The store's commands, as a user meets them."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest
from conftest import TINY

PEOPLE = 'id,name,paid\n2,"Lovelace, Ada",1.50\n007,Bond,\n10,"two\nlines",-0\n,nobody,3\n2,Babbage,NA\n'
SORTED = 'id,name,paid\n,nobody,3\n007,Bond,\n10,"two\nlines",-0\n2,"Lovelace, Ada",1.50\n2,Babbage,NA\n'
GOLDEN = Path(__file__).parent.parent / "golden_store"


@pytest.fixture
def people(tenon):
    tenon.write("people.csv", PEOPLE)
    tenon("load", "people", "people.csv", "--key", "id")
    return tenon


def described(tenon, name):
    return json.loads(tenon("describe", name, "--json").out)


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.parametrize("tuning", [[], TINY])
def test_values_come_out_as_they_went_in_and_in_key_order(tenon, tuning):
    assert "5 rows loaded into @people" in tenon("load", "people", "-", "--key", "id", *tuning, stdin=PEOPLE).err
    assert tenon("export", "@people", *tuning).out == SORTED


def test_declared_types_order_the_key_and_hold_for_appends(tenon):
    types = "id:long,day:date,x:double"
    tenon("load", "t", "-", "--key", "id", "--types", types, stdin="id,day,x\n10,2024-02-29,1.50\n-3,,\n")
    tenon("load", "t", "-", "--append", stdin="x,id,day\n2,009,2024-01-01\n")
    assert [line.split(",")[0] for line in tenon("export", "@t").lines] == ["id", "-3", "9", "10"]
    assert tenon("get", "@t", "010").lines[1:] == ["10,2024-02-29,1.5"]
    assert "'ten' is not a valid long" in tenon("get", "@t", "ten", status=2).err
    assert "ten" in tenon("load", "t", "-", "--append", stdin="id,day,x\nten,,\n", status=2).err
    assert described(tenon, "@t")["rows"] == 3


def test_a_taken_name_is_refused_with_both_ways_out(people):
    error = people("load", "people", "people.csv", "--key", "id", status=2).err
    assert "@people" in error and "--append" in error and "--replace" in error
    people("load", "people", "-", "--key", "k", "--replace", stdin="k\n1\n")
    assert people("export", "@people").out == "k\n1\n"


def test_an_append_pairs_columns_by_name_and_keeps_ties_in_load_order(people):
    people("load", "people", "-", "--append", stdin="paid,id,name\n9,2,Menabrea\n")
    assert people("export", "@people").out == SORTED + "2,Menabrea,9\n"


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("id,name\n1,a\n", [], "have no column 'paid'"),
        ("id,name,paid,age\n1,a,2,3\n", [], "has no column 'age'"),
        ("id,name,paid\n1,a,2\n", ["--key", "name"], "another key"),
        ("id,name,paid\n1,a,2\n", ["--types", "paid:int"], "'paid' is untyped there, and int"),
        ("id,name,paid\n1,a,2\n3,b\n", [], ":3"),
    ],
)
def test_an_append_that_does_not_fit_changes_nothing(people, text, flags, cause):
    assert cause in people("load", "people", "-", "--append", *flags, stdin=text, status=2).err
    assert people("export", "@people").out == SORTED


def test_a_file_is_appended_twice_only_by_force(people):
    people.write("copy.csv", PEOPLE)
    error = people("load", "people", "copy.csv", "--append", status=2).err
    assert "already holds" in error and "people.csv" in error and "--force" in error
    people("load", "people", "copy.csv", "--append", "--force")
    people.write("people.csv", PEOPLE.replace("Bond", "Pond"))
    people("load", "people", "people.csv", "--append")
    people.write("quiet-day.csv", "id,name,paid\n")
    for _ in range(2):
        people("load", "people", "quiet-day.csv", "--append")
    assert described(people, "@people")["rows"] == 15


def test_a_file_given_twice_in_one_append_is_refused(people):
    for name in ["a.csv", "b.csv"]:
        people.write(name, "id,name,paid\n5,Noether,1\n")
    assert "repeats 'a.csv'" in people("load", "people", "a.csv", "b.csv", "--append", status=2).err
    people("load", "people", "a.csv", "b.csv", "--append", "--force")
    assert described(people, "@people")["rows"] == 7


def test_files_with_no_rows_are_never_repeats_even_among_others(people):
    for day in range(6):
        people.write(f"day{day}.csv", "id,name,paid\n" + (f"{day},x,1\n" if day % 3 == 0 else ""))
    people("load", "people", "day[012].csv", "--append")
    people("load", "people", "day[345].csv", "--append")
    assert described(people, "@people")["rows"] == 7


def test_a_relation_that_is_keyed_anew_still_knows_its_files(people):
    people("load", "people", "@people", "--key", "name", "--replace")
    people("load", "copy", "@people", "--key", "id")
    for source in ["people.csv", "@copy"]:
        assert "already holds" in people("load", "people", source, "--append", status=2).err


def test_large_files_whose_samples_agree_are_compared_in_full(tenon):
    # Of its 2,048 blocks the sample takes the first, and then the third.
    text = "k,v\n" + f"1,{'x' * (2**17 - 4)}\n" * 1024
    tenon.write("large.csv", text)
    tenon("load", "t", "large.csv", "--key", "k")
    tenon.write("large.csv", text[:70_000] + "y" + text[70_001:])
    tenon("load", "t", "large.csv", "--append")
    tenon.write("again.csv", text)
    assert "already holds" in tenon("load", "t", "again.csv", "--append", status=2).err
    assert "2 files already held" in tenon("load", "t", "large.csv", "again.csv", "--if-new").err


def test_a_lost_lock_file_is_named(people):
    (people.folder / ".tenon/tenon.lock").unlink()
    assert "make an empty file" in people("export", "@people", status=2).err
    people.write(".tenon/tenon.lock", "")
    assert people("export", "@people").out == SORTED


def test_get_finds_keys_in_the_order_given(people):
    assert people("get", "@people", "2", "7", "007", "2", "--select", "name").lines == [
        "name",
        '"Lovelace, Ada"',
        "Babbage",
        "Bond",
    ]
    assert people("get", "@people", "1").out == "id,name,paid\n"


def test_get_takes_a_composite_key_in_parts_with_commas_or_by_its_start(tenon):
    tenon("load", "t", "-", "--key", "a,b", "--types", "a:int", stdin="a,b\n255,x\n255,xy\n256,x\n2,x\n")
    assert tenon("get", "@t", "255", "x", "2", "x").lines[1:] == ["255,x", "2,x"]
    assert tenon("get", "@t", "255,x", "2,x").lines[1:] == ["255,x", "2,x"]
    assert tenon("get", "@t", "255").lines[1:] == ["255,x", "255,xy"]
    assert "do not make keys of 2 columns" in tenon("get", "@t", "255", "x", "2", status=2).err


def test_a_relation_is_keyed_anew_even_in_place(people):
    people("load", "people", "@people", "--key", "name", "--replace")
    assert people("get", "@people", "Bond").lines[1:] == ["007,Bond,"]
    assert described(people, "@people")["rows"] == 5


def test_a_join_of_appended_relations_spills_nothing_and_can_be_kept(tenon):
    for step in range(3):
        for name in "ab":
            rows = "".join(f"{i},{name}{i}\n" for i in range(step, 30_000, 3))
            tenon("load", name, "-", "--key", "id", "--append", stdin=f"id,{name}\n{rows}")
    tenon("join", "@a", "@b", "--on", "id", "-o", "@c", "--key", "b")
    assert tenon("get", "@c", "b29999").out == "id,a,b\n29999,a29999,b29999\n"
    result = tenon("join", "@a", "@b", "--on", "id", "--memory", "64M")
    assert sorted(result.lines[1:]) == sorted(f"{i},a{i},b{i}" for i in range(30_000))
    assert "merge join" in result.err and "nothing spilled" in result.err


@pytest.mark.parametrize("delimiter", [",", ";", " ", ".", "-", "1"])
def test_stored_columns_are_quoted_for_any_output_as_a_file_s_are(tenon, delimiter):
    rows = [
        f'{i:03},{i - 50}.5,2024-01-{i % 28 + 1:02},{-i},"{"a,b" if i == 70 else ""}",{"x; y " * i}' for i in range(99)
    ]
    tenon.write("t.csv", "\n".join(["id,price,day,n,rare,words", *rows]))
    tenon.write("keys.csv", "id\n" + "".join(f"{i:03}\n" for i in range(100)))
    tenon("load", "t", "t.csv", "--key", "id", "--types", "n:int")
    tenon("load", "keys", "keys.csv", "--key", "id")
    flags = ["--on", "id", "--left", "--sorted", "--output-delimiter", delimiter]
    assert tenon("join", "@keys", "@t", *flags).out == tenon("join", "keys.csv", "t.csv", *flags).out


def test_list_and_describe(people):
    (listed,) = json.loads(people("list", "--json").out)
    assert (listed["name"], listed["rows"], listed["key"]) == ("people", 5, ["id"])
    assert people("list").lines[1].split()[:3] == ["@people", "5", "3"]
    details = described(people, "@people")
    assert [column["name"] for column in details["columns"]] == ["id", "name", "paid"]
    assert (details["distinct_keys"], details["empty_key_rows"]) == (3, 1)
    assert details["heaviest_keys"] == [{"key": ["2"], "rows": 2}]
    assert [(source["name"], source["bytes"]) for source in details["sources"]] == [("people.csv", len(PEOPLE))]
    text = people("describe", "people").out
    assert all(word in text for word in ["distinct keys", "heaviest keys", "people.csv", "paid"])


def test_describe_escapes_what_would_drive_a_terminal(tenon):
    tenon("load", "t", "-", "--key", "1", "-d", ",", stdin="k\x1b[2J\n\x1b[31m\n\x1b[31m\n")
    assert "\x1b" not in tenon("describe", "@t").out + tenon("list").out


def test_drop_takes_all_the_names_or_none_and_frees_their_space(people):
    noise = random.Random(1).randbytes(200_000).hex()
    people("load", "big", "-", "--key", "k", stdin=f"k\n{noise}\n")
    assert "did you mean @people?" in people("drop", "@big", "@peple", status=2).err
    people("drop", "@big", "@missing", "--if-exists")
    assert [relation["name"] for relation in json.loads(people("list", "--json").out)] == ["people"]
    assert sum(path.stat().st_size for path in (people.folder / ".tenon").rglob("*")) < 100_000


def test_an_empty_relation_keeps_its_columns(tenon):
    tenon("load", "t", "-", "--key", "id", stdin="id,name\n")
    assert tenon("export", "@t").out == tenon("get", "@t", "1").out == "id,name\n"
    assert tenon("join", "@t", "@t", "--on", "id", "--full").out == "id,name,name_2\n"
    assert tenon("verify").out == "@t: ok, 0 rows\n"


@pytest.mark.parametrize("name", ["a b", "a/b", "@", "x" * 201, "a\tb"])
def test_a_name_that_would_confuse_is_refused(tenon, name):
    assert "cannot name a relation" in tenon("load", name, "-", "--key", "id", stdin=PEOPLE, status=2).err


def test_only_a_successful_write_makes_the_store(tenon):
    assert tenon("list", "--json").out == "[]\n"
    for command in [["export", "@t"], ["describe", "@t"], ["get", "@t", "1"], ["drop", "@t"], ["verify"], ["compact"]]:
        tenon(*command, status=2)
    assert "--key" in tenon("load", "t", "-", stdin=PEOPLE, status=2).err
    tenon("load", "t", "-", "--key", "id", stdin=PEOPLE + "ragged\n", status=2)
    assert list(tenon.folder.iterdir()) == []


@pytest.mark.parametrize("store", ["papers", "papers/data/notes.txt"])
def test_what_is_not_a_store_is_left_untouched(tenon, store):
    tenon.write("papers/data/notes.txt", "mine")
    tenon.write("papers/staging/draft.txt", "mine")
    before = contents(tenon.folder)
    for command in [["load", "t", "-", "--key", "id"], ["list"], ["drop", "@t"], ["verify"], ["compact"]]:
        assert "not a tenon store" in tenon(*command, "--store", store, stdin=PEOPLE, status=2).err
    assert contents(tenon.folder) == before


def test_a_newer_format_is_refused_and_left_untouched(people):
    people.write(".tenon/data/FORMAT", "tenon store format 4\n")
    before = contents(people.folder)
    for command in [["export", "@people"], ["list"], ["load", "t", "people.csv", "--key", "id"], ["compact"]]:
        assert "format 4, which is newer" in people(*command, status=2).err
    assert contents(people.folder) == before


def test_readers_write_nothing_and_so_work_on_read_only_media(people):
    paths = [people.folder / ".tenon", *(people.folder / ".tenon").rglob("*")]
    for path in paths:
        path.chmod(0o555 if path.is_dir() else 0o444)
    before = contents(people.folder)
    assert people("export", "@people").out == SORTED
    for command in [["list"], ["verify"], ["get", "@people", "2"], ["join", "@people", "@people", "--on", "id"]]:
        people(*command)
    assert contents(people.folder) == before
    for path in paths:
        path.chmod(0o755)


def test_the_golden_store_opens_and_takes_appends(tenon):
    shutil.copytree(GOLDEN / "format1", tenon.folder / ".tenon")
    tenon("verify")
    for expected in sorted(GOLDEN.glob("*.csv")):
        assert tenon("export", f"@{expected.stem}").out == expected.read_text()
        rows = described(tenon, expected.stem)["rows"]
        tenon("load", expected.stem, expected, "--append", "--force")
        tenon("compact")
        assert described(tenon, expected.stem)["rows"] == 2 * rows
    assert len(tenon("verify").lines) == 3


def test_values_and_keys_of_a_megabyte(tenon):
    noise = random.Random(1)
    stem = "k" * 1_000_000
    rows = [f"{stem}{i},{noise.randbytes(500_000).hex()}\n" for i in range(6)]
    for half in (rows[::2], rows[1::2]):
        tenon("load", "t", "-", "--key", "k", "--append", "--memory", "64M", stdin="k,v\n" + "".join(half))
    assert tenon("export", "@t", "--memory", "64M").out == "k,v\n" + "".join(rows)
    assert tenon.peak_mib("compact", "--memory", "64M") <= 64
    assert tenon.peak_mib("join", "@t", "@t", "--on", "k", "--memory", "64M") <= 64


def test_rows_near_the_size_limit_load_within_memory_on_many_threads(tenon):
    noise = random.Random(1)
    tenon.write("large.csv", "k,v\n" + "".join(f"{i},{noise.randbytes(3_000_000).hex()}\n" for i in range(12)))
    assert tenon.peak_mib("load", "t", "large.csv", "--key", "k", "--memory", "96M", "--threads", "4") <= 96


def test_five_thousand_columns(tenon):
    lines = [",".join(f"c{column}" for column in range(5000))]
    lines += [",".join(f"{row:02}{column}" for column in range(5000)) for row in range(20)]
    tenon("load", "t", "-", "--key", "c4999", "--memory", "64M", stdin="\n".join(lines))
    assert tenon("export", "@t", "--memory", "64M").lines == lines


def test_many_appends_stay_few_loads_and_leave_a_large_one_alone(tenon):
    rows = [f"{i % 1000:03},{i * i}" for i in range(20_000)]
    tenon("load", "t", "-", "--key", "id", stdin="\n".join(["id,n", *rows]))
    data = tenon.folder / ".tenon/data"
    large = max(data.glob("*.sst"), key=lambda path: path.stat().st_size)
    for day in range(300 if os.environ.get("TENON_THOROUGH") else 30):
        rows.append(f"{day * 37 % 50:03},day{day}")
        tenon("load", "t", "-", "--append", stdin=f"id,n\n{rows[-1]}\n")
    expected = ["id,n", *sorted(rows, key=lambda row: row[:3])]
    assert tenon("export", "@t").lines == expected
    assert 1 < described(tenon, "@t")["loads"] <= 8
    assert large.exists()
    assert len(list(data.iterdir())) <= 20
    assert "merged into one" in tenon("compact").err
    assert tenon("export", "@t").lines == expected
    assert described(tenon, "@t")["distinct_keys"] == 1000
