"""JSON lines as an input of the commands, and through Pig's JsonLoader."""

import csv
import gzip
import json
import random
import re

import pytest
from conftest import TINY


@pytest.fixture
def read(tenon):
    """The rows of an input, through a join that keeps them all."""
    tenon.write("none.csv", "id\n")

    def rows(content, *flags, name="in.jsonl", **options):
        if content is not None:
            tenon.write(name, content)
        return tenon("join", name, "none.csv", "--on", "id", "--anti", "--keep-order", *flags, **options)

    return rows


def test_values_keep_their_text(read):
    text = r"""{"id":1,"n":1.50,"tags":["x", {"a" : [ ]}] ,"ok":true}

        { "tags" : {} , "n":12345678901234567890e-400, "\u0069d":"é\"\ud83d\ude00", "a\"\\":null }
        {"n":"","a\"\\":"\\"}"""
    result = read(text)
    assert result.lines == [
        'id,n,tags,ok,"a""\\"',
        '1,1.50,"[""x"", {""a"" : [ ]}]",true,',
        '"é""😀",12345678901234567890e-400,{},,',
        ",,,,\\",
    ]
    assert "1 empty row" in result.err


@pytest.mark.parametrize("flags", [[], TINY], ids=["plain", "tiny"])
def test_tenon_reads_what_it_writes(tenon, read, flags):
    chance = random.Random(1)
    rows = []
    for n in range(300):
        members = [(key, "".join(chance.choices('a"\\/\n\t\x01é😀 {', k=chance.randrange(1, 30)))) for key in "abc"]
        rows.append(dict(chance.sample([("id", str(n)), *members], 4)))
    read("".join(json.dumps(row, ensure_ascii=n % 2 == 0) + "\r\n" for n, row in enumerate(rows)), "-o", "out.jsonl.gz")
    again = read(None, "--format", "jsonl", *flags, name="out.jsonl.gz").out
    assert [json.loads(line) for line in again.split("\n")[:-1]] == rows


def test_an_empty_result_can_be_joined(read):
    assert read("").lines == ["id"]


def test_files_pipes_and_encodings(tenon, read):
    tenon.write("parts/a.json", "")
    tenon.write("parts/b.json.gz", gzip.compress(b'{"id":1}'))
    tenon.write("parts/c.json", '{"v":"é","id":2}\n'.encode("utf-16"))
    assert read(None, name="parts").lines == ["id,v", "1,", "2,é"]
    assert read(None, "--left-input-format", "jsonl", name="-", stdin='{"id":1}\n').lines == ["id", "1"]
    assert read(b'{"x":1}\n{"id":"\xe9"}\n', "--left-skip-lines", "1", "--encoding", "latin1").lines == ["id", "é"]
    assert read("id\n1\n", "--input-format", "csv").lines == ["id", "1"]


def test_a_first_object_longer_than_the_head_gives_the_columns(read):
    assert read(f'{{"pad":"{"x" * 1_500_000}","id":1}}\n').lines[0] == "pad,id"


def test_a_key_met_late_is_never_dropped(read):
    text = f'{{"id":"{"1" * 1000}"}}\n' * 1100 + '{"id":2,"late":"kept"}\n'
    error = read(text, status=2).err
    assert "in.jsonl:1101" in error and "'late'" in error and "--left-json-keys" in error
    assert read(None, "--json-keys", "late").lines[-1] == "2,kept"


def test_declared_types(read):
    text = '{"id":"007","x":1.234}\n{"id":8,"x":"1.234"}\n'
    assert read(text, "--left-types", "id:int,x:decimal", "--decimal-mark", "comma").lines[1:] == ["7,1.234", "8,1234"]
    assert "'x' in column 'id' is not a valid int" in read('{"id":"x"}', "--types", "id:int", status=2).err


BAD_LINES = {
    b'[{"id":1}]': "not one JSON object",
    b'{"id":1},': "not one JSON object",
    b'{"id":1}{"id":2}': "not one JSON object",
    b'{"id":1': "not one JSON object",
    b'{"id":01}': "not one JSON object",
    b'{"id":nul}': "not one JSON object",
    b'{"id":[1,tru]}': "not one JSON object",
    b'{"id":{"a" 1}}': "not one JSON object",
    b'{"id":[1}}': "not one JSON object",
    b'{"id":"\\x"}': "not one JSON object",
    b'{"id":NaN}': "a NaN or an Infinity",
    b'{"id":["\\"",-Infinity]}': "a NaN or an Infinity",
    b'{"id":"\\"NaN",}': "not one JSON object",
    b'{"id":1,"id":2}': "twice",
    b'{"id":"\xe9"}': "--left-encoding",
    b'{"id":' + b"[" * 5000 + b"]" * 5000 + b"}": "nested too deeply",
}


@pytest.mark.parametrize("line", BAD_LINES, ids=lambda line: repr(line[:20]))
def test_a_bad_line_is_an_error(read, line):
    error = read(b'{"id":0}\n' + line + b"\n", status=2).err
    assert "in.jsonl:2" in error and BAD_LINES[line] in error


def test_bad_lines_can_be_set_aside(tenon, read):
    assert read(b"\n".join([*BAD_LINES, b'{"id":9}']), "--rejects", "bad.csv").lines == ["id", "9"]
    rejected = (tenon.folder / "bad.csv").read_bytes().splitlines()[1:]
    assert [int(line.split(b",")[1]) for line in rejected] == list(range(1, len(BAD_LINES) + 1))


