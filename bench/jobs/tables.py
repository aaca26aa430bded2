"""A folder of generated tables, and of what the engines load from them."""

import json
import os
import shutil
from pathlib import Path

from bench.jobs.process import Failed, output_of, run
from bench.jobs.workloads import Workload

ROWS_AT_SCALE_ONE = {"orders": 5e6, "revised": 5e6, "items": 12e6, "events": 12e6, "parts": 2e5}
BYTES_PER_ROW = 100


class Tables:
    def __init__(self, root: Path, scale: float, workload: Workload) -> None:
        self.workload = workload
        self.flags = f"--scale {scale:g} {workload.shape}"
        self.folder = root / "-".join(self.flags.replace("--", "").split())
        self.folder.mkdir(parents=True, exist_ok=True)
        self.input_rows = round(scale * sum(ROWS_AT_SCALE_ONE[table] for table in workload.tables))

    def require_disk(self, times_the_text: float) -> None:
        needed = times_the_text * self.input_rows * BYTES_PER_ROW
        if (free := shutil.disk_usage(self.folder).free) < needed:
            raise Failed(f"this needs about {needed / 1e9:.0f} GB, and {self.folder} has {free / 1e9:.0f} GB free")

    def generate(self) -> None:
        for table in self.workload.tables:
            if not (self.folder / f"{table}.csv").exists():
                # Synced, so that writing it back does not slow whichever engine comes first.
                run(f"tenon generate {table} . {self.flags}; sync {table}.csv", self.folder)

    def evict(self) -> None:
        for table in self.workload.tables:
            with (self.folder / f"{table}.csv").open() as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def check_count(self, rows: int) -> None:
        answers = json.loads(output_of(f"tenon generate answers - {self.flags}", self.folder))
        if rows != (expected := self.workload.expected_rows(answers)):
            raise Failed(f"tenon gave {rows:,} rows, and the generator expects {expected:,}")

    def tidy(self, *stores: str) -> Path:
        """Removes spills and `stores`. Returns the folder, ready for a run."""
        for name in ("tmp", *stores):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / "tmp").mkdir()
        return self.folder
