"""--where, --select and the other flags that shape a result; the guards; and describe on a file."""

import csv
import decimal
import io
import json
import random
from decimal import Decimal

import pytest
from conftest import TINY

JOIN = ["join", "sales.csv", "shops.csv", "--on", "shop"]


@pytest.fixture(autouse=True)
def files(tenon):
    tenon.write("sales.csv", "id,shop,Unit Price,qty,maker\n1,A,0.10,3,m\n2,B,2.5,10,n\n3,A,100,,m\n4,C,9,2,x\n")
    tenon.write("shops.csv", "shop,name\nA,Alpha\nB,Beta\n")


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ('"Unit Price" > 2', "234"),
        ('"unit price" = 0.1', "1"),
        ("shop in ('A', 'B') and maker like '_'", "123"),
        ("qty NOT IN (3.0, 2)", "2"),
        ("qty between 2 and 3", "14"),
        ("qty not between 2 and 3 or qty is null", "23"),
        ("shop <> 'A'", "24"),
        ("qty = ''", "3"),
        ("coalesce(qty, '') <> coalesce(id, '')", "1234"),
        ("coalesce(qty, '') not in ('3', '10')", "34"),
        ("coalesce(qty, '') not like '1%'", "134"),
        ("coalesce(qty, '') < '3'", "34"),
        ("replace(shop, 'A', '') = ''", "13"),
        ('qty > "Unit Price"', "12"),
        ("maker < qty", ""),
        ("maker ilike 'M%' and not (id == (1))", "3"),
        ("maker not like '.'", "1234"),
        ("Lower(shop) || maker matches 'a.'", "13"),
        ("(int)shop is null and $0 % 2 = 0", "24"),
    ],
)
def test_conditions(tenon, condition, ids):
    assert tenon("export", "sales.csv", "--where", condition, "--select", "id").lines == ["id", *ids]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("a * 3", "0.30"),
        ("-a", "-0.10"),
        ("7 / 2", "3.5"),
        ("2 / 3", "0.6666666666666667"),
        ("a / 0", ""),
        ("big + 1", "1" + "0" * 40),
        ("tiny * 2", "0.0000000030"),
        ("abs(-tiny)", "0.0000000015"),
        ("round(2.675, 2)", "2.68"),
        ("round(-2.5)", "-3"),
        ("round(1250, -2)", "1300"),
        ("floor(-a)", "-1"),
        ("ceil(a)", "1"),
        ("sqrt(a * 40)", "2"),
        ("coalesce(none, a, 0)", "0.10"),
        ("word || none", ""),
        ("word || substr(none, 0, 0)", ""),
        ("word || coalesce(none, '')", "naïve"),
        ("word || case when none is null then '' else none end", "naïve"),
        ("word || trim(' ') || substr(word, 9) || replace(word, '.', '')", "naïve"),
        ("length(coalesce(none, ''))", "0"),
        ("coalesce(replace(word, '.', ''), 'gone')", "gone"),
        ("replace(word, '.', '') is null", "true"),
        ("coalesce(none, '') + 1", ""),
        ("nullif(word, 'naïve')", ""),
        ("case when none > 1 then 0 else a end", "0.10"),
        ("case a when 0.1 then 'tenth' end", "tenth"),
        ("length(word)", "5"),
        ("substr(word, 3, 9)", "ïve"),
        ("SUBSTRING(word, 0, 1 + 1)", "na"),
        ("concat(word, ', it''s ', 5)", "naïve, it's 5"),
        ("year(day) + 1", "2025"),
        ("daysbetween(day, '2024-02-01')", "28"),
        ("cast(a as double) * 15", "1.5"),
        ("größe * 2", "14"),
    ],
)
def test_expressions(tenon, expression, value):
    tenon.write("one.csv", f"a,big,tiny,none,word,day,größe\n0.10,{'9' * 40},1.5e-9,,naïve,2024-02-29,007\n")
    out = tenon("export", "one.csv", "--select", f"{expression} as x, 1 as y", "--tune", "reload_plan=1").out
    assert list(csv.reader(io.StringIO(out))) == [["x", "y"], [value, "1"]]


