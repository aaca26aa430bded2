"""hdfs://, through Arrow and a stand-in for libhdfs, since no package has Hadoop's own."""

import subprocess
from pathlib import Path

import pytest
from conftest import needs_module
from remote_cases import ZONES, table_of

PLACE = "hdfs://name:9000/data"


@pytest.fixture(scope="module")
def hadoop(tmp_path_factory):
    needs_module("remote")
    home = tmp_path_factory.mktemp("hadoop")
    source = Path(__file__).with_name("local_libhdfs.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", home / "libhdfs.so", source], check=True)
    (home / "lib/server").mkdir(parents=True)
    (home / "lib/server/libjvm.so").symlink_to(home / "libhdfs.so")  # Arrow only loads it.
    return home


@pytest.fixture
def data(tenon, hadoop, monkeypatch):
    monkeypatch.setenv("ARROW_LIBHDFS_DIR", str(hadoop))
    monkeypatch.setenv("JAVA_HOME", str(hadoop))
    monkeypatch.setenv("LOCAL_HDFS", str(tenon.folder / "cluster"))
    return tenon.write("cluster/data/in/b.csv", ZONES).parents[1]


def test_files_are_read_written_and_replaced(tenon, data):
    text = table_of(40)
    (data / "in/b.csv").chmod(0o600)
    assert tenon("export", f"{PLACE}/*/*.csv", "--memory", "512M").out == ZONES
    tenon("export", tenon.write("a.csv", text), "-o", f"{PLACE}/in/b.csv", "--memory", "512M")
    assert tenon("export", "hdfs:///data/in", "--memory", "512M").out == text
    assert [(path.name, path.stat().st_mode & 0o777) for path in (data / "in").iterdir()] == [("b.csv", 0o600)]
    assert "raise --memory" in tenon("export", f"{PLACE}/in", "--memory", "256M", status=2).err


def test_a_script_needs_no_mount(tenon, data):
    script = f"a = LOAD '{PLACE}/in' USING PigStorage(','); STORE a INTO 'hdfs:/data/new/out'; rm {PLACE}/in"
    tenon("--memory", "512M", "-e", script)
    assert [path.name for path in data.iterdir()] == ["new"]
    assert (data / "new/out/part-m-00000").read_text() == ZONES.replace(",", "\t")


def test_without_the_library_the_message_gives_the_ways(tenon, data, monkeypatch):
    monkeypatch.setenv("ARROW_LIBHDFS_DIR", str(data))
    monkeypatch.delenv("HADOOP_HOME", raising=False)
    error = tenon("-e", f"a = LOAD '{PLACE}/in';", status=2).err
    for way in ["HADOOP_HOME", "webhdfs://", "--mount hdfs://name:9000=DIR"]:
        assert way in error
