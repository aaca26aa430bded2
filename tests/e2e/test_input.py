"""Files as people save them give the result of a clean one, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import os
import resource
import subprocess

import pytest
from conftest import PROGRAM, TINY

CLEAN = "id,name,city\n1,Zoë,Oslo\n2,Bo,Lima\n"
JOINED = ["id,name,city", "1,Zoë,Oslo", "2,Bo,Lima"]


def zstd_frame(data):
    """One raw block, in a frame with a window of 1 MiB and no checksum."""
    return b"\x28\xb5\x2f\xfd\x00\x50" + (len(data) << 3 | 1).to_bytes(3, "little") + data


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd_frame}


@pytest.fixture
def read(tenon):
    """Pass a file through an anti join that removes nothing, and so show how it was read."""
    tenon.write("none.csv", "k\n")

    def run(content, *flags, name="in.csv", key="id", **options):
        if content is not None:
            tenon.write(name, content)
        keys = ["--left-on", key, "--right-on", "1"]
        return tenon("join", name, "none.csv", *keys, "--anti", "--keep-order", "--format", "csv", *flags, **options)

    return run


def mentions(result, *words):
    assert all(word in result.err for word in words), result.err


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        'id, "name", "city"\n1, "Zoë", Oslo\n2, Bo, "Lima"\n',
        "sep=^\n" + CLEAN.replace(",", "^"),
        '\ufeff"sep=;"\r\n' + CLEAN.replace(",", ";"),
        '"id","name","city"\n"1","Zoë","Oslo"\n"2","Bo","Lima"\n',
        '"id"\t"name"\t"city"\n"1"\t"Zoë"\tOslo\n2\tBo\t"Lima"\n',
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "id,name,city\r\n1,Zoë,Oslo\r2,Bo,Lima\n",
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        b"\xff\xfe" + CLEAN.replace(",", "\t").encode("utf-16-le"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        CLEAN.replace("\n", ",\n"),
        "id,name,city\n1,Zoë,Oslo,\n2,Bo,Lima,\n",
        "id,name,city,\n1,Zoë,Oslo\n2,Bo,Lima\n",
        "\n  \n,,\n" + CLEAN,
        "People, by city\n\n" + CLEAN,
        "People;;\n;;\n" + CLEAN.replace(",", ";"),
        '"Disks of 5\n# Source: here\n' + CLEAN,
    ],
)
@pytest.mark.parametrize("sizes", [[], TINY], ids=["usual", "tiny"])
def test_other_forms_read_as_the_clean_file_does(read, content, sizes):
    assert read(content, *sizes).lines == JOINED


def test_the_key_chooses_between_delimiters(read):
    assert read("id;price, net\n1;1,50\n").lines == ['id,"price, net"', '1,"1,50"']


def test_without_names_the_rows_choose_the_delimiter(read):
    assert read("a,b,c|d\n1,2,3\n", key="1").lines == ["a,b,c|d", "1,2,3"]
    mentions(read("1,5;2\n3,5;4\n", "--left-no-header", key="1", status=2), "in.csv:1", "ambiguous", "-d")


@pytest.mark.parametrize(("flag", "byte"), [(":", ":"), ("tab", "\t"), ("\\t", "\t"), ("\\x01", "\x01"), (": ", ": ")])
def test_the_delimiter_can_be_given(read, flag, byte):
    assert read(CLEAN.replace(",", byte), "-d", flag).lines == JOINED


def test_a_given_delimiter_keeps_the_spaces_after_it(read):
    assert read("id, name\n1, Bo\n", "-d", ",").lines == ['id," name"', "1, Bo"]


def test_an_unusual_delimiter_or_a_word_is_explained(read):
    mentions(read("id:name\n1:Bo\n", status=2), "no column 'id'", "id:name", "-d")
    mentions(read(CLEAN, "-d", "tabs", status=2), "--delimiter", "other than a word")


def test_quotes_follow_rfc_4180_and_a_stray_one_is_text(read):
    rows = read('id,"a ""b""\nc"\n1,"x,\r\n""y"""\n2,5" disk\n').out
    assert list(csv.reader(io.StringIO(rows, newline=""))) == [["id", 'a "b"\nc'], ["1", 'x,\r\n"y"'], ["2", '5" disk']]


