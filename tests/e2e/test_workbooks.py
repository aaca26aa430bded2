"""Excel workbooks, in and out. Most inputs are written here as XML, in the forms that real writers use."""

import csv
import io
import random
import re
import resource
import signal
import zipfile

import pytest
from conftest import TINY

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def relationships(*targets):
    items = "".join(
        f'<Relationship Id="r{i}" Type="{KINDS}/{kind}" Target="{target}"/>' for i, (kind, target) in enumerate(targets)
    )
    return f"<Relationships>{items}</Relationships>"


def parts_of(sheets, strings="", formats=(), properties=""):
    """`sheets` maps names to the contents of <sheetData>. Style i + 1 has formats[i], an id or a code."""
    sheets = sheets if isinstance(sheets, dict) else {"Sheet1": sheets}
    tabs = "".join(
        f'<sheet name="{name.lstrip("-")}" state="{"hidden" if name[0] == "-" else "visible"}" r:id="r{i}"/>'
        for i, name in enumerate(sheets)
    )
    codes = "".join(
        f"<numFmt numFmtId='{200 + i}' formatCode='{code}'/>" for i, code in enumerate(formats) if isinstance(code, str)
    )
    styles = "".join(f'<xf numFmtId="{200 + i if isinstance(code, str) else code}"/>' for i, code in enumerate(formats))
    # The parts are numbered against the order of the tabs, as they are once a user has moved those.
    names = [f"worksheets/sheet{len(sheets) - i}.xml" for i in range(len(sheets))]
    return {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": relationships(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns:r="{KINDS}"><workbookPr {properties}/><sheets>{tabs}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relationships(
            *(("worksheet", name) for name in names), ("styles", "/xl/styles.xml"), ("sharedStrings", "Strings.xml")
        ),
        "xl/styles.xml": f'<styleSheet><numFmts>{codes}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>'
        f'<cellXfs><xf/>{styles}</cellXfs><dxfs><dxf><numFmt numFmtId="200" formatCode="0"/></dxf></dxfs></styleSheet>',
        "xl/strings.xml": f"<sst>{strings}</sst>",
    } | {
        f"xl/{name}": f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData></worksheet>'
        for name, rows in zip(names, sheets.values(), strict=True)
    }


