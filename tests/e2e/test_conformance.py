"""Every case of tests/conformance gives real Pig's output.

Each runs from a physical plan that has been written out and read back, and again with one-row batches and
forced spills. Both are repeated with the plan cut into fragments, as on a cluster. With no memory to spare, a join
there partitions its inputs, and otherwise it broadcasts.
"""

import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, TINY

CORPUS = Path(__file__).resolve().parents[1] / "conformance"
AREAS = sorted(folder.name for folder in (CORPUS / "cases").iterdir())
FRAGMENTS = ["--cluster", "in-process", "--tasks", "3"]
WAYS = {
    "reloaded": ["--tune", "reload_plan=1"],
    "tiny": TINY,
    "fragments": FRAGMENTS,
    "tiny-fragments": [*FRAGMENTS, *TINY],
}


@pytest.mark.parametrize("flags", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("area", AREAS)
def test_area(area, flags):
    command = [sys.executable, CORPUS / "run", "--area", area, "--", PROGRAM, "-x", "local", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
