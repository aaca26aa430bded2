"""Other dialects of delimited text, and advice that gives the right rows when it is followed."""

import csv
import gzip
import io
import json
import re
import shlex

import pytest
from conftest import TINY

PLAIN = [["1", "mug"], ["2", "cup"]]
MANY = [[str(i), "jar"] for i in range(10, 4000)]
MANY_LINES = "".join(f"{i},jar\n" for i in range(10, 4000))

SWITCHES = ("pad", "quote", "header", "keep-cr", "row-names", "union-columns", "unwrap")


def first_flag(message):
    """The words of the first flag in the help or the hint of `message`."""
    advice = re.search(r"^ *(?:help|hint): .*?(--[a-z-]+)(?: (\"'\"|'[^']*'|[\w-]+))?", message, re.MULTILINE)
    assert advice, message
    return [advice[1]] if advice[1].endswith(SWITCHES) else [advice[1], *shlex.split(advice[2])]


def table(result):
    return list(csv.reader(io.StringIO(result.out, newline="")))


@pytest.fixture
def read(tenon):
    """Pass an input through an anti join that removes nothing, with the input on the given side."""
    tenon.write("none.csv", "k\n")

    def run(*flags, name="in", key="id", **options):
        keys = ["--left-on", key, "--right-on", "k"]
        shape = ["--anti", "--keep-order", "--format", "csv", "--no-output-header"]
        return tenon("join", name, "none.csv", *keys, *shape, *flags, **options)

    return run


# Each file is refused, and has the key "id" unless it has no header.
REFUSED = {
    "spark": ('id,item\n1,"a \\"b\\" c"\n2,"12\\", steel"\n', "escape", [["1", 'a "b" c'], ["2", '12", steel']]),
    "spark, quote last": ('id,item\n1,"3\\""\n2,cup\n', "escape", [["1", '3"'], ["2", "cup"]]),
    "escaped comma": ("id,item\n1,a\\,b\n2,cup\n", "escape", [["1", "a,b"], ["2", "cup"]]),
    "escaped line end": ("id\titem\n1\ta\\\nb\n2\t\\N\n", "escape", [["1", "a\nb"], ["2", ""]]),
    "single quotes": ("id,item\n1,'a, b'\n2,'it''s'\n", "quote-char", [["1", "a, b"], ["2", "it's"]]),
    "single-quoted names": ("'id','item'\n'1','mug'\n'2','cup'\n", "quote-char", PLAIN),
    "bars": ("id||item\n1||mug\n2||cup\n", "delimiter", PLAIN),
    "colons": ("id::item\n1::mug\n2::cup\n", "delimiter", PLAIN),
    "tildes": ("Stock\nid~|~item\n1~|~mug\n2~|~cup\n", "delimiter", PLAIN),
    "broken bar": ("id¦item\n1¦mug\n2¦cup\n", "delimiter", PLAIN),
    "control-a": ("id\x01item\n1\x01mug\n2\x01cup\n", "delimiter", PLAIN),
    "aligned": ("  id   item\n   1    mug\n   2 cup  \n", "delimiter", PLAIN),
    "spaced quotes": ('id,item\n1, "a, b"\n2, "cup"\n', "delimiter", [["1", "a, b"], ["2", "cup"]]),
    "comments": ('id,item\n1,mug\n# a, "b, c\n2,cup\n###\n', "comment", PLAIN),
    "slashes": ("id,item\n1,mug\n// note\n2,cup\n", "comment", PLAIN),
    "sql client": ("id,item\r\n--,----\r\n1,mug\r\n2,cup\r\n\r\n(2 rows affected)\r\n", "skip-footer", PLAIN),
    "long footer": ("id,item\n1,mug\n2,cup\nTotal 2\n\nMade by x, y\nEnd", "skip-footer", PLAIN),
    "late footer": (f"id,item\n{MANY_LINES}End of report\n\n", "skip-footer", MANY),
    "short last row": ("id,item\n1,mug\n2\n", "pad", [["1", "mug"], ["2", ""]]),
    "short row": ("id,item\n1\n2,cup\n", "pad", [["1", ""], ["2", "cup"]]),
    "latin": (b"id,item\n1,K\xf6ln\n", "encoding", [["1", "Köln"]]),
    "utf-16be": ("id,item\n1,mug\n2,cup\n".encode("utf-16-be"), "encoding", PLAIN),
    "line break among tabs": ('id\titem\n1\t"a\nb"\n2\tcup\n', "quote", [["1", "a\nb"], ["2", "cup"]]),
    "quotes as text": ('id,item\n1,"a" b\n2,cup\n', "no-quote", [["1", '"a" b'], ["2", "cup"]]),
    "summary": ('id,,Sum\nOpening,,"1,000"\n\nid,item,n,m\n1,mug,3,4\n', "skip-lines", [["1", "mug", "3", "4"]]),
    "carriage return": ("id,item\n1,a\rb\n2,cup\n", "keep-cr", [["1", "a\rb"], ["2", "cup"]]),
    "row numbers": ("id\tflag\n1\t3\t\n2\t501\t\n", "row-names", [["1", "3", ""], ["2", "501", ""]]),
    "bare: title": ("track name=peaks\n1\tmug\n2\tcup\n", "skip-lines", PLAIN),
    "bare: title with a comma": ("Stock, by depot\n1\tmug\n2\tcup\n", "skip-lines", PLAIN),
    "bare: title above commas": ("Stock\n1,mug\n2,cup\n", "skip-lines", PLAIN),
    "bare: comment": ("# made by x\n1\tmug\n2\tcup\n", "comment", PLAIN),
    "bare: control-a": ("1\x01mug\n2\x01cup\n", "delimiter", PLAIN),
    "bare: colons": ("1::mug\n2::cup\n", "delimiter", PLAIN),
    "bare: spaces": ("1 mug\n2 cup\n", "delimiter", PLAIN),
    "bare: decimal commas": ("1,5;2\n3,5;4\n", "delimiter", [["1,5", "2"], ["3,5", "4"]]),
}


