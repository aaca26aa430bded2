"""`tenon join`: its kinds, the shape of its result, and its side outputs."""

import csv
import gzip
import io
import json
import random
from collections import Counter

import pytest
from conftest import STRATEGIES, TINY

KINDS = ["inner", "left", "right", "full", "semi", "anti"]


def rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.fixture
def pets(tenon):
    tenon.write("pets.csv", "name,owner,kind\nTom,1,cat\nRex,2,dog\nBo,1,dog\nStray,,cat\nLost,9,owl\n")
    tenon.write("owners.csv", "owner,name\n1,Ada\n2,Bob\n3,Cy\n,Nobody\n")
    return lambda *flags, **options: tenon("join", "pets.csv", "owners.csv", "--on", "owner", *flags, **options)


MATCHES = ["Tom,1,cat,Ada", "Bo,1,dog,Ada", "Rex,2,dog,Bob"]
PETS_ALONE = ["Stray,,cat,", "Lost,9,owl,"]
OWNERS_ALONE = [",3,,Cy", ",,,Nobody"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], MATCHES),
        (["--left"], MATCHES + PETS_ALONE),
        (["--right"], MATCHES + OWNERS_ALONE),
        (["--full"], MATCHES + PETS_ALONE + OWNERS_ALONE),
        (["--how", "full"], MATCHES + PETS_ALONE + OWNERS_ALONE),
    ],
)
def test_the_key_is_written_once_from_whichever_side_has_it(pets, flags, expected):
    header, *lines = pets(*flags).lines
    assert header == "name,owner,kind,name_2"
    assert sorted(lines) == sorted(expected)


def test_semi_and_anti_joins_write_the_first_input_alone(pets):
    assert pets("--semi", "--keep-order").lines == ["name,owner,kind", "Tom,1,cat", "Rex,2,dog", "Bo,1,dog"]
    assert pets("--anti", "--keep-order").lines == ["name,owner,kind", "Stray,,cat", "Lost,9,owl"]


def model(tables, kind, nulls_equal):
    """Joins (key, value) tables from left to right; a row is its key, each value, and the indicator."""
    joined = [(key, [value]) for key, value in tables[0]]
    for width, table in enumerate(tables[1:], 1):
        result = []
        for key, values in joined:
            partners = [value for other, value in table if other == key and (key or nulls_equal)]
            if kind in ("semi", "anti"):
                result += [(key, values)] if bool(partners) == (kind == "semi") else []
            else:
                result += [(key, [*values, v]) for v in partners or ([""] if kind in ("left", "full") else [])]
        if kind in ("right", "full"):
            keys = {key for key, _ in joined if key or nulls_equal}
            result += [(key, [""] * width + [value]) for key, value in table if key not in keys]
        joined = result
    return [
        (key, *values, "right" if not values[0] else "both" if all(values) and kind != "anti" else "left")
        for key, values in joined
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(10))
def test_random_joins_agree_with_nested_loops(tenon, kind, seed):
    rng = random.Random(f"{kind}{seed}")
    nulls_equal = rng.random() < 0.3
    tables, operands = [], []
    for t in range(rng.choice([2, 2, 3, 4])):
        tables.append([(rng.choice(["", *"abcdefg"]), f"v{t}.{i}") for i in range(rng.choice([1, 6, 12]))])
        tenon.write(f"t{t}.csv", "k,v\n" + "".join(f"{k},{v}\n" for k, v in tables[t]))
        if stored := rng.random() < 0.3:
            tenon("load", f"t{t}", f"t{t}.csv", "--key", "k")
        operands.append(f"@t{t}" if stored else f"t{t}.csv")
    strategy = STRATEGIES[seed % len(STRATEGIES)]
    line = ["join", *operands, "--on", "k", "--how", kind, "--indicator", "--using", strategy]
    line += ["--nulls-equal"] * nulls_equal + (TINY if seed >= 5 and strategy != "replicated" else [])

    expected = model(tables, kind, nulls_equal)
    result = tenon(*line, "--stats", "stats.json")
    assert Counter(map(tuple, rows(result.out)[1:])) == Counter(expected)
    stats = json.loads((tenon.folder / "stats.json").read_text())
    assert [side["rows"] for side in stats["inputs"]] == [len(table) for table in tables]

    rehearsal = tenon(*line, "--dry-run").lines
    assert rehearsal[0].split()[0] == f"{len(expected):,}"
    assert rehearsal[1 : 1 + len(tables)] == result.err.splitlines()[: len(tables)]