def test_quotes_in_tab_separated_text(read):
    assert read('id\tnote\n1\t"open\n2\tshut"\n').lines == ["id,note", '1,"""open"', '2,"shut"""']
    quoted = 'id\tnote\n1\tx\n2\t"Bo"\n'
    mentions(read(quoted, status=2), "in.csv:3", "--left-quote", "--left-no-quote")
    assert read(quoted, "--quote").lines[2] == "2,Bo"
    assert read(quoted, "--no-quote").lines[2] == '2,"""Bo"""'


def test_text_that_is_not_utf8_needs_its_encoding(read):
    mentions(read(CLEAN.encode("cp1252"), status=2), "in.csv:2", "--left-encoding")
    mentions(read("Title\nid,prénom\n1,a\n".encode("cp1252"), status=2), "in.csv:2", "--left-encoding")
    mentions(read(CLEAN.encode("utf-16-le"), status=2), "in.csv:1", "--left-encoding utf-16le")
    mentions(read(CLEAN, "--encoding", "klingon", status=2), "klingon", "iconv -l")
    assert read(CLEAN.encode("cp1252"), "--encoding", "windows-1252").lines == JOINED
    assert read(CLEAN.encode("utf-16-le"), "--left-encoding", "utf-16le").lines == JOINED


def test_characters_may_straddle_the_transcoders_buffers(read):
    text = "id,name\n" + "".join(f"{i},表{'ソ' * (i % 7)}\n" for i in range(20_000))
    assert read(text.encode("cp932"), "--encoding", "cp932").out == text
    mentions(read(text.encode("cp932") + b"1,\x95", "--encoding", "cp932", status=2), "in.csv:20002", "cp932")


def test_title_lines_are_counted_and_line_numbers_stay_true(read):
    mentions(read("People\n\n" + CLEAN), "in.csv: 2 lines above the header passed over")
    mentions(read("sep=,\nPeople\n\n" + CLEAN + "3,Al\n", status=2), "in.csv:7", "3,Al")


def test_a_full_row_above_the_header_is_not_taken_for_a_title(read):
    mentions(read("a,b,c\n" + CLEAN, status=2), "in.csv:1", "--left-skip-lines 1", "--left-no-header")
    assert read("a,b,c\n" + CLEAN, "--left-skip-lines", "1").lines == JOINED


def test_the_header_is_sought_in_fifty_rows(read):
    assert read("title\n" * 49 + CLEAN).lines == JOINED
    mentions(read("title\n" * 50 + CLEAN, status=2), "no column 'id'")


@pytest.mark.parametrize("title", ["People\n", "People;;\n"])
def test_without_names_a_title_is_not_taken_for_the_header(read, title):
    mentions(read(title + CLEAN.replace(",", ";") + "End\n", key="1", status=2), "in.csv:1", "--left-skip-lines 1")


def test_names_are_found_in_another_case_or_form(read):
    assert read("name, ID ,x\nBo,1,y\n").lines == ["name, ID ,x", "Bo,1,y"]
    assert read("Cle\u0301\n1\n", key="clé").lines == ["Cle\u0301", "1"]
    mentions(read("ID,Id\n1,2\n", status=2), "ambiguous", "position")
    mentions(read("Title\n" + CLEAN, key="cty", status=2), "id, name, city", "did you mean 'city'")


def test_positions(read):
    assert read("x,2\n1,2\n", "--header", key="2").lines == ["x,2", "1,2"]
    assert read("x,2024\n1,2\n", key="2024").lines == ["x,2024", "1,2"]
    mentions(read("2,x\n1,2\n", key="2", status=2), "ambiguous")
    mentions(read(CLEAN, key="4", status=2), "1 to 3")


