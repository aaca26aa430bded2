"""A value that goes from JSON lines to JSON lines comes out as it went in, and acts as text on its way."""

import json
import random
import shutil
from dataclasses import dataclass

import pytest
from conftest import STRATEGIES, TINY

CLUSTER = ["--cluster", "in-process", "--tasks", "3"]
MODES = pytest.mark.parametrize(
    "mode", [[], TINY, CLUSTER, ["--tune", "reload_plan=1"]], ids=["plain", "tiny", "cluster", "reloaded"]
)


@dataclass(frozen=True)
class Number:
    """It equals only a number of the same digits, and so never a string or a boolean."""

    digits: str


def parse(text):
    def refuse(word):
        raise ValueError(word)

    return [
        json.loads(line, parse_int=Number, parse_float=Number, parse_constant=refuse) for line in text.split("\n")[:-1]
    ]


def text_at(path):
    """A cluster writes a folder of parts."""
    return "".join(part.read_text() for part in (sorted(path.glob("part-*")) if path.is_dir() else [path]))


def in_any_order(rows):
    return sorted(map(repr, rows))


SCALARS = ["7", '"7"', "-0", "1.50", "1E+400", "12345678901234567890123", "true", '"true"', "false", "null", '"null"']
SCALARS += ['""', '" "', '"{}"', '"[1"', r'"a\n\"\\é\ud83d\ude00"', '"\u0085\x7f"', "9" * 300, f'"{"x" * 300}"']


def random_json(chance, depth):
    kind = chance.randrange(6) if depth > 0 else None
    if kind not in (0, 1):
        return chance.choice(SCALARS)
    parts = [random_json(chance, depth - 1) for _ in range(chance.randrange(4))]
    comma = chance.choice([",", " ,\t"])
    if kind == 0:
        return f"[{comma.join(parts)}]"
    return "{" + comma.join(f'"k{n}":{part}' for n, part in enumerate(parts)) + "}"


def write_random(tenon, name, seed, ids, columns):
    """An id is a number or a string. The first half of the lines is flat, so the reader learns their layout."""
    chance = random.Random(seed)
    text = ""
    for n, key in enumerate(ids):
        members = "".join(f',"{column}":{random_json(chance, 0 if 2 * n < len(ids) else 3)}' for column in columns)
        text += f'{{"id":{json.dumps(chance.choice([key, str(key)]))}{members}}}\n'
    tenon.write(name, text)
    return parse(text)


def id_of(row):
    return int(row["id"].digits if isinstance(row["id"], Number) else row["id"])


@pytest.fixture
def left(tenon):
    return write_random(tenon, "a.jsonl", 1, random.Random(2).sample(range(150), 150), "ab")


@pytest.fixture
def right(tenon):
    return write_random(tenon, "b.jsonl", 3, random.Random(4).sample(range(50, 200), 150), "cd")


@pytest.fixture
def written(tenon):
    def rows(*arguments, **options):
        shutil.rmtree(tenon.folder / "out.jsonl", ignore_errors=True)
        tenon(*arguments, "-o", "out.jsonl", **options)
        return parse(text_at(tenon.folder / "out.jsonl"))

    return rows


def full_join(left, right):
    rows = {id_of(row): {"id": None} | dict.fromkeys("abcd") | row for row in right}
    for row in left:
        rows[id_of(row)] = rows.get(id_of(row), {"id": None} | dict.fromkeys("abcd")) | row
    return [rows[key] for key in sorted(rows, key=str)]


def test_a_line_keeps_its_bytes_and_csv_text_stays_a_string(tenon):
    line = '{"id":2,"n":1.50,"b":true,"o":{"a": [1]},"s":"7","e":"","z":null'
    tenon.write("a.jsonl", line + "}\n")
    tenon.write("b.csv", "id,p,q,r\n2,3,[],\n")
    join = "join", "a.jsonl", "b.csv", "--on", "id"
    assert tenon(*join, "--format", "jsonl").lines == [line + ',"p":"3","q":"[]","r":null}']
    assert tenon(*join).lines[1:] == ['2,1.50,true,"{""a"": [1]}",7,,,3,[],']


