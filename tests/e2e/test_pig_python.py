"""Functions in Python: their values, their schemas, their failures and their processes."""

import os
import signal
import textwrap

import pytest
from children import assert_child_dies_with_tenon
from conftest import TINY

START = "REGISTER 'f.py' USING jython AS f; A = LOAD 'in' AS (k:int, s:chararray);\n"


@pytest.fixture
def pig(tenon):
    tenon.write("in", "1\ta\n2\tb\n")

    def run(source, script, *flags, **options):
        tenon.write("f.py", textwrap.dedent(source).lstrip())
        return tenon("run", "-e", START + script, *flags, **options)

    return run


def once(items):
    return f"B = FOREACH (LIMIT A 1) GENERATE {items}; DUMP B;"


SAME = """
    @outputSchemaFunction("kept")
    def same(x): return x

    @schemaFunction("kept")
    def kept(schema): return schema

    @outputSchema("text:chararray")
    def show(*values): return ", ".join(map(repr, values))
    """

VALUES = {
    "null": "None",
    "true": "True",
    "-2147483648": "-2147483648",
    "-9223372036854775807L": "-9223372036854775807",
    "0.1f": "0.1",
    "1.0E-300": "1e-300",
    "-123456789012345678901234567890BI": "-123456789012345678901234567890",
    "1.10BD": "Decimal('1.10')",
    "'é\\t😀'": "'é\\t😀'",
    "(bytearray)'b'": "bytearray(b'b')",
    "ToDate('1969-12-31T23:00:00.250-02:00')": "datetime.datetime(1969, 12, 31, 23, 0, 0, 250000, "
    "tzinfo=datetime.timezone(datetime.timedelta(days=-1, seconds=79200)))",
    "(1, ('x', null), {(2), (3)}, ['k'#1.5])": "(1, ('x', None), [(2,), (3,)], {'k': 1.5})",
}


@pytest.mark.parametrize("flags", [[], TINY], ids=["usual", "tiny"])
def test_every_type_goes_in_and_comes_back(tenon, pig, flags):
    tenon.write("in", "1\tb\n")
    items = [item.replace("(bytearray)'b'", "raw") for item in VALUES]
    load = "A = LOAD 'in' AS (k, raw);"
    assert pig(SAME, load + once(f"f.show({', '.join(items)})"), *flags).out == f"({', '.join(VALUES.values())})\n"
    returned = ", ".join(f"f.same({item}) AS c{i}" for i, item in enumerate(items))
    assert pig(SAME, load + once(returned), *flags).out == pig(SAME, load + once(", ".join(items))).out


def test_bytes_that_are_not_utf_8_are_kept(tenon, pig):
    tenon.write("in", b"1\tcaf\xe9 \xed\xb2\x80 \xed\x95\x9c\n")
    pig(SAME, "B = FOREACH A GENERATE k, f.same(s); STORE B INTO 'out';")
    assert (tenon.folder / "out/part-m-00000").read_bytes() == (tenon.folder / "in").read_bytes()


@pytest.mark.parametrize(
    "schema, result, shown",
    [
        ("n:int", "7 / 2", "3"),
        ("n:int", "'12'", "12"),
        ("n:long", "-(2**63)", "-9223372036854775808"),
        ("n:double", "2**70", "1.1805916207174113E21"),
        ("n:biginteger", "-(10**700)", "-1" + "0" * 700),
        ("b:boolean", "1", "true"),
        ("s:chararray", "5", "5"),
        ("d:datetime", "__import__('datetime').datetime(2020, 2, 29, 1, 2, 3, 456789)", "2020-02-29T01:02:03.456Z"),
        ("a:int, b:chararray", "[1, 2]", "(1,2)"),
        ("t:(a:int)", "4", "(4)"),
        ("t:(a:int, b:int)", "__import__('collections').namedtuple('P', 'a b')(1, 2)", "(1,2)"),
        ("b:{(w:chararray)}", "'x y'.split()", "{(x),(y)}"),
        ("b:{(n:long)}", "(n for n in range(2))", "{(0),(1)}"),
        ("b:{(n:long)}", "{5}", "{(5)}"),
        ("m:map[]", "__import__('collections').Counter([1, 1])", "[1#2]"),
    ],
)
def test_a_result_is_converted_to_its_schema(pig, schema, result, shown):
    source = f"@outputSchema({schema!r})\ndef g(): return {result}"
    assert pig(source, once("f.g()"), env={**os.environ, "TZ": "UTC"}).lines == [f"({shown})"]


def test_a_result_that_does_not_fit_is_counted(pig):
    result = pig("@outputSchema('n:int')\ndef g(k): return 2**31 - 2 + k", "B = FOREACH A GENERATE f.g(k); DUMP B;")
    assert result.lines == ["(2147483647)", "()"] and "'2147483648' is no int" in result.err


def test_a_tuple_with_too_many_fields_is_counted(pig):
    script = "B = FOREACH A GENERATE FLATTEN(f.g(k)); DUMP B;"
    for schema, value in ("t:(a:int,b:int)", "(1, 2, 3)[: k + 1]"), ("b:{(a:int,b:int)}", "[(1, 2, 3)[: k + 1]]"):
        result = pig(f"@outputSchema('{schema}')\ndef g(k): return {value}", script)
        assert result.lines == ["(1,2)", "(,)"] and "a tuple has 3 fields, but its schema 2" in result.err


