"""The formats that both front ends read: --input-format, TenonFile, and Pig's loaders as presets."""

import gzip
import os
import resource
import subprocess

import pytest
from conftest import PROGRAM, TINY


@pytest.fixture(params=[[], TINY], ids=["usual", "tiny"])
def dump(tenon, request):
    def run(load, **options):
        return tenon("run", "-e", f"{load}; DUMP A;", *request.param, **options)

    return run


def rows_of(tenon, *arguments, **options):
    """The lines of an input as `tenon load` reads it, keyed on its first column."""
    tenon("load", "r", *arguments, "--key", "1", "--replace", **options)
    return tenon("export", "@r").lines


def test_input_format_overrides_the_name_for_one_side(tenon):
    tenon.write("a.json", "id,v\n1,a\n")
    tenon.write("b.csv", "id\tw,x\n1\tb,c\n")
    flags = ["--input-format", "tsv", "--left-input-format", "csv"]
    assert tenon("join", "a.json", "b.csv", "--on", "id", *flags).lines == ['id,v,"w,x"', '1,a,"b,c"']
    assert "binstorage" in tenon("join", "a.json", "b.csv", "--on", "id", "--input-format", "xml", status=2).err


def test_lines_are_one_column(tenon):
    tenon.write("log", 'b, "quoted"\tx\n\na\n')
    assert rows_of(tenon, "log", "--input-format", "lines") == ["line", "a", '"b, ""quoted""\tx"']


def test_the_command_line_knows_bin_storage_by_its_first_bytes(tenon):
    tenon.write("in", "2\t(x,1.5)\n10\t\n")
    tenon("run", "-e", "A = LOAD 'in' AS (n:int, t:(s, d:double)); STORE A INTO 'out' USING BinStorage();")
    assert rows_of(tenon, "out") == ["c1,c2", "10,", '2,"(x,1.5)"']
    piped = (tenon.folder / "out/part-m-00000").read_bytes()
    assert rows_of(tenon, "-", "--types", "c1:int", stdin=piped) == ["c1,c2", '2,"(x,1.5)"', "10,"]
    assert "not a valid int" in tenon("load", "s", "out", "--key", "1", "--types", "c2:int", status=2).err


def test_tenon_file_takes_the_header_and_the_flags(tenon, dump):
    tenon.write("a.csv", b'Stock\nid;unit price;note\n1;"1,5";\xe9\n2;NA;"two\nlines"\n')
    flags = '--skip-lines=1 -d; --types "unit price:decimal" --decimal-mark comma --null NA --encoding latin1'
    result = dump(f"A = LOAD 'a.csv' USING TenonFile('{flags}'); DESCRIBE A")
    assert result.lines[0] == "A: {id: bytearray,unit price: bigdecimal,note: bytearray}"
    assert sorted(result.lines[1:]) == ["(1,1.5,é)", "(2,,two", "lines)"]


def test_tenon_file_with_as_renames_casts_and_pads(tenon, dump):
    tenon.write("a.csv.gz", gzip.compress(b"id,n\n007,2\n"))
    result = dump("A = LOAD 'a.csv.gz' USING TenonFile('--types n:long') AS (k:int, m, more); DESCRIBE A")
    assert result.lines == ["A: {k: int,m: long,more: bytearray}", "(7,2,)"]


def test_tenon_file_refuses_what_the_command_line_refuses(tenon, dump):
    tenon.write("a.csv", "id,n\n1,2\n3\n")
    assert "a.csv:3" in dump("A = LOAD 'a.csv' USING TenonFile()", status=2).err
    assert sorted(dump("A = LOAD 'a.csv' USING TenonFile('--pad')").lines) == ["(1,2)", "(3,)"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--type n:int", "did you mean '--types'"),
        ("--types", "needs a value"),
        ("--types x:int", "no column 'x'"),
        ("--pad=yes", "takes no value"),
        ("--quote --no-quote", "cannot be given together"),
        ("-d , -d ;", "two different values"),
        ("--date-order ymd", "dmy, mdy"),
        ("--skip-lines two", "whole number"),
        ('--null "NA', "never closed"),
    ],
)
def test_tenon_file_refuses_bad_flags(tenon, flags, cause):
    tenon.write("a.csv", "id,n\n1,2\n")
    assert cause in tenon("run", "-e", f"A = LOAD 'a.csv' USING TenonFile('{flags}'); DUMP A;", status=2).err


def test_tenon_file_sets_rows_aside(tenon):
    tenon.write("in/a.csv", "id,n\n1,2\n3\n")
    script = "cd in; A = LOAD 'a.csv' USING TenonFile('--rejects {}'); DUMP A;"
    assert tenon("run", "-e", script.format("bad.csv")).lines == ["(1,2)"]
    assert ",3,this row has 1 field" in (tenon.folder / "in/bad.csv").read_text()
    assert "a file of its own" in tenon("run", "-e", script.format("a.csv"), status=2).err