def test_controls_inside_a_nested_value_are_escaped(tenon):
    tenon.write("a.jsonl", '{"o":["\u009b\x7fé"]}\n')
    assert tenon("export", "a.jsonl", "--format", "jsonl").lines == [r'{"o":["\u009b\u007fé"]}']


@MODES
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_full_join(written, left, right, strategy, mode):
    rows = written("join", "a.jsonl", "b.jsonl", "--on", "id", "--full", "--using", strategy, *mode)
    assert in_any_order(rows) == in_any_order(full_join(left, right))


@MODES
def test_joins_in_order(written, left, right, mode):
    join = "join", "a.jsonl", "b.jsonl", "--on", "id", *mode
    expected = full_join(left, right)
    assert written(*join, "--full", "--sorted") == expected
    by_id = {id_of(row): row for row in expected}
    assert written(*join, "--left", "--keep-order") == [by_id[id_of(row)] for row in left]


@MODES
def test_an_as_of_join(written, left, right, mode):
    rows = written("join", "a.jsonl", "b.jsonl", "--asof", "id", "--select", "a,b,c,d", *mode)
    expected = [row for row in full_join(left, right) if 50 <= id_of(row) < 150]
    assert in_any_order(rows) == in_any_order({column: row[column] for column in "abcd"} for row in expected)


def test_a_side_output_beside_csv(tenon, left, right):
    join = "join", "a.jsonl", "b.jsonl", "--on", "id", "--sorted"
    assert tenon(*join, "--left-unmatched", "rest.jsonl").out == tenon(*join).out
    rest = parse((tenon.folder / "rest.jsonl").read_text())
    assert in_any_order(rest) == in_any_order(row for row in left if id_of(row) < 50)


def test_an_empty_key_matches_nothing_and_keeps_its_spelling(tenon, written):
    tenon.write("a.jsonl", '{"id":"","a":1}\n{"id":null,"a":2}\n')
    tenon.write("b.jsonl", '{"id":"","b":3}\n{"id":null,"b":4}\n')
    expected = (
        '{"id":"","a":1,"b":null}\n{"id":null,"a":2,"b":null}\n{"id":"","a":null,"b":3}\n{"id":null,"a":null,"b":4}\n'
    )
    assert in_any_order(written("join", "a.jsonl", "b.jsonl", "--on", "id", "--full")) == in_any_order(parse(expected))


@MODES
def test_shaping(written, left, mode):
    export = "export", "a.jsonl", *mode
    assert written(*export) == left
    assert written(*export, "--distinct") == left
    assert written(*export, "--distinct-on", "id") == left
    by_id = sorted(left, key=id_of)
    assert written(*export, "--sort-by", "id", "--limit", "20") == by_id[:20]
    assert written(*export, "--where", "id >= 30", "--select", "b as x,id", "--sort-by", "id") == [
        {"x": row["b"], "id": row["id"]} for row in by_id[30:]
    ]
    assert in_any_order(written(*export, "--group-by", "id,a")) == in_any_order(
        {"id": r["id"], "a": r["a"]} for r in left
    )


def test_values_act_as_text_and_what_is_computed_is_text(tenon):
    tenon.write("a.jsonl", '{"v":7}\n{"v":"7"}\n{"v":""}\n{"v":null}\n')

    def values(*flags):
        return [
            next(iter(json.loads(line).values()))
            for line in tenon("export", "a.jsonl", "--format", "jsonl", *flags).lines
        ]

    assert values("--where", "v = '7'") == [7, "7"]
    assert values("--where", "v is null") == ["", None]
    assert values("--distinct") == [7, ""]
    assert values("--select", "upper(v)") == ["7", "7", None, None]
    assert values("--select", "coalesce(v, 'x')") == ["7", "7", "x", "x"]
    assert values("--select", "nullif(v, '')") == [7, "7", None, None]
    assert values("--select", "max(v)") == ["7"]
    assert values("--select", "v + 1") == [8, 8, None, None]
    assert values("--types", "v:int") == [7, 7, None, None]
    assert values("--types", "v:text") == ["7", "7", None, None]