def test_a_bytearray_acts_as_in_python_2(pig):
    source = "def g(b): return '%s %s %s %d' % (b, b == 'a', b.tostring(), len(b))"
    assert pig(source, "A = LOAD 'in';" + once("f.g($1)")).lines == ["(a True a 1)"]
    assert pig("def g(k, s): return int(k) + 1", "A = LOAD 'in';" + once("f.g(*) + 1")).lines == ["(3)"]


def test_each_row_is_a_call_and_has_its_own_result(tenon, pig):
    tenon.write("in", "1\ta\n" * 40)
    source = """
        seen = []

        @outputSchema("b:{(n:int)}")
        def grow():
            seen.append(1)
            return seen
        """
    lines = pig(source, "B = FOREACH A GENERATE SIZE(f.grow()); DUMP B;", "--threads", 1).lines
    assert lines == [f"({n})" for n in range(1, 41)]


def test_many_rows_use_one_process_for_each_worker(tenon, pig):
    tenon.write("in", "".join(f"{n}\tword{n}\n" for n in range(200_000)))
    source = """
        import os
        @outputSchema("pid:int")
        def pid(): return os.getpid()
        @outputSchema("n:long")
        def number(s): return int(s[4:])
        @outputSchema("odd:boolean")
        def odd(k): return k % 2 == 1
        """
    script = """SPLIT A INTO B IF f.odd(k), C OTHERWISE; C = FOREACH C GENERATE f.pid(), f.number(s);
        D = FOREACH (GROUP C BY pid) GENERATE SUM(C.n); DUMP D;"""
    sums = [int(line[1:-1]) for line in pig(source, script, "--threads", 3).lines]
    assert len(sums) <= 3 and sum(sums) == sum(range(0, 200_000, 2))


def test_a_bag_may_be_larger_than_memory(tenon, pig):
    rows = 300_000
    tenon.write("in", "".join(f"{n}\t{n:0250}\n" for n in range(rows)))
    source = """
        import resource
        @outputSchema("n:long, total:long, last:int, mib:long")
        def look(bag):
            total = sum(int(s) for k, s in bag)
            return len(bag), total, bag[-1][0], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        @outputSchema("b:{(k:int, s:chararray)}")
        def copy(bag):
            yield from bag
        def sort(bag): bag.sort()
        """
    group = "G = GROUP A ALL; B = FOREACH G GENERATE {}; DUMP B;"
    (line,) = pig(source, group.format("FLATTEN(f.look(f.copy(A)))"), "--memory", "64M").lines
    *facts, mib = map(int, line[1:-1].split(","))
    assert facts == [rows, sum(range(rows)), rows - 1] and (mib < 64 or os.environ.get("TENON_SANITIZE"))
    assert "too large for a list" in pig(source, group.format("f.sort(A)"), "--memory", "64M", status=2).err


def test_a_result_larger_than_a_row_is_refused(pig):
    assert (
        "returned more than 4.0 MiB" in pig("def g(): return 'x' * 10**7", once("f.g()"), "--memory=64M", status=2).err
    )


def test_large_results_may_follow_small_ones(tenon, pig):
    tenon.write("in", "1\n" * 4000 + "30000\n" * 200)
    script = "B = FOREACH A GENERATE SIZE(f.g(k)); C = FOREACH (GROUP B ALL) GENERATE SUM(B.$0); DUMP C;"
    source = "@outputSchema('s:chararray')\ndef g(k): return 'x' * k"
    assert pig(source, script, "--tune", "max_row_bytes=100000").lines == ["(6004000)"]


def test_prints_go_to_standard_error_and_files_are_flushed(tenon, pig):
    source = """
        import os, sys
        print("loading")
        log = open("log", "w")
        def g(k):
            print("x" * 300_000)
            os.system("echo from a shell; cat")
            sys.__stdout__.write("raw")
            log.write(str(k) + sys.stdin.read())
            return k
        """
    result = pig(source, "B = FOREACH A GENERATE f.g(k); DUMP B;")
    assert result.lines == ["(1)", "(2)"] and result.err.count("from a shell") == 2 and "loading" in result.err
    assert (tenon.folder / "log").read_text() == "12"


@pytest.mark.parametrize("schema", ["n:int", "t:(n:int)"])
def test_an_exception_shows_its_traceback_and_its_row(pig, schema):
    source = f"""
        def divide(k):
            return 1 // (k - 2)
        @outputSchema("{schema}")
        def g(k, s):
            return divide(k)
        """
    err = pig(source, "B = FOREACH A GENERATE f.g(k, s); DUMP B;", status=2).err
    assert err.startswith("f.py:2: error: f.g failed: ZeroDivisionError")
    assert "arguments were (2, 'b')" in err and 'File "f.py", line 5, in g' in err and "return divide(k)" in err


