"""Zip archives as inputs."""

import gzip
import io
import random
import struct
import zipfile

import pytest
from conftest import TINY, needs_module


class Unseekable(io.BytesIO):
    """Makes zipfile put each member's sizes after its data, as writers to a pipe do."""

    def seek(self, *_):
        raise OSError


def archive(members, method=zipfile.ZIP_DEFLATED, streamed=False, zip64=False):
    out = Unseekable() if streamed else io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as packed:
        for name, contents in members.items():
            with packed.open(name, "w", force_zip64=zip64) as member:
                member.write(contents if isinstance(contents, bytes) else contents.encode())
    return out.getvalue()


MEMBERS = {
    "b/größe.csv.gz": gzip.compress(b"v;id\nc;3\n"),
    "b.csv": "id,v\n4,PK\x03\x04\n",
    "empty/": "",
    "a/2.csv": "v,id\nb,2\n",
    "a/1.csv": "id,v\n1,a\n",
    "a/0.csv": "",
    "__MACOSX/a/._1.csv": "\0\5",
    "a/.DS_Store": "\0\1",
    "_SUCCESS": "",
}
ROWS = ["id,v", "1,a", "2,b", "3,c", "4,PK\x03\x04"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
@pytest.mark.parametrize("form", [{}, {"streamed": True}, {"zip64": True}, {"streamed": True, "zip64": True}])
def test_members_read_as_a_folder_does(tenon, method, form):
    tenon.write("a.zip", archive(MEMBERS, method, **form))
    result = tenon("export", "a.zip", "--threads", 1)
    assert result.lines == ROWS
    assert "1 hidden file passed over" in result.err


def test_any_name_a_pipe_and_several_archives(tenon):
    tenon.write("download", archive(MEMBERS))
    assert sorted(tenon("export", "download", *TINY).lines) == sorted(ROWS)
    assert sorted(tenon("export", "-", stdin=archive(MEMBERS)).lines) == sorted(ROWS)
    tenon.write("all/1.csv", "id\n1\n")
    tenon.write("all/2.zip", archive({"x.csv": "id\n2\n", "y.csv": "id\n3\n"}))
    tenon.write("all/3.csv", "id\n4\n")
    tenon.write("all/4.ZIP", archive({"x.csv": "id\n5\n"}))
    assert tenon("export", "all", "--threads", 1).out == "id\n1\n2\n3\n4\n5\n"


def test_members_of_other_formats(tenon):
    tenon.write("a.zip", archive({"month=1/a.jsonl": '{"id":1}\n', "month=2/a.jsonl": '{"id":2}\n'}))
    assert tenon("export", "a.zip", "--hive", "--sort-by", "id").lines == ["id,month", "1,1", "2,2"]
    script = "a = LOAD 'a.zip' USING TenonFile('--types id:int'); b = ORDER a BY id DESC; DUMP b;"
    assert tenon("run", "-e", script).lines == ["(2)", "(1)"]


def test_members_that_need_random_access(tenon):
    needs_module("columnar")
    tenon.write("a.csv", "id\n1\n")
    tenon("export", "a.csv", "-o", "a.parquet")
    parquet = (tenon.folder / "a.parquet").read_bytes()
    assert tenon("export", "-", stdin=archive({"1.parquet": parquet, "2.parquet": parquet})).out == "id\n1\n1\n"


def test_a_load_records_the_archive(tenon):
    tenon.write("a.zip", archive(MEMBERS))
    tenon("load", "r", "a.zip", "--key", "id")
    assert tenon("export", "@r").lines == ROWS
    assert "already holds this file" in tenon("load", "r", "a.zip", "--append", status=2).err


def test_many_members_in_any_order_within_the_limit(tenon):
    numbers = random.Random(1).sample(range(20_000), 20_000)
    tenon.write("a.zip", archive({f"{number:05}.csv": f"id\n{number}\n" for number in numbers}))
    assert tenon.peak_mib("export", "a.zip", "-o", "a.csv", "--threads", 1, "--memory", "64M") <= 64
    assert (tenon.folder / "a.csv").read_text().split() == ["id", *map(str, range(20_000))]


def test_an_error_names_the_member(tenon):
    tenon.write("a.zip", archive({"d/a.csv": "id,v\n1,a\n2,b\n3\n4,d\n"}))
    assert tenon("export", "a.zip", status=2).err.startswith("a.zip/d/a.csv:4: error")


def with_field(data, signature, offset, form, value):
    patched = bytearray(data)
    struct.pack_into(form, patched, data.index(signature) + offset, value)
    return bytes(patched)


LOCAL, CENTRAL = b"PK\3\4", b"PK\1\2"
PLAIN = archive({"a.csv": "id\n" + "12345\n" * 1000}, zipfile.ZIP_STORED)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (PLAIN[:-5], "damaged or cut off"),
        (PLAIN[:100], "damaged or cut off"),
        (PLAIN.replace(b"12345", b"12346", 1), "damaged or cut off"),
        (with_field(with_field(PLAIN, LOCAL, 6, "<H", 1), CENTRAL, 8, "<H", 1), "encrypted"),
        (with_field(with_field(PLAIN, LOCAL, 8, "<H", 9), CENTRAL, 10, "<H", 9), "cannot unpack 'a.csv'"),
        (with_field(with_field(PLAIN, LOCAL, 22, "<I", 1 << 31), CENTRAL, 24, "<I", 1 << 31), "would expand"),
        (archive({}), "no file to read"),
        (archive({".hidden": "id\n"}), "no file to read"),
        (archive({"inner.zip": PLAIN}), "zip archive, but not a workbook"),
    ],
    ids=range(9),
)
def test_refusals_name_the_archive_and_the_cause(tenon, contents, words):
    tenon.write("a.zip", contents)
    error = tenon("export", "a.zip", "-o", "out.csv", status=2).err
    assert error.startswith("a.zip")
    assert words in error


def test_damage_never_gives_other_rows(tenon):
    generator = random.Random(3)
    whole = archive({"1.csv": "id,v\n1,a\n", "2.csv": "id,v\n2,b\n"})
    for at in generator.sample(range(4, len(whole)), 100):
        tenon.write("a.zip", whole[:at] + bytes([whole[at] ^ 1 << generator.randrange(8)]) + whole[at + 1 :])
        result = tenon("export", "a.zip", status=None)
        assert result.status == 2 or sorted(result.lines) == ["1,a", "2,b", "id,v"], at