@pytest.mark.parametrize("case", REFUSED)
def test_the_first_flag_of_a_refusal_gives_the_right_rows(tenon, read, case):
    content, flag, rows = REFUSED[case]
    data = tenon.write("in", content).read_bytes()
    flags, key = (["--left-no-header"], "1") if case.startswith("bare") else ([], "id")
    advice = first_flag(read(*flags, key=key, status=2).err)
    assert advice[0] == f"--left-{flag}"
    assert table(read(*flags, *advice, key=key)) == rows
    piped = {"name": "-", "key": key, "stdin": gzip.compress(data)}
    assert first_flag(read(*flags, *TINY, status=2, **piped).err) == advice
    assert table(read(*flags, *advice, *TINY, **piped)) == rows


def test_every_command_advises_the_flag_of_that_input(tenon):
    tenon.write("a", "id,item\n1,Köln\n")
    tenon.write("b", b"id,item\n1,K\xf6ln\n")
    for command in ("join", "diff", "cogroup"):
        advice = first_flag(tenon(command, "a", "b", "--on", "id", status=2).err)
        assert advice == ["--right-encoding", "windows-1252"]
        assert "Ã" not in tenon(command, "a", "b", "--on", "id", *advice).out
    advice = first_flag(tenon("load", "r", "b", "--key", "id", status=2).err)
    tenon("load", "r", "b", "--key", "id", *advice)
    assert tenon("export", "@r").lines == ["id,item", "1,Köln"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("# fields, id\nid,item\n1,mug\n2,cup\n", "1 line above the header"),
        ("##contig=<ID=c,length=9>\n" * 3000 + "id\titem\n1\tmug\n2\tcup\n", "3,000 lines above"),
        ("##format\n#n\tid\n1\tmug\n2\tcup\n", "1 line above"),
        ("id | item\n---+-----\n1|mug\n2|cup\n", "1 rule of dashes"),
        ('id,item\n1,mug\n\ufeff"id","item"\n2,cup\nid,item', "2 repeated headers"),
        ("id,item\r\n1,mug\r\n2,cup\x1a", ""),
        ("id,item\r\n1,mug\r\n2,cup\r\n\x1a\r\n", ""),
        ("id,item\n1,mug\n2,cup\n" + "\0" * 20_000, ""),
    ],
    ids=range(8),
)
def test_lines_that_are_no_rows(tenon, read, content, said):
    tenon.write("in", content)
    for result in (read(), read(*TINY, name="-", stdin=content)):
        assert table(result) == PLAIN
        assert said in result.err


@pytest.mark.parametrize("content", ["# made by x\nid,item\n", "#id,item\n", "# id,item\n"])
def test_a_remark_is_the_header_only_if_it_fits_the_rows(tenon, read, content):
    tenon.write("in", content + "1,mug\n2,cup\n")
    assert table(read(key="1")) == PLAIN