def packed(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in parts.items():
            archive.writestr(name, contents)
    return out.getvalue()


def workbook(*arguments, **options):
    return packed(parts_of(*arguments, **options))


def text(value):
    return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if value else "<c/>"


def rows(*lines):
    """Rows of text, from lines such as "a|b"."""
    return "".join(f"<row>{''.join(map(text, line.split('|')))}</row>" for line in lines)


def table(output):
    return list(csv.reader(io.StringIO(output, newline="")))


def values_of(tenon, cells, **options):
    """What each of `cells` reads as."""
    body = "".join(f"<row>{text('x')}{cell}</row>" for cell in cells)
    tenon.write("a.xlsx", workbook(rows("k|v") + body, **options))
    return [value for _, value in table(tenon("export", "a.xlsx", "--threads", 1).out)[1:]]


def sheet_xml(tenon, name):
    return zipfile.ZipFile(tenon.folder / name).read("xl/worksheets/sheet1.xml").decode()


def test_kinds_of_cell(tenon):
    strings = (
        "<si><t>plain</t></si><si/>"
        '<si>\n<r><rPr><b/></rPr><t xml:space="preserve">bold </t></r>\n<r><t>and not</t></r></si>'
        '<si><t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh><phoneticPr fontId="1"/></si>'
        "<si><t>a_x000D_\nb _x005F_x0041_ _xD83D__xDE00_ _x41_ &lt;&amp;</t></si>"
    )
    cases = {
        '<c t="s"><v>0</v></c>': "plain",
        '<c t="s"><v>1</v></c>': "",
        '<c t="s"><v>2</v></c>': "bold and not",
        '<c t="s"><v>3</v></c>': "東京",
        '<c t="s"><v>4</v></c>': "a\r\nb _x0041_ 😀 _x41_ <&",
        '<c t="inlineStr"><is><r><t>in</t></r><r><t>line</t></r></is></c>': "inline",
        text('a,"b" \\N C:\\temp'): 'a,"b" \\N C:\\temp',
        text("\\N"): "\\N",
        text('"quoted"'): '"quoted"',
        text("007"): "007",
        '<c t="b"><v>1</v></c>': "true",
        '<c t="b"><v>0</v></c>': "false",
        '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>': "#DIV/0!",
        "<c><f>1+2</f><v>3</v></c>": "3",
        '<c t="str"><f>A1&amp;"y"</f><v>xy</v></c>': "xy",
        '<c t="str"><f>""</f><v></v></c>': "",
        '<c t="d" s="1"><v>2024-01-31T00:00:00Z</v></c>': "2024-01-31",
        '<c t="d"><v>2024-01-31T09:30:00.000</v></c>': "2024-01-31T09:30:00",
        '<c s="1"/>': "",
    }
    assert values_of(tenon, cases, strings=strings, formats=[14]) == list(cases.values())


def test_numbers_read_as_excel_shows_their_value(tenon):
    cases = {
        "0.30000000000000004": "0.3",
        "1.1000000000000001": "1.1",
        "-2.5": "-2.5",
        "12.0": "12",
        "7.0000000000000007E-2": "0.07",
        "1E-7": "0.0000001",
        "1.23456789012E+11": "123456789012",
        "1234567890123456": "1234567890123456",
        "1.234567890123456E15": "1234567890123456",
        "8.9014103211118502E+19": "89014103211118500000",
        "0.33333333333333331": "0.333333333333333",
        "99.999999999999986": "100",
        "1.5E+300": "1.5e+300",
    }
    assert values_of(tenon, [f"<c><v>{stored}</v></c>" for stored in cases]) == list(cases.values())


@pytest.mark.parametrize(
    ("properties", "cases"),
    [
        (
            "",
            [
                (14, "45322", "2024-01-31"),
                (14, "45322.5", "2024-01-31T12:00:00"),
                (14, "1", "1900-01-01"),
                (14, "59", "1900-02-28"),
                (14, "60", "1900-02-29"),
                (14, "61", "1900-03-01"),
                (14, "-1", "1899-12-29"),
                (14, "2958465", "9999-12-31"),
                (14, "20240131", "20240131"),
                (31, "45322", "2024-01-31"),
                (22, "45322", "2024-01-31T00:00:00"),
                (22, "45322.395833333328", "2024-01-31T09:30:00"),
                (22, "45322.999999999", "2024-02-01T00:00:00"),
                (20, "0.39583333333333331", "09:30:00"),
                (20, "45322.25", "2024-01-31T06:00:00"),
                (46, "1.5", "36:00:00"),
                ("[h]:mm", "-0.25", "-06:00:00"),
                ("dd\\.mm\\.yyyy;@", "45322", "2024-01-31"),
                ("[$-409]mmmm", "45322", "2024-01-31"),
                ("[$-F400]h:mm:ss\\ AM/PM", "0.75", "18:00:00"),
                ("YYYY-MM-DD HH:MM:SS.000", "45322.000002893517", "2024-01-31T00:00:00.250"),
                ("mm:ss.0", "0.0006944444444444445", "00:01:00"),
                ('0 "days"', "3", "3"),
                ("[Red]#,##0.00_m", "1234.5", "1234.5"),
                ("General\\h", "3", "3"),
                ("0.00E+00", "3", "3"),
                ("[$SEK]\\ 0", "3", "3"),
                (9, "0.25", "0.25"),
                ("00000", "417", "00417"),
                ("0.00", "417", "417"),
                ("#0.00", "417", "417.00"),
                ("#0.00", "0.125", "0.125"),
            ],
        ),
        ('date1904="1"', [(14, "43860", "2024-01-31"), (14, "0", "1904-01-01"), (20, "0.5", "12:00:00")]),
    ],
)
def test_dates_and_times(tenon, properties, cases):
    cells = [f'<c s="{i}"><v>{stored}</v></c>' for i, (_, stored, _) in enumerate(cases, 1)]
    read = values_of(tenon, cells, formats=[case[0] for case in cases], properties=properties)
    assert read == [case[2] for case in cases]


def test_sparse_cells_prefixes_and_any_order_of_members(tenon):
    cell = '<c r="{}"><v>{}</v></c>'.format
    body = (
        f'<row r="3"><c r="B3" s="0"/>{text("id")}{text("a")}{text("b")}<c r="Z3" s="0"/></row>'
        f'<row r="4">{cell("C4", 1)}{cell("E4", 5)}</row><row r="5"><c r="C5" s="0"/></row>'
        f'<row r="900">{cell("D900", 7)}</row>'
    )
    parts = {name: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml) for name, xml in reversed(parts_of(body).items())}
    tenon.write("a.xlsx", packed(parts))
    assert tenon("export", "a.xlsx").lines == ["id,a,b", "1,,5", ",7,"]