@pytest.mark.parametrize(
    "source, message",
    [
        ("def g(k):\n    print 'x'", "f.py:2: error: this file is written in Python 2"),
        ("def g(k):\n    try: pass\n    except ValueError, e: pass", "f.py:3: error: this file is written in Python 2"),
        ("def g(k): return 10L", "written in Python 2"),
        ("def g(k): return unicode(k)", "looks like Python 2"),
        ("def g(k): return {}.iteritems()", "looks like Python 2"),
        ("import java.util\ndef g(k): pass", "cannot import Java's classes"),
        ("def g(k:\n", "not valid Python 3"),
        ("def gg(k): pass", "did you mean 'f.gg'"),
        ("def g(): pass", "takes 0 positional arguments"),
        ("def g(k): raise StopIteration", "StopIteration"),
        ("def g(k): raise SystemExit(0)", "SystemExit"),
        ("import os\ndef g(k): os._exit(7)", "exit status 7"),
        ("import os\ndef g(k): os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("def g(k): return object()", "no type for the object"),
        ("def g(k):\n    x = []\n    x.append(x)\n    return x", "f.g failed"),
        ("@outputSchema('n:integer')\ndef g(k): pass", "in the schema 'n:integer'"),
    ],
)
def test_failures(pig, source, message):
    assert message in pig(source, once("f.g(k)"), status=2).err


def test_a_missing_file_or_python_is_named(tenon, pig):
    assert "'lost.py'" in pig("", "REGISTER lost.py USING jython AS g;" + once("g.g(k)"), status=2).err
    assert "python3" in pig("def g(): pass", once("f.g()"), env={"PATH": "/nowhere"}, status=2).err
    assert pig("MAX = 1", "REGISTER f.py USING jython;" + once("MAX({(k)})"), env={"PATH": "/nowhere"}).lines == ["(1)"]


@pytest.mark.parametrize(
    "engine",
    [
        "streaming_python",
        "org.apache.pig.scripting.jython.JythonScriptEngine",
        "org.apache.pig.scripting.streaming.python.PythonScriptEngine",
    ],
)
def test_a_file_with_no_namespace_hides_built_in_functions(tenon, pig, engine):
    tenon.write("lib/helper.py", "MARK = '!'")
    tenon.write(
        "lib/g.py", "import helper, pig_util\n@pig_util.outputSchema('u')\ndef UPPER(s): return s + helper.MARK"
    )
    script = f"REGISTER 'lib/g.py' USING {engine}; DEFINE shout UPPER;" + once("shout(s), LOWER('B')")
    assert pig("", script).lines == ["(a!,b)"]
    assert (
        "did you mean 'twice'" in pig("def twice(): pass", "REGISTER f.py USING jython;" + once("twce()"), status=2).err
    )


SCHEMAS = """
    from helper import *
    open("ran", "w")
    TYPE = "long"

    @outputSchema("n:" + TYPE)
    def written(k): return k

    @outputSchema("n:%s" % TYPE)
    def formatted(k): return k

    @outputSchemaFunction("last")
    def computed(k, s): return s

    @schemaFunction("last")
    def last(schema): return schema.getField(schema.size() - 1)
    """


def test_schemas_that_only_running_the_file_can_tell(tenon, pig):
    tenon.write("helper.py", "from pig_util import outputSchema\n@outputSchema('h:float')\ndef imported(): return 1")
    script = "B = FOREACH A GENERATE f.formatted(k), f.computed(k, s), f.imported(); DESCRIBE B; DUMP B;"
    assert pig(SCHEMAS, script).lines == ["B: {n: long,s: chararray,h: float}", "(1,a,1.0)", "(2,b,1.0)"]


@pytest.mark.parametrize("flag", ["-check", "-dryrun", "--explain"])
def test_a_check_runs_no_python_of_the_user(tenon, pig, flag):
    for name in ["ast", "re", "sitecustomize"]:
        tenon.write(f"{name}.py", "open('ran', 'w')")
    script = "C = FOREACH A GENERATE f.formatted(k), f.computed(k, s); DUMP C;" + once("f.written(k)")
    pig(SCHEMAS, script, flag, env={**os.environ, "PYTHONPATH": str(tenon.folder)})
    assert not (tenon.folder / "ran").exists()


def test_a_check_knows_the_types_of_results(pig):
    assert "UPPER cannot take (long)" in pig(SCHEMAS, once("UPPER(f.written(k))"), "-check", status=2).err


def test_a_parameter_registers_no_code(tenon, pig):
    source = "open('ran', 'w')\ndef SIZE(s): pass"
    pig(source, "REGISTER $p;" + once("SIZE(s)"), "-p", "p=f.py USING jython", status=2)
    pig(source, "$p;" + once("SIZE(s)"), "-p", "p=REGISTER f.py USING jython", status=2)
    assert not (tenon.folder / "ran").exists()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_python_dies_with_the_job(tenon, pig, sent):
    tenon.write(
        "f.py", "import os\ndef g():\n    print(os.getpid(), file=open('pid', 'w'), flush=True)\n    while 1: pass"
    )
    assert_child_dies_with_tenon(tenon, START + once("f.g()"), sent)