def test_rows_set_aside_are_published_with_their_output_although_a_later_one_fails(tenon):
    tenon.write("a.csv", "id,n\n1,2\n3\n")
    tenon.write("b.csv", "id,n\n1,2\n4\n")
    script = """A = LOAD 'a.csv' USING TenonFile('--rejects bad.csv'); STORE A INTO 'first';
        B = LOAD 'b.csv' USING TenonFile(); STORE B INTO 'second';"""
    assert tenon("run", "-e", script, status=None).status != 0
    assert (tenon.folder / "first").exists()
    assert "a.csv,3," in (tenon.folder / "bad.csv").read_text()


def test_rows_are_set_aside_once_although_the_first_reader_stops_early(tenon):
    tenon.write("a.csv", "id,n\n1,2\n3\n" + "1,2\n" * 200_000 + "4\n")
    script = """A = LOAD 'a.csv' USING TenonFile('--rejects bad.csv');
        few = LIMIT A 2; STORE few INTO 'first'; STORE A INTO 'second';"""
    tenon("run", "-e", script)
    assert [line[-1] for line in (tenon.folder / "bad.csv").read_text().splitlines()[1:]] == ["3", "4"]


def test_tenon_file_refuses_a_pipe(tenon):
    script = "A = LOAD '/dev/stdin' USING TenonFile(); DUMP A;"
    assert "only once" in tenon("run", "-e", script, stdin="id\n1\n", status=2).err


def test_tenon_file_notices_other_columns_at_the_job(tenon):
    tenon.write("a.csv", "id,n\n1,2\n")
    tenon.write("b.csv", "n,id\n2,1\n")
    script = "A = LOAD 'a.csv' USING TenonFile(); rm a.csv; mv b.csv a.csv; DUMP A;"
    assert "columns have changed" in tenon("run", "-e", script, status=2).err


@pytest.mark.parametrize("schema", ["", "AS (a, b, c)"])
def test_excel_quotes(tenon, dump, schema):
    tenon.write("in", '1,"",""""\n2,a""b,"c"d\n3,x"y,z"w,\n4,,"open,\n5,""x"","a "b" c"\n')
    assert sorted(dump(f"A = LOAD 'in' USING CSVExcelStorage() {schema}").lines) == [
        '(1,,")',
        '(2,a"b,cd)',
        "(3,xy,zw,)",
        "(4,,open,)",
        '(5,"x",a b" c)',
    ]


def test_empty_and_missing_fields(tenon, dump):
    tenon.write("in", '1,,\n2,"",""\n3\n')
    nulls = "AS (n, a, b); A = FOREACH L GENERATE n, a IS NULL, b IS NULL"
    assert sorted(dump(f"L = LOAD 'in' USING CSVExcelStorage() {nulls}").lines) == [
        "(1,false,false)",
        "(2,false,false)",
        "(3,true,true)",
    ]
    assert sorted(dump(f"L = LOAD 'in' USING CSVLoader() {nulls}").lines)[:2] == ["(1,false,true)", "(2,false,false)"]


def test_a_record_delimiter_of_several_bytes(tenon, dump):
    tenon.write("in", "a\nb\n\nc\r\n\n\nd")
    records = "SET textinputformat.record.delimiter '\\n\\n'; L = LOAD 'in' USING PigStorage('\\n')"
    result = dump(f"{records}; A = FOREACH L GENERATE SIZE($0), $1")
    assert sorted(result.lines) == ["(,d)", "(1,b)", "(2,)"]


def test_tenon_file_waits_for_an_earlier_store(tenon, dump):
    tenon.write("in", "1\n")
    store = "STORE L INTO 'out' USING CSVExcelStorage(',', 'NO_MULTILINE', 'UNIX', 'WRITE_OUTPUT_HEADER')"
    assert dump(f"L = LOAD 'in' AS (n); {store}; A = LOAD 'out' USING TenonFile() AS (k:int)").lines == ["(1)"]


def test_tenon_file_gives_a_date_as_that_day(tenon, dump):
    tenon.write("a.csv", "day\n2024-03-02\n")
    load = "L = LOAD 'a.csv' USING TenonFile('--types day:date'); A = FILTER L BY day == ToDate('2024-03-02')"
    assert dump(load, env={**os.environ, "TZ": "America/New_York"}).lines == ["(2024-03-02T00:00:00.000-05:00)"]


def test_a_stored_schema_is_found_through_a_glob_of_folders(tenon):
    tenon.write("in", "1\n")
    tenon("run", "-e", "A = LOAD 'in' AS (n:int); STORE A INTO 'days/d1' USING PigStorage(',', '-schema');")
    assert tenon("run", "-e", "A = LOAD 'days/d*'; DESCRIBE A;").lines == ["A: {n: int}"]


def test_tags_in_some_columns_of_several_files(tenon, dump):
    tenon.write("in/a", "1\tx\n")
    tenon.write("in/b", "2\ty\n")
    load = "L = LOAD 'in' USING PigStorage('\\t', '-tagFile') AS (file, n, s); A = FOREACH L GENERATE"
    assert sorted(dump(f"{load} s, file").lines) == ["(x,a)", "(y,b)"]
    assert sorted(dump(f"{load} file").lines) == ["(a)", "(b)"]


