"""What surrounds the language: flags, parameters, macros, STOREs, paths, file commands and the store."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM

LOAD = "A = LOAD 'in' AS (k:int, s:chararray);\n"
ROWS = ["(1,a)", "(2,b)"]
EXAMPLES = Path(__file__).resolve().parents[2] / "datasets" / "pig"


@pytest.fixture
def pig(tenon):
    tenon.write("in", "1\ta\n2\tb\n")

    def script(text, *flags, **options):
        tenon.write("s.pig", text)
        return tenon("-x", "local", *flags, "s.pig", **options)

    return script


def stored(folder):
    assert (folder / "_SUCCESS").exists()
    return "".join(part.read_text() for part in sorted(folder.glob("part*")))


def constant(text):
    return f"{LOAD}B = LIMIT A 1; C = FOREACH B GENERATE {text}; DUMP C;"


@pytest.mark.parametrize(
    "words",
    [["s.pig"], ["run", "s.pig"], ["-f", "s.pig"], ["-Dmapred.x=1", "-4", "log", "-x", "tez_local", "s.pig"], ["-"]],
)
def test_ways_to_name_a_script(tenon, pig, words):
    pig(LOAD + "DUMP A")
    assert tenon(*words, stdin=LOAD + "DUMP A").lines == ROWS


def test_text_after_e_needs_no_quoting(tenon, pig):
    assert tenon("-e", "cat", "in").out == "1\ta\n2\tb\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_scripts_as_editors_save_them(pig, line_end):
    text = "\ufeff#!/usr/bin/pig\n%default n 1 -- it's $few\n" + LOAD + "B = FILTER A BY k > $n;\nDUMP B\n"
    assert pig(text.replace("\n", line_end)).lines == ["(2,b)"]
    assert pig((text + "DUMP Z\n").replace("\n", line_end), status=2).err.startswith("s.pig:6:6:")


def test_utf16_is_named(pig):
    assert "UTF-16" in pig(LOAD.encode("utf-16"), status=2).err


def test_check_runs_nothing(tenon, pig):
    script = f"%declare x `touch ran`\n{LOAD}STORE A INTO 'out$x'; rmf in; DUMP A; DESCRIBE A;"
    result = pig(script, "-check")
    assert (result.out, result.err) == ("", "s.pig syntax OK\n")
    assert sorted(path.name for path in tenon.folder.iterdir()) == ["in", "s.pig"]
    assert "'z'" in pig(LOAD + "B = ORDER A BY z;", "-check", status=2).err


def test_dryrun_writes_scripts_that_run(tenon, pig):
    macro = "DEFINE big(r) RETURNS o { t = FILTER $r BY k > $n; $o = FOREACH t GENERATE s; };\n"
    assert pig(macro + LOAD + "B = big(A); STORE B INTO 'o$n'; DUMP B", "-dryrun", "-p", "n=1").out == ""
    assert not (tenon.folder / "o1").exists()
    assert "INTO 'o1'" in (tenon.folder / "s.pig.substituted").read_text()
    assert "macro_big_t_0 = FILTER A BY k > 1;" in (tenon.folder / "s.pig.expanded").read_text()
    assert tenon("run", "s.pig.expanded").lines == ["(b)"]


def test_explain_prints_plans_and_stores_nothing(tenon, pig):
    script = LOAD + "B = A; J = JOIN A BY k, B BY k USING 'replicated'; STORE J INTO 'out';"
    assert "replicated" in pig(script, "--explain").out.lower()
    assert "replicated" in tenon("-e", "explain -script s.pig").out.lower()
    assert not (tenon.folder / "out").exists()
    assert "replicated" in pig(script + "EXPLAIN J;").out.lower()


def test_a_small_limit_shortens_a_sort_unless_the_rows_are_stored_in_order(pig):
    top = "O = ORDER A BY k{}; L = LIMIT O 1; EXPLAIN L; DUMP L"
    pig(LOAD + "STORE A INTO 'kept' USING TenonStorage('k');")
    kept = "A = LOAD 'kept' USING TenonStorage();"
    for load, direction, plan, row in [
        (LOAD, "", "cannot be among the first 1", "(1,a)"),
        (kept, " DESC", "cannot be among the first 1", "(2,b)"),
        (kept, "", "stored in key order", "(1,a)"),
    ]:
        result = pig(load + top.format(direction))
        assert plan in result.out
        assert result.lines[-1] == row


def test_parameters(tenon, pig):
    tenon.write("params", "# a comment\r\nbase = 'it is' # another\r\nlong = $base so\r\n")
    script = "%declare n 10;\n%declare RE '\\\\d'\n" + constant("'$long', $n, '\\$n ${n}th', '$RE', $column")
    assert pig(script, "-m", "params", "-p", "column=\\$1").lines == ["(it is so,10,$n 10th,\\d,a)"]


def test_backticks_of_the_author_run(pig):
    script = "%declare day `echo $prefix-01 | tr a-z A-Z`\n%default prefix `false`\n" + constant("'$day'")
    assert pig(script, "-p", "prefix=jan").lines == ["(JAN-01)"]
    assert "failed" in pig("%declare x `false`", status=2).err


@pytest.mark.parametrize(
    "script, value",
    [
        ("%declare x `bash -c \"echo '$p'\"`", "a'; touch 'ran"),
        ("%declare x `$p`", "touch ran"),
        ("%declare x `sh -c '$p'`", "touch ran"),
        ("%declare x `env $p`", "touch ran"),
        ("%declare x `A=1 $p`", "touch ran"),
        ("%declare x `bash -ec '$p'`", "touch ran"),
        ("%declare x `if true; then $p; fi`", "touch ran"),
        ("%declare x `/usr/bin/$p`", "touch ran"),
        ("%declare x `echo $p | sh`", "touch ran"),
        ("%declare x `$(echo $p)`", "touch ran"),
        ("%declare x `echo a | sed '$p'`", "e touch ran"),
        ("A = LOAD '$p';", "in'; exec other; B = LOAD 'in"),
        ("A = LOAD '$p';", "in'; IMPORT 'other'; B = LOAD 'in"),
        ("%declare d `cat data`\n%declare x `eval $d`", "unused"),
        ("$p", "%declare x `touch ran`"),
        ("$p", "sh touch ran"),
        ("$p m();", "DEFINE m() RETURNS void { %declare x `touch ran` };"),
    ],
)
def test_foreign_text_never_runs(tenon, pig, script, value):
    tenon.write("data", "a; touch ran")
    tenon.write("other", "%declare x `touch ran`")
    pig(script, "-p", f"p={value}", status=2)
    assert not (tenon.folder / "ran").exists()


@pytest.mark.parametrize(
    "command",
    ["date -d '$p -1 day' +%Y%m%d", "bash -c \"date -d '$p -1 day' +%F\" | sed s/-//g", "sh before.sh $p"],
)
def test_foreign_text_may_be_an_argument(tenon, pig, command):
    tenon.write("before.sh", 'date -d "$1 -1 day" +%Y%m%d')
    tenon.write("inner.pig", f"%declare day `{command}`\n" + constant("'$day'"))
    assert pig("exec $script", "-p", "p=2024-03-01", "-p", "script=inner.pig").lines == ["(20240229)"]


def test_foreign_text_is_one_word(tenon, pig):
    tenon.write("data", "b; touch ran")
    script = "%declare d `cat data`\n%declare q '$p $d'\n%declare x `printf '<%s>' $q`\n" + constant("'$x'")
    assert pig(script, "-p", "p=$(touch ran)").lines == ["(<$(touch ran)><b; touch ran>)"]


def test_blanks_round_a_path_do_not_count(tenon, pig):
    script = "A = LOAD ' in '; STORE A INTO ' hdfs://localhost:9000/one/ '; STORE A INTO ' two ';"
    pig(script, "--mount", "hdfs://localhost:9000=.")
    assert stored(tenon.folder / "one") == stored(tenon.folder / "two") == "1\ta\n2\tb\n"


def test_a_failed_assertion_gives_its_message(pig):
    err = pig(LOAD + "ASSERT A BY k > 1, 'too small'; DUMP A;", status=2).err
    assert err.startswith("s.pig:2:13: error: assertion violated: too small\n")


def test_an_alias_in_parentheses_and_illustrate(pig):
    assert pig(LOAD + "Dump(A);").lines == ROWS
    assert pig(LOAD + "ILLUSTRATE A;").lines == ["A: {k: int,s: chararray}", *ROWS]


def test_backticks_in_a_parameter_are_text(tenon, pig):
    assert pig("%declare q $p\n" + constant("'$q'"), "-p", "p=`touch ran`").lines == ["(`touch ran`)"]
    assert not (tenon.folder / "ran").exists()


def test_macros(tenon, pig):
    tenon.write("lib/one.macro", "IMPORT 'two.macro';\nDEFINE keep(r, to) RETURNS void { STORE $r INTO '$to'; }")
    tenon.write(
        "lib/two.macro",
        "IMPORT 'one.macro';\nDEFINE pair(r) RETURNS o {\n t = FILTER $r BY s != '}';\n $o = JOIN $r BY k, t BY k; }",
    )
    script = "SET pig.import.search.path 'lib';\nIMPORT 'one.macro';" + LOAD + "t = LIMIT A 1; J = pair(A);"
    result = pig(script + "keep(J, 'out'); DESCRIBE J; DUMP t;")
    schema = "J: {A::k: int,A::s: chararray,macro_pair_t_0::k: int,macro_pair_t_0::s: chararray}"
    assert result.lines == [schema, "(1,a)"]
    assert sorted(stored(tenon.folder / "out").splitlines()) == ["1\ta\t1\ta", "2\tb\t2\tb"]

    err = pig(script + "\nK = pair(J);", status=2).err
    assert err.startswith("lib/two.macro:3:")
    assert "in the macro 'pair', called at s.pig:4:5" in err
    assert "takes 1 argument, not 0" in pig(script + "K = pair();", status=2).err
    assert "calls itself" in pig("DEFINE m() RETURNS void { m(); } m();", status=2).err


def test_run_shares_aliases_and_exec_does_not(tenon, pig):
    tenon.write("part.pig", "B = FILTER A BY k == $k;")
    assert pig(LOAD + "run -param k=2 part.pig\nDUMP B").lines == ["(2,b)"]
    assert "no relation 'A'" in pig(LOAD + "exec -param k=2 part.pig", status=2).err
    assert "circle" in pig("run s.pig", status=2).err


def test_run_keeps_what_its_script_sets(tenon, pig):
    tenon.write("settings.pig", "SET opt.multiquery false;")
    result = pig(LOAD + "run settings.pig\nset\nSTORE A INTO 'x'; STORE A INTO 'y';")
    assert result.out == "opt.multiquery=false\n"
    assert len([line for line in result.err.splitlines() if "written to" in line]) == 2


@pytest.mark.parametrize(("command", "offset"), [("run", "+05:30"), ("exec", "+01:00")])
def test_a_time_zone_outlasts_run_but_not_exec(tenon, pig, command, offset):
    tenon.write("zone.pig", "SET pig.datetime.default.tz '+05:30';")
    script = f"SET pig.datetime.default.tz '+01:00'; {command} zone.pig\n" + constant("ToDate('2024-03-01')")
    assert pig(script).lines == [f"(2024-03-01T00:00:00.000{offset})"]


def test_stores_share_their_work(tenon, pig):
    script = "A = LOAD '/dev/stdin'; B = FOREACH A GENERATE RANDOM(); STORE B INTO 'x'; STORE B INTO 'y';"
    pig(script, stdin="row\n" * 100)
    assert len(stored(tenon.folder / "x").split()) == 100
    assert stored(tenon.folder / "x") == stored(tenon.folder / "y")
    assert "an earlier statement has read it" in pig("rmf x y;" + script, "-M", stdin="row\n", status=2).err


def test_a_pipe_is_never_read_twice(pig):
    twice = "A = LOAD '/dev/stdin';\nB = LOAD '/dev/stdin'; J = JOIN A BY $0, B BY $0; DUMP J"
    assert pig(twice, stdin="x\n", status=2).err.startswith("s.pig:2:10: error: this is a pipe, and another LOAD")
    assert pig(twice.replace("B = LOAD '/dev/stdin'", "B = A"), stdin="x\n").lines == ["(x,x)"]
    listed = "A = LOAD 'in,/dev/stdin'; DUMP A; B = LOAD '/dev/stdin'; DUMP B"
    assert "an earlier statement has read it" in pig(listed, stdin="x\n", status=2).err


@pytest.mark.parametrize("name", ["/dev/stdin", "-"])
def test_a_file_on_standard_input_can_be_read_twice(tenon, name):
    script = f"A = LOAD '{name}'; DUMP A; B = LOAD '{name}'; J = JOIN A BY $0, B BY $0; DUMP J"
    with tenon.write("in", "x\n").open() as rows:
        done = subprocess.run([PROGRAM, "run", "-e", script], stdin=rows, capture_output=True, check=True)
    assert done.stdout == b"(x)\n(x,x)\n"


@pytest.mark.parametrize("printing", ["DUMP A;", "DESCRIBE A;", "cat in;", "EXPLAIN A;"])
def test_stores_outlast_the_reader_of_what_is_printed(tenon, printing):
    rows = tenon.write("in", "1\ta\n").read_text()
    reader, writer = os.pipe()
    os.close(reader)
    script = f"{LOAD}STORE A INTO 'x'; {printing} STORE A INTO 'y';"
    subprocess.run([PROGRAM, "run", "-e", script], cwd=tenon.folder, stdout=writer, check=True)
    os.close(writer)
    assert stored(tenon.folder / "x") == stored(tenon.folder / "y") == rows


def test_a_load_sees_what_the_script_stored(pig):
    script = LOAD + "STORE A INTO 'x' USING PigStorage(',', '-schema'); B = LOAD 'x' USING PigStorage(',');"
    assert pig(script + "C = FOREACH B GENERATE k * 2; STORE C INTO 'y'; D = LOAD 'y/p*'; DUMP D").lines == [
        "(2)",
        "(4)",
    ]


def test_part_files_are_named_as_pig_names_them(tenon, pig):
    pig(LOAD + "B = DISTINCT A; C = FILTER B BY k > 0; STORE A INTO 'mapped'; STORE C INTO 'reduced';")
    assert [path.name for path in sorted(tenon.folder.glob("*/part*"))] == ["part-m-00000", "part-r-00000"]


@pytest.mark.parametrize("storer", ["PigStorage(',')", "PigStorage('|')", "PigStorage(',', '-schema')"])
@pytest.mark.parametrize("loader", ["PigStorage(',')", "PigStorage(',', '-noschema')"])
def test_rows_with_no_schema_are_the_same_whether_or_not_they_are_split(tenon, pig, loader, storer):
    tenon.write("l", "\ufeff1,a,\r\n\n2\n,x\n3,|,,c")
    tenon.write("r", "x,1\ny,2,,\n,3\nz\n")
    pig(f"""L = LOAD 'l' USING {loader}; R = LOAD 'r' USING PigStorage(',');
        J = JOIN L BY $0, R BY $1; F = FILTER J BY $4 IS NULL OR $4 == 1; O = ORDER F BY $0 DESC;
        STORE O INTO 'joined' USING {storer}; STORE L INTO 'copied' USING {storer};""")
    delimiter = storer[12]
    assert stored(tenon.folder / "joined") == "3,|,,c,,3\n2,y,2,,\n1,a,,x,1\n".replace(",", delimiter)
    assert stored(tenon.folder / "copied") == "1,a,\n\n2\n,x\n3,|,,c\n".replace(",", delimiter)


def test_an_existing_output_stops_every_store_of_its_job(tenon, pig):
    tenon.write("taken/file", "mine")
    assert "taken" in pig(LOAD + "STORE A INTO 'free'; STORE A INTO 'taken';", status=2).err
    assert not (tenon.folder / "free").exists()


@pytest.mark.parametrize("flags, kept", [([], ["first", "last"]), (["-F"], ["first"])])
def test_a_failed_store(tenon, pig, flags, kept):
    script = LOAD + "B = LOAD 'gone'; STORE A INTO 'first'; STORE B INTO 'bad'; STORE A INTO 'last'; rmf in"
    assert pig(script, *flags, status=2).err.count("error:") == 1
    assert sorted(path.name for path in tenon.folder.iterdir()) == sorted([*kept, "in", "s.pig"])


def test_mounts(tenon, pig):
    tenon.write("cluster/data/in", "1\ta\n")
    script = "A = LOAD 'hdfs://localhost:9000/data/in'; STORE A INTO '/user/me/out'; cat /user/me/out"
    assert "--mount hdfs://localhost:9000=DIR" in pig(script, status=2).err
    assert pig(script, "--mount", "hdfs://localhost:9000=cluster", "--mount", "/user/me/=home").out == "1\ta\n"
    assert stored(tenon.folder / "home/out") == "1\ta\n"
    assert "--mount" in pig(script, "--mount", "hdfs://localhost:900=cluster", status=2).err
    assert pig(f"A = LOAD 'file://{tenon.folder}/in'; DUMP A").lines == ROWS


def test_file_commands(tenon, pig):
    script = """mkdir d/e
        cp in d; fs -cp in d/two
        fs -touchz d/e/flag
        mv d/two d/e/moved
        fs -getmerge d merged
        cd d
        A = LOAD 'in'; DUMP A
        fs -rm -r -f e/fl* nothing
        ls e
        pwd"""
    here = f"file:{tenon.folder}/d"
    assert pig(script).lines == [*ROWS, f"{here}/e/moved<r 1>\t8", here]
    assert (tenon.folder / "merged").read_text() == "1\ta\n2\tb\n" * 2
    assert "no file or folder" in pig("rm nothing", status=2).err
    assert "already exists" in pig("mv merged in", status=2).err
    assert "not empty" in pig("fs -rm d", status=2).err
    assert "inside itself" in pig("cp d d/e", status=2).err


def test_rmf_spares_the_current_folder(tenon, pig):
    assert "will not remove" in pig("rmf ./$out", "-p", "out=", status=2).err
    assert (tenon.folder / "in").exists()


def test_a_refused_removal_removes_nothing(tenon, pig):
    for name in ["d/a/file", "d/m/file", "d/z/file"]:
        tenon.write(name, "kept")
    assert "will not remove" in pig("cd d/m; rmf ../*", status=2).err
    assert len(list(tenon.folder.glob("d/*/file"))) == 3


def test_rmdir_removes_only_folders(tenon, pig):
    assert "'in' is not a folder" in pig("mkdir empty; fs -rmdir empty; fs -rmdir in", status=2).err
    assert sorted(path.name for path in tenon.folder.iterdir()) == ["in", "s.pig"]


def test_the_default_time_zone(pig):
    script = "SET pig.datetime.default.tz '+02:00';\n" + constant("ToDate('2020-01-01')")
    assert pig(script).lines == ["(2020-01-01T00:00:00.000+02:00)"]


def test_tenon_storage(tenon, pig):
    tenon.write("people.csv", "id,name,age\n1,Ada,36\n2,,41\n")
    tenon("load", "people", "people.csv", "--key", "id", "--types", "age:int")
    script = """P = LOAD 'people' USING TenonStorage(); DESCRIBE P;
        J = JOIN P BY id, A BY k; K = FOREACH J GENERATE k, name, age + 1 AS next, '' AS blank;
        STORE K INTO 'joined' USING TenonStorage('k'{});
        L = LOAD 'joined' USING TenonStorage(); DESCRIBE L; M = FILTER L BY blank IS NULL; DUMP M"""
    assert pig(LOAD + script.format("")).lines == [
        "P: {id: bytearray,name: bytearray,age: int}",
        "L: {k: int,name: bytearray,next: int,blank: chararray}",
        "(1,Ada,37,)",
        "(2,,42,)",
    ]
    assert tenon("get", "@joined", "2").lines == ["k,name,next,blank", "2,,42,"]
    assert "'-append', '-upsert' or '-replace'" in pig(LOAD + script.format(""), status=2).err
    assert len(pig(LOAD + script.format(", '-append'")).lines) == 2 + 4
    assert "only one of" in pig(LOAD + script.format(", '-append', '-replace'"), status=2).err
    assert len(pig(LOAD + script.format(", '-replace'")).lines) == 2 + 2


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.pig")), ids=lambda path: path.stem)
def test_examples(tenon, script):
    shutil.copytree(EXAMPLES, tenon.folder, dirs_exist_ok=True)
    promised = [line[5:] for line in script.read_text().splitlines() if line.startswith("--   (")]
    assert promised
    assert tenon(script.name).lines == promised
