"""Parquet, as pyarrow, DuckDB and Polars write it and read it."""

import json
import os
import random
import shutil
import struct
from pathlib import Path

import pytest
from columnar_peers import with_tables
from conftest import TINY, needs_module

GOLDEN = Path(__file__).parent.parent / "golden_store"


@pytest.fixture
def arrow(peer_python):
    return with_tables(peer_python)


def test_every_type_comes_back_from_a_copy_a_join_and_the_store(tenon, arrow):
    arrow(
        "t = every_type()",
        "kinds = pa.array(['a', 'b', 'a', None], pa.dictionary(pa.int8(), pa.string()))",
        "pq.write_table(t.append_column('kind', kinds), 'a.parquet')",
    )
    tenon.write("ids.csv", "id\n1\n2\n3\n4\n")
    tenon("export", "a.parquet", "-o", "copy.parquet")
    tenon("join", "a.parquet", "ids.csv", "--on", "id", "--full", "--sorted", "-o", "text_key.parquet", *TINY)
    tenon("join", "a.parquet", "a.parquet", "--on", "id", "--semi", "--sorted", "-o", "joined.parquet", *TINY)
    tenon("load", "r", "a.parquet", "--key", "id")
    tenon("load", "again", "@r", "--key", "utc_ns")
    tenon("export", "@again", "--sort-by", "id", "-o", "stored.parquet")
    tenon("run", "-e", "a = LOAD 'a.parquet' USING TenonFile(); STORE a INTO 'script.parquet' USING TenonFile();")
    arrow(
        "want = pq.read_table('a.parquet')",
        "for name in 'copy joined stored script'.split(): assert_same(want, pq.read_table(name + '.parquet'))",
        "assert_same(want.drop_columns('id'), pq.read_table('text_key.parquet').drop_columns('id'))",
    )
    assert (tenon.folder / ".tenon/data/FORMAT").read_text() == "tenon store format 3\n"


def test_the_golden_store_of_format_3_keeps_its_types(tenon, arrow):
    shutil.copytree(GOLDEN / "format3", tenon.folder / ".tenon")
    assert tenon("export", "@typed", "--format", "jsonl").out == (GOLDEN / "format3.typed.jsonl").read_text()
    tenon("verify")
    tenon("export", "@typed", "-o", "typed.parquet")
    arrow(
        "pq.write_table(every_type(), 'a.parquet')", "assert_same(*map(pq.read_table, ['a.parquet', 'typed.parquet']))"
    )


def test_duckdb_and_polars_read_back_what_they_wrote(tenon, arrow):
    arrow(
        "import duckdb, polars as pl",
        """duckdb.sql('''COPY (SELECT INTERVAL '14 months 3 days 0.25 seconds' AS span,
            uuid() AS id, 'a'::ENUM('a') AS e,
            '{"a":1}'::JSON AS j, TIMETZ '09:30:00.5+00' AS t, TIMESTAMP_NS '2024-01-31 09:30:00.123456789' AS ns,
            'infinity'::TIMESTAMP AS never, 'infinity'::DATE AS last,
            MAP {1: [{'k': 2.5}]} AS m) TO 'd.parquet' ''')""",
        "pl.DataFrame({'a': [1, None], 's': ['', None], 'l': [[{'x': 1}], []], 'd': [dt.timedelta(1), None]})"
        ".write_parquet('p.parquet')",
    )
    tenon("export", "d.parquet", "-o", "d2.parquet")
    tenon("export", "p.parquet", "-o", "p2.parquet")
    arrow(
        "import duckdb, polars as pl",
        "a, b = duckdb.read_parquet('d.parquet'), duckdb.read_parquet('d2.parquet')",
        "assert a.types == b.types and len(a.intersect(b)) == 1, (a, b)",
        "a, b = pl.read_parquet('p.parquet'), pl.read_parquet('p2.parquet')",
        "assert a.schema == b.schema and a.equals(b), (a, b)",
    )
    assert tenon("export", "d.parquet", "--select", "span,t,ns,m").lines[1] == (
        'P14M3DT0.250S,09:30:00.500,2024-01-31T09:30:00.123456789,"{""1"":[{""k"":2.5}]}"'
    )


