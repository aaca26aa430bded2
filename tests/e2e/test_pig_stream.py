"""STREAM and sh: what children are sent, how they end, and what parameters may do to their commands."""

import itertools
import os
import signal

import pytest
from children import assert_child_dies_with_tenon, is_running, wait_until
from conftest import TINY

LOAD = "A = LOAD 'in' AS (k:int, s:chararray);\n"
ROWS = 400_000  # several times what the pipes hold

# The size of a pipe is not known, so each worker gets a child.
SOURCES = {"one child": "'big'", "a child for each worker": "'-'"}


@pytest.fixture
def pig(tenon):
    tenon.write("in", "1\ta\n2\tb c\n")
    return lambda script, *flags, **options: tenon("run", tenon.write("s.pig", LOAD + script), *flags, **options)


@pytest.fixture(scope="module")
def big():
    return "".join(f"{n}\tword {n % 1000}\n" for n in range(ROWS))


@pytest.fixture(params=SOURCES.values(), ids=SOURCES.keys())
def stream_big(tenon, pig, big, request):
    tenon.write("big", big)

    def run(command, then="", **options):
        script = f"B = LOAD {request.param} AS (n:int, s); S = STREAM B THROUGH `{command}` AS (n:long, s); {then}"
        return pig(script + "DUMP S;", "--threads", 4, stdin=big, **options)

    return run


TOTAL = "S = FOREACH (GROUP S ALL) GENERATE COUNT_STAR(S), SUM(S.n);"


@pytest.mark.parametrize(
    "command, copies",
    [("cat", 1), ("tac", 1), ("sed p", 2), ("tee /dev/stderr", 1), ("head -c 3000000 /dev/zero >&2; cat", 1)],
)
def test_every_row_comes_back(stream_big, command, copies):
    assert stream_big(command, TOTAL).lines == [f"({copies * ROWS},{copies * sum(range(ROWS))})"]


@pytest.mark.parametrize(
    "command, line",
    [("echo 7", "(7,)"), ("head -n 1 | cut -f 3", "(,)"), ("exec <&-; sleep 0.1; printf 7", "(7,)")],
)
def test_a_child_may_stop_reading(stream_big, command, line):
    lines = stream_big(command).lines
    assert 1 <= len(lines) <= 4 and set(lines) == {line}


def test_a_child_may_close_its_output_first(tenon, stream_big):
    assert stream_big("exec >&-; cat > copy.$$").lines == []
    assert sum(len(path.read_text().splitlines()) for path in tenon.folder.glob("copy.*")) == ROWS


def test_a_limit_ends_a_child_that_never_would(stream_big):
    assert stream_big("yes 7", "S = LIMIT S 2;").lines == ["(7,)"] * 2


def test_streams_feed_one_another(stream_big):
    again = "S = STREAM S THROUGH `tac`; S = STREAM S THROUGH `cat` AS (n:long);"
    assert stream_big("cat", again + TOTAL).lines == [f"({ROWS},{sum(range(ROWS))})"]


def test_a_failure_gives_the_status_and_the_last_errors(stream_big):
    err = stream_big("seq 100000 >&2; exit 3", status=2).err
    report = err[err.index("s.pig:2:") :]
    assert "failed with exit status 3" in report and report.endswith("    99999\n    100000\n") and len(report) < 999
    assert "killed by signal 9" in stream_big("cat; kill -9 $$", TOTAL, status=2).err


def test_a_failure_stores_nothing(tenon, pig):
    assert "status 127" in pig("S = STREAM A THROUGH `no-such-tool`; STORE S INTO 'out';", status=2).err
    assert not (tenon.folder / "out").exists()


def test_a_line_without_end_is_refused(pig):
    assert "more than 4.0 MiB" in pig("S = STREAM A THROUGH `cat /dev/zero`; DUMP S;", "--memory=64M", status=2).err