def test_a_workbook_with_only_the_parts_that_hold_values(tenon):
    body = '<row><c r="A2" t="s"><v>0</v></c></row><row><c r="A5" s="1"><v>45322</v></c></row>'
    parts = parts_of(body, strings="<si><t>day</t></si>", formats=[14])
    parts["xl/sharedStrings.xml"] = parts.pop("xl/strings.xml")
    parts["xl/_rels/workbook.xml.rels"] = relationships(("worksheet", "worksheets/sheet1.xml"))
    tenon.write("a.xlsx", packed({name: xml for name, xml in parts.items() if name.startswith("xl/")}))
    assert tenon("export", "a.xlsx").lines == ["day", "2024-01-31"]


def test_a_column_with_no_name_may_start_late(tenon):
    tenon.write("a.xlsx", workbook(rows("id|v", *(f"{i}|x" for i in range(50_000)), "last|x||note")))
    lines = tenon("export", "a.xlsx", "--threads", 1).lines
    assert (lines[1], lines[-1], len(lines)) == ("0,x,,", "last,x,,note", 50_002)


def test_the_rules_of_delimited_text_hold(tenon):
    body = rows("Stock, by depot", "||||today", "|id|note", "|1|a\nb", "| |", "|id|note", "|x|c", "|2|d", "|Total")
    tenon.write("a.xlsx", workbook(body))
    tenon.write("b.csv", "id;zone\n1;north\n2;south\n")
    flags = ["--on", "id", "--left-skip-footer", 1, "--types", "id:int", "-d", ";", "--sorted"]
    assert tenon("join", "a.xlsx", "b.csv", *flags, status=2).err.startswith("a.xlsx:7: error: 'x' in column 'id'")
    result = tenon("join", "a.xlsx", "b.csv", *flags, "--rejects", "bad.csv")
    assert result.out == 'id,note,zone\n1,"a\nb",north\n2,d,south\n'
    for event in ["above the header", "empty row", "repeated header", "footer line"]:
        assert event in result.err
    assert table((tenon.folder / "bad.csv").read_text())[1][:2] == ["a.xlsx", "7"]
    assert tenon("export", "a.xlsx", "--skip-lines", 2).lines[0] == "id,note"
    assert tenon("export", "a.xlsx", "--skip-lines", 3, "--no-header", "--select", "c1", "--limit", 1).out == "1\n"


def test_sheets(tenon):
    sheets = {"-Old": rows("id", "0"), "Blank": "", "Jan": rows("id|a", "1|x"), "2024": rows("id|b", "1|y")}
    tenon.write("a.xlsx", workbook(sheets))
    result = tenon("export", "a.xlsx")
    assert result.lines == ["id,a", "1,x"]
    assert "1 other sheet passed over for 'Jan'; choose with --sheet" in result.err
    for name, header in [("old", "id"), ("2024", "id,b"), ("3", "id,a")]:
        assert tenon("export", "a.xlsx", "--sheet", name).lines[0] == header
    joined = tenon("join", "a.xlsx", "a.xlsx", "--on", "id", "--left-sheet", "2024", "--right-sheet", "Jan")
    assert joined.lines == ["id,b,a", "1,y,x"]
    assert tenon("join", "a.xlsx", "a.xlsx", "--on", "B").lines == ["id,b,id_2", "1,y,1"]
    assert "read is 'Jan'; choose with --left-sheet" in tenon("join", "a.xlsx", "a.xlsx", "--on", "c", status=2).err
    assert "Old (hidden), Blank, Jan, 2024" in tenon("export", "a.xlsx", "--sheet", "Feb", status=2).err
    assert "is empty" in tenon("export", "a.xlsx", "--sheet", "Blank", status=2).err
    tenon.write("b.xlsx", workbook({"-Old": rows("id", "0"), "Blank": ""}))
    assert "only hidden sheets" in tenon("export", "b.xlsx", status=2).err


def test_any_name_a_pipe_a_folder_and_an_archive(tenon):
    first, second = workbook(rows("id|v", "1|a")), workbook(rows("v|id", "b|2"))
    tenon.write("download", first)
    assert tenon("export", "download").out == tenon("export", "-", stdin=first).out == "id,v\n1,a\n"
    for name, contents in [("1.xlsx", first), ("2.xlsx", second), ("~$1.xlsx", "\x05owner")]:
        tenon.write(f"books/{name}", contents)
    tenon.write("books.zip", packed({"1.xlsx": first, "2.xlsx": second}))
    for name in ["books", "books.zip"]:
        assert tenon("export", name, "--sort-by", "id", *TINY).lines == ["id,v", "1,a", "2,b"]


def with_sheet(xml):
    return packed(parts_of("") | {"xl/worksheets/sheet1.xml": xml})