@pytest.mark.parametrize(
    ("content", "titles"),
    [
        ("# of items,n\nfew,a\nmany,b\n", 0),
        ("# of items\tn\nfew\ta\nmany\tb\n", 0),
        ("# made by x\n# of items,n\nfew,a\nmany,b\n", 1),
        ("# made by x\nid\tn\nfew\ta\n", 1),
        ("# made by x,\nid,n\nfew,a\n", 1),
        ("# made by x, y\nid,n\n1,a\n", 1),
        ("# made by x\nid\n1\n2\n", 1),
        ("# made,today\n# time,volts\n1,2\n", 1),
    ],
)
def test_a_header_may_start_as_a_comment_does(tenon, content, titles):
    assert tenon("export", "-", stdin=content).lines == content.splitlines()[titles:]


@pytest.mark.parametrize("top", ["", "Stock\n"])
@pytest.mark.parametrize(
    "content", ["# of items,n\nfew,NA\nmany,3\n", "# of items\nfew\nmany\n", "# of items, n\nfew,a\nmany,b\n"]
)
def test_a_line_that_could_be_a_comment_or_the_header_is_refused(tenon, top, content):
    tenon.write("in.csv", top + content)
    if not top:
        assert "--skip-lines 1 if it is a comment, or --skip-lines 0" in tenon("export", "in.csv", status=2).err
    for skipped in (0, 1):
        result = tenon("export", "in.csv", "--skip-lines", len(top.split()) + skipped)
        assert result.lines[1:] == content.splitlines()[skipped + 1 :]


@pytest.mark.parametrize("content", ['{"a":1}\n{"a":2}\n', '{ "a": 1, "b": "x" }\n{ "a": 2, "b": "y" }\n'])
def test_json_lines_on_a_pipe_are_told_their_flag(tenon, content):
    advice = first_flag(tenon("export", "-", stdin=content, status=2).err)
    assert tenon("export", "-", *advice, "--select", "a", stdin=content).lines == ["a", "1", "2"]


def test_a_json_object_may_be_a_title(tenon, read):
    tenon.write("in", '{"made":"today"}\n\nid,item\n1,mug\n2,cup\n')
    assert table(read()) == PLAIN


def test_a_header_in_another_order_is_refused_even_with_rejects(tenon, read):
    tenon.write("in", "id,low,high\n1,10,20\nid,high,low\n2,40,30\n")
    assert "in:3" in read("--rejects", "bad.csv", status=2).err


@pytest.mark.parametrize("content", ["id\n1\nid\n--\n", 'id,a\n1,2\n"a",id\n', "id,a\n-,-\nID,A\n"])
def test_data_that_resembles_the_header_is_kept(tenon, read, content):
    tenon.write("in", content)
    assert read().lines == content.replace('"', "").splitlines()[1:]


@pytest.mark.parametrize("content", ["12:30\n13:45\n", "Ann Lee\nBo Chan\n", "fe80::1\nfe80::2\n", "1.5\n2.5\n"])
def test_one_column_is_not_split_at_the_marks_of_its_values(tenon, read, content):
    tenon.write("in", content)
    assert read("--left-no-header", key="1").out == content


def test_a_first_row_of_data_is_not_taken_for_the_header(tenon, read):
    tenon.write("in", "1,mug\n2,cup\n")
    assert table(read(*first_flag(read(key="1", status=2).err), key="1")) == PLAIN
    assert table(read("--header", key="1")) == PLAIN[1:]


def test_row_names(tenon, read):
    tenon.write("in", '"id","item"\n"1",7,"mug"\n"2",8,"cup"\n')
    assert read("--select", "id").lines == ["7", "8"]
    tenon.write("in", "id,name\n1,Lee, A\n2,Chan, B\n")
    assert "3 fields" in read(status=2).err


def test_an_unnamed_last_column_is_one_if_any_row_has_a_value(tenon, read):
    empty = "id,item,\n" + "7,jar,\n" * 60_000
    tenon.write("parts/a.csv", empty)
    assert read(name="parts").lines[-1] == "7,jar"
    tenon.write("parts/b.csv.gz", gzip.compress(f"{empty}1,mug,note".encode()))
    assert read(name="parts").lines[-2:] == ["7,jar,", "1,mug,note"]
    assert read(name="-", stdin=f"{empty}1,mug,note\n2,cup\n").lines[-2:] == ["1,mug,note", "2,cup,"]


