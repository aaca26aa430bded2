"""tenon alone: as memory, strategy or size changes, past the machine's memory, and stage by stage."""

import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from bench.jobs.comparison import Conditions, median_result
from bench.jobs.engines import TENON
from bench.jobs.process import output_of, rows_of, run
from bench.jobs.results import Result, Results
from bench.jobs.tables import Tables
from bench.jobs.workloads import FILES, LOOKUP, SKEW, STORED, TEXT, THREE, Limits


def time_join(tables: Tables, limits: Limits, runs: int, flags: str = "", cold: bool = False) -> Result:
    """The runs follow one another, since what a run leaves in the kernel speeds or slows the next."""
    tables.generate()
    script = f"{TENON.ways(tables.workload, limits)[0].script} {flags} --stats tmp/stats.json"
    costs = []
    for _ in range(runs):
        if cold:
            tables.evict()
        costs.append(run(script, tables.tidy()))
    stats = json.loads((tables.folder / "tmp/stats.json").read_text())
    tables.check_count(stats["rows_written"])
    note = f"{stats['strategy']}, {stats['spilled_bytes'] / 2**20:,.0f} MiB spilled"
    return median_result(costs, note, tables.input_rows)


def memory(conditions: Conditions, results: Results) -> None:
    tables = Tables(conditions.root, conditions.scale, FILES)
    for mib in (64, 256, 1024, 8192):
        limits = replace(conditions.limits, memory_mib=mib)
        results.add("memory", f"--memory {mib}M", time_join(tables, limits, conditions.runs))


def strategies(conditions: Conditions, results: Results) -> None:
    for workload in (FILES, LOOKUP, SKEW, THREE, TEXT):
        names = ["auto", "merge", "hash", "skewed"] + (["replicated"] if workload is LOOKUP else [])
        cases = {name: f"--using {name}" for name in names}
        if workload is FILES:
            cases["hash, unsliced"] = "--using hash --tune cache_bytes=1"
        tables = Tables(conditions.root, conditions.scale, workload)
        for name, flags in cases.items():
            result = time_join(tables, conditions.limits, conditions.runs, flags)
            results.add("strategies", f"{workload.name} --using {name}", result)


def size(conditions: Conditions, results: Results) -> None:
    """The largest input cannot stay in the page cache, so none starts there."""
    for times in (1, 3, 10):
        tables = Tables(conditions.root / "large", conditions.scale * times, FILES)
        try:
            tables.require_disk(2.1)
            result = time_join(tables, conditions.limits, conditions.runs, cold=True)
            results.add("size", f"--scale {conditions.scale * times:g}", result)
        finally:
            shutil.rmtree(tables.folder)


def past_ram(conditions: Conditions, results: Results) -> None:
    """The text is piped in and the joined rows are piped out, so neither touches the disk."""
    scale = conditions.scale * 20
    tables = Tables(conditions.root / "large", scale, STORED)
    limits = replace(conditions.limits, memory_mib=1024)
    try:
        tables.require_disk(1.1)
        for table in STORED.tables:
            script = (
                f"{TENON.command(limits)} load {table} - --key order_id < <(tenon generate {table} - {tables.flags})"
            )
            rows = Tables(conditions.root / "large", scale, replace(STORED, tables=(table,))).input_rows
            results.add("past-ram", f"load {table}", median_result([run(script, tables.tidy())], "from a pipe", rows))
        rows, cost = rows_of(TENON.ways(STORED, limits)[0].script, tables.tidy())
        tables.check_count(rows)
        results.add("past-ram", "join", median_result([cost], f"{rows:,} rows counted from a pipe", tables.input_rows))
    finally:
        shutil.rmtree(tables.folder)


def kernels(conditions: Conditions, results: Results) -> None:
    program = Path(output_of("command -v tenon", conditions.root)).parent / "bench/kernels"
    report = json.loads(output_of(f"{shlex.quote(str(program))} --benchmark_format=json", conditions.root))
    for kernel in report["benchmarks"]:
        cpu_s = kernel["cpu_time"] / 1000
        rows = round(kernel["items_per_second"] * cpu_s)
        result = Result(kernel["real_time"] / 1000, cpu_s, note=f"{kernel['bytes_per_second'] / 1e6:,.0f}", rows=rows)
        results.add("kernels", kernel["name"].removesuffix("/process_time"), result)


SWEEPS = {"kernels": kernels, "memory": memory, "strategies": strategies, "size": size, "past-ram": past_ram}