ENCODINGS = {
    "dictionary": "compression='snappy', data_page_size=2000",
    "plain": "compression='zstd', use_dictionary=False, data_page_version='2.0', write_page_checksum=True",
    "legacy": "compression='gzip', version='1.0', use_compliant_nested_type=False, dictionary_pagesize_limit=500",
    "delta": "compression='lz4', use_dictionary=False, data_page_version='2.0', column_encoding={'id': "
    "'DELTA_BINARY_PACKED', 'few': 'DELTA_LENGTH_BYTE_ARRAY', 'words': 'DELTA_BYTE_ARRAY', 'real': "
    "'BYTE_STREAM_SPLIT', 'late': 'BYTE_STREAM_SPLIT', 'truth': 'RLE'}",
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_random_tables_keep_their_rows_and_order(tenon, arrow, encoding):
    seed = list(ENCODINGS).index(encoding)
    arrow(f"pq.write_table(random_table({seed}, 40_000), 'a.parquet', row_group_size=7000, {ENCODINGS[encoding]})")
    tenon("export", "a.parquet", "-o", "big.parquet", "--threads", "1")
    tenon("export", "a.parquet", "-o", "small.parquet", "--threads", "5", "--memory", "128M")
    arrow(
        "import duckdb, polars as pl",
        "want = pq.read_table('a.parquet')",
        "for name in ('big.parquet', 'small.parquet'):",
        "    assert_same(want, pq.read_table(name, page_checksum_verification=True))",
        "    flat = want.select(range(6))",
        "    assert pl.read_parquet(name, columns=flat.column_names).equals(pl.from_arrow(flat))",
        "    assert duckdb.read_parquet(name).select(*flat.column_names).to_arrow_table().equals(flat)",
        "assert pq.read_metadata('small.parquet').num_row_groups > 1",
    )


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "brotli"])
def test_a_large_page_is_streamed(tenon, arrow, compression):
    arrow(
        "import hashlib",
        "texts = [None if i % 9 == 0 else hashlib.md5(bytes(i % 700)).hexdigest() * (i % 5) for i in range(30_000)]",
        "texts[0] = texts[9000] = ' '.join(str(i % 977) for i in range(60_000))",
        "t = pa.table({'n': [i * i for i in range(30_000)], 'text': texts, 'lists': [[t, t] for t in texts]})",
        "for version in '12': pq.write_table(t, f'{version}.parquet', use_dictionary=False, data_page_size=2**30,",
        f"    max_rows_per_page=10**6, compression='{compression}', write_page_checksum=True,",
        "    data_page_version=version + '.0')",
    )
    tenon("export", "[12].parquet", "-o", "out.parquet", "--tune", "text_block_bytes=20000")
    arrow("assert_same(pa.concat_tables([pq.read_table('1.parquet')] * 2), pq.read_table('out.parquet'))")


def test_a_page_larger_than_memory_is_joined(tenon, arrow):
    arrow(
        "import duckdb",
        "rows = duckdb.sql('SELECT i AS id, repeat(md5(i::VARCHAR), 30) AS v FROM range(120_000) t(i)')",
        "rows.write_parquet('a.parquet')",
    )
    assert tenon.peak_mib("join", "a.parquet", "a.parquet", "--on", "id", "-o", "j.parquet", "--memory", "128M") <= 128
    assert tenon("export", "j.parquet", "--where", "v = v_2", "--select", "count(*) as n").lines == ["n", "120000"]


def test_what_cannot_fit_is_refused_by_name(tenon, arrow):
    if os.environ.get("TENON_SANITIZE"):
        pytest.skip("a build with a sanitizer has no memory guard")
    arrow(
        "t = pa.table({'v': [str(i) * 30_000 for i in range(1000, 2200)]})",
        "pq.write_table(t, 'page.parquet', compression='lz4', use_dictionary=False, data_page_size=2**30, "
        "write_batch_size=2000)",
        "pq.write_table(pa.table({'v': ['a', 'b' * 2**24]}), 'row.parquet')",
    )
    for name in ("page.parquet", "row.parquet"):
        err = tenon("export", name, "--memory", "128M", status=2).err
        assert err.startswith(name) and "raise --memory" in err


