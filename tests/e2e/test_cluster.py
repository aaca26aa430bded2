"""A job that is cut into fragments gives what it gives in one piece. test_spark.py has the jobs on real Spark."""

import gzip
import json
import os
import random
import re
import subprocess

import pytest
from conftest import PROGRAM, STRATEGIES, TINY, needs_module

CUT = ["--cluster", "in-process", "--tasks", "4"]


@pytest.fixture(autouse=True)
def tables(tenon):
    """Half of the rows of a.csv have one key, and some have a quoted line break or no key."""
    chance = random.Random(1)
    rows = []
    for serial in range(3000):
        key = 7 if chance.random() < 0.5 else chance.choice(["", *range(400)])
        note = chance.choice(["plain", '"two\nlines"', '"a,""b"""', ""])
        rows.append(f"{key},{serial},{note},{chance.randrange(50)}\n")
    tenon.write("a.csv", "id,serial,note,at\n" + "".join(rows))
    partners = [f"{key},name{key % 37},{key % 50},{key % 50 + 3}\n" for key in [7, *range(0, 600, 2), 7]]
    tenon.write("b.csv", "id,name,at,until\n,nobody,1,2\n" + "".join(partners))


def parts(folder):
    assert (folder / "_SUCCESS").exists()
    return sorted(folder.glob("part-*"))


def text_of(folder):
    """The parts as one file, with one header."""
    texts = [part.read_text().split("\n", 1) for part in parts(folder)]
    assert len({header for header, _ in texts}) == 1
    return texts[0][0] + "\n" + "".join(body for _, body in texts)


def counts(summary):
    return [line for line in summary.splitlines() if " read" in line or "added" in line or "skipped" in line]


def compare(tenon, *command, ordered=False, status=0):
    here = tenon(*command, "-o", "here.csv", status=status)
    there = tenon(*command, *CUT, "-o", "there", status=status)
    expected, actual = (tenon.folder / "here.csv").read_text(), text_of(tenon.folder / "there")
    assert actual == expected if ordered else sorted(actual.splitlines()) == sorted(expected.splitlines())
    assert counts(there.err) == counts(here.err)
    assert not list(tenon.folder.glob(".tenon-*"))
    return tenon(*command, *CUT, "--explain").out if command[0] == "join" else ""


@pytest.mark.parametrize("kind", ["--inner", "--left", "--right", "--full", "--semi", "--anti"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_join(tenon, kind, strategy):
    compare(tenon, "join", "a.csv", "b.csv", "--on", "id", kind, "--using", strategy)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--using", "replicated"], "which is broadcast"),
        (["--using", "hash"], "into 4 partitions by a hash of id"),
        (["--using", "skewed", "--full"], "the rows of 1 hot key are spread over"),
        (["--using", "merge"], "into 4 partitions by ranges of id"),
    ],
)
def test_each_strategy_keeps_its_meaning(tenon, flags, words):
    plan = compare(tenon, "join", "a.csv", "b.csv", "--on", "id", *flags)
    assert words in plan
    assert "as pass-through text" in plan
    assert len(parts(tenon.folder / "there")) > 1


@pytest.mark.parametrize(
    "flags",
    [
        ["--sorted", "--using", "merge"],
        ["--keep-order", "--left"],
        ["--keep-order", "--semi", "--using", "skewed"],
        ["--keep-order", "--semi", "--limit", "900", "--quiet"],
        ["--group-by", "name", "--select", "name, count(*) as n, sum(serial) as total"],
        ["--sort-by", "serial desc, name", "--select", "serial, name", "--limit", "20"],
        ["--asof", "at", "--keep-order"],
    ],
)
def test_ordered_join(tenon, flags):
    compare(tenon, "join", "a.csv", "b.csv", "--on", "id", *flags, ordered=True)


@pytest.mark.parametrize(
    "flags",
    [
        ["--between", "at=at,until"],
        ["--between", "at=at,until", "--on", "id", "--full"],
        ["--on", "id", "--pair-once"],
        ["--on", "id", "--then", "b.csv", "--on", "serial=id", "--left"],
        ["b.csv", "--on", "id"],
    ],
)
def test_other_joins(tenon, flags):
    compare(tenon, "join", "a.csv", "b.csv", *flags)


@pytest.mark.parametrize(
    "flags",
    [[], ["--sort-by", "at, note"], ["--distinct-on", "id"], ["--select", "count(*) as n"], ["--limit", "1000"]],
)
def test_export(tenon, flags):
    compare(tenon, "export", "a.csv", *flags, ordered=True)


@pytest.mark.parametrize("rows", ["a.csv", "@a"])
def test_the_first_row_of_a_key_is_found_among_all_its_rows(tenon, rows):
    tenon("load", "a", "a.csv", "--key", "id,serial")
    compare(tenon, "export", rows, "--sort-by", "serial", "--distinct-on", "id", ordered=True)