ENTITIES = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)
REFUSED = {
    "old.xls": (lambda: COMPOUND_FILE, "old .xls format"),
    "locked.xlsx": (lambda: COMPOUND_FILE, "is encrypted"),
    "calc.ods": (lambda: packed({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "OpenDocument"),
    "binary.xlsb": (
        lambda: packed(
            {"[Content_Types].xml": "", "_rels/.rels": relationships(("officeDocument", "xl/workbook.bin"))}
        ),
        "binary workbook",
    ),
    "text.xlsx": (lambda: "id\n1\n", "--input-format csv"),
    "cut.xlsx": (lambda: workbook(rows("id", "1"))[:-30], "damaged or cut off"),
    "open.xlsx": (lambda: with_sheet(f"<worksheet><sheetData>{rows('id', '1')}"), "damaged"),
    "string.xlsx": (lambda: workbook('<row><c t="s"><v>7</v></c></row>'), "A1 refers to a string that is not there"),
    "order.xlsx": (lambda: workbook('<row><c r="B1"><v>1</v></c><c r="A1"/></row>'), "A1 is out of order"),
    "low.xlsx": (lambda: workbook('<row r="4000000000"><c><v>1</v></c></row>'), "1,048,576"),
    "wide.xlsx": (lambda: workbook('<row><c r="ZZZZZZZ1"><v>1</v></c></row>'), "damaged"),
    "formula.xlsx": (lambda: workbook(rows("id") + "<row><c><f>1+1</f><v/></c></row>"), "A2 has never been computed"),
    "laughs.xlsx": (lambda: with_sheet(f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><a>&e12;</a>'), "DOCTYPE"),
    "deep.xlsx": (lambda: with_sheet("<a>" * 100_000), "nested"),
    "tag.xlsx": (lambda: with_sheet(f'<a b="{"c" * 8_000_000}"/>'), "a tag is longer"),
    "cell.xlsx": (lambda: workbook(rows("x" * 8_000_000)), "row limit"),
    "blanks.xlsx": (lambda: workbook(" " * 120_000_000), "would expand"),
    "repeats.xlsx": (
        lambda: workbook('<row><c t="s"><v>0</v></c></row>' * 100_000, strings=f"<si><t>{'x' * 30_000}</t></si>"),
        "would expand",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_file_and_the_cause(tenon, name):
    contents, words = REFUSED[name]
    tenon.write(name, contents())
    error = tenon("export", name, "--memory", "64M", status=2).err
    assert error.startswith(name)
    assert words in error


def test_shared_strings_stay_within_the_limit(tenon):
    generator = random.Random(1)
    count = 30_000
    strings = "".join(f"<si><t>{generator.randbytes(50).hex() * 10}</t></si>" for _ in range(count))
    body = "".join(f'<row><c t="s"><v>{i}</v></c></row>' for i in range(count))
    tenon.write("a.xlsx", workbook(body, strings=strings))
    error = tenon("export", "a.xlsx", "--memory", "64M", status=2).err
    assert "strings do not fit" in error
    advised = int(re.search(r"raise --memory to (\d+)M", error)[1])
    assert tenon.peak_mib("export", "a.xlsx", "-o", "b.xlsx", "--memory", f"{advised}M") <= advised


def test_text_comes_back_unchanged_and_is_never_a_formula(tenon):
    pieces = [
        "=1+1",
        "+",
        "@",
        "007",
        " ",
        "\t",
        "\n",
        "\r",
        "\0",
        "\x01",
        "_x0041",
        "_",
        "<r>",
        "</r>",
        "<f>",
        "&",
        '"',
    ]
    pieces += [",", "\\", "N", "é", "😀", "\uffff", "1e5", "TRUE", "2024-01-31"]
    generator = random.Random(2)
    values = ["<r><t>x</t></r>", "x" * 32_767, *pieces]
    values += ["".join(generator.choices(pieces, k=generator.randrange(6))) for _ in range(2000)]
    out = io.StringIO()
    csv.writer(out).writerows([("id", "=v"), *enumerate(values)])
    tenon.write("a.csv", out.getvalue())
    tenon("export", "a.csv", "-o", "a.xlsx")
    assert not re.search("<f>|<v>|<t>x</t>", sheet_xml(tenon, "a.xlsx"))
    assert table(tenon("export", "a.xlsx", "--sort-by", "id").out) == table(out.getvalue())


TYPED = """\
n,price,ratio,ok,day,at
-7,1.50,0.1,true,2024-01-31,2024-01-31T09:30:00.250Z
123456789012345,0.07,1e+300,false,1900-03-01,2024-01-31T00:00:00Z
9007199254740993,0.1234567890123456789,NaN,,1899-12-31,2024-01-31T09:30:00+01:00
"""
TYPES = "n:long,price:decimal,ratio:double,ok:boolean,day:date,at:datetime"


def test_typed_values_are_cells_of_their_type_where_nothing_is_lost(tenon, peer_python):
    tenon.write("a.csv", TYPED)
    assert "5 typed values written as text" in tenon("export", "a.csv", "--types", TYPES, "-o", "a.xlsx").err
    tenon("diff", "a.csv", "a.xlsx", "--on", "n", "--types", TYPES)
    seen = peer_python("""
        import openpyxl
        for row in openpyxl.load_workbook("a.xlsx").active.iter_rows(min_row=2):
            print("".join(cell.data_type for cell in row), row[1].number_format, *(cell.value for cell in row))
        """)
    assert seen.splitlines() == [
        "nnnbdd #0.00 -7 1.5 0.1 True 2024-01-31 00:00:00 2024-01-31 09:30:00.250000",
        "nnnbdd #0.00 123456789012345 0.07 1e+300 False 1900-03-01 00:00:00 2024-01-31 00:00:00",
        "sssnss General 9007199254740993 0.1234567890123456789 NaN None 1899-12-31 2024-01-31T09:30:00+01:00",
    ]


def test_reads_what_openpyxl_writes(tenon, peer_python):
    peer_python("""
        import datetime, openpyxl
        book = openpyxl.Workbook()
        book.active.append(["id", "day", "at", "time", "sum", "ok"])
        book.active.append([1, datetime.date(2024, 1, 31), datetime.datetime(2024, 1, 31, 9, 30),
                            datetime.time(9, 30), 0.1 + 0.2, True])
        book.save("a.xlsx")
        """)
    assert tenon("export", "a.xlsx").lines[1] == "1,2024-01-31,2024-01-31T09:30:00,09:30:00,0.3,true"


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (lambda: "id\n" + "1\n" * 1_048_576, "more rows than the 1,048,576"),
        (lambda: ",".join(f"c{i}" for i in range(16_385)) + "\n", "at most 16,384"),
        (lambda: "id,v\n1," + "😀" * 16_384 + "\n", "cell B2, in column 'v', is longer"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused_and_leaves_nothing(tenon, contents, words):
    tenon.write("a.csv", contents())
    (tenon.folder / "temp").mkdir()
    assert words in tenon("export", "a.csv", "-o", "a.xlsx", "--temp-dir", "temp", "--memory", "256M", status=2).err
    assert sorted(path.name for path in tenon.folder.rglob("*")) == ["a.csv", "temp"]


@pytest.mark.parametrize("short_bytes", [10, 5000, 500_000])
def test_a_full_temporary_folder_is_an_error(tenon, short_bytes):
    tenon.write("a.csv", "id\n" + "1\n" * 20_000)
    tenon("export", "a.csv", "-o", "whole.xlsx")
    most_bytes = len(sheet_xml(tenon, "whole.xlsx")) - short_bytes

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    assert "--temp-dir" in tenon("export", "a.csv", "-o", "a.xlsx", preexec_fn=limit, status=2).err
    assert not (tenon.folder / "a.xlsx").exists()


def test_every_command_and_a_script(tenon):
    tenon.write("a.xlsx", workbook({"Notes": rows("none"), "Q 1": rows("id|qty", "1|4")}))
    script = """a = LOAD 'a.xlsx' USING TenonFile('--sheet "Q 1" --types qty:int');
        b = FOREACH a GENERATE id, qty * 2 AS twice; STORE b INTO 'b.xlsx' USING TenonFile();"""
    tenon("run", "-e", script)
    tenon("load", "r", "b.xlsx", "--key", "id")
    assert tenon("export", "@r").lines == ["id,twice", "1,8"]
    tenon("cogroup", "b.xlsx", "@r", "--on", "id", "-o", "c.xlsx")
    assert table(tenon("export", "c.xlsx").out)[1][1].startswith('[[{"id":"1","twice":"8"}]')
    piped = tenon("export", "@r", "--format", "xlsx").out.encode(errors="surrogateescape")
    assert "twice" in tenon("describe", "-", stdin=piped).out


def test_each_sheet_is_a_source_of_its_own(tenon):
    tenon.write("a.xlsx", workbook({"Jan": rows("id", "1"), "Feb": rows("id", "2")}))
    for sheet in ["Jan", "Feb", "jan"]:
        tenon("load", "r", "a.xlsx", "--key", "id", "--sheet", sheet, "--if-new")
    assert tenon("export", "@r").lines == ["id", "1", "2"]