def test_values_as_text_and_as_json(tenon, arrow):
    arrow(
        "pq.write_table(pa.table({'zip': ['007'], 'price': pa.array([Decimal('-0.05')], pa.decimal128(9, 3)),",
        "  'local': pa.array([1_500], pa.timestamp('us')), 'utc': pa.array([-1], pa.timestamp('ns', 'Asia/Tokyo')),",
        "  'raw': [b'a\\xff'], 'real': [1e21], 'span': pa.array([-1500], pa.duration('ms')),",
        "  'nested': [{'l': [1, None], 's': [None, {'a': 'x'}]}],",
        "  'map': pa.array([[('k', True)]], pa.map_(pa.string(), pa.bool_()))}), 'a.parquet')",
    )
    assert tenon("export", "a.parquet").lines[1] == (
        r"007,-0.050,1970-01-01T00:00:00.001500,1969-12-31T23:59:59.999999999Z,a\xFF,1e+21,-1.500,"
        '"{""l"":[1,null],""s"":[null,{""a"":""x""}]}","{""k"":true}"'
    )
    row = json.loads(tenon("export", "a.parquet", "--format", "jsonl").out)
    assert (row["zip"], row["price"], row["map"]) == ("007", -0.05, {"k": True})
    assert row["nested"] == {"l": [1, None], "s": [None, {"a": "x"}]}
    assert '{"k":true}' in tenon("export", "a.parquet", "--format", "table").out


def test_pass_through_text_is_what_the_writer_would_print(tenon, arrow):
    arrow(
        "pq.write_table(every_type(), 'a.parquet')", "pq.write_table(every_type(), 'b.parquet', use_dictionary=False)"
    )
    for delimiter in ",;-":
        flags = ["--output-delimiter", delimiter]
        # With --escape-formulas nothing passes through, and the apostrophes are all that it adds.
        want = tenon("export", "a.parquet", *flags, "--escape-formulas").out.replace("'", "")
        assert tenon("export", "a.parquet", *flags).out == tenon("export", "b.parquet", *flags).out == want


def test_computed_and_declared_columns_get_types_that_hold_them(tenon, arrow):
    tenon.write("a.csv", f"k,price,at,huge\nx,1.5,2024-01-31T09:30:00+01:00,1\nx,-20.125,,{'9' * 40}\n")
    types = ["--types", "price:decimal,at:datetime,huge:biginteger"]
    tenon("export", "a.csv", *types, "-o", "rows.parquet")
    tenon("export", "a.csv", "--group-by", "k", "--select", "k, sum(price) as s, count(*) as n", "-o", "sums.parquet")
    tenon("export", "a.csv", *types, "--where", "k = 'y'", "-o", "none.parquet")
    arrow(
        "rows, sums, none = (pq.read_table(name + '.parquet') for name in ('rows', 'sums', 'none'))",
        "assert rows.schema.types == [pa.string(), pa.decimal128(38, 3), pa.timestamp('ms', 'UTC'), pa.string()]",
        "assert rows['price'].to_pylist() == [Decimal('1.5'), Decimal('-20.125')]",
        "assert rows['at'][0].as_py().hour == 8 and rows['huge'][1].as_py() == '9' * 40",
        "assert sums.to_pylist() == [{'k': 'x', 's': Decimal('-18.625'), 'n': 2}]",
        "assert (none.num_rows, none.column_names) == (0, rows.column_names)",
    )


