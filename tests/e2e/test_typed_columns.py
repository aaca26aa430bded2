"""Columns of typed files where they meet other columns: in unions, joins, conditions and appends."""

import json

import pytest
from columnar_peers import with_tables


@pytest.fixture
def arrow(peer_python):
    run = with_tables(peer_python)
    helpers = (
        "def write(name, **columns): pq.write_table(pa.table(columns), name + '.parquet')",
        "def check(name, **columns): assert_same(pa.table(columns), pq.read_table(name + '.parquet'))",
    )
    return lambda *lines: run(*helpers, *lines)


def union(a, b, how="ONSCHEMA"):
    loads = f"a = LOAD '{a}.parquet' USING TenonFile(); b = LOAD '{b}.parquet' USING TenonFile();"
    return "run", "-e", f"{loads} u = UNION {how} a, b; v = ORDER u BY k; STORE v INTO 'u.parquet' USING TenonFile();"


def test_a_union_never_pairs_the_fields_of_structs_that_differ_in_name(tenon, arrow):
    arrow(
        "for name, k, s in [('a', 1, {'a': 1, 'b': 2}), ('same', 2, {'a': 10, 'b': 20}),",
        "                   ('turned', 2, {'b': 20, 'a': 10}), ('short', 2, {'a': 10})]:",
        "    write(name, k=[k], s=[s]); write(name + '_list', k=[k], s=[[s]])",
    )
    for how in "ONSCHEMA", "":
        assert "tuple(b:long,a:long) here" in tenon(*union("a", "turned", how), status=2).err
        for a, b in ("a", "short"), ("a_list", "turned_list"):
            assert "earlier input of the UNION" in tenon(*union(a, b, how), status=2).err
    tenon(*union("a", "same"))
    arrow("check('u', k=[1, 2], s=[{'a': 1, 'b': 2}, {'a': 10, 'b': 20}])")


def test_a_union_with_only_nulls_keeps_the_type(tenon, arrow):
    arrow("write('a', k=[1], x=[b'\\xff'], y=[None])", "write('b', k=[2], x=[None], y=[b'\\xfe'])")
    tenon(*union("a", "b"))
    arrow("check('u', k=[1, 2], x=[b'\\xff', None], y=[None, b'\\xfe'])")


def test_a_time_too_far_for_the_finer_unit_is_an_error(tenon, arrow):
    arrow(
        "write('time', k=[dt.datetime(9999, 12, 31)]); write('date', k=[dt.date(9999, 12, 31)])",
        "write('fine', k=pa.array([1], pa.timestamp('ns')))",
    )
    for far in "time", "date":
        for command in union(far, "fine"), ("join", f"{far}.parquet", "fine.parquet", "--on", "k", "--full"):
            error = tenon(*command, status=2).err
            assert "9999-12-31" in error and "outside the range" in error


def test_a_real_matches_text_with_an_exponent(tenon, arrow):
    arrow("for name in 'float32', 'float64': write(name, k=pa.array([1e-7, -1.5e-5, 1e16], name), v=[1e-9] * 3)")
    tenon.write("other.csv", "k,v\n1E-07,1e-09\n-1.5e-05,0.000000001\n10e15,1E-9\n")
    for name in "float32.parquet", "float64.parquet":
        tenon.write("own.csv", tenon("export", name).out)
        for text in "own.csv", "other.csv":
            assert len(tenon("join", name, text, "--on", "k").lines) == 4
            assert tenon("diff", text, name, "--on", "k").lines[1:] == []
    assert len(tenon("join", "own.csv", "other.csv", "--on", "k", "--numeric").lines) == 1
    assert len(tenon("join", "own.csv", "other.csv", "--on", "k", "--numeric", "--left-types", "k:double").lines) == 4


def test_a_float_that_is_not_finite_compares_as_a_double_does(tenon, arrow):
    arrow("for name in 'float32', 'float64': write(name, k=pa.array(map(float, ['inf', '-inf', 'nan', '0.1']), name))")
    for condition in "k > 0", "k < 0", "k = 0.1", "k in (0.1, 2)", "k between 0 and 1":
        single, double = (tenon("export", f"float{bits}.parquet", "--where", condition).lines for bits in (32, 64))
        assert single == double and len(single) > 1


def test_the_key_of_a_full_join_has_a_type_that_holds_both(tenon, arrow):
    cases = (
        "A, D = pa.array, Decimal",
        "cases = [(A([1], pa.timestamp('ms')), A([1], pa.timestamp('us')), A([1, 1000], pa.timestamp('us'))),",
        "    (A([0.1], 'float32'), A([0.1, 1e300]), A([0.1, 1e300])),",
        "    (A([1], 'int32'), A([2.5], 'float32'), A([1, 2.5])),",
        "    (A([1]), A([D('2.50')]), A([D('1'), D('2.5')], pa.decimal128(38, 2))),",
        "    (A([1]), A([2.5]), A(['1', '2.5']))]",
    )
    arrow(*cases, "for i, (a, b, _) in enumerate(cases): write(f'a{i}', k=a); write(f'b{i}', k=b)")
    for i in range(5):
        tenon("join", f"a{i}.parquet", f"b{i}.parquet", "--on", "k", "--full", "--sorted", "-o", f"{i}.parquet")
    arrow(*cases, "for i, (_, _, both) in enumerate(cases): check(str(i), k=both)")


