"""The figures of one set of conditions, kept on disk as they are taken."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Result:
    wall_s: float = 0
    cpu_s: float = 0
    peak_mib: float = 0
    runs: int = 1
    note: str = ""  # the settings or the strategy
    rows: int = 0  # of the inputs
    failure: str = ""  # if set, there are no figures


class Results:
    """For each part of the benchmark, a Result for each of its engines or points."""

    def __init__(self, path: Path) -> None:
        self.path = path
        kept = json.loads(path.read_text()) if path.exists() else {"facts": {}, "parts": {}}
        self.facts: dict[str, str] = kept["facts"]  # the machine and the versions
        self.parts: dict[str, dict[str, Result]] = {
            part: {label: Result(**fields) for label, fields in results.items()}
            for part, results in kept["parts"].items()
        }

    def add(self, part: str, label: str, result: Result) -> None:
        figures = f"{result.wall_s:.2f} s, CPU {result.cpu_s:.2f} s, {result.peak_mib:.0f} MiB"
        print(f"{part:<10} {label:<24} {result.failure or figures}  {result.note}", flush=True)
        self.parts.setdefault(part, {})[label] = result
        self.path.write_text(json.dumps({"facts": self.facts, "parts": self.parts}, default=asdict, indent=1))
