"""The Python package. These run in a Python that has pandas, Polars, pyarrow and DuckDB: see e2e/test_python.py."""

import datetime
import decimal
import gc
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pytest

import tenon


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TENON_STORE", raising=False)
    Path("zones.csv").write_text("id,zone\n1,north\n2,south\n")
    yield
    gc.collect()
    assert not children(os.getpid())


def children(pid):
    return [child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]


def write_long_file(last_line=""):
    Path("long.csv").write_text("id,v\n" + "".join(f"1,{i:040}\n" for i in range(200_000)) + last_line)


def reader_of(*items):
    def batches():
        for item in items:
            if isinstance(item, Exception):
                raise item
            yield pyarrow.record_batch({"id": item})

    return pyarrow.RecordBatchReader.from_batches(pyarrow.schema({"id": pyarrow.int64()}), batches())


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_frames_go_in_on_both_sides(frame):
    left = frame({"id": [2, 3], "zip": ["007", None]})
    right = frame({"id": [2], "note": [""]})
    result = tenon.join(left, right, on="id", how="left", sorted=True)
    assert result.to_arrow().to_pydict() == {"id": [2, 3], "zip": ["007", None], "note": ["", None]}


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_a_frame_with_no_rows_has_columns(frame):
    assert tenon.join(frame({"id": [1]})[:0], "zones.csv", on="id").to_arrow().to_pydict() == {"id": [], "zone": []}


def test_types_and_values_come_back():
    table = pyarrow.table(
        {
            "id": pyarrow.array([1, 2], pyarrow.int8()),
            "big": pyarrow.array([2**64 - 1, None], pyarrow.uint64()),
            "price": [decimal.Decimal("1.50"), None],
            "day": [datetime.date(2024, 1, 31), None],
            "seen": pyarrow.array([1_700_000_000_123_456_789, None], pyarrow.timestamp("ns", "UTC")),
            "tags": [["a", None], []],
        }
    )
    assert tenon.export(table).to_arrow().equals(table)


def test_nested_text_of_polars():
    frame = polars.DataFrame({"tags": [["a long tag, which no view holds inline"]], "place": [{"city": "Oslo"}]})
    assert tenon.export(frame).to_polars().equals(frame)


def test_only_a_named_index_is_a_column():
    frame = pandas.DataFrame({"id": [1, 2, 3], "v": [4, 5, 6]})
    assert tenon.export(frame.iloc[[2, 0, 1]]).to_arrow().column_names == ["id", "v"]
    assert tenon.export(frame.set_index("id"), select="id, v").to_arrow().to_pydict() == frame.to_dict("list")


def test_pandas_keeps_a_large_integer_beside_a_null():
    frame = tenon.export(pyarrow.table({"n": [2**53 + 1, None], "whole": [1, 2]})).to_pandas()
    assert frame["n"][0] == 2**53 + 1
    assert [str(kind) for kind in frame.dtypes] == ["Int64", "int64"]


def test_a_frame_larger_than_the_memory_limit_is_streamed():
    frame = polars.select(id=polars.int_range(1_500_000)).with_columns(v=polars.col("id").cast(str).str.zfill(100))
    counts = tenon.join(frame, "zones.csv", on="id", memory="128M").counts
    assert (counts["inputs"][0]["rows"], counts["rows_written"]) == (1_500_000, 2)


def test_nothing_runs_until_rows_are_wanted(monkeypatch):
    result = tenon.export("later.csv")
    assert repr(result) == "<tenon export later.csv>"
    Path("later.csv").write_text("id\n1\n")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert result.write("out.csv")["rows_written"] == 1
    assert Path("out.csv").read_text() == "id\n1\n"


def test_other_libraries_read_a_result_in_one_run():
    result = tenon.join(reader_of([1], [2, 9]), "zones.csv", on="id")
    assert duckdb.sql("SELECT zone FROM result ORDER BY id").fetchall() == [("north",), ("south",)]
    assert result.counts["inputs"][0]["unmatched"] == 1
    assert len(polars.DataFrame(tenon.export("zones.csv"))) == 2


def test_a_result_is_an_input():
    north = tenon.export("zones.csv", where="zone = 'north'")
    assert tenon.join("zones.csv", north, on="id", anti=True).to_polars().rows() == [("2", "south")]


def test_further_steps():
    heat = pyarrow.table({"name": ["south"], "heat": [30]})
    result = tenon.join(pyarrow.table({"id": [1, 2]}), "zones.csv", on="id")
    result = result.then(heat, on={"zone": "name"}, how="left", select=["id", "heat"], sort_by="id")
    assert result.to_polars().rows() == [(1, None), (2, 30)]