def test_a_warning_gives_the_first_example(tenon):
    tenon.write("bad.txt", "".join(f"x{i}\n" for i in range(5000)))
    script = "a = LOAD 'bad.txt' AS (n:int); STORE a INTO 'out';"
    assert "'x0'" in tenon("run", "-e", script, *CUT).err


def test_two_outputs_cannot_share_a_path(tenon):
    run = tenon("join", "a.csv", "b.csv", "--on", "id", "-o", "out", "--left-unmatched", "./out", *CUT, status=2)
    assert "two outputs" in run.err
    assert not (tenon.folder / "out").exists()


def test_diff(tenon):
    tenon.write("new.csv", (tenon.folder / "a.csv").read_text().replace(",plain,4", ",other,4") + "1,9999,new,1\n")
    compare(tenon, "diff", "a.csv", "new.csv", "--on", "serial", ordered=True, status=1)


def test_stored_relations_on_one_key_join_without_a_shuffle(tenon):
    tenon("generate", "all", ".", "--scale", "0.01")
    for name in ["items", "orders"]:
        tenon("load", name, f"{name}.csv", "--key", "order_id")
    plan = compare(tenon, "join", "@items", "@orders", "--on", "order_id", "--sorted", ordered=True)
    assert re.findall("stage .*", plan) == ["stage 1: 4 tasks, back to this machine, for standard output"]
    assert len(parts(tenon.folder / "there")) > 1


def test_a_file_goes_to_the_ranges_of_a_stored_relation(tenon):
    tenon("load", "a", "a.csv", "--key", "id")
    plan = compare(tenon, "join", "@a", "b.csv", "--on", "id", "--full", "--using", "merge")
    assert "to sample" not in plan


def test_side_outputs_are_folders_and_rejects_are_one_file(tenon):
    text = (tenon.folder / "a.csv").read_text()
    tenon.write("bad.csv", text.replace(",1500,", ",1500,extra,").replace(",2900,", ",2900,extra,") + "\n")
    for place, flags in [("here", []), ("there", CUT)]:
        outputs = ["-o", f"{place}.csv", "--left-unmatched", f"{place}-alone.csv", "--rejects", f"{place}-bad.csv"]
        tenon("join", "bad.csv", "b.csv", "--on", "id", "--sorted", *outputs, *flags)
    assert (tenon.folder / "there-bad.csv").read_text() == (tenon.folder / "here-bad.csv").read_text()
    alone = sorted((tenon.folder / "here-alone.csv").read_text().splitlines())
    assert sorted(text_of(tenon.folder / "there-alone.csv").splitlines()) == alone


def test_checks_count_over_all_tasks(tenon):
    join = ["join", "a.csv", "b.csv", "--on", "id"]
    assert tenon(*join, "--dry-run", *CUT).lines[:4] == tenon(*join, "--dry-run").lines[:4]
    for flags in [["--max-rows", "3000"], ["--min-match", "99%"], ["--min-rows", "9000"], ["--validate", "m:1"]]:
        expected = tenon(*join, *flags, "-o", "out", status=2).err
        assert tenon(*join, *flags, *CUT, "-o", "out", status=2).err == expected
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv"]


def test_parts_are_named_after_the_folder(tenon):
    tenon("export", "a.csv", *CUT, "-o", "deep/out.jsonl.gz", "--stats", "stats.json")
    files = parts(tenon.folder / "deep/out.jsonl.gz")
    assert [part.name for part in files] == [f"part-0000{task}.jsonl.gz" for task in range(4)]
    assert sum(len(gzip.decompress(part.read_bytes()).splitlines()) for part in files) == 3000
    assert json.loads((tenon.folder / "stats.json").read_text())["rows_written"] == 3000


def test_partitioned_parts_replace_earlier_ones(tenon):
    for where in ["at < 5", "at < 2"]:
        tenon("export", "a.csv", "--where", where, "--partition-by", "at", *CUT, "-o", "out")
    names = sorted(str(path.relative_to(tenon.folder / "out")) for path in tenon.folder.glob("out/*/*"))
    assert names == [f"at={at}/part-0000{task}.csv" for at in range(2) for task in range(4)]
    flags = ["--select", "serial, at", "--sort-by", "serial"]
    assert tenon("export", "out", "--hive", *flags, *CUT).out == tenon("export", "a.csv", "--where", where, *flags).out


