"""Where rows go, in what form, and that a file appears whole or not at all."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import pty
import resource
import stat
import subprocess
import tty

import pytest
from conftest import PROGRAM

JOIN = ["join", "a.csv", "b.csv", "--on", "id", "--sorted"]
JOINED = "id,name,n\n1,Zoë,007\n2,,1.50\n"
AWKWARD = ["a,b", 'say "hi"', "two\nlines", "tab\there", "cr\rhere", "back\\slash", "\x1b[31m", "\u0085", " x "]


@pytest.fixture(autouse=True)
def inputs(tenon):
    tenon.write("a.csv", "id,name\n1,Zoë\n2,\n")
    tenon.write("b.csv", "id,n\n1,007\n2,1.50\n")


def write_values(tenon, values):
    text = io.StringIO()
    csv.writer(text).writerows([["id", "name"], *(["1", value] for value in values)])
    tenon.write("a.csv", text.getvalue())


def contents(tenon, name):
    return (tenon.folder / name).read_bytes().decode()


def on_terminal(tenon, *arguments, **environment):
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | environment
    with subprocess.Popen([PROGRAM, *arguments, "--quiet"], cwd=tenon.folder, stdout=theirs, env=env):
        os.close(theirs)
        shown = b""
        try:
            while piece := os.read(ours, 65536):
                shown += piece
        except OSError:  # how a terminal says that its other end has closed
            pass
    os.close(ours)
    return shown.decode().splitlines()


@pytest.mark.parametrize(
    ("left", "flags", "delimiter"),
    [
        (";", [], ";"),
        (";", ["-o", "out.csv"], ";"),
        (";", ["--format", "csv"], ","),
        (",", ["-o", "out.TSV"], "\t"),
        ("\t", [], "\t"),
        ("\t", ["-o", "out.csv"], ","),
        (",", ["--output-delimiter", "bar"], "|"),
    ],
)
def test_the_delimiter_is_the_left_inputs_unless_another_is_asked_for(tenon, left, flags, delimiter):
    tenon.write("a.csv", "id,name\r\n1,Zoë\r\n2,\r\n".replace(",", left))
    result = tenon(*JOIN, *flags)
    assert (contents(tenon, flags[1]) if "-o" in flags else result.out) == JOINED.replace(",", delimiter)


def test_the_header(tenon):
    assert tenon(*JOIN, "--anti").out == "id,name\n"
    assert tenon(*JOIN, "--no-output-header").lines == JOINED.splitlines()[1:]


def test_json_lines_hold_text_unless_a_type_is_declared(tenon):
    tenon(*JOIN, "-o", "out.jsonl")
    assert contents(tenon, "out.jsonl") == '{"id":"1","name":"Zoë","n":"007"}\n{"id":"2","name":null,"n":"1.50"}\n'
    assert tenon(*JOIN, "--format", "jsonl", "--types", "n:decimal").lines[1] == '{"id":"2","name":null,"n":1.50}'
    tenon.write("b.csv", "id,n,day,ok\n1,nan,31 Jan 2024,Y\n")
    typed = tenon(*JOIN, "--format", "jsonl", "--types", "n:double,day:date,ok:boolean").out
    assert json.loads(typed) == {"id": "1", "name": "Zoë", "n": "NaN", "day": "2024-01-31", "ok": True}


@pytest.mark.parametrize("flags", [["-o", "out.csv"], ["-o", "out.tsv", "--quote"], ["-o", "out.csv.zst"]])
def test_awkward_values_read_back_the_same(tenon, flags):
    write_values(tenon, AWKWARD)
    tenon(*JOIN, *flags)
    rows = tenon("join", flags[1], "b.csv", "--on", "id", "--semi", "--format", "jsonl").out.split("\n")[:-1]
    assert sorted(json.loads(row)["name"] for row in rows) == sorted(AWKWARD)


@pytest.mark.parametrize("value", ["tab\there", "two\nlines"])
def test_unquoted_tsv_refuses_what_it_cannot_hold(tenon, value):
    write_values(tenon, [value])
    assert "--quote" in tenon(*JOIN, "-o", "out.tsv", status=2).err
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv"]
    assert tenon(*JOIN, "--format", "tsv", "--quote").out == f'"id"\t"name"\t"n"\n1\t"{value}"\t007\n'


@pytest.mark.parametrize(("kind", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_output(tenon, kind, module):
    values = [os.urandom(40).hex() for _ in range(5000)]
    write_values(tenon, values)
    tenon(*JOIN, "-o", f"out.tsv.{kind}")
    lines = module.decompress((tenon.folder / f"out.tsv.{kind}").read_bytes()).decode().splitlines()
    assert lines[0] == "id\tname\tn"
    assert sorted(lines[1:]) == sorted(f"1\t{value}\t007" for value in values)


def test_formulas_are_escaped_on_request(tenon):
    write_values(tenon, ["=1+1", "@x", "-1.5", "-cmd"])
    assert sorted(tenon(*JOIN, "--select", "name").lines[1:]) == ["-1.5", "-cmd", "=1+1", "@x"]
    escaped = tenon(*JOIN, "--select", "name", "--escape-formulas")
    assert sorted(escaped.lines[1:]) == ["'-cmd", "'=1+1", "'@x", "-1.5"]


def test_a_failure_leaves_the_old_file(tenon):
    tenon.write("out.csv", "old")
    tenon.write("a.csv", "id,name\n" + "1,x\n" * 100_000)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # noqa: E731
    assert "out.csv" in tenon(*JOIN, "-o", "out.csv", "--rejects", "bad.csv", status=2, preexec_fn=limit).err
    assert contents(tenon, "out.csv") == "old"
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv", "out.csv"]


def test_a_killed_job_leaves_nothing(tenon):
    command = [PROGRAM, "join", "-", "b.csv", "--on", "id", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=tenon.folder, stdin=subprocess.PIPE) as job:
        job.stdin.write(b"id,name\n" + (b"1," + b"x" * 998 + b"\n") * 8000)  # more than the pipe and the read-ahead
        job.stdin.flush()
        job.kill()
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv"]


def test_a_replaced_file_keeps_its_mode_and_may_be_an_input(tenon):
    (tenon.folder / "a.csv").chmod(0o640)
    tenon(*JOIN, "-o", "a.csv")
    assert contents(tenon, "a.csv") == JOINED
    assert stat.S_IMODE((tenon.folder / "a.csv").stat().st_mode) == 0o640
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv"]


def test_a_link_is_written_through(tenon):
    (tenon.folder / "sub").mkdir()
    (tenon.folder / "sub/link.csv").symlink_to("../real.csv")
    for _ in ("dangling", "existing"):
        tenon(*JOIN, "-o", "sub/link.csv")
        assert (tenon.folder / "sub/link.csv").is_symlink()
        assert contents(tenon, "real.csv") == JOINED


def test_pipes_and_devices_are_written_directly(tenon):
    os.mkfifo(tenon.folder / "pipe")
    reader = os.open(tenon.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    tenon(*JOIN, "-o", "pipe")
    assert os.read(reader, 1000).decode() == JOINED
    os.close(reader)
    assert tenon(*JOIN, "-o", "/dev/stdout").out == JOINED
    assert "No space left" in tenon(*JOIN, "-o", "/dev/full", status=2).err
    with open(tenon.write("log", "before\n"), "ab") as log:
        subprocess.run([PROGRAM, *JOIN, "-o", "/dev/stdout"], cwd=tenon.folder, stdout=log, check=True)
    assert contents(tenon, "log") == "before\n" + JOINED


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "nowhere/out.csv"], "nowhere/out.csv"),
        (["-o", "out.xls"], "cannot write .xls"),
        (["-o", "."], "Is a directory"),
        (["-o", "out.csv", "--rejects", "./out.csv"], "a file of its own"),
        (["--left-rejects", "-"], "both write to standard output"),
        (["-o", "out.csv", "--rejects", "/dev/full"], "No space left"),
        (["-o", "@out", "--format", "tsv"], "goes to a file"),
    ],
)
def test_impossible_outputs(tenon, flags, cause):
    assert cause in tenon(*JOIN, *flags, status=2).err
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv"]


def test_a_terminal_gets_an_aligned_table(tenon):
    tenon.write("a.csv", 'id,name\n1,東京\n2,"\x1b[2J\n"\n')
    assert on_terminal(tenon, *JOIN) == [
        "id  name          n",
        "--  ---------  ----",
        " 1  東京        007",
        " 2  \\x1b[2J\\n  1.50",
    ]


def test_a_late_wide_value_is_not_cut(tenon):
    write_values(tenon, ["x"] * 1500 + ["a longer value"])
    table = tenon("join", "a.csv", "b.csv", "--on", "id", "--keep-order", "--format", "table").lines
    assert len(table) == 1503
    assert table[-2:] == [" 1  x     007", " 1  a longer value  007"]


def test_colour_is_for_terminals_that_want_it(tenon):
    tenon.write("new.csv", "id,name\n1,Zoë\n3,Al\n")
    diff = ["diff", "a.csv", "new.csv", "--on", "id"]
    assert on_terminal(tenon, *diff)[2:] == ["\x1b[31mremoved   2\x1b[0m", "\x1b[32madded     3  Al\x1b[0m"]
    assert on_terminal(tenon, *diff, NO_COLOR="1")[2:] == ["removed   2", "added     3  Al"]


@pytest.mark.parametrize("name", ["out.csv", "out.csv.zst"])
def test_an_output_with_no_room_names_its_folder(tenon, name):
    result = tenon(*JOIN, "-o", name, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8)))
    assert f"'{name}': File too large" in result.err and f"'{tenon.folder.resolve()}'" in result.err
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv"]


def test_a_closed_pipe_is_an_error_only_if_it_costs_the_result(tenon):
    reader, writer = os.pipe()
    os.close(reader)
    pipe = f"/dev/fd/{writer}"
    assert tenon(*JOIN, "-o", pipe, "--stats", "s.json", pass_fds=[writer]).err == ""
    for flag in ("--left-unmatched", "--stats", "--rejects"):
        assert "'out.csv' was not written" in tenon(*JOIN, "-o", "out.csv", flag, pipe, status=2, pass_fds=[writer]).err
    rehearsal = [PROGRAM, *JOIN, "-o", "out.csv", "--dry-run"]
    assert subprocess.run(rehearsal, cwd=tenon.folder, stdout=writer, check=False).returncode == 0
    assert sorted(os.listdir(tenon.folder)) == ["a.csv", "b.csv"]
    load = ["load", "a", "a.csv", "--key", "id", "--rejects", pipe]
    assert "'@a' was not written" in tenon(*load, status=2, pass_fds=[writer]).err
    os.close(writer)


def test_a_name_with_a_leading_space_does_not_change_how_values_read_back(tenon):
    tenon.write("a.csv", 'id," v"\n1, x\n')
    tenon("join", "a.csv", "a.csv", "--on", "id", "--semi", "-o", "b.csv")
    assert tenon("join", "b.csv", "b.csv", "--on", "id", "--semi").lines == ['id," v"', "1, x"]


@pytest.mark.parametrize(
    "words",
    [
        ["export", "@a", "-o"],
        ["get", "@a", "1", "-o"],
        ["diff", "a.csv", "b.csv", "-o"],
        ["load", "b", "b.csv", "--key", "id", "--rejects"],
        ["bench", "a.csv", "b.csv", "--on", "id", "--html"],
    ],
)
def test_a_relation_is_not_taken_for_the_name_of_a_file(tenon, words):
    tenon("load", "a", "a.csv", "--key", "id")
    assert "say ./@copy" in tenon(*words, "@copy", status=2).err
    assert not (tenon.folder / "@copy").exists()
