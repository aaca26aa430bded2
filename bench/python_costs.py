"""Times what Python adds: a join through the package, and a script's function that is written in Python.

    PYTHONPATH=python TENON_PROGRAM=build/release/tenon build/conda/python/bin/python -m bench.python_costs FOLDER

FOLDER gets the generated tables.
"""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import tenon
import tenon_program

FUNCTION = """
@outputSchema('n:long')
def twice(n):
    return n * 2
"""

SCRIPT = """
REGISTER 'functions.py' USING streaming_python AS f;
items = LOAD 'items.csv' USING TenonFile('--types quantity:long');
twice = FOREACH items GENERATE f.twice(quantity) AS n;
together = GROUP twice ALL;
total = FOREACH together GENERATE SUM(twice.n);
STORE total INTO '/dev/null' USING TenonFile();
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()  # Freeing it is not timed.
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def time_join(program: str, other: str, key: str, runs: int) -> None:
    line = [program, "join", "items.csv", other, "--on", key, "--memory", "256M", "--format", "arrow", "--quiet"]
    result = tenon.join("items.csv", other, on=key, memory="256M")
    ways: dict[str, Callable[[], object]] = {
        "program": lambda: subprocess.run(line, stdout=subprocess.DEVNULL, check=True),
        "to_arrow": result.to_arrow,
        "to_batches": lambda: sum(map(len, result.to_batches())),
    }
    rounds = [{name: seconds(way) for name, way in ways.items()} for _ in range(runs)]
    for name in ways:
        ratio = statistics.median(times[name] / times["program"] for times in rounds)
        median_s = statistics.median(times[name] for times in rounds)
        print(f"items with {other}, {name}: {median_s:.2f} s, {ratio:.2f} times the program's")


def time_function(runs: int) -> None:
    Path("functions.py").write_text(FUNCTION)
    rows = tenon.export("items.csv").counts["rows_written"]
    median_s = statistics.median(seconds(lambda: tenon.run(execute=SCRIPT, threads=1)) for _ in range(runs))
    print(f"a one-line function on one worker: {rows / median_s / 1e6:.1f} million rows a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", default="1")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    program = os.environ["TENON_PROGRAM"] = os.path.abspath(tenon_program.path())
    options.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)
    subprocess.run([program, "generate", "all", ".", "--scale", options.scale, "--replace", "--quiet"], check=True)
    os.sync()
    time_join(program, "orders.csv", "order_id", options.runs)
    time_join(program, "parts.csv", "part_id", options.runs)
    time_function(options.runs)


if __name__ == "__main__":
    main()
