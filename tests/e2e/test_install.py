"""An installation carries the licence texts of the third-party code in it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, needs_module

BUILD = Path(PROGRAM).resolve().parents[1]
SCRIPT = Path(__file__).parents[2] / "scripts" / "licenses.py"

on_debian = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="the system's texts come from Debian's packages")


def run(*command: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)


def install_texts(prefix: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    cmake = str(shutil.which("cmake"))
    return run(cmake, "--install", BUILD, "--component", "licenses", "--prefix", prefix, **environment)


@on_debian
def test_texts_of_all_that_is_bundled_or_compiled_in(tmp_path: Path) -> None:
    needs_module("columnar")
    done = install_texts("/usr", DESTDIR=str(tmp_path))
    assert done.returncode == 0, done.stderr
    texts = tmp_path / "usr/share/doc/tenon/licenses"
    rows = [line.split("\t") for line in (texts / "INDEX.tsv").read_text().splitlines()[1:]]
    bundled = {path.name for path in (BUILD / "lib/tenon").rglob("lib*.so*")}
    assert {library for _, _, library in rows} == bundled | {"(compiled in)"}
    assert all(any((texts / folder).iterdir()) for folder, _, _ in rows)
    for name in ["rocksdb", "boost", "cli11", "nlohmann"]:
        assert list(texts.glob(f"debian/*{name}*/copyright"))
    assert not list(texts.glob("debian/*gtest*"))
    assert "Apache License" in (texts / "debian/librocksdb-dev/Apache-2.0").read_text()
    assert "Apache Arrow" in (texts / "conda/libarrow/NOTICE.txt").read_text()


def test_without_dpkg_an_installation_warns_and_a_package_fails(tmp_path: Path) -> None:
    (tmp_path / "python3").symlink_to(sys.executable)
    (tmp_path / "mktemp").symlink_to(str(shutil.which("mktemp")))
    plain = install_texts(tmp_path / "plain", PATH=str(tmp_path))
    assert plain.returncode == 0 and "no licence text for" in plain.stderr
    staged = install_texts("/usr", PATH=str(tmp_path), DESTDIR=str(tmp_path / "staged"))
    assert staged.returncode != 0 and "no licence text for" in staged.stderr


@pytest.mark.parametrize(
    ("has_text", "kept", "complaint"),
    [(True, True, ""), (True, False, "conda's cache was cleaned"), (False, True, "its package has none")],
)
def test_a_cleaned_conda_cache(tmp_path: Path, has_text: bool, kept: bool, complaint: str) -> None:
    environment, cache, texts = tmp_path / "environment", tmp_path / "cache", tmp_path / "texts"
    (environment / "conda-meta").mkdir(parents=True)
    record = {"name": "x", "version": "1", "files": ["libx.so"], "extracted_package_dir": str(cache)}
    (environment / "conda-meta/x-1-0.json").write_text(json.dumps(record))
    (cache / "info").mkdir(parents=True)
    if has_text:
        (cache / "info/licenses").mkdir()
        (cache / "info/licenses/COPYING").write_text("terms")
    if kept:
        assert run(sys.executable, SCRIPT, "keep", environment).returncode == 0
    shutil.rmtree(cache)

    done = run(sys.executable, SCRIPT, "collect", environment, texts, "--libraries", environment / "libx.so")
    if complaint:
        assert done.returncode == 1 and f"no licence text for conda/x: {complaint}" in done.stderr
    else:
        assert done.returncode == 0 and (texts / "conda/x/COPYING").read_text() == "terms"