def test_sorted_rows_and_groups_reach_one_child_in_order(pig, big):
    load = "B = LOAD '-' AS (n:int, s:chararray);"
    ordered = "O = ORDER B BY n DESC; S = STREAM O THROUGH `cut -f 1`; DUMP S;"
    assert pig(load + ordered, "--threads", 4, stdin=big).lines == [f"({n})" for n in reversed(range(ROWS))]
    grouped = """F = FOREACH (GROUP B BY s) { O = ORDER B BY n DESC; GENERATE FLATTEN(O); };
        STORE F INTO 'also'; S = STREAM F THROUGH `cat`; STORE S INTO 'out'; cat out"""
    rows = [line.split("\t") for line in pig(load + grouped, "--threads", 4, stdin=big).lines]
    groups = [[int(n) for n, _ in group] for _, group in itertools.groupby(rows, key=lambda row: row[1])]
    assert len(groups) == 1000 and all(group == sorted(group, reverse=True) for group in groups)


def test_a_small_input_has_one_child_and_no_input_has_none(tenon, pig):
    tenon.write("in", "1\ta\n" * 500)
    assert pig("S = STREAM A THROUGH `wc -l`; DUMP S;", "--threads", 4, *TINY).lines == ["(500)"]
    assert pig("S = STREAM (FILTER A BY k > 1) THROUGH `wc -l`; DUMP S;").lines == []


def test_line_ends_and_rows_with_no_schema(pig):
    script = r"S = STREAM A THROUGH `printf 'a\\tb\\r\\n\\nc\\r'; sleep 0.1; printf '\\nd\\re'`; DUMP S;"
    assert pig(script).lines == ["(a,b)", "()", "(c)", "(d)", "(e)"]
    script = "B = LOAD 'in' USING PigStorage(' '); S = STREAM B THROUGH `tr '\\t' +`; DUMP S;"
    assert pig(script).lines == ["(1+a)", "(2+b+c)"]
    assert pig("S = STREAM (LOAD 'in') THROUGH `cut -f 2`; DUMP S;").lines == ["(a)", "(b c)"]


def test_shipped_and_cached_files_are_in_the_working_folder(tenon, pig):
    tenon.write("tools/tag.sh", "#!/bin/sh\nsed \"s/^/$(cat prefix in | tr -d '\\n\\t ')/\"; echo > log").chmod(0o755)
    tenon.write("far/text", "p")
    script = """DEFINE tag `tag.sh` SHIP('tools/tag.sh') CACHE('hdfs://host/text#prefix') STDERR('logs' LIMIT 3);
        S = STREAM A THROUGH tag; DUMP S;"""
    (tenon.folder / "temp").mkdir()
    assert pig(script, "--mount", "hdfs://host=far", "--temp-dir", "temp").lines == ["(p1a2bc1,a)", "(p1a2bc2,b c)"]
    assert sorted(os.listdir(tenon.folder)) == ["far", "in", "log", "s.pig", "temp", "tools"]
    assert os.listdir(tenon.folder / "temp") == []
    assert "'lost.py'" in pig("DEFINE c `cat` SHIP('lost.py'); S = STREAM A THROUGH c; DUMP S;", status=2).err


def test_rows_may_go_through_files(tenon, pig):
    tenon.write("given", "mine")
    define = "DEFINE c `sort -r given > made; echo noise` INPUT('given' USING PigStreaming(':')) OUTPUT('{}');"
    use = "S = STREAM A THROUGH c; DUMP S;"
    assert pig(define.format("made") + use).lines == ["(2:b c)", "(1:a)"]
    assert (tenon.folder / "given").read_text() == "mine" and not (tenon.folder / "made").exists()
    assert "wrote no file 'other'" in pig(define.format("other") + use, status=2).err


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(
    "script", ["S = STREAM A THROUGH `bash wait.sh | cat`; DUMP S;", "sh bash wait.sh", "%declare x `bash wait.sh`"]
)
def test_children_die_with_the_job(tenon, pig, script, sent):
    tenon.write("wait.sh", "trap '' INT TERM; sleep 300 & echo $! > pid; wait")
    assert_child_dies_with_tenon(tenon, LOAD + script, sent)


def test_a_process_in_the_background_ends_with_its_command(pig):
    (line,) = pig("S = STREAM A THROUGH `sleep 300 > /dev/null & echo $!`; DUMP S;").lines
    wait_until(lambda: not is_running(int(line[1:-1])))


