"""What the job runner promises to both front ends: locks, rewrites, limits and plans."""

import os
import re
import resource
import subprocess
import time
from pathlib import Path

import pytest
from conftest import PROGRAM

LOAD = "a = LOAD 'r' USING TenonStorage(); "
REPLACE = " INTO 'r' USING TenonStorage('id', '-replace');"


def start(tenon, *arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([PROGRAM, *arguments], cwd=tenon.folder, text=True, **pipes)


def in_zone(zone):
    return {"env": {**os.environ, "TZ": zone}}


@pytest.fixture
def stored(tenon):
    tenon.write("r.csv", "id,v\n1,a\n2,b\n")
    tenon.write("gone.csv", "id\n1\n")
    tenon("load", "r", "r.csv", "--key", "id")


@pytest.mark.parametrize(
    "rewrite",
    [
        ["-e", LOAD + "b = FILTER a BY id != '1'; STORE b" + REPLACE],
        ["-M", "-e", LOAD + "DUMP a; b = FILTER a BY id != '1'; STORE b" + REPLACE],
        ["join", "@r", "gone.csv", "--on", "id", "--anti", "-o", "@r", "--replace"],
    ],
)
def test_a_rewrite_keeps_an_append_that_held_the_lock(tenon, stored, rewrite):
    append = start(tenon, "load", "r", "-", "--append")
    append.stdin.write("id,v\n3,c\n")
    append.stdin.flush()
    while f" {append.pid} " not in Path("/proc/locks").read_text():
        assert append.poll() is None
        time.sleep(0.01)
    rewriter = start(tenon, *rewrite)
    assert any("waiting" in line for line in rewriter.stderr)
    append.communicate()
    rewriter.communicate()
    assert (append.returncode, rewriter.returncode) == (0, 0)
    assert tenon("export", "@r").lines == ["id,v", "2,b", "3,c"]


def test_an_alias_keeps_its_rows_when_the_script_replaces_the_relation(tenon, stored):
    script = LOAD + "SPLIT a INTO old IF id == '1', new OTHERWISE; STORE new" + REPLACE + "DUMP old;"
    assert tenon("-e", script + LOAD + "DUMP a;").lines == ["(1,a)", "(2,b)"]


def test_a_shell_does_not_replace_a_relation_with_rows_that_are_out_of_date(tenon, stored):
    shell = start(tenon)
    shell.stdin.write(LOAD + "STORE a" + REPLACE + "\n")
    shell.stdin.flush()
    assert "written" in shell.stderr.readline()
    tenon("load", "r", "-", "--append", stdin="id,v\n3,c\n")
    assert "another process has changed @r" in shell.communicate("STORE a" + REPLACE + "\n")[1]
    assert tenon("export", "@r").lines == ["id,v", "1,a", "2,b", "3,c"]


@pytest.mark.parametrize(
    "rewrite",
    [
        ["join", "@r", "names.csv", "--on", "v", "--semi", "-o", "@r", "--replace"],
        ["-e", LOAD + "b = FILTER a BY v == 'b'; STORE b INTO 'r' USING TenonStorage('-replace');"],
    ],
)
def test_a_rewrite_keeps_the_key_and_the_sources(tenon, stored, rewrite):
    tenon.write("names.csv", "v\nb\n")
    tenon(*rewrite)
    assert tenon("get", "@r", "2").lines == ["id,v", "2,b"]
    assert "--force" in tenon("load", "r", "r.csv", "--append", status=2).err


def test_a_rewrite_takes_another_key_only_if_told_to_or_if_its_own_is_gone(tenon, stored):
    rewrite = ["join", "@r", "r.csv", "--on", "v", "--semi", "-o", "@r", "--replace"]
    tenon(*rewrite, "--key", "v")
    assert tenon("get", "@r", "b").lines == ["id,v", "2,b"]
    summary = tenon("join", "@r", "r.csv", "--on", "id", "--select", "id", "-o", "@r", "--replace").err
    assert "key column is gone" in summary
    assert tenon("get", "@r", "2").lines == ["id", "2"]


@pytest.fixture
def days(tenon):
    tenon.write("d.csv", "id,day\n1,2024-03-01\n2,2024-03-02\n")
    tenon("load", "r", "d.csv", "--key", "id", "--types", "day:date")


@pytest.mark.parametrize("zone", ["America/New_York", "UTC", "Pacific/Auckland"])
@pytest.mark.parametrize(
    "steps",
    [
        "b = FILTER a BY day >= ToDate('2024-03-02');",
        "c = FILTER a BY GetDay(day) == 2; u = UNION c, c; b = DISTINCT u;",
        "g = GROUP a ALL; f = FOREACH g { o = ORDER a BY day DESC; l = LIMIT o 1; GENERATE FLATTEN(l); };"
        "b = FOREACH f GENERATE $0 AS id, $1 AS day;",
        "c = LOAD 'r' USING TenonStorage() AS (id, day:datetime); b = FILTER c BY id == '2';",
    ],
)
def test_a_date_is_the_same_day_in_any_zone_and_stays_a_date(tenon, days, zone, steps):
    tenon("-e", LOAD + steps + "STORE b" + REPLACE, **in_zone(zone))
    assert tenon("export", "@r").lines == ["id,day", "2,2024-03-02"]


@pytest.mark.parametrize(
    "steps",
    [
        "b = FOREACH a GENERATE id, AddDuration(day, 'PT5H') AS day;",
        "b = FOREACH a GENERATE id, (id == '1' ? day : AddDuration(day, 'PT5H')) AS day;",
        "c = FOREACH a GENERATE id, AddDuration(day, 'PT5H') AS day; b = UNION a, c;",
        "c = FOREACH a GENERATE id, AddDuration(day, 'PT5H') AS day; b = UNION ONSCHEMA a, c;",
    ],
)
def test_a_date_that_is_given_a_time_keeps_it(tenon, days, steps):
    tenon("-e", LOAD + steps + "STORE b" + REPLACE, **in_zone("UTC"))
    assert "2,2024-03-02T05:00:00Z" in tenon("export", "@r").lines


def test_a_join_that_is_stopped_early_counts_the_rows_that_it_read(tenon):
    tenon.write("a.csv", "id,v\n1,a\n2,b\n3,c\n")
    tenon.write("b.csv", "id,w\n1,x\n2,y\n3,z\n4,z\n")
    summary = tenon("join", "a.csv", "b.csv", "--on", "id", "--limit", "2").err
    assert "a.csv: 3 rows read\nb.csv: 4 rows read\n" in summary


@pytest.mark.parametrize(
    "flags", [["--keep-order"], ["--keep-order", "--using", "merge"], ["--sorted", "--using", "hash"]]
)
def test_an_ordered_limit_spills_no_more_than_its_inputs(tenon, flags):
    tenon.write("a.csv", "id,v\n" + "".join(f"{1 if i < 500 else i},{i}\n" for i in range(20_000)))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))

    small = ["--tune", "operator_bytes=200000,spill_block_bytes=1024", "--threads", "1"]
    rows = tenon("join", "a.csv", "a.csv", "--on", "id", "--limit", 5, *flags, *small, preexec_fn=limit_files).lines
    assert [row.split(",")[0] for row in rows] == ["id", *"11111"]