def test_empty_files_and_drifting_columns(tenon, read):
    for number, content in enumerate(["", "id,item\n1,mug\n", "\n", "qty;ID\n5;2\n"]):
        tenon.write(f"parts/{number}.csv", content)
    tenon.write("parts/4.csv.gz", gzip.compress(b""))
    result = read(*first_flag(read(name="parts", status=2).err), name="parts")
    assert result.lines == ["1,mug,", "2,,5"]
    assert "3 empty files" in result.err
    tenon("load", "r", "parts", "--key", "id", "--union-columns", "--types", "qty:int")
    assert tenon("export", "@r").lines == ["id,item,qty", "1,mug,", "2,,5"]


def test_escapes(tenon, read):
    tenon.write("in", "id\tv\n1\ta\\tb\\\\N\n2\tC:\\dir\n3\ta\\\r\nb\r\n")
    assert table(read("--escape", "\\")) == [["1", "a\tb\\N"], ["2", "C:\\dir"], ["3", "a\r\nb"]]
    tenon.write("in", "id\tv\n1\ta\\")
    assert "ends in an escape" in read("--escape", "\\", status=2).err
    assert "delimiter" in read("--escape", "|", status=2).err


def test_other_delimiters_are_written_as_tabs_or_commas(tenon):
    tenon.write("a", "id  v\n1  x\n")
    tenon.write("b", "id::w\n1::y,z\n")
    aligned_first = ["a", "b", "--left-delimiter", "whitespace", "--right-delimiter", "::"]
    assert tenon("join", *aligned_first, "--on", "id").lines == ["id\tv\tw", "1\tx\ty,z"]
    assert tenon("join", "b", "b", "-d", "::", "--on", "id", "--semi").lines == ["id,w", '1,"y,z"']


def test_a_rejected_row_of_several_lines_says_so(tenon, read):
    tenon.write("in", 'id,item\n1,"pipe 3\\""\n2,plate\n3,"cup"\n')
    assert "3 lines" in read("--rejects", "bad.csv").err


@pytest.mark.parametrize(
    ("key", "flag"),
    [('="7"', "--unwrap"), ("'7", "--unwrap"), ("'7'", "--left-quote-char"), (' "7"', "--left-delimiter")],
)
def test_the_hint_for_wrapped_keys_mends_them(tenon, key, flag):
    tenon.write("a", f"v,id\nx,{key}\n")
    tenon.write("b", "v,id\nx,7\n")
    for command, status in (("join", 0), ("diff", 1)):
        result = tenon(command, "a", "b", "--on", "id", status=status)
        assert key in result.err
        advice = first_flag(result.err)
        assert advice[0] == flag
    tenon("diff", "a", "b", "--on", "id", *advice)
    tenon("join", "a", "b", "--on", "id", *advice, "--stats", "stats.json")
    assert json.loads((tenon.folder / "stats.json").read_text())["inputs"][0]["matched"] == 1


def test_diff_gives_the_hints_of_join(tenon):
    tenon.write("a", "id,v\n1.0,x\n2.0,y\n3,z\n,w\n")
    tenon.write("b", "id,v\n1,x\n2,y\n3,z\n")
    hint = tenon("join", "a", "b", "--on", "id").err.splitlines()[-1]
    assert "--numeric" in hint
    assert hint in tenon("diff", "a", "b", "--on", "id", status=1).err


def test_an_outer_join_that_multiplies_rows_says_so(tenon):
    tenon.write("a", "id\n1\n2\n2\n2\n")
    tenon.write("b", "id\n1\n1\n2\n")
    tenon.write("c", "id\n1\n2\n")
    assert "keys repeat on the right" in tenon("join", "a", "b", "--on", "id", "--left").err
    assert "keys repeat on the left" in tenon("join", "b", "a", "--on", "id", "--right").err
    assert "repeat" not in tenon("join", "a", "c", "--on", "id", "--left").err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["join", "a", "b", "--sep", ";"], "--delimiter"),
        (["join", "a", "b", "-t;"], "--delimiter"),
        (["join", "a", "b", "--right-skiprows=2"], "--right-skip-lines"),
        (["join", "a", "b", "--by", "id"], "--on"),
        (["load", "r", "a", "--on", "id"], "--key"),
        (["merge", "a", "b"], "tenon join"),
        (["head", "a"], "tenon export"),
        (["big.csv"], "tenon describe big.csv"),
        (["rows"], "tenon describe rows"),
    ],
)
def test_names_from_other_tools_lead_to_tenons(tenon, words, said):
    tenon.write("rows", "id,v\n1,x\n")
    assert said in tenon(*words, status=2).err