def test_keys_match_by_value_across_types_and_with_text(tenon, arrow):
    arrow(
        "at = [dt.datetime(2024, 1, 31, 9, 30, 0, 250_000), dt.datetime(2024, 2, 1)]",
        "def write(name, i, d, t): pq.write_table(pa.table({'i': pa.array([7, 100], i), 't': pa.array(at, t),",
        "    'd': pa.array([Decimal('1.5'), Decimal(2)]).cast(d),",
        "    'l': pa.array([[1, 2], [2, 1]], pa.list_(i))}), name)",
        "write('a.parquet', pa.int8(), pa.decimal128(9, 3), pa.timestamp('ms'))",
        "write('b.parquet', pa.uint64(), pa.float32(), pa.timestamp('ns', 'UTC'))",
        "write('c.parquet', pa.int64(), pa.decimal128(20, 1), pa.timestamp('us'))",
    )
    tenon.write("d.csv", 'i,t,d,l\n7,2024-01-31 10:30:00.25+01:00,1.50,"[1,2]"\n100,2024-02-01,2,"[2,1]"\n')
    for other in ("b.parquet", "c.parquet", "d.csv"):
        for key in "itdl":
            rows = tenon("join", "a.parquet", other, "--on", key, "--select", "i,i_2" if key != "i" else "i,l_2").lines
            assert sorted(rows[1:]) == (["100,100", "7,7"] if key != "i" else ['100,"[2,1]"', '7,"[1,2]"'])
        tenon("diff", "a.parquet", other, "--on", "i")
        tenon("diff", "a.parquet", other)
    tenon("join", "a.parquet", "c.parquet", "--on", "i", "--full", "--select", "i", "-o", "full.parquet")
    arrow("assert pq.read_schema('full.parquet').types == [pa.int64()]")
    assert tenon("export", "a.parquet", "--where", "l = '[2,1]'", "--select", "coalesce(l, l) as l").lines[1:] == [
        '"[2,1]"'
    ]
    assert len(tenon("export", "a.parquet", "--select", "l", "--distinct").lines) == 3
    assert tenon("export", "b.parquet", "--where", "t > '2024-01-31 09:30:00.2500001'", "--select", "i").lines[1:] == [
        "100"
    ]
    assert tenon("export", "a.parquet", "--sort-by", "t desc", "--select", "hour(t) as h").lines[1:] == ["0", "9"]
    asof = tenon("join", "a.parquet", "b.parquet", "--asof", "t", "--select", "i,i_2", "--sort-by", "i")
    assert asof.lines[1:] == ["7,7", "100,100"]


def test_row_groups_are_skipped_by_their_statistics(tenon, arrow):
    """The first of two row groups is damaged, so a filter gives rows only if it skips that."""
    arrow(
        "t = pa.table({'n': [1, 2, 8, 9], 'u': pa.array([1, 2, 2**32 - 2, 2**32 - 1], pa.uint32()),",
        "  's': ['a', 'b', 'y', 'é'], 'd': [Decimal(x) for x in ('-2.5', '-1', '1', '1.5')], 'r': [1.0, 2, 8, 9],",
        "  'nan': [1, float('nan'), 8, 9], 'gaps': [None, None, 1, 2],",
        "  'day': [dt.date(2024, 1, d) for d in (1, 2, 8, 9)],",
        "  't': pa.array([1, 2, 10**15, 10**16], pa.timestamp('us'))})",
        "pq.write_table(t, 'whole.parquet', row_group_size=2)",
    )
    tenon("export", "whole.parquet", "--where", "n > 2", "-o", "ours.parquet")
    whole = (tenon.folder / "whole.parquet").read_bytes()
    tenon.write("a.parquet", whole[:4] + b"\xff" * 20 + whole[24:])
    skipping = ["n > 2", "n in (8, 9, 0)", "n = 8 or n >= 9", "u > 2", "s in ('y', 'é')", "d >= 0"]
    for where in [
        *skipping,
        "r between 3 and 9",
        "gaps < 5",
        "day > '2024-01-02'",
        "t > '1980-01-01' and s is not null",
    ]:
        assert tenon("export", "a.parquet", "--where", where, "--select", "n").lines == ["n", "8", "9"], where
        assert tenon("export", "ours.parquet", "--where", where, "--select", "n").lines == ["n", "8", "9"], where
    for where in ("n >= 2", "nan > 5", "gaps is null", "n > 2 or s = 'a'", "not (n > 2)"):
        assert "a.parquet: error" in tenon("export", "a.parquet", "--where", where, "--select", "n", status=2).err, (
            where
        )
    script = (
        "a = LOAD 'a.parquet' USING TenonFile(); b = FILTER a BY n > 8 AND s > 'b'; c = FOREACH b GENERATE n; DUMP c;"
    )
    assert tenon("run", "-e", script).lines == ["(9)"]
    assert tenon("export", "a.parquet", "--select", "s").lines == ["s", "a", "b", "y", "é"]


def test_the_statistics_that_are_written_are_true(tenon, arrow):
    arrow("pq.write_table(every_type(), 'a.parquet')")
    tenon("export", "a.parquet", "-o", "b.parquet")
    arrow(
        "a, b = (pq.read_metadata(name).row_group(0) for name in ('a.parquet', 'b.parquet'))",
        "bounds = lambda s: (s.min_raw, s.max_raw)",
        "both = [(a.column(i), b.column(i)) for i in range(a.num_columns) if b.column(i).is_stats_set]",
        "both = [(x, y) for x, y in both if y.statistics.has_min_max and x.physical_type == y.physical_type]",
        "assert len(both) > 35, len(both)",
        "for x, y in both: assert bounds(x.statistics) == bounds(y.statistics), (x, y)",
        "for x, y in both: assert '.' in x.path_in_schema or x.statistics.null_count == y.statistics.null_count, x",
    )