KEPT = (
    "import uuid",
    "def columns(*rows):",
    "    types = dict(k=pa.int64(), b=pa.binary(), t=pa.time32('ms'), d=pa.duration('ms'), u=pa.uuid(),",
    "        n=pa.decimal128(5, 2), big=pa.uint64(), z=pa.timestamp('us', 'Asia/Tokyo'), l=pa.list_(pa.int64()))",
    "    rows = [row + [None] * (len(types) - len(row)) for row in rows]",
    "    return {name: pa.array(cells, type) for (name, type), cells in zip(types.items(), zip(*rows))}",
    "old = [1, b'\\xff\\0', 1500, 1500, uuid.UUID(int=1).bytes, Decimal('1.25'), 2**63, 1, [1]]",
)


@pytest.mark.parametrize("mode", ["--append", "--upsert"])
def test_an_append_keeps_the_types_of_the_relation(tenon, arrow, mode):
    arrow(
        *KEPT,
        "write('old', **columns(old))",
        "write('nulls', **{name: [None] for name in columns(old)} | {'k': [4]})",
        "write('empty', **columns([5]) | {'l': [[]], 'n': [Decimal('1.5')]})",
    )
    tenon("load", "r", "old.parquet", "--key", "k")
    new = r"2,a\xfe,00:00:02,2.5,00000000-0000-0000-0000-00000000000A,3,7,1970-01-01T00:00:01Z,[]"
    tenon.write("new.csv", f"k,b,t,d,u,n,big,z,l\n{new}\n3,,,,,,,,\n")
    tenon.write("new.jsonl", '{"k":6,"l":[]}\n{"k":7,"l":null}\n')
    for name in "new.csv", "nulls.parquet", "empty.parquet", "new.jsonl":
        tenon("load", "r", name, mode, "--union-columns")
    misfits = {"b": r"a\b", "t": "09:75:00", "d": "0.0001", "u": "x", "n": "1.255", "big": "-1", "l": "[1]"}
    for column, value in misfits.items():
        tenon.write("bad.csv", f"k,{column}\n9,{value}\n")
        assert f"column '{column}'" in tenon("load", "r", "bad.csv", mode, "--union-columns", status=2).err
    tenon("export", "@r", "--sort-by", "k", "-o", "r.parquet")
    arrow(
        *KEPT,
        "new = [2, b'a\\xfe', 2000, 2500, uuid.UUID(int=10).bytes, Decimal(3), 7, 10**6, []]",
        "empty = [5, None, None, None, None, Decimal('1.5'), None, None, []]",
        "check('r', **columns(old, new, [3], [4], empty, [6] + [None] * 7 + [[]], [7]))",
    )
    assert tenon("diff", "@r", "r.parquet", "--on", "k").lines[1:] == []


def test_empty_lists_can_be_appended_to_lists_of_structs(tenon, arrow):
    arrow("write('a', k=[1], l=[[{'x': 1}]]); write('b', k=[2, 3], l=[[], None])")
    tenon("load", "r", "a.parquet", "--key", "k")
    tenon("load", "r", "b.parquet", "--append")
    tenon("export", "@r", "-o", "r.parquet")
    arrow("check('r', k=[1, 2, 3], l=[[{'x': 1}], [], None])")


@pytest.mark.parametrize("source", ["a.parquet", "@a"])
def test_an_empty_string_is_not_a_null(tenon, arrow, source):
    arrow("write('a', k=[None, 'a', '', '7'], n=[1, 2, 3, 4])")
    tenon("load", "a", "a.parquet", "--key", "k")

    def rows(*flags):
        return [tuple(json.loads(line).values()) for line in tenon("export", source, *flags, "--format", "jsonl").lines]

    for condition, numbers in [
        ("k is null", [1]),
        ("k = ''", [3]),
        ("upper(k) = ''", [3]),
        ("k <> ''", [2, 4]),
        ("k > ''", [2, 4]),
        ("k <> 'a'", [3, 4]),
        ("k in ('', 'a')", [2, 3]),
        ("k like '%'", [2, 3, 4]),
    ]:
        assert rows("--where", condition, "--select", "n", "--sort-by", "n") == [(n,) for n in numbers], condition
    assert rows("--group-by", "k", "--sort-by", "k") == [("",), ("7",), ("a",), (None,)]
    assert rows("--select", "k", "--sort-by", "k desc") == [("a",), ("7",), ("",), (None,)]
    assert rows("--select", "count(k), count(distinct k), min(k)") == [(3, 3, "")]
    assert rows("--where", "n = 3", "--select", "coalesce(k, 'x'), k || 'x', length(k)") == [("", "x", 0)]


