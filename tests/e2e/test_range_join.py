"""`tenon join` with --asof, --between, --overlaps and --pair-once, and the same joins in Pig Latin."""

import random

import pytest
from conftest import TINY

FILES = {
    "trades.csv": "id,sym,at\n1,X,2024-01-01T10:00:05\n2,X,2024-01-01T09:00:00\n3,Y,2024-01-01T11:00:00+01:00\n4,X,\n",
    "quotes.csv": "sym,quoted,bid\nX,2024-01-01T10:00:06,12\nX,2024-01-01T10:00:00,10\nX,2024-01-01 10:00,11\n"
    "Y,2024-01-01T09:00:00,20\n",
    "hits.csv": "ip\n10.0.0.9\n10.0.0.100\n9.9.9.9\n",
    "nets.csv": "low,high,net\n10.0.0.0,10.0.0.10,small\n10.0.0.5,,open\n",
    "genes.tsv": "chrom\ts\te\tgene\nc1\t5\t90\tg\nc2\t5\t90\th\n",
    "peaks.tsv": "chrom\tlo\thi\nc1\t90\t100\nc1\t91\t100\n",
    "posted.csv": "ref,n\nA,1\nA,2\n",
    "paid.csv": "ref,m\nA,x\n",
}
ASOF = ["trades.csv", "quotes.csv", "--on", "sym", "--asof", "at=quoted"]
BETWEEN = ["hits.csv", "nets.csv", "--between", "ip=low,high"]
PAIR_ONCE = ["posted.csv", "paid.csv", "--on", "ref", "--pair-once"]
EVERY_PATH = pytest.mark.parametrize(
    "sizes", [[], TINY, ["--tune", "reload_plan=1"]], ids=["roomy", "tiny", "reloaded"]
)


@pytest.fixture
def join(tenon):
    for name, text in FILES.items():
        tenon.write(name, text)
    return lambda *arguments, **options: tenon("join", *arguments, **options)


def rows(result):
    return sorted(result.lines[1:])


@EVERY_PATH
@pytest.mark.parametrize(
    ("flags", "bids"),
    [
        ([], ["11", "", "20", ""]),
        (["--direction", "forward"], ["12", "11", "", ""]),
        (["--direction", "nearest"], ["12", "11", "20", ""]),
        (["--direction", "nearest", "--within", "5m"], ["12", "", "", ""]),
        (["--within", "5s"], ["11", "", "", ""]),
        (["--within", "4999ms"], ["", "", "", ""]),
    ],
)
def test_asof(join, sizes, flags, bids):
    result = join(*ASOF, "--left", "--keep-order", "--select", "id,bid", *flags, *sizes)
    assert result.lines == ["id,bid", *(f"{i},{bid}" for i, bid in enumerate(bids, 1))]


@EVERY_PATH
def test_counts_and_side_outputs(tenon, join, sizes):
    result = join(*ASOF, "--left-unmatched", "l.csv", "--right-unmatched", "r.csv", *sizes)
    assert result.lines[0] == "id,sym,at,quoted,bid"
    assert "trades.csv: 4 rows read, 2 matched, 1 unmatched, 1 with an empty key" in result.err
    assert "quotes.csv: 4 rows read, 2 matched, 2 unmatched, 0 with an empty key" in result.err
    unmatched = [sorted((tenon.folder / name).read_text().splitlines()[1:]) for name in ("l.csv", "r.csv")]
    assert unmatched[0] == ["2,X,2024-01-01T09:00:00", "4,X,"]
    assert unmatched[1] == ["X,2024-01-01T10:00:00,10", "X,2024-01-01T10:00:06,12"]


@EVERY_PATH
def test_between(join, sizes):
    assert rows(join(*BETWEEN, "--select", "ip,net", *sizes)) == ["10.0.0.100,open", "10.0.0.9,open", "10.0.0.9,small"]
    assert rows(join(*BETWEEN, "--semi", *sizes)) == ["10.0.0.100", "10.0.0.9"]
    assert rows(join(*BETWEEN, "--anti", *sizes)) == ["9.9.9.9"]
    assert rows(join(*BETWEEN, "--left", "--indicator", *sizes))[-2:] == [
        "10.0.0.9,10.0.0.5,,open,both",
        "9.9.9.9,,,,left",
    ]


