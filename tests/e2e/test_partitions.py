"""Folders named month=1: --hive and --partition-by."""

import csv
import io
import random
import resource

import pytest
from conftest import TINY, needs_module


def files_in(tenon, name):
    folder = tenon.folder / name
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def table(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def write_table(tenon, name, rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    tenon.write(name, out.getvalue())


@pytest.fixture
def sales(tenon):
    tenon.write("sales/year=2023/city=New%20York%2F5%/a.csv", "id,qty\n1,10\n")
    tenon.write("sales/year=2024/city=Oslo/a.csv", "qty,id\n20,2\n")
    tenon.write("sales/year=2024/city=__HIVE_DEFAULT_PARTITION__/a=b.csv", "id,qty\n3,30\n")


@pytest.mark.usefixtures("sales")
def test_folders_become_columns(tenon):
    rows = ["id,qty,year,city", "1,10,2023,New York/5%", "2,20,2024,Oslo", "3,30,2024,"]
    assert tenon("export", "sales", "--hive", "--sort-by", "id").lines == rows
    assert sorted(tenon("export", "sales/*/*/*.csv", "--hive", *TINY).lines) == sorted(rows)
    assert tenon("export", "sales").lines[0] == "id,qty"
    counts = tenon(
        "export", "sales", "--hive", "--group-by", "year", "--select", "year,count(*) as n", "--sort-by", "n"
    )
    assert counts.lines == ["year,n", "2023,1", "2024,2"]
    script = "a = LOAD 'sales' USING TenonFile('--hive --types year:int'); b = FILTER a BY year < 2024; DUMP b;"
    assert tenon("run", "-e", script).lines == ["(1,10,2023,New York/5%)"]


@pytest.mark.usefixtures("sales")
@pytest.mark.parametrize("strategy", ["merge", "hash", "skewed"])
def test_a_folder_column_is_a_key_and_takes_a_type(tenon, strategy):
    tenon.write("years.csv", "year,era\n02023,old\n")
    flags = ["--on", "year", "--hive", "--types", "year:int", "--using", strategy]
    assert tenon("join", "sales", "years.csv", *flags).lines == ["id,qty,year,city,era", "1,10,2023,New York/5%,old"]


@pytest.mark.usefixtures("sales")
def test_folders_that_do_not_fit(tenon):
    assert (
        "in column 'city' is not a valid int" in tenon("export", "sales", "--hive", "--types", "city:int", status=2).err
    )
    tenon.write("sales/year=2025/a.csv", "id,qty\n4,40\n")
    assert "--union-columns" in tenon("export", "sales", "--hive", status=2).err
    assert "4,40,2025," in tenon("export", "sales", "--hive", "--union-columns").lines


def test_a_column_that_the_files_hold_too_comes_once(tenon):
    tenon.write("a/year=2024/a.csv", "year,id\n2024,1\n")
    assert tenon("export", "a", "--hive", "--types", "year:int").lines == ["year,id", "2024,1"]


@pytest.mark.parametrize(
    ("flags", "months"),
    [
        (["--where", "month = 1"], ["1"]),
        (["--where", "month = '3' and id > 0"], ["3"]),
        (["--where", "month in (1, 3, 10)"], ["1", "3", "10"]),
        (["--where", "month > 2", "--types", "month:int"], ["3", "10"]),
        (["--where", "month like '1%'"], ["1", "10"]),
        (["--where", "month > 99"], []),
    ],
)
def test_files_that_a_condition_rules_out_are_not_read(tenon, flags, months):
    for month in [1, 2, 3, 10, "__HIVE_DEFAULT_PARTITION__"]:
        tenon.write(f"a/month={month}/a.csv", "id\n1\n" if month in {1, 3, 10} else "id\n1\n2,ragged\n")
    assert tenon("export", "a", "--hive", "--select", "month", "--sort-by", "month", *flags).lines[1:] == months


def test_a_condition_that_takes_nulls_reads_their_files(tenon):
    for month in [1, 2, "__HIVE_DEFAULT_PARTITION__"]:
        tenon.write(f"a/month={month}/a.csv", "id\n1\n")
    assert sorted(tenon("export", "a", "--hive", "--where", "month is null or month = 2").lines) == [
        "1,",
        "1,2",
        "id,month",
    ]


@pytest.mark.parametrize(
    ("output", "part"),
    [
        (["out"], "part-00000.csv"),
        (["out.tsv.gz/"], "part-00000.tsv.gz"),
        (["out.xlsx"], "part-00000.xlsx"),
        (["out", "--format", "jsonl"], "part-00000.jsonl"),
    ],
)
def test_each_partition_is_a_folder_with_one_file(tenon, output, part):
    tenon.write("a.csv", "zone,id,day,v\nn,1,2024/1/31,a\ns,2,,b\nn,3,2024-01-31,c\n")
    result = tenon("export", "a.csv", "--types", "day:date", "--partition-by", "day,zone", "-o", *output)
    assert "3 rows" in result.err
    assert files_in(tenon, output[0]) == [
        "_SUCCESS",
        f"day=2024-01-31/zone=n/{part}",
        f"day=__HIVE_DEFAULT_PARTITION__/zone=s/{part}",
    ]
    back = tenon("export", output[0], "--hive", "--sort-by", "id", "--format", "csv")
    assert back.lines == ["id,v,day,zone", "1,a,2024-01-31,n", "2,b,,s", "3,c,2024-01-31,n"]


HARD_VALUES = [
    "..",
    ".",
    "../../x",
    "/etc",
    "a/b",
    "a%2Fb",
    "a=b",
    "a b+c",
    "*?[{",
    "é😀",
    "\n",
    "\\",
    "_x",
    "NULL",
    "",
]


@pytest.mark.parametrize("tuning", [[], TINY, ["--tune", "reload_plan=1"]])
def test_any_value_stays_inside_the_folder_and_comes_back(tenon, tuning):
    values = [*HARD_VALUES, "__HIVE_DEFAULT_PARTITION__", "\0"]
    rows = [["id", "_k/.."], *([str(i), value] for i, value in enumerate(values * 3))]
    write_table(tenon, "a.csv", rows)
    tenon("export", "a.csv", "--partition-by", "2", "-o", "out", *tuning)
    assert sorted(path.name for path in tenon.folder.iterdir()) == ["a.csv", "out"]
    assert [name.count("/") for name in files_in(tenon, "out")] == [1] * len(values) + [0]
    assert table(tenon("export", "out", "--hive", "--sort-by", "id").out) == rows


def test_duckdb_pyarrow_and_polars_read_it(tenon, peer_python):
    needs_module("columnar")
    write_table(tenon, "a.csv", [["id", "k"], *enumerate(HARD_VALUES)])
    tenon("export", "a.csv", "--types", "id:int", "--partition-by", "k", "-o", "out.parquet")
    seen = peer_python("""
        import duckdb, polars, pyarrow.dataset
        print(duckdb.sql("FROM read_parquet('out.parquet/*/*.parquet') ORDER BY id").pl()["k"].to_list())
        print(pyarrow.dataset.dataset("out.parquet", partitioning="hive").sort_by("id").to_table()["k"].to_pylist())
        print(polars.read_parquet("out.parquet", hive_partitioning=True).sort("id")["k"].to_list())
        """)
    assert seen.splitlines() == [str([value or None for value in HARD_VALUES])] * 3


def test_all_parquet_files_have_one_decimal_type(tenon, peer_python):
    needs_module("columnar")
    tenon.write("a.csv", "k,price\na,1.5\nb,123456789012345678901.12345\n")
    tenon("export", "a.csv", "--types", "price:decimal", "--partition-by", "k", "-o", "out.parquet")
    seen = peer_python("""
        import duckdb
        print(*duckdb.sql("SELECT price::VARCHAR FROM 'out.parquet/*/*.parquet' ORDER BY k").fetchall())
        """)
    assert seen == "('1.50000',) ('123456789012345678901.12345',)\n"


def test_a_join_with_an_order_and_a_side_output(tenon):
    generator = random.Random(1)
    ids = generator.sample(range(100_000, 160_000), 60_000)
    write_table(tenon, "a.csv", [["a", "id", "zone", "b"], *(["x", i, i % 7, "y,z"] for i in ids)])
    write_table(tenon, "b.csv", [["id", "c"], *([i, -i] for i in ids[1:])])
    flags = ["--sorted", "--partition-by", "zone", "--left-unmatched", "lone.csv", "--tune", "operator_bytes=2000000"]
    tenon("join", "a.csv", "b.csv", "--on", "id", "-o", "out", *flags)
    for zone in range(7):
        expected = [["x", str(i), "y,z", str(-i)] for i in sorted(ids[1:]) if i % 7 == zone]
        assert table((tenon.folder / f"out/zone={zone}/part-00000.csv").read_text()) == [
            ["a", "id", "b", "c"],
            *expected,
        ]
    assert (tenon.folder / "lone.csv").read_text().count("\n") == 2


def test_many_partitions_need_few_descriptors_and_little_memory(tenon):
    tenon.write("a.csv", "k,v\n" + "".join(f"{i % 3000},{i:0100}\n" for i in range(900_000)))
    flags = ["export", "a.csv", "--partition-by", "k", "--memory", "64M", "-o"]
    tenon(*flags, "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)))
    assert len(files_in(tenon, "out")) == 3001
    assert (tenon.folder / "out/k=7/part-00000.csv").read_text().split() == [
        "v",
        *(f"{i:0100}" for i in range(7, 900_000, 3000)),
    ]
    assert tenon.peak_mib(*flags, "out.gz") <= 64


def test_only_an_earlier_output_is_replaced(tenon):
    tenon.write("a.csv", "id,zone\n1,n\n")
    (tenon.folder / "out").mkdir()
    tenon("export", "a.csv", "--partition-by", "id", "-o", "out")
    tenon("export", "out", "--hive", "--partition-by", "zone", "-o", "out")
    assert files_in(tenon, "out") == ["_SUCCESS", "zone=n/part-00000.csv"]
    for stranger in [
        "out/zone=n/notes.txt",
        "mine/zone=n/part-00000.csv",
        "spark/k=1/part-00000-8c2f.c000.csv",
        "file",
    ]:
        tenon.write(stranger, "kept")
        tenon.write("spark/_SUCCESS", "")
        assert (
            "remove it first"
            in tenon("export", "a.csv", "--partition-by", "id", "-o", stranger.split("/")[0], status=2).err
        )
        assert (tenon.folder / stranger).read_text() == "kept"


def test_a_failure_leaves_the_earlier_output_and_nothing_else(tenon):
    tenon.write("a.csv", "id,zone\n1,n\n")
    tenon("export", "a.csv", "--partition-by", "zone", "-o", "out")
    tenon.write("a.csv", f"id,zone\n2,a\n3,{'z' * 300}\n")
    assert "file system allows 255" in tenon("export", "a.csv", "--partition-by", "zone", "-o", "out", status=2).err
    assert files_in(tenon, ".") == ["a.csv", "out/_SUCCESS", "out/zone=n/part-00000.csv"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--partition-by", "zone"], "name it with -o"),
        (["--partition-by", "zoen", "-o", "out"], "did you mean 'zone'"),
        (["--partition-by", "id,zone", "-o", "out"], "leaves none for the files"),
    ],
)
def test_refused_flags(tenon, flags, words):
    tenon.write("a.csv", "id,zone\n1,n\n")
    assert words in tenon("export", "a.csv", *flags, status=2).err


def test_a_script_stores_partitions(tenon):
    tenon.write("a.csv", "id,zone\n1,n\n")
    tenon(
        "run",
        "-e",
        "a = LOAD 'a.csv' USING TenonFile(); STORE a INTO 'out' USING TenonFile('--partition-by zone --bom');",
    )
    assert (tenon.folder / "out/zone=n/part-00000.csv").read_bytes() == b"\xef\xbb\xbfid\n1\n"


@pytest.mark.parametrize("output", ["out", "out.csv.zst"])
def test_open_and_sorted_partitions_keep_every_row_in_order(tenon, output):
    generator = random.Random(4)
    rows = [f"{i},{int(generator.paretovariate(1))}" for i in range(300_000)]
    tenon.write("a.csv", "id,k\n" + "\n".join(rows))
    tenon("export", "a.csv", "--partition-by", "k", "-o", output, "--memory", "128M", "--threads", 4)
    assert tenon("export", output, "--hive").lines[1:] == sorted(rows, key=lambda row: row.split(",")[1])


def test_equal_files_of_different_partitions_are_no_repeats(tenon):
    for month in [1, 2]:
        tenon.write(f"a/month={month}/a.csv", "id\n1\n")
        tenon("load", "r", "a", "--hive", "--key", "id", "--if-new")
    assert tenon("export", "@r").lines == ["id,month", "1,1", "1,2"]


def test_a_folder_and_a_file_cannot_share_a_path(tenon):
    tenon.write("a.csv", "id,day\n1,x\n2,y\n")
    tenon.write("b.csv", "id\n1\n")
    outputs = ["-o", "out", "--partition-by", "day", "--left-unmatched", "./out"]
    assert "two outputs" in tenon("join", "a.csv", "b.csv", "--on", "id", *outputs, status=2).err
    assert not (tenon.folder / "out").exists()


def test_the_summary_names_the_flag_for_columns_that_are_left_out(tenon):
    tenon.write("in.csv", "k,n\na,1\nb,2\n")
    tenon("export", "in.csv", "--partition-by", "k", "-o", "out")
    for path in ("out", "out/k=*/*.csv"):
        assert "left out; give --hive to read such columns (first: k)" in tenon("export", path).err
    assert "--right-hive" in tenon("join", "in.csv", "out", "--on", "n").err
    tenon.write("both/k=a/part.csv", "k,n\na,1\n")
    for arguments in (["out", "--hive"], ["out/k=a"], ["both"]):
        assert "left out" not in tenon("export", *arguments).err