def test_typed_parts_agree_on_their_decimals(tenon):
    needs_module("columnar")
    tenon.write("p.csv", "id,price\n" + "".join(f"x{row},1.5\n" for row in range(1000)) + "x,2.125\n7,0.25\n")
    outputs = ["-o", "out.parquet", "--left-unmatched", "alone.parquet"]
    tenon("join", "p.csv", "b.csv", "--on", "id", "--left", "--left-types", "price:decimal", *outputs, *CUT)
    for folder in ["out.parquet", "alone.parquet"]:
        assert len(parts(tenon.folder / folder)) == 4
        assert tenon("export", f"{folder}/part-00000.parquet", "--select", "price").lines[1] == "1.500"


def test_an_empty_result_has_one_part(tenon):
    tenon("export", "a.csv", "--where", "serial < 0", *CUT, "-o", "out")
    assert [part.read_text() for part in parts(tenon.folder / "out")] == ["id,serial,note,at\n"]


def test_a_failed_job_leaves_nothing_and_names_the_line(tenon):
    tenon.write("bad.csv", "id,v\n" + "1,x\n" * 5000 + "1,too,many\n" + "1,x\n" * 5000)
    assert tenon("export", "bad.csv", *CUT, "-o", "out", status=2).err.startswith("bad.csv:5002: error")
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv", "bad.csv"]


def test_all_tasks_read_the_files_that_the_job_listed(tenon):
    script = """a = STREAM (LOAD 'b.csv') THROUGH `{}; cat`; b = LOAD 'folder';
        both = COGROUP a BY $0, b BY $0; DUMP both;"""
    tenon.write("folder/old", "old row\n")
    assert "new row" not in tenon("run", "-e", script.format("echo new row >folder/new"), *CUT).out
    changed = tenon("run", "-e", script.format("echo odd row >folder/old"), *CUT, status=2)
    assert "folder/old" in changed.err
    assert "was rewritten" in changed.err


SCRIPT = """
a = LOAD 'a.csv' USING TenonFile() AS (id:int, serial:int, note:chararray, at:int);
g = GROUP a BY id; nested = FOREACH g GENERATE group, TOTUPLE(a.serial) AS wrapped;
total = FOREACH (GROUP a ALL) GENERATE COUNT_STAR(a) AS n, a.at AS everything;
wide = FOREACH nested GENERATE *, SIZE(total.everything) AS n; by_size = ORDER wide BY group DESC; DUMP by_size;
both = UNION a, a; numbered = RANK both; ranked = RANK numbered BY at DESC DENSE; gaps = RANK ranked BY id; DUMP gaps;
"""


@pytest.mark.parametrize("flags", [[], TINY], ids=["roomy", "tiny"])
def test_ranks_and_large_bags_cross_exchanges(tenon, flags):
    assert tenon("run", "-e", SCRIPT, *CUT, *flags).out == tenon("run", "-e", SCRIPT).out


def test_tasks_draw_different_numbers(tenon):
    script = """DEFINE seeded RANDOM('1'); a = LOAD 'b.csv';
        b = FOREACH a GENERATE UniqueID(), RANDOM(), seeded(); DUMP b;"""
    rows = [line.strip("()").split(",") for line in tenon("run", "-e", script, *CUT).lines]
    assert [len(set(column)) for column in zip(*rows, strict=True)] == [304] * 3


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["export", "-", "-o", "out"], "cannot read a pipe"),
        (["export", "a.csv", "-o", "b.csv"], "already exists"),
        (["export", "a.csv", "--threads", "4"], "each task has one thread"),
        (["export", "a.csv", "--memory", "50%"], "limits each task"),
        (["export", "a.csv", "--spark-conf", "cores"], "NAME=VALUE"),
        (["join", "a.csv", "b.csv", "--on", "id", "-o", "@out"], "cannot write to the store"),
        (["export", "a.csv", "-o", "out"], "put its spark-submit on the PATH, or set SPARK_HOME"),
    ],
)
def test_refusals_come_before_spark(tenon, command, words):
    no_spark = {**os.environ, "SPARK_HOME": str(tenon.folder)}
    assert words in tenon(*command, "--cluster", "local", status=2, stdin="a,b\n" * 100000, env=no_spark).err
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv"]


def test_a_file_on_standard_input_is_refused(tenon):
    with (tenon.folder / "a.csv").open() as rows:
        done = subprocess.run([PROGRAM, "export", "-", *CUT], stdin=rows, capture_output=True, text=True, check=False)
    assert "cannot read this process's own input" in done.stderr


def test_a_broadcast_keeps_the_order_without_a_sort(tenon):
    flags = ["--on", "id", "--keep-order", "--left", "--tune", "operator_bytes=9500000", "--memory", "64M"]
    tenon.write("long.csv", "id,text\n" + f"7,{'x' * 100}\n" * 20000)
    assert "nothing spilled" in tenon("join", "long.csv", "b.csv", *flags, *CUT, "-o", "out").err


def test_settings_need_a_cluster(tenon):
    assert "add --cluster" in tenon("export", "a.csv", "--tasks", "2", status=2).err