def test_files_pair_their_columns_by_name_and_widen_their_types(tenon, arrow):
    arrow(
        "def write(name, **columns): pq.write_table(pa.table(columns), name)",
        "write('1.parquet', n=pa.array([1], pa.int8()), d=[Decimal('1.5')], l=[[]],",
        "    t=pa.array([1], pa.timestamp('ms')))",
        "write('2.parquet', t=pa.array([1], pa.timestamp('ns')), l=[['x']], d=[Decimal('100.25')], n=[2**40])",
        "write('more.parquet', n=[3], extra=[True])",
        "write('text.parquet', n=['four', '5'], extra=[False, None])",
    )
    tenon.write("0.parquet", "")
    tenon("export", "[012].parquet", "-o", "out.parquet")
    assert tenon("export", "out.parquet").lines == [
        "n,d,l,t",
        "1,1.50,[],1970-01-01T00:00:00.001",
        '1099511627776,100.25,"[""x""]",1970-01-01T00:00:00.000000001',
    ]
    assert "--union-columns" in tenon("export", "[1m]*.parquet", status=2).err
    assert tenon("export", "[1m]*.parquet", "--union-columns", "--select", "n,d,extra").lines[1:] == [
        "1,1.5,",
        "3,,true",
    ]
    err = tenon("export", "[mt]*.parquet", status=2).err
    assert "text.parquet: error: column 'n' is of type text here, but long" in err and "--types 'n:text'" in err
    assert tenon("export", "[mt]*.parquet", "--types", "n:text").lines[1:] == ["3,true", "four,false", "5,"]
    assert "text.parquet, row 1: error: 'four'" in tenon("export", "[mt]*.parquet", "--types", "n:int", status=2).err
    assert tenon("export", "[mt]*.parquet", "--types", "n:int", "--rejects", "bad.csv").lines[1:] == ["3,true", "5,"]
    assert "four" in (tenon.folder / "bad.csv").read_text()


def test_an_append_keeps_only_the_type_that_all_rows_have(tenon, arrow):
    arrow(
        "pq.write_table(pa.table({'k': [1], 'n': pa.array([1], pa.int8()), 's': [''], 'l': [[1]]}), 'a.parquet')",
        "pq.write_table(pa.table({'k': [2], 'n': [300], 's': ['x'], 'l': [[2, 1]]}), 'b.parquet')",
        "pq.write_table(pa.table({'k': [3], 'n': [1], 's': ['x'], 'l': [['x']]}), 'c.parquet')",
    )
    tenon.write("d.csv", "k,n,s\n4,70000,\n")
    tenon("load", "r", "a.parquet", "--key", "k")
    tenon("load", "r", "b.parquet", "--append")
    assert "column 'l'" in tenon("load", "r", "c.parquet", "--append", status=2).err
    tenon("load", "r", "d.csv", "--append", "--union-columns")
    tenon("compact")
    tenon("export", "@r", "-o", "r.parquet")
    arrow(
        "want = {'k': [1, 2, 4], 'n': pa.array([1, 300, 70000], pa.int32()), 's': ['', 'x', None],",
        "    'l': [[1], [2, 1], None]}",
        "assert_same(pa.table(want), pq.read_table('r.parquet'))",
    )
    assert "cannot be the key" in tenon("load", "s", "a.parquet", "--key", "l", status=2).err