def test_an_empty_string_is_described_found_and_joined_as_a_value(tenon, arrow):
    arrow("write('a', k=[None, '', '7'], n=[1, 2, 3])")
    column = json.loads(tenon("describe", "a.parquet", "--json").out)["columns"][0]
    assert [column[fact] for fact in ("type", "empty", "distinct")] == ["text", 1, 2]
    tenon("load", "a", "a.parquet", "--key", "k")
    assert tenon("get", "@a", "", "--select", "n").lines == ["n", "2"]
    tenon.write("b.csv", "k\n7\n7\n")
    full = ["join", "a.parquet", "b.csv", "--on", "k", "--full", "--pair-once", "--group-by", "k", "--sort-by", "k"]
    assert tenon(*full, "--format", "jsonl").lines == ['{"k":""}', '{"k":"7"}', '{"k":null}']


def test_an_infinite_key_matches_any_spelling(tenon, arrow):
    arrow("write('a', k=[float('inf'), float('-inf'), float('nan')], n=[1, 2, 3])")
    tenon.write("b.csv", "k\ninf\n+Inf\nInfinity\n-inf\nnan\ninfo\n")
    joined = tenon("join", "b.csv", "a.parquet", "--on", "k", "--keep-order")
    assert joined.lines[1:] == ["inf,1", "+Inf,1", "Infinity,1", "-inf,2", "nan,3"]


def test_coalesce_gives_a_type_that_holds_all_its_values(tenon, arrow):
    arrow("write('a', t=[dt.time(1, 2), None])")
    tenon("export", "a.parquet", "--select", "coalesce(t, 'none') as t", "-o", "b.parquet")
    assert tenon("export", "b.parquet").lines[2] == "none"


def test_a_diff_compares_infinities_and_nans_by_value(tenon, arrow):
    arrow(
        "reals = [float(text) for text in ('inf', '-inf', 'nan') * 2]",
        "for name in 'float32', 'float64': write(name, k=[1, 2, 3, 4, 4, 4], v=pa.array(reals, name))",
    )
    tenon.write("same.csv", "k,v\n1,inf\n2,-INF\n3,nan\n4,NAN\n4,+inf\n4,-infinity\n")
    tenon.write("other.csv", "k,v\n1,-inf\n2,nan\n3,\n4,nan\n4,inf\n4,-1e999\n")
    for name in "float32.parquet", "float64.parquet":
        for flags in ["--on", "k"], ["--on", "k", "--tolerance", "v=0.5"], []:
            assert tenon("diff", "same.csv", name, *flags).lines[1:] == []
            assert tenon("diff", name, "same.csv", *flags).lines[1:] == []
        assert tenon("diff", "other.csv", name, "--on", "k", "--cells", status=1).lines[1:] == [
            "1,changed,v,-inf,Infinity",
            "2,changed,v,nan,-Infinity",
            "3,changed,v,,NaN",
            "4,changed,v,-1e999,-Infinity",
        ]
    tenon("export", "float64.parquet", "-o", "own.csv")
    tenon("diff", "same.csv", "own.csv", "--on", "k", status=1)
    tenon("diff", "same.csv", "own.csv", "--on", "k", "--tolerance", "0")


def test_a_tolerance_for_times_leaves_numbers_compared_by_value(tenon, arrow):
    arrow("write('a', k=[1, 2], v=[1.25, 2.5])")
    tenon.write("b.csv", "k,v\n1,1.250\n2,2.6\n")
    result = tenon("diff", "a.parquet", "b.csv", "--on", "k", "--tolerance", "1s", "--cells", status=1)
    assert result.lines[1:] == ["2,changed,v,2.5,2.6"]


def test_a_diff_of_typed_files_tells_an_empty_string_from_a_null(tenon, arrow):
    arrow("write('a', k=[1, 2, 3, 3], v=['', None, '', None], w=list('wxyy'))")
    arrow("write('b', k=[1, 2, 3, 3], v=[None, None, None, ''], w=list('wxyy'))")
    changes = tenon("diff", "a.parquet", "b.parquet", "--on", "k", "--cells", "--format", "jsonl", status=1)
    assert [json.loads(line) for line in changes.lines] == [
        {"k": 1, "change": "changed", "column": "v", "old": "", "new": None}
    ]
    tenon("export", "a.parquet", "-o", "a.csv")
    tenon("diff", "a.csv", "b.parquet", "--on", "k", status=0)


def test_an_empty_string_still_matches_when_keys_are_trimmed(tenon, arrow):
    arrow("write('a', k=['', None, 'x'], n=[1, 2, 3])")
    joined = tenon("join", "a.parquet", "a.parquet", "--on", "k", "--trim", "--semi", "--select", "n", "--sort-by", "n")
    assert joined.lines == ["n", "1", "3"]