def test_repeated_and_empty_names_lose_no_column(read):
    result = read(",id,a,a,a_2\n0,1,x,y,z\n")
    assert result.lines == [",id,a,a_3,a_2", "0,1,x,y,z"]
    mentions(result, "1 repeated column name given")
    assert read("id,a,\n1,x,y\n").lines == ["id,a,", "1,x,y"]
    mentions(read("id,id\n1,2\n", status=2), "ambiguous")


def test_empty_rows_are_skipped_and_counted(read):
    result = read("id,name,city\n\n1,Zoë,Oslo\n   \n,,\n2,Bo,Lima\n")
    assert result.lines == JOINED
    mentions(result, "3 empty rows skipped")


def test_ragged_rows(read, tenon):
    ragged = 'id,name\n1,a\n2\n3,"c",extra\n4,d\n'
    mentions(read(ragged, status=2), "in.csv:3", "--left-pad", "--rejects")
    mentions(read(ragged, "--pad", status=2), "in.csv:4", '3,"c",extra')
    assert read(ragged, "--pad", "--rejects", "bad.csv").lines == ["id,name", "1,a", "2,", "4,d"]
    assert read(ragged, "--rejects", "bad.csv").lines == ["id,name", "1,a", "4,d"]
    with open(tenon.folder / "bad.csv", newline="") as rejects:
        rows = [(row["file"], row["line"], row["row"]) for row in csv.DictReader(rejects)]
    assert rows == [("in.csv", "3", "2"), ("in.csv", "4", '3,"c",extra')]
    mentions(read(ragged, "--rejects", "in.csv", status=2), "would replace the input")


def test_without_a_header_the_odd_row_is_blamed(read):
    mentions(read("1,a\n2,b,c\n3,d,e\n", "--no-header", key="1", status=2), "in.csv:1")
    assert read("1,a\n2,b,c\n", "--no-header", "--pad", key="1").lines == ["1,a,", "2,b,c"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["in.csv", "empty"]),
        ("\ufeff\n\n", ["in.csv", "empty"]),
        (gzip.compress(b""), ["in.csv", "empty"]),
        ('id,"name\n1,a\n', ["in.csv:1", "quote"]),
        ('id,name\n1,a\n2,"b\n3,c\n', ["in.csv:3", "quote"]),
        (b"PK\x03\x04\x14\x00", ["in.csv", "damaged or cut off"]),
    ],
)
def test_unreadable_files_name_the_cause(read, content, words):
    mentions(read(content, status=2), *words)


def test_a_missing_file_or_glob(read, tenon):
    tenon.write("orders.csv", CLEAN)
    mentions(read(None, name="ordrs.csv", status=2), "ordrs.csv", "No such file", "did you mean 'orders.csv'")
    mentions(read(None, name="*.tsv", status=2), "no file matches '*.tsv'")


@pytest.mark.parametrize("kind", COMPRESSORS)
def test_archives(read, kind):
    compress, name = COMPRESSORS[kind], f"in.csv.{kind}"
    first, second = compress(CLEAN.encode()[:20]), compress(CLEAN.encode()[20:])
    assert read(first + compress(b"") + second, name=name).lines == JOINED
    assert read(None, name="-", stdin=first + second).lines == JOINED
    for size in (1, 5, len(first) - 1, len(first) + 3, len(first + second) - 1):
        mentions(read((first + second)[:size], name=name, status=2), name, "cut off")
    mentions(read(first + second + b"not part of any archive\n", name=name, status=2), name, "damaged")


def test_a_large_window_is_refused_only_once_it_fills(read):
    def packed(text):
        return lzma.compress(text.encode(), filters=[{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 32 << 20}])

    assert read(packed(CLEAN), "--memory", "64M").lines == JOINED
    large = packed("id,text\n" + f"1,{'x' * 9999}\n" * 1200)
    mentions(read(large, "--memory", "64M", "-o", "/dev/null", status=2), "xz", "--memory")


