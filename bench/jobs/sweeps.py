"""tenon alone: as memory, strategy or size changes, past the machine's memory, and stage by stage."""

import json
import shlex
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from bench.jobs.comparison import Conditions, median_result
from bench.jobs.engines import TENON
from bench.jobs.process import Cost, output_of, rows_of, run
from bench.jobs.results import Result, Results
from bench.jobs.tables import Tables
from bench.jobs.workloads import FILES, LOOKUP, SKEW, STORED, TEXT, THREE, Limits


@dataclass(frozen=True)
class Case:
    label: str
    limits: Limits
    flags: str = ""
    cold: bool = False  # its input comes from the disk


def time_joins(tables: Tables, cases: list[Case], runs: int) -> dict[str, Result]:
    """A case's runs follow one another, since what a run leaves in the kernel speeds or slows the next."""
    tables.generate()
    costs: dict[str, list[Cost]] = {case.label: [] for case in cases}
    notes = {}
    for case in (case for case in cases for _ in range(runs)):
        script = f"{TENON.ways(tables.workload, case.limits)[0].script} {case.flags} --stats tmp/stats.json"
        if case.cold:
            tables.evict()
        costs[case.label].append(run(script, tables.tidy()))
        stats = json.loads((tables.folder / "tmp/stats.json").read_text())
        if case.label not in notes:
            tables.check_count(stats["rows_written"])
        notes[case.label] = f"{stats['strategy']}, {stats['spilled_bytes'] / 2**20:,.0f} MiB spilled"
    return {label: median_result(costs[label], note, tables.input_rows) for label, note in notes.items()}


def memory(conditions: Conditions, results: Results) -> None:
    cases = [Case(f"--memory {mib}M", replace(conditions.limits, memory_mib=mib)) for mib in (64, 256, 1024, 8192)]
    for label, result in time_joins(Tables(conditions.root, conditions.scale, FILES), cases, conditions.runs).items():
        results.add("memory", label, result)


def strategies(conditions: Conditions, results: Results) -> None:
    for workload in (FILES, LOOKUP, SKEW, THREE, TEXT):
        names = ["auto", "merge", "hash", "skewed"] + (["replicated"] if workload is LOOKUP else [])
        cases = [Case(f"{workload.name} --using {name}", conditions.limits, f"--using {name}") for name in names]
        if workload is FILES:
            cases.append(Case("files --using hash, unsliced", conditions.limits, "--using hash --tune cache_bytes=1"))
        tables = Tables(conditions.root, conditions.scale, workload)
        for label, result in time_joins(tables, cases, conditions.runs).items():
            results.add("strategies", label, result)


def size(conditions: Conditions, results: Results) -> None:
    """The largest input cannot stay in the page cache, so none starts there."""
    for times in (1, 3, 10):
        tables = Tables(conditions.root / "large", conditions.scale * times, FILES)
        case = Case(f"--scale {conditions.scale * times:g}", conditions.limits, cold=True)
        try:
            tables.require_disk(2.1)
            results.add("size", case.label, time_joins(tables, [case], conditions.runs)[case.label])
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
