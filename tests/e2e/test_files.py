"""Users' files: one version of each input, globs, codecs, and outputs that are durable and read back whole."""

import bz2
import csv
import io
import itertools
import os
import random
import subprocess
import time
import zlib

import pytest
from conftest import PROGRAM


def numbered(tag, count):
    return "id,v\n" + "".join(f"{i:07},{tag}{0:029}\n" for i in range(count))


def join_while(tenon, change):
    """Join a large file, and call `change` with its path while the job is held up by its reader."""
    path = tenon.write("a.csv", numbered("old", 150_000))
    tenon.write("b.csv", "id,w\n1,x\n")
    command = [PROGRAM, "join", "a.csv", "b.csv", "--on", "id", "--left", "--threads", "1"]
    with subprocess.Popen(command, cwd=tenon.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as job:
        first = job.stdout.read(1)
        change(path)
        out, err = job.communicate()
    return job.returncode, (first + out).decode(), err.decode()


@pytest.mark.parametrize("count", [10, 150_000, 200_000])
def test_an_input_that_is_rewritten_fails_the_job(tenon, count):
    status, out, err = join_while(tenon, lambda path: path.write_text(numbered("new", count)))
    assert status == 2 and "'a.csv' changed while it was being read" in err
    assert "new" not in out


def test_an_input_that_grows_is_read_to_its_first_size(tenon):
    def append(path):
        with path.open("a") as file:
            file.write("9999999,new\n")

    status, out, _ = join_while(tenon, append)
    assert status == 0 and out.count("\n") == 150_001 and "new" not in out


def test_a_glob_takes_what_the_shell_takes_but_markers(tenon):
    for name in ["_default.csv", "north.csv", ".kept", "../outside"]:
        tenon.write(f"f/{name}", f"id,v\n1,{name}\n")
    tenon.write("f/_SUCCESS", "")
    tenon.write("f/.north.csv.crc", b"crc\0")
    tenon.write("b.csv", "id\n1\n")
    assert sorted(tenon("join", "f/*", "b.csv", "--on", "id").lines[1:]) == ["1,_default.csv", "1,north.csv"]
    assert tenon("join", "f/.*", "b.csv", "--on", "id").lines[1:] == ["1,.kept"]
    assert tenon("run", "-e", "a = LOAD 'f/*'; DUMP a;").lines == ["(id,v)", "(1,north.csv)"]


def test_an_unknown_scheme_is_named(tenon):
    tenon.write("b.csv", "id\n1\n")
    assert "nosuch:// is not supported" in tenon("join", "nosuch://x/a.csv", "b.csv", "--on", "id", status=2).err


def test_standard_streams_that_do_not_block(tenon):
    tenon.write("b.csv", "id\n1\n")
    text = numbered("old", 60_000).encode()
    source, feed = os.pipe()
    drain, result = os.pipe()
    os.set_blocking(source, False)
    os.set_blocking(result, False)
    command = [PROGRAM, "join", "-", "b.csv", "--on", "id", "--anti", "--keep-order", "-q"]
    with subprocess.Popen(command, cwd=tenon.folder, stdin=source, stdout=result) as job:
        os.close(source)
        os.close(result)
        with subprocess.Popen(["sh", "-c", "sleep 0.6; cat >out"], cwd=tenon.folder, stdin=drain):
            os.close(drain)
            time.sleep(0.3)
            with open(feed, "wb") as pipe:
                pipe.write(text)
    assert job.returncode == 0 and (tenon.folder / "out").read_bytes() == text


@pytest.mark.parametrize("kind", ["die", "fail"])
@pytest.mark.parametrize("front_end", ["join", "run"])
def test_an_output_is_durable_before_it_is_visible(tenon, shim, front_end, kind):
    tenon.write("a.csv", "id\n1\n")
    for at in itertools.count(1):
        root, shadow = tenon.folder.resolve() / f"disk{at}", tenon.folder / f"shadow{at}"
        root.mkdir()
        shadow.mkdir()
        if front_end == "join":
            output = root / "out"
            words = ["a.csv", "a.csv", "--on", "id", "-o", output, "--left-unmatched", root / "side"]
        else:
            output = root / "new/folders/out"
            words = ["-e", f"a = LOAD 'a.csv' AS (id); STORE a INTO '{output}' USING PigStorage(',', '-schema');"]
        faults = {"FAULT_ROOT": root, "FAULT_SHADOW": shadow, "FAULT_KIND": kind, "FAULT_AT": str(at)}
        env = {**os.environ, **faults, "LD_PRELOAD": shim, "ASAN_OPTIONS": "verify_asan_link_order=0"}
        status = tenon(front_end, *words, status=None, env=env).status
        if output.exists():
            files = list(output.iterdir()) if output.is_dir() else [output]
            assert len(files) == (4 if output.is_dir() else 1)
            assert all((shadow / str(file.stat().st_ino)).read_bytes() == file.read_bytes() for file in files)
        assert kind == "die" or not list(root.rglob(".tenon-*"))
        if not (shadow / "met").exists():
            break
    assert status == 0 and at > 3
    for path in root.rglob("[!.]*"):
        assert f" {path.name}\n" in (shadow / str(path.parent.stat().st_ino)).read_text()


def test_deflate_is_read_by_both_front_ends(tenon):
    tenon.write("in/part-r-00000.deflate", zlib.compress(b"id\tv\n1\ta\n") + zlib.compress(b"2\tb\n"))
    assert tenon("run", "-e", "a = LOAD 'in'; DUMP a;").lines == ["(id,v)", "(1,a)", "(2,b)"]
    tenon("join", "in", "in", "--on", "id", "--semi", "--keep-order", "-o", "out.tsv.deflate")
    assert zlib.decompress((tenon.folder / "out.tsv.deflate").read_bytes()) == b"id\tv\n1\ta\n2\tb\n"
    tenon.write("cut.deflate", zlib.compress(b"1\ta\n" * 100)[:-6])
    assert "cut off" in tenon("run", "-e", "a = LOAD 'cut.deflate'; DUMP a;", status=2).err


@pytest.mark.parametrize(
    ("name", "start", "codec"),
    [
        ("part.snappy", b"\0\0\0\4\0\0\0\6\4\x0c", "snappy"),
        ("part.lz4", b"\0\0\0\4\0\0\0\5\x40", "lz4"),
        ("part.lzo_deflate", b"\0\0\0\4\0\0\0\x08\x15", "lzo"),
        ("part.lzo", b"", "lzo"),
        ("unnamed", b"\x04\x22\x4d\x18", "lz4"),
    ],
)
def test_other_codecs_are_refused_by_name(tenon, name, start, codec):
    tenon.write(name, start + b"1\ta\n")
    for words in [("run", "-e", f"a = LOAD '{name}'; DUMP a;"), ("join", name, name, "--on", "1")]:
        assert f"compressed with {codec}" in tenon(*words, status=2).err


def test_an_output_is_never_named_for_a_codec_that_it_lacks(tenon):
    tenon.write("b.csv", "id\n1\n")
    assert "cannot compress with lz4" in tenon("join", "b.csv", "b.csv", "--on", "id", "-o", "o.lz4", status=2).err
    tenon("run", "-e", "a = LOAD 'b.csv'; STORE a INTO 'o.lz4'; STORE a INTO 'o.bz';")
    assert (tenon.folder / "o.lz4/part-m-00000").read_text() == "id\n1\n"
    assert bz2.decompress((tenon.folder / "o.bz/part-m-00000.bz2").read_bytes()) == b"id\n1\n"


@pytest.mark.parametrize("flags", [[], ["--output-delimiter", ";"], ["--output-delimiter", "tab", "--quote"]])
@pytest.mark.parametrize("columns", ["a", "a,b", "c,a", "a,b,c"])
def test_blank_rows_read_back(tenon, columns, flags):
    choose = random.Random(1).choice
    rows = [{"id": str(i)} | {name: choose(["", "", " ", "\t", ",", "x"]) for name in "abc"} for i in range(200)]
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "a", "b", "c"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    tenon.write("a.csv", text.getvalue())
    tenon("join", "a.csv", "a.csv", "--on", "id", "--semi", "--keep-order", "--select", columns, "-o", "out", *flags)
    tenon.write("none.csv", "a\nnone\n")
    back = tenon("join", "out", "none.csv", "--on", "a", "--anti", "--keep-order", "--format", "csv").out
    assert list(csv.reader(io.StringIO(back)))[1:] == [[row[name] for name in columns.split(",")] for row in rows]


def test_a_single_name_is_not_taken_for_several(tenon):
    tenon.write("a.csv", "id,x;y\n1,p;q\n")
    assert tenon("join", "a.csv", "a.csv", "--on", "id", "--semi", "--select", "x;y").out == '"x;y"\np;q\n'


def test_blank_rows_in_unquoted_text_are_counted(tenon):
    tenon.write("a.csv", "id,v,w\n1,,\n2,x,\n3, ,\n")
    result = tenon("join", "a.csv", "a.csv", "--on", "id", "--semi", "--select", "v,w", "-o", "out.tsv")
    assert "2 empty rows written" in result.err and "--quote" in result.err


@pytest.mark.parametrize(
    ("load", "store", "count"),
    [
        ("'in' AS (k, a, b)", "PigStorage(',')", 3),
        ("'in' AS (k:int, a:chararray, b:chararray)", "PigStorage(',')", 3),
        ("'in'", "PigStorage(',')", 3),
        ("'in' USING TextLoader()", "PigStorage()", 3),
        ("'r' USING TenonStorage()", "PigStorage()", 2),
        ("'r' USING TenonStorage()", "CSVExcelStorage()", 2),
        ("'r' USING TenonStorage()", "CSVExcelStorage(',', 'YES_MULTILINE')", 0),
        ("'in' AS (k, a, b)", "PigStorage()", 0),
        ("'in'", "PigStorage()", 0),
        ("'in'", "PigDump()", 0),
    ],
)
def test_values_that_pig_storage_cannot_escape_are_counted(tenon, load, store, count):
    tenon.write("in", '1\ta,b,c\td,e\n2\t"q"\tf\n3\t\tg,\n')
    tenon("load", "r", "-", "--key", "k", stdin='k,a,b\n1,"a\nb","c\r\nd"\n2,e,f\n')
    err = tenon("run", "-e", f"a = LOAD {load}; STORE a INTO 'out' USING {store};").err
    assert f"{count} values written with the delimiter" in err if count else "unescaped" not in err


def store_file(tenon, name, flags="", status=0, rows="JOIN a BY id, b BY id"):
    tenon.write("a", "1\t=x,y\t2.5\n")
    load = "LOAD 'a' AS (id:int, s:chararray, n:double)"
    script = f"a = {load}; b = {load}; r = {rows}; STORE r INTO '{name}' USING TenonFile('{flags}');"
    result = tenon("run", "-e", script, status=status)
    return (tenon.folder / name).read_text() if status == 0 else result.err


def test_tenon_file_stores_one_file_by_the_command_lines_rules(tenon):
    assert store_file(tenon, "r.csv") == 'id,s,n,id_2,s_2,n_2\n1,"=x,y",2.5,1,"=x,y",2.5\n'
    assert store_file(tenon, "r.csv", rows="FILTER a BY id < 0") == "id,s,n\n"
    assert store_file(tenon, "r.tsv", rows="FOREACH a GENERATE s, id + 1") == "s\tc2\n=x,y\t2\n"
    assert store_file(tenon, "r.jsonl", rows="LIMIT a 1") == '{"id":1,"s":"=x,y","n":2.5}\n'
    assert store_file(tenon, "r", "-d; --no-header --escape-formulas", rows="LIMIT a 1") == "1;'=x,y;2.5\n"
    nested = store_file(tenon, "r.csv", rows="GROUP a BY id")
    assert list(csv.reader(io.StringIO(nested))) == [["group", "a"], ["1", '[{"id":1,"s":"=x,y","n":2.5}]']]


def test_tenon_file_refuses_what_the_command_line_refuses(tenon):
    assert "cannot write .sqlite" in store_file(tenon, "r.sqlite", status=2)
    assert "not a flag for writing" in store_file(tenon, "r.csv", "--pad", status=2)
    assert "needs a relation with a schema" in store_file(tenon, "r.csv", status=2, rows="LOAD 'a'")


def test_tenon_file_stores_into_a_pipe(tenon):
    tenon.write("a", "1\n")
    os.mkfifo(tenon.folder / "pipe")
    with subprocess.Popen(["cat", "pipe"], cwd=tenon.folder, stdout=subprocess.PIPE) as reader:
        tenon("run", "-e", "a = LOAD 'a' AS (id); STORE a INTO 'pipe' USING TenonFile();")
        assert reader.stdout.read() == b"id\n1\n"


def test_a_store_has_its_own_delimiter_byte_and_line_ends(tenon):
    tenon.write("in", "1,a\nb;2,c;")
    script = """SET textinputformat.record.delimiter ';'; a = LOAD 'in' USING PigStorage(',') AS (k, v);
        STORE a INTO 'high' USING PigStorage('\\u00FE'); STORE a INTO 'same' USING PigStorage(',');"""
    assert tenon("run", "-e", script).err.count("1 value written with the delimiter") == 2
    assert (tenon.folder / "high/part-m-00000").read_bytes() == b"1\xfea\nb\n2\xfec\n"


def test_a_table_holds_no_large_cell(tenon):
    tenon.write("a.csv", "id,v\n" + "".join(f"{i},{chr(1) * 1_000_000}\n" for i in range(2)))
    join = ["join", "a.csv", "a.csv", "--on", "id", "--memory", "64M", "--threads", "1"]
    assert tenon.peak_mib(*join, "--format", "table") < tenon.peak_mib(*join) + 4


def test_a_table_shows_every_character_of_a_long_cell(tenon):
    tenon.write("a.csv", "id,v\n1,x" + "\u20ac\1" * 5000 + "\n")
    lines = tenon("join", "a.csv", "a.csv", "--on", "id", "--semi", "--format", "table").lines
    assert lines[2] == " 1  x" + "\u20ac\\x01" * 5000


def test_many_compressed_stores_share_one_limit(tenon):
    tenon.write("in", "1\ta\n" * 1000)
    stores = "".join(f"STORE a INTO 'out{i}.xz';" for i in range(256))
    assert tenon.peak_mib("run", "--memory", "64M", "-e", f"a = LOAD 'in'; {stores}") < 64
