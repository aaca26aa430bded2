"""Groups and bags that are larger than the memory limit."""

import re

import pytest

LIMIT_MIB = 64
ROWS = 20_000
PADDING = "x" * 4000  # so that each input is larger than the limit


@pytest.fixture(scope="module")
def loads(tmp_path_factory):
    """A holds the numbers below ROWS, shuffled, and B those from 2 up to ROWS + 1. All rows have one key."""
    folder = tmp_path_factory.mktemp("large")
    text = ""
    for alias, first in [("A", 0), ("B", 2)]:
        with (folder / alias).open("w") as file:
            file.writelines(f"k\t{first + i * 7919 % ROWS}\t{PADDING}\n" for i in range(ROWS))
        text += f"{alias} = LOAD '{folder / alias}' AS (k, n:int, padding:chararray);"
    return text + "G = COGROUP A BY k, B BY k;"


@pytest.mark.parametrize(
    ("script", "numbers"),
    [
        ("R = FOREACH G GENERATE FLATTEN(DIFF(A, B));", [0, 1, ROWS, ROWS + 1]),
        ("R = FOREACH G { s = ORDER A BY n DESC; GENERATE FLATTEN(s); };", range(ROWS)[::-1]),
        ("R = FOREACH G { d = DISTINCT A; GENERATE FLATTEN(d); };", range(ROWS)),
        ("U = UNION A, B; R = DISTINCT U;", range(ROWS + 2)),
        ("H = GROUP A BY n; R = FOREACH H GENERATE COUNT(A), group, MAX(A.padding);", range(ROWS)),
        ("K = RANK B BY n; R = FOREACH K GENERATE k, $0, padding;", range(1, ROWS + 1)),
    ],
    ids=["diff", "nested-order", "nested-distinct", "distinct", "many-groups", "rank"],
)
def test_stays_under_the_limit(tenon, loads, script, numbers):
    text = f"{loads} {script} STORE R INTO 'out';"
    assert tenon.peak_mib("run", "--memory", f"{LIMIT_MIB}M", "-e", text) < LIMIT_MIB
    found = []
    for part in sorted((tenon.folder / "out").glob("part-*")):
        with part.open() as file:
            for line in file:
                _, number, padding = line.rstrip("\n").split("\t")
                assert padding == PADDING
                found.append(int(number))
        part.unlink()
    assert found == list(numbers)


def test_a_table_that_nearly_fits_leaves_a_replicated_join_its_share(tenon):
    for name, count in [("large", 40_000), ("middle", 16_000), ("small", 12_000)]:
        tenon.write(name, "".join(f"{i}\t{'x' * 300}\n" for i in range(count)))
    script = """l = LOAD 'large' AS (k, v); m = LOAD 'middle' AS (k, v); s = LOAD 'small' AS (k, v);
      a = JOIN l BY k, m BY k; b = JOIN a BY l::k, s BY k USING 'replicated'; EXPLAIN b;"""
    plan = tenon("run", "-e", script, "--threads", "2", "--tune", "operator_bytes=14000000").out
    shares = re.findall(r"([\d.]+) MiB that the join may use", plan)
    assert shares
    assert all(5 < float(share) < 7 for share in shares)
