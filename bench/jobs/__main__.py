"""Times tenon, in a small memory, beside DuckDB and ClickHouse with no limit. docs/benchmarks.md gives the method.

Each figure is saved as soon as it is taken, and replaces only its own earlier value. So the parts can be run
one at a time.
"""

import argparse
import os
import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from bench.jobs import report
from bench.jobs.comparison import Comparison
from bench.jobs.engines import PEERS, VERSION_SCRIPTS
from bench.jobs.process import Failed, output_of
from bench.jobs.results import Results
from bench.jobs.sweeps import SWEEPS
from bench.jobs.workloads import WORKLOADS, Conditions

PROJECT = Path(__file__).resolve().parents[2]
PARTS = [*WORKLOADS, *SWEEPS]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"a name or a glob of: {', '.join(PARTS)} (default: all but size)")
    add("--peers", default=",".join(PEERS), help="or none (default: %(default)s)")
    add("--scale", type=float, default=1, help="of the tables: 1 is 12 million items (default: 1)")
    add("--memory", type=int, default=256, metavar="MIB", help="tenon's limit (default: %(default)s)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="(default: %(default)s)")
    add("--runs", type=int, default=1, help="report the median of this many (default: %(default)s)")
    add("--dir", type=Path, default=PROJECT / "build/bench", help="for tables and results (default: build/bench)")
    add("--build", type=Path, default=PROJECT / "build/release", help="where tenon is (default: build/release)")
    add("--publish", action="store_true", help="time nothing: write the saved figures into docs/")
    options = parser.parse_args()
    for pattern in options.parts:
        if not any(fnmatchcase(part, pattern) for part in PARTS):
            parser.error(f"no part {pattern}")
    if unknown := set(options.peers.lower().split(",")) - {"none", *map(str.lower, PEERS)}:
        parser.error(f"no peer {', '.join(unknown)}")
    if options.runs < 1 or options.scale <= 0:
        parser.error("--runs and --scale must be positive")
    return options


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores, {gib:.0f} GiB"


def publish(results: Results) -> None:
    if not results.parts:
        sys.exit(f"{results.path} holds no figures: give the --scale, --memory and --threads of a run")
    page = PROJECT / "docs/benchmarks.md"
    start, end = "<!-- figures: written by ./dev bench --publish -->\n", "<!-- end of figures -->\n"
    before, rest = page.read_text().split(start)
    page.write_text(f"{before}{start}\n{report.markdown(results)}{end}{rest.split(end)[1]}")


def measure(options: argparse.Namespace, results: Results) -> bool:
    conditions = Conditions(options.dir.resolve(), options.scale, options.memory, options.threads, options.runs)
    patterns = options.parts or [part for part in PARTS if part != "size"]
    parts = [part for part in PARTS if any(fnmatchcase(part, pattern) for pattern in patterns)]
    peers = [peer for peer in PEERS if peer.lower() in options.peers.lower().split(",")]
    results.facts["Machine"] = describe_machine()
    results.facts["Flags of `./dev bench`"] = (
        f"`--scale {options.scale:g} --memory {options.memory} --threads {options.threads}`"
    )
    for peer in peers:
        results.facts[peer] = output_of(VERSION_SCRIPTS[peer], conditions.root)

    comparison = Comparison(conditions, peers, results)
    all_held = True
    for part in parts:
        try:
            if part in SWEEPS:
                SWEEPS[part](conditions, results)
            else:
                comparison.compare(WORKLOADS[part])
        except Failed as failure:
            print(f"{part}: FAILED: {failure}", file=sys.stderr)
            all_held = False
    return all_held


def main() -> int:
    options = parse_arguments()
    options.dir.mkdir(parents=True, exist_ok=True)
    results = Results(options.dir / f"scale-{options.scale:g}-{options.memory}M-{options.threads}-threads.json")
    if options.publish:
        publish(results)
        return 0
    os.environ["PATH"] = f"{options.build.resolve()}:{os.environ['PATH']}"
    try:
        all_held = measure(options, results)
    except Failed as failure:
        sys.exit(f"an engine cannot start: {failure}")
    print(f"\n{report.markdown(results)}Saved in {results.path}")
    return 0 if all_held else 1


if __name__ == "__main__":
    sys.exit(main())