def test_keys_of_different_names_both_stay(tenon):
    tenon.write("a.csv", "x,y,v\n1,2,p\n1,3,q\n1,,r\n")
    tenon.write("b.tsv", "w\tn\tm\nP\t2\t1\nR\t\t1\n")
    result = tenon("join", "a.csv", "b.tsv", "--left-on", "x,y", "--right-on", "3,2", "--left", "--keep-order")
    assert result.lines == ["x,y,v,w,n,m", "1,2,p,P,2,1", "1,3,q,,,", "1,,r,,,"]


@pytest.mark.parametrize(
    ("headers", "flags", "expected"),
    [
        (["id,v", "id,v", "id,v"], [], "id,v,v_2,v_3"),
        (["id,v,v_2", "id,v"], [], "id,v,v_2,v_3"),
        (["id,v", "id,v,v_2"], [], "id,v,v_3,v_2"),
        (["id,v", "id,v", "id,v"], ["--suffix", "_r"], "id,v,v_r,v_r_3"),
        (["id,_match", "id,v"], ["--indicator"], "id,_match,v,_match_2"),
    ],
)
def test_no_column_hides_another(tenon, headers, flags, expected):
    files = [tenon.write(f"t{i}.csv", header + "\n") for i, header in enumerate(headers)]
    assert tenon("join", *files, "--on", "id", *flags).lines == [expected]


def test_inputs_with_no_header_give_a_result_with_none(tenon):
    tenon.write("a.csv", "x;1\n")
    tenon.write("b.csv", "1,y;z\n2,w\n")
    assert tenon("join", "a.csv", "b.csv", "--no-header", "--left-on", 2, "--right-on", 1).out == 'x;1;1;"y;z"\n'


def test_select_picks_and_orders_the_columns_of_the_result(pets):
    result = pets("--select", "name_2,1,owner", "--indicator", "--full", "--sorted")
    assert result.lines[0] == "name_2,name,owner,_match"
    assert sorted(result.lines[1:3]) == [",Stray,,left", "Nobody,,,right"]
    assert [line.split(",")[2] for line in result.lines[3:]] == ["1", "1", "2", "3", "9"]
    assert "'kind'" in pets("--select", "knid", status=2).err


def test_limit_writes_the_first_rows_and_says_that_the_counts_are_partial(tenon):
    tenon.write("a.csv", "k\n" + "".join(f"{i:06}\n" for i in reversed(range(50_000))))
    result = tenon("join", "a.csv", "a.csv", "--on", "k", "--sorted", "--limit", 2)
    assert result.lines == ["k", "000000", "000001"]
    assert "partial" in result.err
    assert tenon("join", "a.csv", "a.csv", "--on", "k", "--limit", 0).lines == ["k"]


def test_the_summary_adds_up(pets):
    result = pets("--left", "-o", "out.csv", "--using", "merge")
    assert result.err.splitlines()[:2] == [
        "pets.csv: 5 rows read, 3 matched, 1 unmatched, 1 with an empty key",
        "owners.csv: 4 rows read, 2 matched, 1 unmatched, 1 with an empty key",
    ]
    assert "5 rows written to out.csv by a merge join in " in result.err
    assert "peak memory" in result.err
    assert "repeat" not in result.err
    assert pets("--quiet").err == ""


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_keys_that_repeat_on_both_sides_are_noted(tenon, strategy):
    tenon.write("a.csv", "k\nx\ny\ny\n")
    result = tenon("join", "a.csv", "a.csv", "--on", "k", "--using", strategy)
    assert "keys repeat on both sides, such as 'y'" in result.err


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("kind", ["inner", "full", "anti"])
def test_unmatched_rows_go_to_their_own_files(tenon, pets, strategy, kind):
    sides = ["--left-unmatched", "l.csv", "--right-unmatched", "r.tsv"]
    pets("--how", kind, "--using", strategy, "--trim", "--indicator", "--select", "kind", *sides)
    header, *left = (tenon.folder / "l.csv").read_text().splitlines()
    assert (header, sorted(left)) == ("name,owner,kind", ["Lost,9,owl", "Stray,,cat"])
    header, *right = (tenon.folder / "r.tsv").read_text().splitlines()
    assert (header, sorted(right)) == ("owner\tname", ["\tNobody", "3\tCy"])


def test_explain_runs_nothing(tenon, pets):
    result = pets("--explain", "-o", "out.csv")
    assert "replicated" in result.out
    assert "Tom" not in result.out
    assert not (tenon.folder / "out.csv").exists()