def test_names_and_values_stay_text():
    Path("@odd.csv").write_text('"a,b",x=y,v\n1,--semi,7\n')
    result = tenon.join(Path("@odd.csv"), Path("@odd.csv"), on=["a,b", "x=y"], null="--anti", types={"v": "int"})
    assert result.to_polars().rows() == [("1", "--semi", 7, 7)]


def test_diff_with_differences_is_no_failure():
    new = pyarrow.table({"id": ["2", "3"], "zone": ["east", "west"]})
    counts = tenon.diff("zones.csv", new, on="id").counts
    assert (counts["added"], counts["removed"], counts["changed"]) == (1, 1, 1)


@pytest.mark.parametrize(
    "use",
    [
        tenon.Result.to_arrow,
        tenon.Result.to_pandas,
        lambda result: result.to_batches().read_all(),
        lambda result: result.write("out.parquet"),
        lambda result: tenon.export(result).counts,
    ],
)
def test_a_late_failure_is_raised(use):
    write_long_file("1,too,many\n")
    with pytest.raises(tenon.Error, match="long.csv:200002"):
        use(tenon.join("long.csv", "zones.csv", on="id"))
    assert not Path("out.parquet").exists()


def test_a_late_failure_reaches_other_libraries():
    write_long_file("1,too,many\n")
    with pytest.raises(Exception, match="long.csv:200002"):
        pyarrow.table(tenon.export("long.csv"))


def test_the_program_explains_mistakes():
    with pytest.raises(tenon.Error, match="did you mean '--sorted'"):
        tenon.join("zones.csv", "zones.csv", on="id", sortd=True).to_batches()
    with pytest.raises(tenon.Error, match="<Table>: error: no column 'id'"):
        tenon.join(pyarrow.table({"code": [1]}), "zones.csv", on="id").head()
    with pytest.raises(TypeError, match="cannot read a dict"):
        tenon.export({"id": [1]})


def test_a_failing_input_publishes_nothing():
    with pytest.raises(tenon.Error, match="the source broke"):
        tenon.export(reader_of([1], ValueError("the source broke"))).write("out.csv")
    assert not Path("out.csv").exists()


def test_a_used_up_input_is_not_taken_for_an_empty_one():
    result = tenon.export(reader_of([1, 2]))
    assert result._repr_html_() is None
    assert len(result.to_arrow()) == 2
    with pytest.raises(tenon.Error, match="only once"):
        result.to_arrow()
    with pytest.raises(tenon.Error, match="only once"):
        tenon.export(result).to_arrow()


def test_what_was_skipped_is_a_warning():
    Path("gaps.csv").write_text("id,v\n1,a\n1,too,many\n")
    with pytest.warns(tenon.JobWarning, match="gaps.csv: 1 "):
        tenon.export("gaps.csv", rejects="bad.csv").to_arrow()


def test_preview():
    write_long_file()
    assert tenon.export("long.csv").head(3)["v"].to_pylist() == [f"{i:040}" for i in range(3)]
    assert "The first 10 rows" in tenon.export("long.csv")._repr_html_()
    page = tenon.export(pyarrow.table({"<b>": ["<script>", None]}))._repr_html_()
    assert "<tr><th>&lt;b&gt;</th></tr><tr><td>&lt;script&gt;</td></tr><tr><td></td></tr>" in page


def test_explain_and_describe():
    assert "replicated" in tenon.join("zones.csv", "zones.csv", on="id").explain()
    assert [column["name"] for column in tenon.describe("zones.csv")["columns"]] == ["id", "zone"]


