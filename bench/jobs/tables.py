"""The folder of tables that all engines read, and in which they keep what they load."""

import shlex
from pathlib import Path

from bench.jobs.process import run
from bench.jobs.workloads import Conditions


def make_tables(conditions: Conditions) -> Path:
    folder = conditions.root / f"scale-{conditions.scale:g}"
    folder.mkdir(parents=True, exist_ok=True)
    recipe, made = Path(__file__).with_suffix(".sql"), folder / "made"
    if not made.exists() or made.read_text() != recipe.read_text():
        make = f"duckdb -bail -cmd 'SET VARIABLE scale = {conditions.scale}' < {shlex.quote(str(recipe))}"
        # They are synced, so that writing them back does not slow whichever engine comes first.
        run(f"rm -rf shards *.digest; {make}; sync", folder)
        made.write_text(recipe.read_text())
    return folder