def test_pipes_and_redirected_files(read, tenon):
    assert read(None, name="-", stdin="People\n" + CLEAN).lines == JOINED
    assert read(None, name="/dev/stdin", stdin=CLEAN).lines == JOINED
    mentions(tenon("join", "-", "-", "--on", "id", stdin=CLEAN, status=2), "standard input")
    with open(tenon.write("in.csv", "a,b,c\n" + CLEAN), "rb", buffering=0) as partly_read:
        partly_read.seek(6)
        command = [PROGRAM, "join", "-", tenon.write("keys.csv", "id\n1\n"), "--on", "id"]
        assert subprocess.check_output(command, stdin=partly_read).decode().splitlines() == JOINED[:2]


@pytest.mark.parametrize("name", ["parts", "parts/", "parts/*", "parts/{a.csv,more}"])
def test_several_files_pair_their_columns_by_name(read, tenon, name):
    tenon.write("parts/a.csv", "id,name,city\n1,Zoë,Oslo")
    tenon.write("parts/more/b.tsv.gz", gzip.compress(b"Title\nCity\tid\tname\nLima\t2\tBo\n"))
    tenon.write("parts/_SUCCESS", "")
    tenon.write("parts/.a.csv.crc", "junk")
    os.symlink(".", tenon.folder / "parts/more/loop")
    assert read(None, name=name).lines == JOINED


def test_files_with_other_columns_are_refused(read, tenon):
    tenon.write("parts/a.csv", CLEAN)
    tenon.write("parts/b.csv", "id,name,town\n3,Al,Kyiv\n")
    mentions(read(None, name="parts", status=2), "parts/b.csv", "parts/a.csv", "lacks: city", "adds: town")


def test_a_name_that_looks_like_a_glob(read):
    assert read(CLEAN, name="in [1].csv").lines == JOINED


def test_many_files_need_few_descriptors(read, tenon):
    for i in range(2000):
        tenon.write(f"parts/{i:04}.csv", f"id\n{i}\n")
    result = read(None, name="parts/*.csv", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48)))
    assert result.lines == ["id", *map(str, range(2000))]


def test_limits(read):
    def wide(columns):
        return "id," + ",".join(f"c{i}" for i in range(1, columns)) + "\n" + ",".join("1" * columns) + "\n"

    assert read(wide(65_535)).out == wide(65_535)
    mentions(read(wide(65_536), status=2), "in.csv:1", "65,535")
    for content, line in ((f"id,{'x' * (5 << 20)}\n1,a\n", 1), (f"id,a\n1,{'x' * (5 << 20)}\n", 2)):
        mentions(read(content, "--memory", "64M", status=2), f"in.csv:{line}", "4.0 MiB", "--memory")


def test_each_side_has_its_own_flags(tenon):
    tenon.write("a.txt", "1:Zoë\n".encode("cp1252"))
    tenon.write("b.txt", "x,y\nid^n\n1^07\n")
    left = ["--left-delimiter", ":", "--left-encoding", "cp1252", "--no-header"]
    right = ["--right-delimiter", "^", "--right-skip-lines", "1", "--right-header", "--right-types", "n:int"]
    assert tenon("join", "a.txt", "b.txt", "--on", "1", *left, *right).lines[-1] == "1:Zoë:7"


def test_types_apply_to_the_inputs_that_have_the_column(read):
    assert read("id,n\n1,007\n", "--types", "N:long").lines == ["id,n", "1,7"]
    mentions(read(CLEAN, "--types", "n:long", status=2), "--types", "'n'", "id, name, city")
    mentions(read(CLEAN, "--types", "id:number", status=2), "unknown type 'number'", "decimal")
    mentions(read(CLEAN, "--types", "id", status=2), "has no type")