@EVERY_PATH
def test_overlaps(join, sizes):
    result = join("genes.tsv", "peaks.tsv", "--on", "chrom", "--overlaps", "s,e=lo,hi", "--full", "--sorted", *sizes)
    assert sorted(result.lines[1:3]) == ["c1\t\t\t\t91\t100", "c1\t5\t90\tg\t90\t100"]
    assert result.lines[3:] == ["c2\t5\t90\th\t\t"]


@EVERY_PATH
def test_pair_once(join, sizes):
    assert join(*PAIR_ONCE, "--full", "--indicator", *sizes).lines == ["ref,n,m,_match", "A,1,x,both", "A,2,,left"]


def test_pair_once_is_counted_before_it_runs(join):
    assert (
        "1 row would be written\nposted.csv: 2 rows read, 1 matched, 1 unmatched" in join(*PAIR_ONCE, "--dry-run").out
    )


def test_a_later_step_may_be_a_range_join(tenon, join):
    tenon.write("bands.csv", "from,to,band\n,15,low\n15.01,,high\n")
    result = join(*ASOF, "--then", "bands.csv", "--between", "bid=from,to", "--select", "id,band")
    assert rows(result) == ["1,low", "3,high"]


def test_declared_types_and_null_words(tenon, join):
    tenon.write("days.csv", "day\n02/01/2024\n")
    tenon.write("terms.csv", "from,to,term\n2024-01-02,NA,spring\n2023-09-01,2024-01-01,autumn\n")
    flags = ["--between", "day=from,to", "--left-types", "day:date", "--date-order", "dmy", "--null", "NA"]
    assert rows(join("days.csv", "terms.csv", *flags, "--select", "term")) == ["spring"]


def test_declared_text_is_ordered_by_its_bytes(tenon, join):
    tenon.write("codes.csv", "code\nB10\nC1\n")
    tenon.write("zones.csv", "from,to,zone\nA,B2,west\nB2,,east\n")
    flags = ["codes.csv", "zones.csv", "--between", "code=from,to", "--select", "code,zone"]
    assert "'A' in column 'from' of zones.csv is not a number" in join(*flags, status=2).err
    assert rows(join(*flags, "--types", "code:text")) == ["B10,west", "C1,east"]


@pytest.mark.parametrize(
    ("value", "partner", "advice"),
    [
        ("31 Jan 2024", "2024-01-30", ["--types", "x:date"]),
        ("2024/1/31 09:30", "2024-01-31T09:00:00", ["--types", "x:datetime"]),
        ("1 234.5", "1234", ["--types", "x:decimal"]),
        ("n/a", "", ["--null", "n/a"]),
    ],
)
def test_the_advice_for_a_value_with_no_order_works(tenon, value, partner, advice):
    tenon.write("a.csv", f"id,x\n1,{value}\n")
    tenon.write("b.csv", f"name,y\nb,{partner}\n")
    flags = ["join", "a.csv", "b.csv", "--asof", "x=y", "--left", "--select", "id,y"]
    assert f"add {advice[0]} '{advice[1]}'" in tenon(*flags, status=2).err
    assert rows(tenon(*flags, *advice)) == [f"1,{partner}"]


def test_a_reversed_range_is_counted(tenon, join):
    tenon.write("nets.csv", "low,high\n11.0.0.0,9.0.0.0\n")
    result = join(*BETWEEN)
    assert rows(result) == []
    assert "1 range with the ends reversed" in result.err