@pytest.mark.parametrize("call", ["to_arrow()", "to_batches().read_all()", "write('out.csv')"])
def test_an_interrupt_stops_the_child(call):
    os.mkfifo("never.csv")
    source = f"""
import signal, sys, tenon
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    tenon.export('never.csv').{call}
except KeyboardInterrupt:
    print('interrupted', flush=True)
    sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as caller:
        with open("never.csv", "w"):  # This returns once the program has opened its input.
            time.sleep(0.1)
            caller.send_signal(signal.SIGINT)
            assert caller.stdout.readline() == b"interrupted\n"
            assert not children(caller.pid)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("key", [b"\xff\x00", datetime.time(1, 2, 3, 4000), datetime.timedelta(1, 2), True])
def test_a_key_is_found_by_its_value(key):
    store = tenon.Store("kept")
    store.load("r", pyarrow.table({"k": [key]}), key="k")
    assert store.get("r", [key, pandas.NA]).to_arrow().to_pydict() == {"k": [key]}


def test_a_range_of_keys_may_end_at_a_boolean():
    store = tenon.Store("kept")
    store.load("r", pyarrow.table({"k": [True, False]}), key="k")
    assert store.get("r", from_=True).to_arrow().to_pydict() == {"k": [True]}
    assert store.get("r", to=False).to_arrow().to_pydict() == {"k": [False]}


def test_nested_values_reach_pandas_unchanged():
    tags = polars.Series([["x", "y"]], dtype=polars.List(polars.Categorical))
    frame = tenon.export(polars.DataFrame({"ids": [[2**60 + 1, None]], "tags": tags})).to_pandas()
    assert list(frame["ids"][0]) == [2**60 + 1, None]
    assert list(frame["tags"][0]) == ["x", "y"]


def test_a_period_is_refused_and_not_read_as_a_number():
    with pytest.raises(tenon.Error, match=r"'month' is a pandas\.period"):
        tenon.export(pandas.DataFrame({"month": [pandas.Period("2024-03")]})).to_arrow()


def test_store():
    store = tenon.Store("kept")
    sales = pyarrow.table({"region": ["a,b", "c", "c"], "n": [1, 2, 3]})
    assert store.load("sales", sales, key=["region", "n"])["rows_written"] == 3
    assert store.get("sales", [("c", 3), ("a,b", 1)]).to_polars().rows() == [("a,b", 1), ("c", 3)]
    assert store.get("sales", sales.slice(1, 1)).to_polars().rows() == [("c", 2)]
    assert store.get("sales", []).to_polars().rows() == []
    with pytest.raises(tenon.Error, match=r"the key is \(region, n\)"):
        store.get("sales", ["c"])
    assert len(store.get("sales", from_="b").to_arrow()) == 2
    store.delete("sales", where="n = 2")
    assert len(tenon.export(store["sales"]).to_arrow()) == 2

    tenon.join("zones.csv", "zones.csv", on="id", semi=True).write(store["zones"])
    assert store.get("zones", polars.Series(["2"])).to_polars().rows() == [("2", "south")]
    store.rename("zones", "areas")
    store.compact()
    store.backup("copy")
    store.drop("sales")
    assert "sales" not in store
    assert [relation["name"] for relation in tenon.Store("copy").relations()] == ["areas", "sales"]
    store.verify()
    with pytest.raises(tenon.Error, match="one store"):
        tenon.join(store["areas"], tenon.Store("copy")["areas"], on="id")


def test_scripts(capsys):
    script = "z = LOAD 'zones.csv' USING TenonFile(); f = FILTER z BY zone == '$zone'; DUMP f;"
    Path("zone.pig").write_text(script)
    tenon.run("zone.pig", param={"zone": "north"}, no_multiquery=True, properties={"job.name": "x"})
    assert tenon.run(execute=script, param={"zone": "south"})["rows_written"] == 1
    assert capsys.readouterr().out == "(1,north)\n(2,south)\n"
    with pytest.raises(tenon.Error, match="zone"):
        tenon.run("zone.pig")


def test_one_key_needs_no_list():
    store = tenon.Store("kept")
    store.load("zones", "zones.csv", key="id")
    for key in (2, "2"):
        assert store.get("zones", key).to_polars().rows() == [("2", "south")]
    assert len(store.get("zones", Path("zones.csv")).to_arrow()) == 2
    assert len(store.get("zones", keys="zones.csv").to_arrow()) == 2
    with pytest.raises(tenon.Error, match="a key or a file"):
        store.delete("zones", "zones.csv")


@pytest.mark.parametrize(("flags", "advice"), [({"dry_run": True}, "counts"), ({"output": "f.csv"}, "write")])
def test_a_flag_that_takes_the_rows_away_is_refused(flags, advice):
    with pytest.raises(tenon.Error, match=advice):
        tenon.join("zones.csv", "zones.csv", on="id", **flags).to_pandas()
    assert not Path("f.csv").exists()


def test_a_table_is_named_by_its_type():
    frame = pandas.DataFrame({"zone": ["NORTH", "SOUTH"]})
    assert tenon.describe(frame)["name"] == "<DataFrame>"
    result = tenon.join(frame, "zones.csv", on="zone")
    assert result.counts["inputs"][0]["name"] == "<DataFrame>"
    assert result.counts["near_misses"]
    assert "/dev/fd" not in str(result.counts) + result.explain()
