"""Piggybank's times, windows and loaders, Bloom filters, and Pig's names for Parquet and ORC."""

import gzip
import random

import pytest
from conftest import TINY, needs_module

EVALUATION = "org.apache.pig.piggybank.evaluation."
WINDOWS = f"DEFINE Over {EVALUATION}Over(); DEFINE Stitch {EVALUATION}Stitch();"


@pytest.fixture
def pig(tenon):
    tenon.write("one", "1\n")
    return lambda script, *flags, **options: tenon("run", "-e", script, *flags, **options)


TIME = "'2021-03-28T13:45:10.500+05:30'"
TIMES = {
    f"truncate.ISOToSecond({TIME})": "2021-03-28T13:45:10.000+05:30",
    f"truncate.ISOToMinute({TIME})": "2021-03-28T13:45:00.000+05:30",
    f"truncate.ISOToHour({TIME})": "2021-03-28T13:00:00.000+05:30",
    f"truncate.ISOToDay({TIME})": "2021-03-28T00:00:00.000+05:30",
    f"truncate.ISOToWeek({TIME})": "2021-03-22T00:00:00.000+05:30",
    f"truncate.ISOToMonth({TIME})": "2021-03-01T00:00:00.000+05:30",
    f"truncate.ISOToYear({TIME})": "2021-01-01T00:00:00.000+05:30",
    "truncate.ISOToDay('2021-03-28T12:00')": "2021-03-28T00:00:00.000+01:00",
    "truncate.ISOToDay((chararray)null)": "",
    "convert.ISOToUnix('1970-01-01T01:00:01')": "1000",
    "convert.UnixToISO(-1)": "1970-01-01T00:59:59.999+01:00",
    "convert.CustomFormatToISO('1 Jul 2020', 'd MMM yyyy')": "2020-07-01T00:00:00.000+02:00",
    "convert.CustomFormatToISO('soon', 'd MMM yyyy')": "",
    "diff.ISOYearsBetween('2021-01-31', '2019-02-01')": "1",
    "diff.ISOMonthsBetween('2019-02-01', '2021-01-31')": "-23",
    "diff.ISODaysBetween('2021-01-31', '2021-01-01T00:01')": "29",
    "diff.ISOHoursBetween('2021-03-29', '2021-03-28')": "23",
    "diff.ISOMinutesBetween('2021-01-01T00:00Z', '2021-01-01T00:00+01:30')": "90",
    "diff.ISOSecondsBetween('2021-01-01T00:00:01.9', '2021-01-01')": "1",
}


def test_iso_times(pig):
    calls = ", ".join(f"{EVALUATION}datetime.{call}" for call in TIMES)
    script = f"SET pig.datetime.default.tz 'Europe/Oslo'; A = FOREACH (LOAD 'one') GENERATE {calls}; DUMP A;"
    assert dict(zip(TIMES, pig(script).out[1:-2].split(","), strict=True)) == TIMES
    script = f"A = FOREACH (LOAD 'one') GENERATE {EVALUATION}datetime.convert.ISOToUnix('soon'); DUMP A;"
    assert "cannot read 'soon'" in pig(script, status=2).err


def over(tenon, pig, values, calls, *flags):
    """The columns that each of `calls` gives for a bag of `values`."""
    tenon.write("in", "".join(f"{n}\t{'' if value is None else value}\n" for n, value in enumerate(values)))
    overs = ", ".join(f"Over(O.v, {call})" for call in calls)
    script = f"""{WINDOWS} A = LOAD 'in' AS (n:int, v:int);
        B = FOREACH (GROUP A ALL) {{ O = ORDER A BY n; GENERATE FLATTEN(Stitch({overs})); }}; DUMP B;"""
    rows = [[float(cell) if cell else None for cell in line[1:-1].split(",")] for line in pig(script, *flags).lines]
    return [list(column) for column in zip(*rows, strict=True)]


@pytest.mark.parametrize("flags", [[], TINY], ids=["usual", "tiny"])
@pytest.mark.parametrize("before, after", [(-1, 0), (-1, -1), (0, 0), (2, 1), (50, 7), (0, -1)])
def test_aggregates_over_a_window_match_a_model(tenon, pig, before, after, flags):
    chance = random.Random(before)
    values = [chance.choice([None, chance.randrange(-99, 99)]) for _ in range(200)]
    frames = [
        values[0 if before < 0 else max(n - before, 0) : None if after < 0 else n + after + 1] for n in range(200)
    ]
    present = [[value for value in frame if value is not None] for frame in frames]
    models = {"sum(int)": sum, "AVG(int)": lambda some: sum(some) / len(some), "min(int)": min, "max(int)": max}
    expected = [[model(some) if some else None for some in present] for model in models.values()]
    expected += [[len(some) for some in present], [frame[-1] for frame in frames]]
    calls = [f"'{name}', {before}, {after}" for name in [*models, "count", "last_value"]]
    assert over(tenon, pig, values, calls, *flags) == expected


def test_ranks_and_neighbours(tenon, pig):
    expected = {
        "'row_number'": [1, 2, 3, 4, 5],
        "'rank', -1, -1, 0": [1, 2, 2, 4, 5],
        "'dense_rank', -1, -1, 0": [1, 2, 2, 3, 4],
        "'percent_rank', -1, -1, 0": [0, 0.25, 0.25, 0.75, 1],
        "'cume_dist'": [0.2, 0.4, 0.6, 0.8, 1],
        "'ntile', -1, -1, 2": [1, 1, 1, 2, 2],
        "'ntile', -1, -1, 9": [1, 2, 3, 4, 5],
        "'lead'": [20, 20, 30, 40, None],
        "'lag', 0, 0, 2, -1": [-1, -1, 10, 20, 20],
        "'first_value'": [10] * 5,
        "'first_value', 1, 0": [None, 10, 20, 20, 30],
    }
    assert over(tenon, pig, [10, 20, 20, 30, 40], expected) == list(expected.values())


