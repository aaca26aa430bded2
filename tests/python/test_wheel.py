"""What only an installed wheel has. .ci/run installs one."""

from pathlib import Path

import pytest

import tenon_program

PREFIX = Path(tenon_program.__file__).parent


@pytest.mark.skipif(not (PREFIX / "bin").exists(), reason="the package was not installed from a wheel")
def test_licence_texts_of_all_that_is_bundled() -> None:
    texts = PREFIX / "share/doc/tenon/licenses"
    rows = [line.split("\t") for line in (texts / "INDEX.tsv").read_text().splitlines()[1:]]
    bundled = {path.name for path in (PREFIX / "lib/tenon").rglob("lib*.so*")}
    assert {library for _, _, library in rows} == bundled | {"(compiled in)"}
    assert all(any((texts / folder).iterdir()) for folder, _, _ in rows)
    for text in ["debian/librocksdb-dev/copyright", "debian/libarchive13/copyright", "conda/libarrow/NOTICE.txt"]:
        assert (texts / text).stat().st_size > 0