@pytest.mark.parametrize("mode", [[], TINY], ids=["plain", "tiny"])
def test_cogroup(written, left, right, mode):
    groups = written("cogroup", "a.jsonl", "b.jsonl", "--on", "id", *mode)
    assert in_any_order(row for group in groups for row in group["groups"][0]) == in_any_order(left)
    assert in_any_order(row for group in groups for row in group["groups"][1]) == in_any_order(right)
    assert all(group["key"] in [row["id"] for rows in group["groups"] for row in rows] for group in groups)


@MODES
def test_diff(tenon, written, left, mode):
    new = write_random(tenon, "b.jsonl", 5, range(140, 300), "ab")
    rows = written("diff", "a.jsonl", "b.jsonl", "--on", "id", *mode, status=1)
    changes = [(row.pop("change"), row) for row in rows]
    assert in_any_order(row for change, row in changes if change in ("removed", "before")) == in_any_order(left)
    assert in_any_order(row for change, row in changes if change in ("added", "after")) == in_any_order(new)


def test_a_diff_compares_text(tenon):
    tenon.write("a.jsonl", '{"id":1,"a":7,"b":"","c":true}\n{"id":2,"a":7,"b":"","c":1}\n')
    tenon.write("b.jsonl", '{"id":1,"a":"7","b":null,"c":[]}\n{"id":"2","a":"7","b":null,"c":1}\n')
    result = tenon("diff", "a.jsonl", "b.jsonl", "--on", "id", "--cells", "--format", "jsonl", status=1)
    assert result.lines == ['{"id":1,"change":"changed","column":"c","old":true,"new":[]}']


@MODES
def test_a_script(tenon, left, right, mode):
    script = """
        a = LOAD 'a.jsonl' USING TenonFile(); b = LOAD 'b.jsonl' USING TenonFile();
        j = JOIN a BY id, b BY id;
        r = FOREACH j GENERATE a::id AS id, a::a AS a, a::b AS b, c AS c, d AS d;
        s = ORDER r BY id;
        STORE s INTO 'sorted.jsonl' USING TenonFile();
        STORE s INTO 'sorted.csv' USING TenonFile();"""
    tenon("run", "-e", script, *mode)
    expected = [row for row in full_join(left, right) if 50 <= id_of(row) < 150]
    assert parse(text_at(tenon.folder / "sorted.jsonl")) == expected
    assert tenon("export", "sorted.csv").out == tenon("join", "a.jsonl", "b.jsonl", "--on", "id", "--sorted").out


def test_a_cast_in_a_script_and_json_storage_give_what_they_give_for_text(tenon):
    tenon.write("a.jsonl", '{"v":7}\n{"v":""}\n')
    script = """
        a = LOAD 'a.jsonl' USING TenonFile();
        b = FOREACH a GENERATE v, (int)v AS n, (chararray)v AS t;
        STORE b INTO 'b.jsonl' USING TenonFile();
        STORE a INTO 'pig' USING JsonStorage();"""
    tenon("run", "-e", script)
    assert (tenon.folder / "b.jsonl").read_text() == '{"v":7,"n":7,"t":"7"}\n{"v":"","n":null,"t":null}\n'
    assert text_at(tenon.folder / "pig") == '{"v":"7"}\n{"v":null}\n'


def test_the_store_keeps_only_the_text(tenon):
    tenon.write("a.jsonl", '{"id":1,"o":{},"e":""}\n{"id":2,"o":[],"e":""}\n')
    tenon.write("b.csv", "id\n1\n")
    tenon("join", "a.jsonl", "b.csv", "--on", "id", "-o", "@r", "--left-unmatched", "rest.jsonl")
    assert tenon("export", "@r", "--format", "jsonl").lines == ['{"id":"1","o":"{}","e":null}']
    assert (tenon.folder / "rest.jsonl").read_text() == '{"id":2,"o":[],"e":""}\n'