@pytest.mark.parametrize("direct", ["always", "never"])
@pytest.mark.parametrize("strategy", ["hash", "merge"])
def test_a_spill_gives_every_row_or_says_that_its_folder_is_full(tenon, strategy, direct):
    ids = [i * 7919 % 100_000 for i in range(100_000)]
    tenon.write("a.csv", "id,v\n" + "".join(f"{i},{i:0200}\n" for i in ids))
    sizes = f"operator_bytes=4000000,cache_bytes=1,direct_spill={direct}"
    join = ["join", "a.csv", "a.csv", "--on", "id", "--using", strategy, "--threads", 1, "--tune", sizes]
    assert sorted(tenon(*join).lines[1:]) == sorted(f"{i},{i:0200},{i:0200}" for i in ids)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9 << 20, 9 << 20))

    assert "choose another with --temp-dir" in tenon(*join, status=2, preexec_fn=limit_files).err


def test_direct_spills_leave_the_job_its_descriptors(tenon):
    tenon.write("a.csv", "id,v\n" + "".join(f"{i},{i:0200}\n" for i in range(100_000)))

    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (36, 36))

    sizes = ["--threads", 8, "--memory", "512M", "--tune", "operator_bytes=8000000,cache_bytes=1,direct_spill=always"]
    result = tenon("join", "a.csv", "a.csv", "--on", "id", "--using", "hash", *sizes, preexec_fn=limit_descriptors)
    assert len(result.lines) == 100_001


@pytest.mark.parametrize("budget", [600_000, 1_200_000, 2_400_000, 4_800_000, 9_600_000])
def test_explain_names_the_strategy_that_runs(tenon, budget):
    tenon.write("a.csv", "id,v\n" + "".join(f"{i:05},{i:030}\n" for i in range(20_000)))
    join = [
        "join",
        "a.csv",
        "a.csv",
        "--on",
        "id",
        "-o",
        "@x",
        "--tune",
        f"operator_bytes={budget},spill_block_bytes=1024",
    ]
    strategy = re.search(r"strategy: (\w+)", tenon(*join, "--explain").out)[1]
    assert not (tenon.folder / ".tenon").exists()
    assert f"by a {strategy} join" in tenon(*join).err


def test_explain_needs_no_input_and_leaves_a_pipe_unread(tenon):
    assert "scan nope" in tenon("-e", "a = LOAD 'nope' AS (x); EXPLAIN a;").out
    assert tenon("-e", "a = LOAD '/dev/stdin' AS (x); EXPLAIN a; DUMP a;", stdin="1\n").lines[-1] == "(1)"


def test_a_job_whose_buffers_cannot_fit_is_refused_with_a_limit_that_works(tenon):
    tenon.write("a.csv", "id,v\n1,a\n")
    join = [
        "join",
        "a.csv",
        "a.csv",
        "--on",
        "id",
        "-o",
        "o.xz",
        "--left-unmatched",
        "l.xz",
        "--right-unmatched",
        "r.xz",
    ]
    refusal = tenon(*join, "--memory", "64M", "--threads", "2", status=2).err
    assert not (tenon.folder / "o.xz").exists()
    tenon(*join, "--memory", re.search(r"raise --memory to (\w+)", refusal)[1], "--threads", "2")