def test_declared_types_meet_text(tenon):
    tenon.write("days.csv", "day,n,x\n2024-01-31,10,0.1\n,,1\n2023-12-01,9,0.5\n")
    export = ["export", "days.csv", "--types", "day:date,n:long,x:double"]
    assert tenon(*export, "--where", "day > '2024-01-01' and x = 0.1", "--select", "n / 4 as q").lines == ["q", "2.5"]
    assert tenon(*export, "--sort-by", "n", "--select", "n, 0 as z").lines == ["n,z", "9,0", "10,0", ",0"]
    assert "'soon' is not a valid date" in tenon(*export, "--where", "day > 'soon'", status=2).err


def test_an_item_that_is_a_name_is_that_column(tenon):
    tenon.write("odd.csv", 'a+b,owner\'s (id,"x,y",sold as seen,a,b\n1,2,3,4,5,6\n')
    result = tenon("export", "odd.csv", "--select", 'a+b, owner\'s (id as owner id,"x,y",sold as seen,6,a + b')
    assert result.lines == ['a+b,owner id,"x,y",sold as seen,b,a + b', "1,2,3,4,6,11"]


def test_a_report_on_a_join(tenon):
    select = 'name, count(*) as n, sum(qty) as units, max("Unit Price") as top'
    result = tenon(*JOIN, "--group-by", "name", "--select", select, "--sort-by", "name")
    assert result.lines == ["name,n,units,top", "Alpha,2,3,100", "Beta,1,10,2.5"]


def test_groups_by_an_expression_and_sorts_by_an_aggregate(tenon):
    shape = ["--group-by", "odd", "--select", "id % 2 as odd, avg(qty) as mean", "--sort-by", "sum(id) desc"]
    assert tenon("export", "sales.csv", *shape).lines == ["odd,mean", "0,6", "1,3"]


def test_aggregates_of_no_rows_are_one_row(tenon):
    select = "count(*) as n, count(distinct shop) as shops, sum(qty) as units"
    assert tenon("export", "sales.csv", "--where", "id > 9", "--select", select).lines == ["n,shops,units", "0,0,"]


def test_sorts_and_keeps_the_first(tenon):
    shape = ["--exclude", "qty,maker", "--sort-by", "Unit Price desc", "--distinct-on", "shop", "--limit", "2"]
    assert tenon("export", "sales.csv", *shape).lines == ["id,shop,Unit Price", "3,A,100", "4,C,9"]


def test_the_store_is_shaped_too(tenon):
    tenon(*JOIN, "--select", "qty * 2 as twice, shop", "-o", "@sold")
    assert tenon("get", "@sold", "A", "--select", "sum(twice) as total").lines == ["total", "6"]
    assert tenon("export", "@sold", "--where", "twice > 6", "-d", ";", "--no-header").lines == ["20;B"]


def test_conditions_reach_the_scans_and_text_passes_through(tenon):
    plan = tenon(*JOIN, "--where", "qty > 2 and name <> 'Beta'", "--explain").out
    assert plan.index("join") < plan.index("qty > 2") < plan.index("scan sales.csv") < plan.index("'Beta'")
    assert "id..maker as pass-through text" in plan
    result = tenon(*JOIN, "--where", "qty > 2")
    assert "sales.csv: 2 rows read" in result.err
    assert "the rows that reached a join" in result.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--where", "id > 1 and qyt > 2"], "    id > 1 and qyt > 2\n               ^~~\n"),
        (["--where", "qyt > 2"], "did you mean 'qty'?"),
        (["--where", "zzzzzz > 2"], "or $0 for the first column"),
        (["--where", "n > 1", "--select", "qty * 2 as n"], "--where runs first"),
        (["--select", "qty * 2 as n, n + 1"], "--select gives that name"),
        (["--where", "qty >"], "expected an expression"),
        (["--where", "Unit Price > 2"], "goes in double quotes"),
        (["--where", 'shop = "A"'], "text takes single ones"),
        (["--where", "qty + 1"], "a condition must be a boolean"),
        (["--where", "sum(qty) > 1"], "sum cannot be used here"),
        (["--where", "uper(shop) = 'A'"], "did you mean 'upper'?"),
        (["--where", "qty * 'x' > 1"], "'x' is not a number"),
        (["--select", "id, Unit Prise"], "did you mean 'Unit Price'?"),
        (["--select", "id, qty as id"], "'id' is given twice"),
        (["--select", "id as"], "AS needs a name"),
        (["--select", "id,"], "no column ''"),
        (["--select", "id, count(*)"], "'id' has many values in a group"),
        (["--select", "qty as n", "--sort-by", "m desc"], "no column 'm'"),
        (["--select", "id", "--exclude", "id"], "leaves no column"),
    ],
)
def test_slips_are_shown_before_any_row(tenon, flags, message):
    result = tenon("export", "sales.csv", *flags, status=2)
    assert message in result.err
    assert result.out == ""


