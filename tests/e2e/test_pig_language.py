"""Rules of Pig Latin that the conformance corpus leaves out. The answers follow Pig's manual and source."""

import random

import pytest
from conftest import TINY

FILES = {
    "t": "1\ta\t10\n2\tb\t20\n2\tc\t\n\td\t40\n",
    "u": "2\tx\n3\ty\n",
    "ragged": "1\n2\tb\n3\tc\textra\n",
    "nested": "1\t(1,a)\t{(1,a),(2,b)}\t[k#1]\n",
}
PRELUDE = """
T = LOAD 't' AS (k:int, s:chararray, n:int); U = LOAD 'u' AS (k:int, w:chararray);
B = LOAD 't' AS (k, s, n); R = LOAD 'ragged'; N = LOAD 'nested' AS (id, t, b, m); G = GROUP T BY k;
"""

BANK = "org.apache.pig.piggybank.evaluation"

# The statements define X. The expected rows have spaces between.
ANSWERS = {
    # Relations with no schema.
    "X = FOREACH R GENERATE *, 'z'": "(1,z) (2,b,z) (3,c,extra,z)",
    "X = FOREACH R GENERATE .. $1": "(1,) (2,b) (3,c)",
    "X = FOREACH R GENERATE $1 .., $0": "(1) (b,2) (c,extra,3)",
    "A = FOREACH R GENERATE * AS (a:int, b); X = FOREACH A GENERATE a + 1, b": "(2,) (3,b) (4,c)",
    "X = FOREACH R GENERATE TOTUPLE(*), SIZE(TOTUPLE(*))": "((1),1) ((2,b),2) ((3,c,extra),3)",
    "X = FOREACH R GENERATE $0, FLATTEN(TOBAG($1 ..))": "(2,b) (3,c) (3,extra)",
    "X = RANK R BY $0 DESC": "(1,3,c,extra) (2,2,b) (3,1)",
    "A = UNION R, R; X = DISTINCT A": "(1) (2,b) (3,c,extra)",
    "A = UNION T, U; X = FILTER A BY $0 == 2": "(2,b,20) (2,c,) (2,x)",
    "A = CROSS R, U; X = FILTER A BY $0 == 1": "(1,2,x) (1,3,y)",
    "A = GROUP R ALL; X = FOREACH A GENERATE SUM(R.$0), COUNT(R.$1), MAX(R.$0)": "(6.0,2,3.0)",
    "A = GROUP R BY $0; X = FOREACH A GENERATE FLATTEN(group), FLATTEN(R)": "(1,1) (2,2,b) (3,3,c,extra)",
    "A = GROUP R BY ($0, $1); X = FOREACH A GENERATE FLATTEN(group), COUNT(R)": "(1,,1) (2,b,1) (3,c,1)",
    "A = GROUP R ALL; X = FOREACH A { o = ORDER R BY $0 DESC; l = LIMIT o 1; GENERATE FLATTEN(l); }": "(3,c,extra)",
    "A = GROUP R ALL; X = FOREACH A { f = FILTER R BY $0 > 1; GENERATE COUNT(f); }": "(2)",
    "A = JOIN R BY $0, U BY k; X = FOREACH A GENERATE $0 * 2": "(4) (6)",
    "A = FILTER R BY $0 == 1; J = JOIN G BY group, A BY $0; X = FOREACH J GENERATE FLATTEN($1)": "(1,a,10)",
    "A = FILTER R BY $0 == 2; X = FOREACH U GENERATE w, A.$1": "(x,b) (y,b)",
    # Untyped fields.
    "X = FOREACH N GENERATE t.$1, m#'k' + 1": "(a,2)",
    "X = FOREACH N GENERATE FLATTEN((bag{tuple(int, chararray)})b) AS (n, s)": "(1,a) (2,b)",
    "X = FOREACH N GENERATE t AS t:(n:double, s:chararray)": "((1.0,a))",
    "X = FOREACH N GENERATE ([int])m": "([k#1])",
    "X = FILTER B BY k IN (1, 3) OR s MATCHES 'd.*'": "(1,a,10) (,d,40)",
    "A = UNION B, T; C = FILTER A BY k == 1; X = FOREACH C GENERATE n / 4": "(2) (2)",
    "A = GROUP B BY (int)k % 2; X = FOREACH A GENERATE group, SUM(B.n)": "(0,20.0) (1,10.0) (,40.0)",
    # GENERATE.
    "X = FOREACH U GENERATE k * (2), (1), -k, k - -1": "(4,(1),-2,3) (6,(1),-3,4)",
    "X = FOREACH U GENERATE FLATTEN(STRSPLIT('1-2', '-')) AS (a:int, b:double), k": "(1,2.0,2) (1,2.0,3)",
    "X = FOREACH U GENERATE FLATTEN(STRSPLIT('a-b', '-')), k": "(a,b,2) (a,b,3)",
    "X = FOREACH U GENERATE null AS z:int, 3000000000, '\\ud83d\\ude00'": "(,3000000000,😀) (,3000000000,😀)",
    "X = FOREACH U GENERATE FLATTEN({(k, 1), (k, 2)})": "(2,1) (2,2) (3,1) (3,2)",
    "A = FOREACH G GENERATE group AS s, FLATTEN(T.s); X = FILTER A BY s == 1": "(1,a)",
    "A = FOREACH G GENERATE FLATTEN(T.(s, n)); X = FILTER A BY n > 20": "(d,40)",
    "X = FOREACH U GENERATE (k > (-1) ? (-1) : k), {(-1)}": "(-1,{(-1)}) (-1,{(-1)})",
    # Other names of functions.
    "A = GROUP U ALL; X = FOREACH A GENERATE org.apache.pig.builtin.LongSum(U.k), StringMax(U.w)": "(5,y)",
    f"X = FOREACH U GENERATE {BANK}.math.POW(k, 2), {BANK}.math.ABS(-k), {BANK}.string.UcFirst(w)": (
        "(4.0,2,X) (9.0,3,Y)"
    ),
    f"DEFINE r {BANK}.string.Reverse(); X = FOREACH U GENERATE r(CONCAT('é', w)), {BANK}.string.LENGTH('é')": (
        "(xé,1) (yé,1)"
    ),
    # Blocks.
    "X = FOREACH U { a = k + 1; a = a * 2; GENERATE a; }": "(6) (8)",
    "X = FOREACH G { m = MAX(T.n); f = FILTER T BY n == m; GENERATE FLATTEN(f.s); }": "(a) (b) (d)",
    "X = FOREACH G { f = FILTER T BY k == group; GENERATE COUNT_STAR(f); }": "(1) (2) (0)",
    "X = FOREACH G { s = T.s; s = DISTINCT s; o = ORDER T BY s; GENERATE COUNT(s), o.s; }": (
        "(1,{(a)}) (2,{(b),(c)}) (1,{(d)})"
    ),
    "X = FOREACH G { e = FOREACH T GENERATE FLATTEN((n, 1)) AS (x:double, y); GENERATE SUM(e.x); }": (
        "(10.0) (20.0) (40.0)"
    ),
    "A = COGROUP T BY k INNER, U BY k INNER; X = FOREACH A { c = CROSS T, U; GENERATE FLATTEN(c.(T::s, w)); }": (
        "(b,x) (c,x)"
    ),
    # Other operators.
    "V = U; X = JOIN U BY k, V BY k + 1": "(3,y,2,x)",
    "X = JOIN U BY k LEFT, T BY k USING 'merge' PARALLEL 2": "(2,x,2,b,20) (2,x,2,c,) (3,y,,,)",
    "V = U; X = JOIN U BY k LEFT, T BY n LEFT, V BY k": "(2,x,,,,2,x) (3,y,,,,3,y)",
    "X = JOIN U BY k FULL, T BY k USING 'replicated'": "(2,x,2,b,20) (2,x,2,c,) (3,y,,,) (,,1,a,10) (,,,d,40)",
    "A = GROUP U BY k USING 'collected'; X = FOREACH A GENERATE group": "(2) (3)",
    "A = CUBE U BY CUBE(k), ROLLUP(w); C = FILTER A BY group.k IS NULL; X = FOREACH C GENERATE group.w": "(x) (y) ()",
    "A = FOREACH U GENERATE k; C = FOREACH U GENERATE w; X = UNION A, C": "(2) (3) (x) (y)",
    "SPLIT U INTO X IF k > 2, U IF k <= 2": "(3,y)",
    "rank = LOAD 'u' AS (order:int, set); set = FILTER rank BY order > 2; X = FOREACH set GENERATE set": "(y)",
    "X = (FILTER U BY NOT k NOT IN (2))": "(2,x)",
    "X = FILTER U BY " + " OR ".join(f"k == {n}" for n in range(3, 3000)): "(3,y)",
}