def test_a_relation_stored_in_order_is_not_sorted(tenon, join):
    tenon("load", "quotes", "quotes.csv", "--key", "sym,quoted", "--types", "quoted:datetime")
    flags = ["trades.csv", "@quotes", *ASOF[2:], "--select", "id,bid", *TINY]
    plan = join(*flags, "--explain").out
    assert "inner as-of join on sym = sym where quoted is the latest at or before at" in plan
    assert "stored in key order" in plan
    assert rows(join(*flags)) == ["1,11", "3,20"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--asof", "id=quoted"], "'1' in column 'id' of trades.csv is a number, and cannot be compared with a date"),
        (["--asof", "at=quoted", "--within", "5"], "--within 5 has no unit"),
        (["--asof", "id=bid", "--within", "5m"], "is a span of time"),
        (["--asof", "at=quoted", "--within", "1w"], "not '1w'"),
        (["--asof", "at=quotd"], "did you mean 'quoted'?"),
        (["--between", "at=quoted"], "--between takes VALUE=LOW,HIGH"),
        (["--on", "sym", "--within", "5m"], "--asof"),
        (["--asof", "at=quoted", "--pair-once"], "--pair-once"),
        (["--asof", "at=quoted", "--using", "hash"], "drop --using"),
        (["--asof", "at=quoted", "--dry-run"], "cannot foresee"),
        (["paid.csv", "--asof", "at=quoted"], "--then"),
        (["--pair-once"], "no key is given"),
    ],
)
def test_what_does_not_fit_is_refused(join, flags, message):
    assert message in join("trades.csv", "quotes.csv", *flags, status=2).err


@pytest.mark.parametrize("sizes", [[], ["--tune", "operator_bytes=1000000,spill_block_bytes=4096"]])
@pytest.mark.parametrize(
    ("flags", "count"), [(["--between", "x=lo,hi"], 2), (["--overlaps", "x,end=lo,hi", "--semi"], 1)]
)
def test_one_range_that_covers_everything_does_not_cost_all_pairs(tenon, sizes, flags, count):
    points = random.Random(1).sample(range(30_000), 30_000)
    tenon.write("points.csv", "x,end\n" + "".join(f"{x},\n" for x in points))
    tenon.write("ranges.csv", "lo,hi\n-1,\n" + "".join(f"{x},{x}.5\n" for x in points))
    result = tenon("join", "points.csv", "ranges.csv", *flags, *sizes)
    assert len(result.lines) - 1 == count * len(points)
    assert "30,001 matched" in result.err


@pytest.mark.parametrize("flags", [["--on", "k", "--asof", "x=lo"], ["--between", "x=lo,hi"]])
def test_a_right_side_larger_than_the_limit_stays_under_it(tenon, flags):
    starts = random.Random(2).sample(range(80_000), 80_000)
    tenon.write("points.csv", "k,x\n" + "".join(f"{x % 100},{x}\n" for x in starts))
    tenon.write("ranges.csv", "k,lo,hi,text\n" + "".join(f"{x % 100},{x},{x},{'t' * 1000}\n" for x in starts))
    assert tenon.peak_mib("join", "points.csv", "ranges.csv", *flags, "--memory", "64M") < 64


@pytest.mark.parametrize(
    "pairs",
    ["j = FILTER (JOIN g BY chrom, p BY chrom) BY", "j = FILTER (CROSS g, p) BY g::chrom == p::chrom AND"],
)
def test_pig_filters_become_range_joins(tenon, pairs):
    tenon.write("g", "c1\t95\nc1\t100\nc2\t95\nc1\t\n")
    tenon.write("p", "c1\t90\t100\nc1\t96\t\n")
    script = f"""g = LOAD 'g' AS (chrom, at:int); p = LOAD 'p' AS (chrom, lo:long, hi:long);
        {pairs} at >= lo AND at < hi;"""
    assert "inner range join on" in tenon("run", "-e", script + "EXPLAIN j;").out
    assert tenon("run", "-e", script + "DUMP j;").lines == ["(c1,95,c1,90,100)"]


@pytest.mark.parametrize("flags", [["--overlaps", "px,px=px,px"], ["--between", "px=px,px"]])
def test_a_range_may_be_one_point(tenon, flags):
    tenon.write("points.csv", "px\n1\n2\n")
    assert sorted(tenon("join", "points.csv", "points.csv", *flags).lines[1:]) == ["1,1", "2,2"]