def test_a_value_that_does_not_fit_is_placed(tenon):
    assert (
        "sales.csv:2: error: 'A' in 'shop' is not a number"
        in tenon("export", "sales.csv", "--where", "shop > 2", status=2).err
    )
    tenon.write("sizes/1.csv", "shop,qty\nA,1\n")
    tenon.write("sizes/2.csv", 'shop,qty\n"C\nD",2\nB,"1,000.5"\n')
    total = ["--on", "shop", "--select", "sum(qty_3) as n", "-o", "out.csv"]
    assert "sizes/2.csv:4: error: '1,000.5'" in tenon(*JOIN, "--then", "sizes", *total, status=2).err
    assert not (tenon.folder / "out.csv").exists()
    assert "'x' in 'n' is not a number" in tenon("export", "-", "--select", "n + 1", stdin="n\nx\n", status=2).err


@pytest.mark.parametrize("output", [[], ["-o", "out.csv"], ["-o", "@out"]])
def test_guards_publish_nothing(tenon, output):
    for guard in (["--min-match", "99%"], ["--min-rows", "4"]):
        result = tenon(*JOIN, *guard, *output, "--left-unmatched", "rest.csv", status=2)
        assert guard[0] in result.err
        assert result.out == ""
        assert not list(tenon.folder.glob("[or]*.csv"))
        assert "@out" not in tenon("list").out
    assert "3 rows written" in tenon(*JOIN, "--min-match", "75%", "--min-rows", "3", *output).err


def test_min_match_judges_whole_inputs(tenon):
    assert len(tenon(*JOIN, "--where", "name = 'Beta'", "--min-match", "75%").lines) == 2
    assert "99%" in tenon(*JOIN, "--min-match", "0.99", status=2).err
    assert "stops the join early" in tenon(*JOIN, "--min-match", "9%", "--limit", "1", status=2).err
    assert tenon("export", "-", "--min-rows", "2", stdin="n\n1\n", status=2).out == ""


@pytest.mark.parametrize("flags", [[], TINY])
def test_describe_a_file(tenon, flags):
    tenon.write(
        "kinds.csv",
        "id,zip,price,day,flag,none\n10,007,2.50,2024-01-31,true,\n9,7,-1,,false,\n8,7,10,2023-01-01,true,\n",
    )
    described = json.loads(tenon("describe", "kinds.csv", "--json", *flags).out)
    assert (described["rows"], described["candidate_keys"]) == (3, ["id", "price"])
    assert [list(column.values()) for column in described["columns"]] == [
        ["id", "long", 0, 3, "8", "10", True],
        ["zip", "text", 0, 2, "007", "7", False],
        ["price", "decimal", 0, 3, "-1", "10", True],
        ["day", "date", 1, 2, "2023-01-01", "2024-01-31", False],
        ["flag", "boolean", 0, 2, "false", "true", False],
        ["none", "text", 3, 0, None, None, False],
    ]
    assert tenon("describe", "-", stdin="id\n1\n2\n").lines[3].split() == ["id", "long", "0", "2", "1", "2", "yes"]
    assert "0 rows, 2 columns" in tenon("describe", "-", stdin="a,b\n").out


def random_number(rng):
    digits = rng.choice([1, 1, 2, 9, 19, 37, 45])
    number = Decimal(f"{rng.randrange(-(10**digits), 10**digits)}e-{rng.choice([0, 0, 1, 2, 20])}")
    return "" if rng.random() < 0.1 else f"{number:f}"


def plain(number):
    return f"{number + 0:f}".removeprefix("-" if number == 0 else "")


def quotient(a, b):
    if b == 0:
        return ""
    scale_a, scale_b = -a.as_tuple().exponent, -b.as_tuple().exponent
    rounded = (a / b).quantize(
        Decimal(1).scaleb(-max(scale_a, 16 - a.adjusted() + b.adjusted())), decimal.ROUND_HALF_UP
    )
    return plain(
        rounded.quantize(Decimal(1).scaleb(min(rounded.normalize().as_tuple().exponent, scale_b - scale_a, 0)))
    )


def order_of(text):
    return (1, text.encode()) if text.isalpha() else (0, Decimal(text))