SCHEMAS = {
    "X = FOREACH U { a = k + 1; GENERATE a, null AS z; }": "{a: int,z: bytearray}",
    "X = FOREACH G GENERATE T AS rows:{r:(a, b, c:long)}": "{rows: {r: (a: int,b: chararray,c: long)}}",
    "X = FOREACH U GENERATE * AS (a:long, b)": "{a: long,b: chararray}",
    "X = LOAD 't' AS (a:bag{}, b:tuple(), c:map[], int)": "{a: {()},b: (),c: map[],val_0: int}",
    "X = LOAD 't' AS line:chararray": "{line: chararray}",
    "J = JOIN T BY k, U BY k; A = FOREACH J GENERATE T::k, w; X = UNION A, U": "{k: int,w: chararray}",
    "X = CUBE T BY ROLLUP(s)": "{group: chararray,cube: {(s: chararray,k: int,n: int)}}",
}

MISTAKES = {
    "X = FOREACH T GENERATE $3": "has no field $3",
    "X = FOREACH R GENERATE name": "it has no schema",
    "X = FOREACH T GENERATE U": "'U' is a relation",
    "X = FOREACH T GENERATE k.a": "only a tuple or a bag has fields",
    "X = FOREACH T GENERATE n .. k": "ends before it starts",
    "X = FOREACH G GENERATE FLATTEN(T) AS (a, b)": "gives 3 fields, but AS names 2",
    "X = FOREACH G GENERATE COUNT(FLATTEN(T))": "FLATTEN must be a whole item",
    "X = FOREACH T { d = DISTINCT k; GENERATE d; }": "takes a bag",
    "X = FILTER T BY k = 1": "write == to compare",
    'X = FILTER T BY s == "a"': "single quotes",
    "X = FILTER T BY s == 'a": "never closed",
    "X = FILTER T BY k > 1 Y = LIMIT X 1": "is a ';' missing",
    "X = FITLER T BY k > 1": "did you mean FILTER?",
    "X = LOAD 't' AS (a:string)": "did you mean 'chararray'?",
    "X = ORDER T BY k + 1": "by their fields only",
    "X = JOIN T BY k, U BY k LEFT": "after the first input",
    "V = U; X = JOIN T BY k, U BY k LEFT, V BY k": "after the first input",
    "V = U; X = JOIN T BY k LEFT, U BY k RIGHT, V BY k": "after the first input",
    "X = GROUP G BY T": "a bag cannot be a key",
    "X = UNION ONSCHEMA T, R": "needs a name for every field of 'R'",
    "X = LIMIT T 'many'": "expected a number",
    "SPLIT T INTO X IF RANDOM() < 0.5, Y OTHERWISE": "random",
    "X = STREAM T THROUGH cut": "no command has been DEFINEd as 'cut'",
    "DEFINE c `cat` INPUT(stdin USING a.B()); X = STREAM T THROUGH c": "cannot be streamed with 'a.B'",
    "X = LOAD 't' AS (val_0:int, int)": "two fields are named 'val_0'",
}