def test_sh(tenon, pig):
    script = """STORE A INTO 'out';
        sh cut --fields 2 out/* | tr -d '; ' > $name -- it's a comment
        B = LOAD '$name'; sh echo "x;y"; DUMP B;"""
    assert pig(script, "-p", "name=cut").lines == ["x;y", "(a)", "(bc)"]
    result = pig("sh echo oh >&2 && exit 4\nDUMP A;", status=2)
    assert result.out == "" and "exit status 4" in result.err


@pytest.mark.parametrize("flag", ["-check", "-dryrun", "--explain"])
def test_a_check_runs_no_command(tenon, pig, flag):
    script = """%declare x `touch ran`
        sh touch ran
        S = STREAM A THROUGH `touch ran`; DUMP S; R = LOAD 'ran' USING TenonFile(); DUMP R;"""
    result = pig(script, flag)
    assert not (tenon.folder / "ran").exists()
    assert ("stream through the command 'touch ran'" in result.out) == (flag == "--explain")


VALUES = ["a  b", "*", "x; touch ran", "$(touch ran)", "`touch ran`", "it's \"so", "a\\tb", "x\nsh touch ran", "a` AS"]
USES = {
    "stream": "S = STREAM A THROUGH `{}`; STORE S INTO 'out'; cat out",
    "sh": "sh {}",
}


@pytest.mark.parametrize("value", VALUES)
@pytest.mark.parametrize("use", USES)
def test_a_parameter_stays_one_word(tenon, pig, use, value):
    tenon.write("show.sh", 'printf "<%s>" "$@"; echo')
    script = USES[use].format("""sh show.sh $p "$p" '$p' -$p-""")
    assert pig(script, "-p", "p=" + value).out == f"<{value}>" * 3 + f"<-{value}->\n"
    assert not (tenon.folder / "ran").exists()


@pytest.mark.parametrize(
    "command, value, line",
    [
        ("awk '$1 > $p { print $1 }'", "1", "(2)"),
        ("awk -v s=$p '$3 == s || $0 ~ s { print $1 }'", "b c", "(2)"),
        ("LC_ALL=C grep -F $p 2>&1 | sort | cut -f 1", "b c", "(2)"),
        ("echo $(basename $p)", "a/b", "(b)"),
    ],
)
def test_usual_uses_of_a_parameter(pig, command, value, line):
    assert pig(f"S = STREAM A THROUGH `{command}`; DUMP S;", "-p", f"p={value}").lines == [line]


def test_the_arguments_of_a_macro_are_foreign_only_if_their_source_is(pig):
    macro = "DEFINE m(r, c) RETURNS o { $o = STREAM $r THROUGH `$c`; };"
    assert pig(macro + "S = m(A, 'cut -f 1 | tac'); DUMP S;").lines == ["(2)", "(1)"]
    assert "could run it" in pig(macro + "S = m(A, '$p'); DUMP S;", "-p", "p=tac", status=2).err


@pytest.mark.parametrize(
    "script, value",
    [
        ("sh $p", "touch ran"),
        ("sh eval $p", "touch ran"),
        ("sh echo $p | sh", "touch ran"),
        ("sh bash -c 'echo $p'", "a; touch ran"),
        ("sh bash -c 'echo $p'", "two words"),
        ("sh python3 -c '$p' x.py", "open('ran', 'w')"),
        ("S = STREAM A THROUGH `awk '{ $p }'`; DUMP S;", 'system("touch ran")'),
        ("S = STREAM A THROUGH `echo $((1 + $p))`; DUMP S;", "a[$(touch ran)]"),
        ("S = STREAM A THROUGH `printf $p x`; DUMP S;", "-va[$(touch ran)]"),
        ("S = STREAM A THROUGH `echo >&$p`; DUMP S;", "$(touch ran)"),
        ("S = STREAM A THROUGH $p; DUMP S;", "`touch ran`"),
        ("B = LOAD '$p'; sh sh in", "in'; STORE A INTO 'x"),
        ("DEFINE m() RETURNS void { B = LOAD '$p'; }; m(); sh touch ran", "in'; STORE A INTO 'x"),
    ],
)
def test_a_parameter_that_could_run_is_refused(tenon, pig, script, value):
    err = pig(script, "-p", f"p={value}", status=2).err
    assert "outside the script" in err or "added a statement" in err
    assert not (tenon.folder / "ran").exists()