def sorted_by(rows, column, descending):
    filled = sorted((row for row in rows if row[column]), key=lambda row: order_of(row[column]), reverse=descending)
    return filled + [row for row in rows if not row[column]]


def computed(row):
    if not (row["a"] and row["b"]):
        return dict.fromkeys(["s", "p", "q", "r"], "")
    a, b = Decimal(row["a"]), Decimal(row["b"])
    return {"s": plain(a - b), "p": plain(a * b), "q": quotient(a, b), "r": plain(a % b) if b else ""}


def grouped(key, rows):
    numbers = [Decimal(row["a"]) for row in rows if row["a"]]
    mixed = sorted((row["m"] for row in rows if row["m"]), key=lambda text: (order_of(text), text)) or [""]
    return {
        "k": key,
        "n": str(len(rows)),
        "total": plain(sum(numbers)) if numbers else "",
        "mean": quotient(sum(numbers), Decimal(len(numbers))) if numbers else "",
        "low": mixed[0],
        "m": mixed[-1],
        "kinds": str(len(set(mixed) - {""})),
    }


@pytest.mark.parametrize("seed", range(40))
def test_shapes_agree_with_a_plain_model(tenon, seed):
    rng = random.Random(seed)
    mixed = ["", "x", "Y", "9", "10", "10.0", "-3", "-3.5", "0", "1e1"]
    rows = [
        {"k": rng.choice(["", "a", "b", "c"]), "m": rng.choice(mixed), "a": random_number(rng), "b": random_number(rng)}
        for _ in range(60)
    ]
    tenon.write("t.csv", "z,k,m,a,b\n" + "".join(",".join(["z", *row.values()]) + "\n" for row in rows))
    flags = [*TINY, "--threads", "3"] if seed % 2 else ["--tune", "reload_plan=1"]
    if rng.random() < 0.5:
        flags += ["--where", "a + 0 > b or m < 'a' and k <> 'b'"]
        rows = [
            row
            for row in rows
            if (row["a"] and row["b"] and Decimal(row["a"]) > Decimal(row["b"]))
            or (row["m"] not in ("", "x") and row["k"] in ("a", "c"))
        ]
    with decimal.localcontext(prec=400):
        form = rng.choice(["computed", "grouped", "narrow"])
        if form == "computed":
            flags += ["--select", "z, k, m, a - b as s, a * b as p, a / b as q, a % b as r"]
            rows = [{"z": "z", "k": row["k"], "m": row["m"], **computed(row)} for row in rows]
        elif form == "grouped":
            select = "k, count(*) as n, sum(a) as total, avg(a) as mean"
            select += ", min(m) as low, max(m) as m, count(distinct m) as kinds"
            flags += ["--group-by", "k", "--select", select]
            rows = [
                grouped(key, [row for row in rows if row["k"] == key]) for key in sorted({row["k"] for row in rows})
            ]
        else:
            flags += ["--exclude", "a,b"]
            rows = [{"z": "z", "k": row["k"], "m": row["m"]} for row in rows]
    order = [(column, rng.random() < 0.5) for column in rng.sample(["k", "m"], rng.randrange(3))]
    for column, descending in order:
        flags += ["--sort-by", column + " desc" * descending]
    for column, descending in reversed(order):
        rows = sorted_by(rows, column, descending)
    if distinct := rng.choice([None, ["--distinct"], ["--distinct-on", "m"], ["--distinct-on", "k,m"]]):
        flags += distinct
        firsts = {}
        for row in rows:
            firsts.setdefault(tuple(row[name] for name in (distinct[1].split(",") if distinct[1:] else row)), row)
        rows = list(firsts.values())
    if rng.random() < 0.3:
        flags += ["--limit", "7"]
        rows = rows[:7]
    assert list(csv.DictReader(io.StringIO(tenon("export", "t.csv", *flags).out))) == rows


def test_the_summary_shows_the_expression_that_failed(tenon):
    err = tenon("export", "sales.csv", "--select", "1/0 as f, id % 0 as g").err
    assert "(1 / 0): " in err
    assert "(id % 0): 4 failed" in err


def test_a_delimiter_that_leaves_one_column_gets_a_hint(tenon):
    assert "give --output-delimiter" in tenon("export", "shops.csv", "-d", ";").err
    assert "hint" not in tenon("export", "shops.csv", "-d", ",").err