# Each is past a limit, and would overflow the stack or never end without it.
EXCESSES = {
    "parentheses": "X = FILTER T BY " + "(" * 50_000 + "k" + ")" * 50_000,
    "negations": "X = FILTER T BY " + "NOT " * 50_000 + "true",
    "casts": "X = FOREACH T GENERATE " + "(int)-" * 20_000 + "k",
    "sum": "X = FOREACH T GENERATE " + "k + " * 50_000 + "k",
    "projections": "X = FOREACH N GENERATE t" + ".$0" * 50_000,
    "types": "X = LOAD 't' AS " + "(a:" * 50_000,
    "operations": "X = " + "DISTINCT (" * 50_000,
    "statements": "T = FILTER T BY k > 0;\n" * 5_000,
    "tokens": "X = FOREACH T GENERATE " + "1," * 200_000,
    "width": "A = T; T = CROSS T, A;\n" * 40,
    "nested groups": "T = GROUP T ALL;\n" * 200,
    "nested locals": "X = FOREACH T { a = k;" + "a = a + a;" * 100 + "GENERATE a; }",
    "local tuples": "X = FOREACH T { a = k;" + "a = (a, a);" * 100 + "GENERATE a; }",
    "parameters": "%declare p 'xx'\n" + "%declare p '$p$p'\n" * 60,
    "macros": "DEFINE m0() RETURNS void { set a b; /* "
    + "padding " * 1000
    + "*/ };\n"
    + "".join(f"DEFINE m{n + 1}() RETURNS void {{ m{n}(); m{n}(); }};\n" for n in range(60))
    + "m60()",
}


@pytest.fixture
def run(tenon):
    for name, content in FILES.items():
        tenon.write(name, content)

    def script(text, *flags, **options):
        tenon.write("s.pig", PRELUDE + text)
        return tenon("s.pig", *flags, **options)

    return script


@pytest.mark.parametrize("flags", [[], TINY], ids=["plain", "tiny"])
@pytest.mark.parametrize("text", ANSWERS, ids=lambda text: text[:80])
def test_answers(run, text, flags):
    assert sorted(run(text + "; DUMP X;", *flags).lines) == sorted(ANSWERS[text].split())


@pytest.mark.parametrize("text", SCHEMAS)
def test_schemas(run, text):
    assert run(text + "; DESCRIBE X;").out == f"X: {SCHEMAS[text]}\n"