def test_stored_relations_are_merged_as_they_lie(tenon):
    tenon.write("a.csv", "k,v\n" + "".join(f"{i},x\n" for i in range(100)))
    tenon("load", "a", "a.csv", "--key", "k")
    plan = tenon("join", "@a", "@a", "--on", "k", "--full", "--indicator", "--using", "merge", "--explain").out
    assert plan.count("neither sorted nor spilled") == 2


def test_the_result_can_go_to_the_store(tenon, pets):
    pets("-o", "@joined", "--key", "name")
    assert tenon("export", "@joined").lines == ["name,owner,kind,name_2", *sorted(MATCHES)]
    assert "--replace" in pets("-o", "@joined", status=2).err
    tenon("join", "@joined", "owners.csv", "--on", "owner", "--select", "owner,name_3", "-o", "@joined", "--replace")
    assert tenon("get", "@joined", "2").lines == ["owner,name_3", "2,Bob"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "both inputs have: name, owner"),
        (["--left-on", "owner"], "--right-on"),
        (["--on", "owner", "--left-on", "owner"], "cannot be used together"),
        (["--left-on", "owner,name", "--right-on", "owner"], "same number of columns"),
        (["--on", "owner", "--left", "--anti"], "cannot be used together"),
        (["--on", "owner", "--sorted", "--keep-order"], "cannot be used together"),
        (["--on", "owner", "--key", "name"], "-o @NAME"),
        (["--on", "owner", "-o", "x.csv", "--left-unmatched", "./x.csv"], "a file of its own"),
        (["--on", "owner", "--limit", "1", "--left-unmatched", "x.csv"], "incomplete"),
    ],
)
@pytest.mark.usefixtures("pets")
def test_flags_that_do_not_fit_are_refused(tenon, flags, message):
    assert message in tenon("join", "pets.csv", "owners.csv", *flags, status=2).err


# Each of these is a way in which other tools give a wrong answer with exit status 0.


def test_values_come_out_as_they_went_in(tenon):
    tenon.write("a.csv", "id,v\n007,1.50\nNA,1e3\n")
    tenon.write("b.csv", "id,w\n007,true\n7,no\nNA,null\n")
    assert tenon("join", "a.csv", "b.csv", "--on", "id", "--sorted").out == "id,v,w\n007,1.50,true\nNA,1e3,null\n"


@pytest.mark.parametrize("flags", [[], ["--numeric"]])
def test_long_ids_that_differ_do_not_match(tenon, flags):
    tenon.write("a.csv", "id\n12345678901234567890\n")
    tenon.write("b.csv", "id\n12345678901234567891\n")
    assert tenon("join", "a.csv", "b.csv", "--on", "id", *flags).lines == ["id"]


def test_a_late_fraction_is_not_rounded(tenon):
    tenon.write("a.csv", "id,n\n" + "".join(f"{i},1\n" for i in range(30_000)) + "last,1.6\n")
    tenon.write("b.csv", "id\nlast\n")
    assert tenon("join", "a.csv", "b.csv", "--on", "id").lines == ["id,n", "last,1.6"]
    error = tenon("join", "a.csv", "b.csv", "--on", "id", "--left-types", "n:int", status=2).err
    assert "a.csv:30002" in error
    assert "1.6" in error


def test_a_stray_quote_in_a_tsv_loses_no_row(tenon):
    tenon.write("a.tsv", 'id\tv\n1\t"5 disk\n2\tb\n3\tc"\n')
    tenon.write("b.tsv", "id\n1\n2\n3\n")
    assert tenon("join", "a.tsv", "b.tsv", "--on", "id", "--sorted").out == 'id\tv\n1\t"5 disk\n2\tb\n3\tc"\n'


def test_a_cut_off_gzip_leaves_no_output(tenon):
    whole = gzip.compress(("id\n" + "".join(f"{i}\n" for i in range(200_000))).encode())
    tenon.write("a.csv.gz", whole[: len(whole) // 2])
    tenon.write("b.csv", "id\n1\n")
    outputs = ["-o", "out.csv", "--left-unmatched", "left.csv", "--stats", "stats.json"]
    assert "a.csv.gz" in tenon("join", "a.csv.gz", "b.csv", "--on", "id", *outputs, status=2).err
    assert sorted(path.name for path in tenon.folder.iterdir()) == ["a.csv.gz", "b.csv"]


def test_outer_means_full(tenon):
    tenon.write("a.csv", "k\n1\n")
    tenon.write("b.csv", "k\n2\n")
    for flags in (["--outer"], ["--how", "outer"]):
        assert tenon("join", "a.csv", "b.csv", "--on", "k", "--sorted", *flags).lines == ["k", "1", "2"]