@pytest.mark.parametrize(
    "call, shown",
    [
        ("Stitch({(1), (2)}, {('a')}, {(3), (4), (5)})", "({(1,a,3),(2,,4)})"),
        ("Over(A.$0, 'sum(long)')", "({(1)})"),
        ("Over(A, 'sum(bytearray)')", "({(1.0)})"),
        ("Over(A, 'median')", "Over has no function 'median'"),
        ("Over(A, 'rank')", "argument 5 of Over must be the position"),
        ("Over(A, 'count', -2)", "argument 3 of Over must be a number of rows"),
    ],
)
def test_calls_of_over_and_stitch(pig, call, shown):
    result = pig(f"{WINDOWS} A = LOAD 'one'; B = FOREACH (GROUP A ALL) GENERATE {call}; DUMP B;", status=None)
    assert shown in result.out + result.err


# The bytes are those that Hadoop's BloomFilter writes for these keys.
@pytest.mark.parametrize(
    "hash_name, written",
    [
        ("jenkins", "ffffffff0000000300000000640200205006c000000001010000"),
        ("murmur", "ffffffff0000000301000000644500c000020444002100100000"),
    ],
)
def test_a_bloom_filter_is_hadoops(tenon, pig, hash_name, written):
    tenon.write("in", "a\né\ntwelve bytes\na key of more than twenty-four bytes!é\n")
    pig(f"""DEFINE build BuildBloom('{hash_name}', 'fixed', '100', '3'); A = LOAD 'in' AS (s:chararray);
        B = FOREACH (GROUP A ALL) GENERATE build(A); STORE B INTO 'bits';""")
    assert (tenon.folder / "bits/part-r-00000").read_bytes().hex() == written + "0a"


def test_bloom_keeps_every_key_and_few_others(tenon, pig):
    tenon.write("in", "".join(f"{n}\tk\n" for n in range(20_000)))
    script = """DEFINE build BuildBloom('murmur', '1000', '0.01'); DEFINE maybe Bloom('bits');
        A = LOAD 'in' AS (n:int, s:chararray); K = FILTER A BY n < 1000;
        B = FOREACH (GROUP K ALL) GENERATE build(K); STORE B INTO 'bits';
        C = FOREACH (FILTER A BY maybe(n, s)) GENERATE n; DUMP C;"""
    kept = [int(line[1:-1]) for line in pig(script).lines]
    assert kept[:1000] == list(range(1000)) and len(kept) < 1600
    assert "not a Bloom filter" in pig("DEFINE b Bloom('in'); A = FILTER (LOAD 'in') BY b($0); DUMP A;", status=2).err


def test_a_regex_loader_counts_the_lines_that_it_skips(tenon, pig):
    tenon.write("in", "x=1\r\n\ny=\nnone\n")
    result = pig(r"A = LOAD 'in' USING MyRegExLoader('(\\\\w)=(\\d)?') AS (k, v:int, more); DUMP A;")
    assert result.lines == ["(x,1,)", "(y,,)"] and "2 lines did not match" in result.err
    assert "'('" in pig("A = LOAD 'in' USING MyRegExLoader('(');", "-check", status=2).err


def test_multi_storage(tenon, pig):
    tenon.write("in", "1\ta\tx\n2\tb\tx\n1\ta\ty\n")
    pig("A = LOAD 'in'; STORE A INTO 'out' USING MultiStorage('out', '0, 1', 'gz', ';', 'true');")
    parts = {path.relative_to(tenon.folder).parts[1][0]: path for path in (tenon.folder / "out").rglob("*-0,000.gz")}
    assert {key: gzip.decompress(path.read_bytes()) for key, path in parts.items()} == {"1": b"x\ny\n", "2": b"x\n"}
    script = "A = LOAD 'in' AS (a); STORE A INTO 'b' USING MultiStorage('b', '1');"
    assert "only 1 field" in pig(script, status=2).err


def test_parquet_by_pigs_names(tenon, pig):
    needs_module("columnar")
    tenon.write("in", "1\ta\t{(2.5)}\n")
    store = "STORE (LOAD 'in' AS (n:int, s:chararray, b:{(x:double)})) INTO 'p' USING parquet.pig.ParquetStorer;"
    loads = ["", "'s, lost:int, n:long'", "'first:int', 'true'"]
    script = "".join(f"A = LOAD 'p' USING org.apache.parquet.pig.ParquetLoader({one}); DUMP A;" for one in loads)
    assert pig(store + script + "DESCRIBE A;").lines == ["(1,a,{(2.5)})", "(a,,1)", "(1)", "A: {first: int}"]
    assert (tenon.folder / "p/part-m-00000.parquet").exists()


def test_orc_storage_only_loads(pig, peer_python):
    needs_module("columnar")
    peer_python("import pyarrow as a, pyarrow.orc as o; o.write_table(a.table({'n': [1], 's': ['x']}), 'in.orc')")
    script = "A = LOAD 'in.orc' USING OrcStorage(); DESCRIBE A; DUMP A;"
    assert pig(script).lines == ["A: {n: long,s: chararray}", "(1,x)"]
    assert "can only load" in pig(script + "STORE A INTO 'o' USING OrcStorage('-c SNAPPY');", status=2).err