@pytest.mark.parametrize("text", MISTAKES)
def test_a_mistake_shows_before_anything_runs(run, text):
    result = run(f"DUMP U;\n{text};", status=2)
    assert result.out == ""
    assert result.err.startswith("s.pig:5:")
    assert MISTAKES[text] in result.err


@pytest.mark.parametrize("name", EXCESSES)
def test_limits(run, name):
    result = run(EXCESSES[name] + ";", status=2)
    assert "limit" in result.err or "goes past that" in result.err
    assert len(result.err) < 2000


def test_a_plan_is_held_to_the_memory_limit(run):
    wide = "W = LOAD 't' AS (" + ",".join(f"c{n}" for n in range(2000)) + ");" + "W = FOREACH W GENERATE *;" * 20
    assert "raise --memory" in run(wide, "--memory", "64M", status=2).err
    run(wide, "--memory", "128M")


def test_an_error_points_at_its_place(run):
    assert run("X = FOREACH U GENERATE 'é',\tww + 1;", status=2).err == (
        "s.pig:4:29: error: 'U' has no field 'ww'\n"
        "    X = FOREACH U GENERATE 'é', ww + 1;\n"
        "                                ^~\n"
        "  help: did you mean 'w'?\n"
    )


def test_the_longest_chain_runs(run):
    steps = "A = GROUP U BY k; U = FOREACH A GENERATE group + 1 AS k;\n" * 249
    assert sorted(run(steps + "DUMP U;").lines) == ["(251)", "(252)"]


def test_work_that_is_used_twice_at_every_step_is_planned_and_done_once(run):
    steps = "A = FILTER U BY k > 0; B = UNION U, A; U = DISTINCT B;\n" * 60
    assert sorted(run(steps + "DUMP U;").lines) == ["(2,x)", "(3,y)"]


def test_describe_reaches_into_a_block(run):
    result = run("X = FOREACH G { d = DISTINCT T.s; GENERATE COUNT(d); } DESCRIBE X::d;")
    assert result.out == "X::d: {s: chararray}\n"


def test_the_summary_counts_failed_casts(run):
    err = run("X = LOAD 't' AS (k:int, letter:int); DUMP X;").err
    assert any(line.startswith("letter: 4 ") and "first: " in line for line in err.splitlines()), err


def test_top_gives_no_more_than_asked_of_equal_tuples(run):
    script = "A = GROUP T BY k; X = FOREACH A GENERATE FLATTEN(TOP(1, 0, T)); Y = FILTER X BY k == 2; DUMP Y;"
    assert run(script).lines in (["(2,b,20)"], ["(2,c,)"])


def test_a_bag_that_is_compared_whole_has_a_limit(tenon, run):
    script = "W = LOAD 'wide'; A = GROUP W ALL; D = DISTINCT A; X = FOREACH D GENERATE COUNT(W); DUMP X;"
    tenon.write("wide", ("x" * 1000 + "\n") * 3000)
    assert run(script).lines == ["(3000)"]
    tenon.write("wide", ("x" * 1000 + "\n") * 5000)
    assert "the limit is 4" in run(script, status=2).err


@pytest.mark.parametrize("flags", [[], TINY], ids=["plain", "tiny"])
def test_reals_are_stored_with_the_fewest_digits(tenon, run, flags):
    chance = random.Random(1)
    reals = [round(chance.uniform(-1, 1) * 10 ** chance.randrange(8), chance.randrange(7)) for _ in range(5000)]
    lines = [f"{real!r}\t0.5" for real in reals if 0.001 <= abs(real) < 1e7]
    lines += ["0.001\t", "9.0E-4\t1.0E10", "9999999.9999\tNaN", "1.0E7\t-0.0", "0.30000000000000004\t0.1", "\t"]
    tenon.write("reals", "".join(line + "\n" for line in lines))
    run("X = LOAD 'reals' AS (d:double, f:float); STORE X INTO 'out';", *flags)
    assert "".join(part.read_text() for part in sorted(tenon.folder.glob("out/part*"))).splitlines() == lines


def test_whole_numbers_and_floats_are_stored_as_they_were_read(tenon, run):
    longs = [sign * (10**power + step) for power in range(19) for step in (-1, 0, 7) for sign in (1, -1)]
    lines = [f"{longs[n % len(longs)]}\t{n * 37 / 100}\t{'x' * (n % 300)}" for n in range(27_100)]
    tenon.write("numbers", "".join(line + "\n" for line in lines))
    run("X = LOAD 'numbers' AS (n:long, f:float, s:chararray); STORE X INTO 'out';")
    assert "".join(part.read_text() for part in sorted(tenon.folder.glob("out/part*"))).splitlines() == lines