def test_a_value_that_breaks_its_type(read):
    content = 'id,n,day\n1,\\N,01/02/2024\n2,"1,234",\n3,"1,6",\n'
    flags = ["--types", "n:int,day:date"]
    mentions(read(content, *flags, status=2), "in.csv:2", "--null")
    mentions(read(content, *flags, "--null", "\\N", status=2), "in.csv:2", "01/02/2024", "--left-date-order")
    flags += ["--null", "\\N", "--date-order", "dmy"]
    mentions(read(content, *flags, status=2), "in.csv:3", "1,234", "--left-decimal-mark")
    flags += ["--decimal-mark", "point", "--rejects", "bad.csv"]
    assert read(content, *flags).lines == ["id,n,day", "1,,2024-02-01", "2,1234,"]


def test_reading_flags_do_not_apply_to_the_store(tenon):
    tenon.write("in.csv", "People\n" + CLEAN.replace("2,Bo", "\\N,Bo"))
    tenon("load", "people", "in.csv", "--key", "ID", "--types", "id:int", "--null", "\\N")
    assert sorted(tenon("export", "@people", "--no-header", "-d", ";").lines) == ["1;Zoë;Oslo", ";Bo;Lima"]
    join = ["join", "@people", "@people", "--on", "id"]
    mentions(tenon(*join, "--left-encoding", "latin1", status=2), "--left-encoding", "@people")
    mentions(tenon(*join, "--types", "id:long", status=2), "--types", "loaded with")


def test_a_ragged_row_does_not_choose_the_delimiter_of_one_column(read):
    mentions(read("id\n1\n2,x\n", status=2), "in.csv:3", "2 fields")
    assert read('id\n1\n"2,x"\n').lines == ["id", "1", '"2,x"']
    assert read("id\n1\n2,x\n", name="in.tsv").lines == ["id", "1", '"2,x"']


@pytest.mark.parametrize("delimiter", ",;")
def test_a_title_that_is_the_name_of_the_key(read, delimiter):
    titled = "ID\n" + CLEAN.replace(",", delimiter)
    mentions(read(titled, status=2), "in.csv:1", "--left-skip-lines 1")
    assert read(titled, "--left-skip-lines", "1").lines == JOINED


def test_a_name_with_a_comma_is_quoted(read):
    mentions(read('"a,b",c\n1,2\n', key="a,b", status=2), "'\"a,b\"'")
    assert read(None, key='"a,b"').lines == ['"a,b",c', "1,2"]


def test_tar_is_named(read):
    mentions(read(gzip.compress(b"in.csv" + bytes(506)), name="in.tar.gz", status=2), "tar archive")


@pytest.mark.parametrize("flag", ["--rejects", "--left-rejects", "--stats"])
@pytest.mark.parametrize("name", ["parts/a.csv", "parts", "parts/*.csv"])
def test_a_report_does_not_replace_an_input(tenon, read, flag, name):
    part = tenon.write("parts/a.csv", CLEAN)
    mentions(read(None, flag, "parts/a.csv", name=name, status=2), "would replace the input")
    assert part.read_text() == CLEAN


def test_an_append_with_rejects_tells_a_repeated_file_from_another_with_no_rows(tenon):
    for name, rows in (("full.csv", "1,a\n"), ("monday.csv", "ragged\n"), ("tuesday.csv", "ragged\n")):
        tenon.write(name, "Title\nid,v\n" + rows)
    flags = ["--key", "id", "--append", "--rejects", "bad.csv"]
    tenon("load", "r", "full.csv", "monday.csv", *flags)
    mentions(tenon("load", "r", "full.csv", *flags, status=2), "already holds this file")
    mentions(tenon("load", "r", "tuesday.csv", *flags), "tuesday.csv: 1 line above the header")
    assert (tenon.folder / "bad.csv").read_text().count("ragged") == 1
