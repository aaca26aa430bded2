"""Declared columns that a join only prints, and so carries as text."""

import csv
import io
import random

import pytest
from conftest import TINY

# For each type, fields and what they print as.
SPELLINGS = {
    "int": {"7": "7", "-12": "-12", "007": "7", "+7": "7", "-0": "0", " 7": "7", "1e3": "1000", "2147483647": None},
    "long": {"0": "0", "9223372036854775807": None, "1,234,567": "1234567", "5.0": "5"},
    "biginteger": {"12": None, "012": "12", "1e60": "1" + "0" * 60},
    "decimal": {"1.50": None, "-0.5": None, "-0.00": "0.00", ".5": "0.5", "1.5e2": "150", "(2.5)": "-2.5"},
    "date": {"2024-02-29": None, "0001-01-01": None, "2024/1/31": "2024-01-31", "31 Jan 2024": "2024-01-31"},
    "double": {"1.50": "1.5", "2": "2"},
    "text": {"a": None, 'a"b': None, "a,b": None},
}


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("flags", [[], TINY, ["--output-delimiter", "-"], ["--output-delimiter", ";"]])
def test_every_spelling_prints_in_the_plain_form(tenon, quoting, flags):
    generator = random.Random(1)
    text = io.StringIO()
    writer = csv.writer(text, quoting=quoting)
    writer.writerow(["id", *SPELLINGS])
    expected = [["id", *SPELLINGS]]
    for row in range(300):
        fields = []
        for spellings in SPELLINGS.values():
            choices = [*spellings.items(), ("", ""), ("-1", "")]
            fields.append(generator.choice(choices) if generator.random() < 0.15 else choices[0])
        writer.writerow([row, *(written for written, _ in fields)])
        expected.append([str(row), *(written if printed is None else printed for written, printed in fields)])
    tenon.write("a.csv", text.getvalue())
    tenon.write("b.csv", "id\n")

    types = ",".join(f"{name}:{name}" for name in SPELLINGS)
    join = ["join", "a.csv", "b.csv", "--on", "id", "--anti", "--keep-order"]
    lines = tenon(*join, "--left-types", types, "--null=-1", *flags).lines
    assert list(csv.reader(lines, delimiter=flags[1] if "--output-delimiter" in flags else ",")) == expected


@pytest.mark.parametrize("field", ["2023-02-29", "2024-13-01", "2024-1x-01"])
def test_a_bad_value_is_refused_although_it_is_only_printed(tenon, field):
    tenon.write("a.csv", f"id,day\n1,2024-01-31\n2,{field}\n")
    tenon.write("b.csv", "id\n1\n")
    error = tenon("join", "a.csv", "b.csv", "--on", "id", "--left-types", "day:date", status=2).err
    assert "a.csv:3" in error
    assert field in error


@pytest.mark.parametrize(("field", "printed"), [("1.234,50", "1234.50"), ("(3.00)", "-3.00"), ("\u22127", "-7")])
def test_an_expression_that_meets_another_spelling_advises_a_type(tenon, field, printed):
    tenon.write("a.csv", f"id;amount\n1;{field}\n")
    export = ["export", "a.csv", "--select", "amount + 0 as n"]
    error = tenon(*export, status=2).err
    assert "--types COLUMN:decimal" in error
    assert "nullif" not in error
    assert tenon(*export, "--types", "amount:decimal").lines == ["n", printed]


@pytest.mark.parametrize(("digits", "kind"), [("123456", "timestamp_us"), ("123456789", "timestamp_ns")])
def test_a_time_that_is_too_fine_is_told_its_type(tenon, digits, kind):
    tenon.write("in.csv", f"t\n2024-01-31T09:30:00.{digits}\n")
    assert f"declare the column as {kind}" in tenon("export", "in.csv", "--types", "t:datetime", status=2).err
    assert kind in tenon("export", "in.csv", "--types", "t:moment", status=2).err
    assert tenon("export", "in.csv", "--types", f"t:{kind}").lines[1].endswith(digits)