# For each schema: lines, what DUMP prints for each, and how many of them are malformed.
LOADED = {
    "id:int, qty:int": (
        {
            '{"id":1,"qty":5}': "1,5",
            '{"qty":7,"id":2}': "2,7",
            '{"a":3,"b":4,"c":5}': "3,4",
            '{"qty":8}': ",8",
            '{"id":5,"count":6}': "5,6",
            '{"note":"x","qty":1,"more":[{}],"\\u0069d":6}': "6,1",
            '{"id":7,"id":8}': "7,8",
            '{"qty":9,"id":"x"}': ",9",
            '{"id":10,"qty":11': "10,11",
            '{"id":12,"qty" 13}': "12,",
            '{"qty":14,"id":"a,': ",14",
        },
        4,
    ),
    "t:(x:chararray, y:chararray), b:{(x:int, y:int)}, n:int": (
        {
            '{"n":1,"b":[{"y":2,"x":1},{"p":3,"q":4}],"t":{"y":"\\tb","x":"a"}}': "(a,\tb),{(1,2),(3,4)},1",
            '{"p":{"y":"b","x":"a"},"q":[],"r":2}': "(a,b),{},2",
            '{"t":"","b":0,"n":3}': ",,3",
            '{"t":[1,[2]],"b":{"x":{}},"n":4}': ",,4",
        },
        2,
    ),
    "b:{(n:long)}, s:chararray": (
        {
            '{"b":[1,null,2.5],"s":"\\ud83d\\ude00 \\ud83d \\\\ud83d"}': "{(1),(),(2)},😀 ? \\ud83d",
            '{"b":[1,"x"],"s":"lost"}': ",",
            '{"b":[3],"s":"\udce9"}': "{(3)},",
        },
        2,
    ),
}


@pytest.mark.parametrize("flags", [[], TINY], ids=["plain", "tiny"])
@pytest.mark.parametrize("schema", LOADED)
def test_json_loader(tenon, schema, flags):
    lines, malformed = LOADED[schema]
    tenon.write("in", "\n".join(lines).encode(errors="surrogateescape"))
    result = tenon("run", *flags, "-e", f"A = LOAD 'in' USING JsonLoader('{schema}'); DUMP A;")
    assert sorted(result.lines) == sorted(f"({row})" for row in lines.values())
    assert f"{malformed} malformed rows" in result.err


def test_json_loader_pairs_by_its_own_names_and_not_those_of_as(tenon):
    tenon.write("in", '{"b":2,"a":1}\n')
    assert tenon("run", "-e", "A = LOAD 'in' USING JsonLoader('a:int, b:int') AS (b, a); DUMP A;").lines == ["(1,2)"]


def test_damaged_lines_agree_with_python(tenon, read):
    chance = random.Random(2)
    whole = '{"id":-1.5e3,"t":{"x":"a\\n","y":[1,{"x":null}]},"b":[{"x":true},"s"],"m":{"k":"\\u00e9"}}'
    lines = []
    for _ in range(3000):
        at = chance.randrange(len(whole))
        piece = chance.choice(["", "", *'{}[]",:\\ 0e'])
        lines.append(whole[:at] + piece + whole[at + chance.choice([0, 1, 1, 2, 5, 99]) :])

    def is_valid(line):
        try:
            return isinstance(json.loads(line), dict)
        except ValueError:
            return False

    read("\n".join([whole, *lines]), "--rejects", "bad.csv")
    with open(tenon.folder / "bad.csv") as rejects:
        refused = [row["row"] for row in csv.DictReader(rejects)]
    assert refused == [line for line in lines if line.strip() and not is_valid(line)]
    schema = "id:double, t:(x:chararray, y:{(x:int)}), b:{(x:chararray)}, m:map[]"
    script = f"A = LOAD 'in.jsonl' USING JsonLoader('{schema}'); B = FOREACH A GENERATE id; DUMP B;"
    assert len(tenon("run", "-e", script).lines) == 3001


ODD_VALUES = [
    *b"null true false nul 0 -0 007 1.50 -2.5 1e3 1. .5 - 99999999999 12345678901234567890".split(),
    *b'"" "7" [] {} {"a":1}'.split(),
    *[b'"a,b}"', b'"a\\"b"', b'"\\u00e9"', '"é"'.encode(), b'"\xff"', b'"a\tb"', b'"open', b"1 2", b"", b'1,"z":2'],
    b'"' + b"long " * 20 + b'"',
]


@pytest.mark.parametrize("loader", ["command", "id:int, v:double", "id:long, v:chararray", "x:boolean, y:map[]"])
def test_a_line_reads_alike_whatever_the_layout_of_the_line_before(tenon, loader):
    lines = [b'{"id":%s,"v":%s}' % pair for odd in ODD_VALUES for pair in [(odd, b"1"), (b"1", odd)]]

    def results(clean):
        # Enough clean lines in a row make theirs the expected layout.
        tenon.write("in.jsonl", b"".join(clean * 5 + line + b"\n" for line in lines))
        if loader != "command":
            result = tenon("run", "-e", f"a = LOAD 'in.jsonl' USING JsonLoader('{loader}'); DUMP a;")
            return result.lines, re.findall(r"(\d+) malformed", result.err)
        rows = tenon("export", "in.jsonl", "--rejects", "bad.csv", "--types", "id:long", "--json-keys", "z").lines
        return rows, (tenon.folder / "bad.csv").read_bytes()

    same_layout = results(b'{"id":null,"v":null}\n')
    assert len(same_layout[0]) > 5 * len(lines)
    assert same_layout == results(b'{ "id": null, "v": null }\n')