@pytest.mark.parametrize("flags", [[], ["--no-header"]])
def test_a_row_with_a_quoted_field_is_never_empty(tenon, flags):
    tenon.write("a.csv", 'k,v\n"",\n," "\n,\n \n')
    result = tenon("load", "r", "a.csv", "--key", "1", *flags)
    assert f"{2 + len(flags)} rows loaded" in result.err
    assert "2 empty rows skipped" in result.err


def test_the_advice_for_japanese_text_keeps_backslashes(tenon):
    tenon.write("a.csv", "k\nC:\\表\n".encode("cp932"))
    assert "cp932" in tenon("load", "r", "a.csv", "--key", "k", "--encoding", "sjiss", status=2).err
    assert rows_of(tenon, "a.csv", "--encoding", "cp932") == ["k", "C:\\表"]


def test_the_summary_counts_the_hidden_files_of_a_folder(tenon):
    tenon.write("in/a.csv", "k\n1\n")
    tenon.write("in/_default.csv", "k\n2\n")
    tenon.write("in/_SUCCESS", "")
    assert "1 hidden file passed over" in tenon("load", "r", "in", "--key", "k").err


def test_more_files_than_descriptors(tenon):
    for i in range(200):
        tenon.write(f"in/{i}.csv", f"k\n{i}\n")
    result = tenon(
        "join", "in", "in", "--on", "k", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
    )
    assert len(result.lines) == 201


@pytest.mark.parametrize("change", ["rewritten", "truncated", "replaced", "grown"])
def test_a_later_file_is_read_as_it_was_listed(tenon, change):
    later = tenon.write("in/b.csv", "k,v\n1,old\n2,old\n")
    tenon.write("in/a.csv", "k,v\n")
    os.mkfifo(tenon.folder / "pipe")
    command = [PROGRAM, "join", "in", "pipe", "--on", "k"]
    with subprocess.Popen(command, cwd=tenon.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        # The pipe is opened after the first input has been listed.
        with (tenon.folder / "pipe").open("w") as pipe:
            if change == "replaced":
                tenon.write("new", "k,v\n1,old\n2,old\n3,new\n").rename(later)
            else:
                texts = {"rewritten": "1,new\n2,new\n", "truncated": "1,old\n", "grown": "1,old\n2,old\n3,new\n"}
                later.write_text("k,v\n" + texts[change])
            pipe.write("k\n1\n2\n3\n")
        out, err = job.communicate()
    if change == "grown":
        assert sorted(out.splitlines()) == ["1,old", "2,old", "k,v"]
    else:
        assert job.returncode == 2
        assert "b.csv" in err


def test_a_byte_order_mark_starts_delimited_text_alone(tenon):
    tenon.write("a.csv", "id\né\n")
    assert tenon("export", "a.csv", "--bom").out == "\ufeffid\né\n"
    assert tenon("export", "a.csv", "--bom", "--no-output-header", "--format", "tsv").out == "\ufeffé\n"
    assert tenon("export", "a.csv", "--bom", "--format", "jsonl").out == '{"id":"é"}\n'


@pytest.mark.parametrize("name", ["a.orc", "a.avro", "a.ZIP", "a.ods", "a.sqlite.gz"])
def test_a_name_of_a_format_that_cannot_be_written_is_refused(tenon, name):
    tenon.write("a.csv", "id\n1\n")
    assert tenon("export", "a.csv", "-o", name, status=2).err.startswith(f"{name}: error: tenon cannot write")
    tenon("export", "a.csv", "-o", name, "--format", "csv")


@pytest.mark.parametrize(("start", "words"), [("SQLite format 3\0\x10", "SQLite database"), ("Obj\1\4", "Avro file")])
def test_a_format_that_cannot_be_read_is_named_under_any_name(tenon, start, words):
    tenon.write("all/1.csv", "id\n1\n")
    tenon.write("all/2.csv", start)
    assert words in tenon("export", "all/2.csv", status=2).err
    assert words in tenon("export", "all", status=2).err


def test_the_first_file_that_is_not_empty_decides_the_format(tenon):
    tenon.write("all/1", "")
    tenon.write("all/2.jsonl", '{"id":1}\n')
    assert tenon("export", "all").out == "id\n1\n"


def test_a_binary_format_is_not_written_to_a_terminal(tenon):
    tenon.write("a.csv", "id\n1\n")
    ends = os.openpty()
    command = [PROGRAM, "export", "a.csv", "--format", "xlsx"]
    done = subprocess.run(command, cwd=tenon.folder, stdout=ends[1], stderr=subprocess.PIPE, timeout=60, check=False)
    for end in ends:
        os.close(end)
    assert (done.returncode, b"the output is a terminal" in done.stderr) == (2, True)
