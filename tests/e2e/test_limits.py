"""Just below a stated limit the memory limit holds, and just past it the input is refused."""

import pytest

MEMORY = ["--memory", "64M"]
MOST_COLUMNS = 64 * 1024 // 12
LONGEST_KEY = 64 * 1024 * 1024 // 128


def write_wide(tenon, columns, rows):
    header = "id" + "".join(f",column_{i}" for i in range(1, columns))
    tenon.write("a.csv", header + "".join(f"\n{row}" + ",ab" * (columns - 1) for row in range(rows)))


@pytest.mark.parametrize(
    "command",
    [["join", "--on", "id", "--full", "-i", "--format", "jsonl"], ["diff", "-i"], ["cogroup", "--on", "id", "-i"]],
)
def test_columns(tenon, command):
    write_wide(tenon, MOST_COLUMNS // 2, 1500)
    assert tenon.peak_mib(*command, "a.csv", "a.csv", *MEMORY) < 64
    write_wide(tenon, MOST_COLUMNS // 2 + 1, 1)
    assert "allows 5,461\n  help: raise --memory to 65M" in tenon(*command, "a.csv", "a.csv", *MEMORY, status=2).err
    tenon(*command, "a.csv", "a.csv", "--memory", "65M")


@pytest.mark.parametrize(
    "command",
    [["join", "--on", "k", "-i", "--normalize"], ["diff"], ["diff", "-i", "--normalize"], ["cogroup", "--on", "k"]],
)
def test_keys(tenon, command):
    tenon.write("a.csv", "k\n" + "".join(f"{'É' * (LONGEST_KEY // 2 - 1)}{i:02}\n" for i in range(40)))
    assert tenon.peak_mib(*command, "a.csv", "a.csv", *MEMORY) < 64
    tenon.write("a.csv", "k\n" + "x" * (LONGEST_KEY + 1))
    assert "limit of 512 KiB\n  help: raise --memory to 65M" in tenon(*command, "a.csv", "a.csv", *MEMORY, status=2).err
    tenon(*command, "a.csv", "a.csv", "--memory", "65M")