def test_scripts_see_tuples_bags_and_maps(tenon, arrow):
    arrow(
        "pq.write_table(pa.table({'n': pa.array([1, 2], pa.int8()), 'p': [{'x': 1.5}, None], 'l': [[3, 4], []],",
        "  'items': [[{'sku': 'a', 'q': 2}, None], None], 't': pa.array([1_000_001, None], pa.timestamp('us')),",
        "  'm': pa.array([[('k', 7)], []], pa.map_(pa.string(), pa.int64()))}), 'a.parquet')",
    )
    script = """a = LOAD 'a.parquet' USING TenonFile();
        b = FOREACH a GENERATE p.x, SUM(l), m#'k', GetSecond(t), t; DUMP b;
        c = FOREACH a GENERATE n, FLATTEN(items); DUMP c;
        small = FOREACH a GENERATE n; large = FOREACH a GENERATE n * 1000 AS n; u = UNION small, large;
        g = GROUP u ALL; h = FOREACH g { o = ORDER u BY n; GENERATE o AS ns, TOTUPLE(1, 'x') AS t, ['a'#1] AS m; }
        STORE h INTO 'h.parquet' USING TenonFile();"""
    assert tenon("run", "-e", script).lines == [
        "(1.5,7,7,1,1970-01-01T00:00:01.000001)",
        "(,,,,)",
        "(1,a,2)",
        "(1,,)",
        "(2,,)",
    ]
    arrow(
        "want = {'ns': [{'n': n} for n in (1, 2, 1000, 2000)], 't': {'c1': 1, 'c2': 'x'}, 'm': [('a', '1')]}",
        "assert pq.read_table('h.parquet').to_pylist() == [want], pq.read_table('h.parquet')",
    )


def test_int96_keeps_distant_years_or_nanoseconds(tenon, arrow):
    arrow(
        "def write(name, values): pq.write_table(pa.table({'t': values}), name, use_deprecated_int96_timestamps=True,",
        "    store_schema=False, row_group_size=1)",
        "write('far.parquet', [dt.datetime(9999, 12, 31, 23, 59, 59, 999999), dt.datetime(1, 1, 1)])",
        "write('fine.parquet', pa.array([-1, 0], pa.timestamp('ns')))",
        "write('late.parquet', pa.array([0, 1], pa.timestamp('ns')))",
    )
    for name, rows in (
        ("far", ["9999-12-31T23:59:59.999999", "0001-01-01T00:00:00"]),
        ("fine", ["1969-12-31T23:59:59.999999999", "1970-01-01T00:00:00"]),
    ):
        tenon("export", f"{name}.parquet", "-o", "copy.parquet")
        assert tenon("export", "copy.parquet").lines[1:] == rows
    arrow("assert_same(pq.read_table('fine.parquet'), pq.read_table('copy.parquet'))")
    assert "--types 't:timestamp_ns'" in tenon("export", "late.parquet", status=2).err
    assert tenon("export", "late.parquet", "--types", "t:timestamp_ns").lines[2] == "1970-01-01T00:00:00.000000001"


def test_damage_is_an_error_that_names_the_file(tenon):
    needs_module("columnar")
    tenon.write("a.csv", "id,name\n" + "".join(f"{i},name {i % 50}\n" for i in range(2000)))
    tenon("export", "a.csv", "--types", "id:int", "-o", "a.parquet")
    whole = (tenon.folder / "a.parquet").read_bytes()
    want = tenon("export", "a.parquet").out
    footer = len(whole) - 8 - struct.unpack("<I", whole[-8:-4])[0]
    chance = random.Random(1)
    for at in chance.sample(range(4, footer), 12):
        tenon.write("bad.parquet", whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        result = tenon("export", "bad.parquet", status=None)
        assert (result.status == 2 and result.err.startswith("bad.parquet: error")) or result.out == want, at
    for size in (0, 3, 30, footer, len(whole) - 1):
        tenon.write("cut.parquet", whole[:size])
        assert tenon("export", "cut.parquet", status=2).err.startswith("cut.parquet: error")
    assert tenon("export", "-", stdin=whole).out == want


def test_text_that_starts_like_a_binary_format_is_text(tenon):
    for header in ("PAR1,x", "ORCID,x", "ARROW1,x"):
        tenon.write("a.txt", header + "\n1,2\n")
        assert tenon("export", "a.txt").lines == [header, "1,2"]


def test_bytes_that_are_not_text_are_not_written_as_text(tenon):
    needs_module("columnar")
    tenon.write("a.txt", b"caf\xe9\n")
    script = "a = LOAD 'a.txt' AS (name); STORE a INTO 'a.parquet' USING TenonFile();"
    assert "column 'name' has text that is not UTF-8" in tenon("run", "-e", script, status=2).err
    assert not (tenon.folder / "a.parquet").exists()
