"""Each workload as a line of bash for each engine.

A line runs in the folder of the tables, and prints rows with no header. It keeps what it loads in NAME.store and
spills to tmp.
"""

import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from bench.jobs.workloads import COLUMNS, Limits, Workload


@dataclass(frozen=True)
class Way:
    settings: str
    script: str


class Engine(ABC):
    name: str
    title: str
    version_script: str

    @abstractmethod
    def ways(self, workload: Workload, limits: Limits) -> list[Way]:
        """The settings worth trying; none if it cannot do the job. The first keeps every value as text."""

    def memory_steps(self, limits: Limits) -> list[Limits]:
        """The limits to try, until it finishes within one."""
        return [limits]


class Tenon(Engine):
    name = title = "tenon"
    version_script = "tenon --version | cut -d' ' -f2"

    ROLLUP = (
        "i = LOAD 'items' USING TenonStorage(); o = LOAD 'orders' USING TenonStorage();"
        " j = JOIN i BY order_id, o BY order_id; g = GROUP j BY priority;"
        " r = FOREACH g GENERATE group, COUNT(j), SUM(j.quantity); DUMP r;"
    )

    @staticmethod
    def command(limits: Limits) -> str:
        return f"tenon -q --store tenon.store --temp-dir tmp --memory {limits.memory_mib}M --threads {limits.threads}"

    def ways(self, workload: Workload, limits: Limits) -> list[Way]:
        tenon = self.command(limits)
        inputs = " ".join(f"@{table}" if workload.stored else f"{table}.csv" for table in workload.tables)
        operands = f"{inputs} --on {workload.key} --no-output-header"
        scripts = {
            "join": f"{tenon} join {operands}{' --full' if workload.full else ''}",
            "diff": f"{tenon} diff {operands} || (($? == 1))",
            "rollup": f"{tenon} run -e {shlex.quote(self.ROLLUP)} | tr -d '()'",
            "load": f"{tenon} load items items.csv --key order_id --types quantity:int;"
            f" {tenon} load orders orders.csv --key order_id",
        }
        return [Way("", scripts[workload.kind])]


class DuckDb(Engine):
    name = "duckdb"
    title = "DuckDB"
    version_script = "duckdb --version | cut -d' ' -f1"

    def memory_steps(self, limits: Limits) -> list[Limits]:
        return [Limits(limits.memory_mib << doubling, limits.threads) for doubling in range(6)]

    def ways(self, workload: Workload, limits: Limits) -> list[Way]:
        setup = (
            f"SET threads={limits.threads}; SET memory_limit='{limits.memory_mib}MiB';"
            " SET preserve_insertion_order=false; SET temp_directory='tmp';"
        )
        if workload.stored:
            script = f"duckdb -readonly duckdb.store/db -c {shlex.quote(setup + self.copy(workload))}"
            return [Way(f"limit {limits.memory_mib} MiB", script)]
        ways = []
        for label, as_text in (("text", True), ("typed", False)):
            holder = "TABLE" if workload.kind == "load" else "VIEW"
            sql = setup + "".join(
                f"CREATE {holder} {table} AS FROM read_csv('{table}.csv', all_varchar={as_text});"
                for table in workload.tables
            )
            if workload.kind == "load":
                script = f"mkdir duckdb.store; duckdb duckdb.store/db -c {shlex.quote(sql)}"
            else:
                script = f"duckdb -c {shlex.quote(sql + self.copy(workload))}"
            ways.append(Way(f"{label}, limit {limits.memory_mib} MiB", script))
        return ways

    def copy(self, workload: Workload) -> str:
        first, *others = workload.tables
        join = "FULL JOIN" if workload.full else "JOIN"
        joined = first + "".join(f" {join} {table} USING ({workload.key})" for table in others)
        queries = {
            "join": f"SELECT * FROM {joined}",
            "rollup": f"SELECT priority, count(*), sum(quantity::INT) FROM {joined} GROUP BY 1",
            "diff": self.diff(),
        }
        return f"COPY ({queries[workload.kind]}) TO '/dev/stdout' (HEADER false)"

    @staticmethod
    def diff() -> str:
        differs = " OR ".join(f"o.{column} IS DISTINCT FROM r.{column}" for column in COLUMNS["orders"])
        return (
            f"WITH d AS MATERIALIZED (SELECT o, r FROM orders o FULL JOIN revised r USING (order_id) WHERE {differs})"
            " SELECT if(r.order_id IS NULL, 'removed', 'before') AS change, o.* FROM d WHERE o.order_id IS NOT NULL"
            " UNION ALL SELECT if(o.order_id IS NULL, 'added', 'after'), r.* FROM d WHERE r.order_id IS NOT NULL"
            " ORDER BY order_id, change DESC"
        )


class Polars(Engine):
    name = "polars"
    title = "Polars"
    python = '"${POLARS_PYTHON:-python3}"'
    version_script = f"{python} -c 'import polars; print(polars.__version__)'"

    def ways(self, workload: Workload, limits: Limits) -> list[Way]:
        root = shlex.quote(str(Path(__file__).resolve().parents[2]))
        job = f"PYTHONPATH={root} POLARS_MAX_THREADS={limits.threads} {self.python} -m bench.jobs.polars_job"
        if workload.stored:
            return [Way("streaming, no limit", f"{job} {workload.name} stored")]
        return [Way(f"{label}, streaming, no limit", f"{job} {workload.name} {label}") for label in ("text", "typed")]


class SortAndJoin(Engine):
    name = "sort"
    title = "sort + join"
    version_script = "sort --version | sed -n 1p"

    def ways(self, workload: Workload, limits: Limits) -> list[Way]:
        if workload.kind not in ("join", "load") or "--quoted" in workload.shape:
            return []
        folder = "sort.store" if workload.stored or workload.kind == "load" else "tmp"
        first, second, *others = workload.tables
        field = COLUMNS["items"].index(workload.key) + 1
        steps = [f"export LC_ALL=C; mkdir -p {folder}"]
        if not workload.stored:
            sort = f"sort -s -t, -S {limits.memory_mib}M --parallel={limits.threads} -T tmp"
            for table in workload.tables:
                key = field if table == first else 1
                steps.append(f"tail -n +2 {table}.csv | {sort} -k{key},{key} -o {folder}/{table}")
        if workload.kind == "join":
            flags = "-a1 -a2 -o auto" if workload.full else ""
            if field > 1:  # join would move the key to the front
                fields = [f"1.{i + 1}" for i in range(len(COLUMNS[first]))]
                fields += [f"2.{i + 1}" for i in range(1, len(COLUMNS[second]))]
                flags = f"-1 {field} -o {','.join(fields)}"
            more = "".join(f" | join -t, - {folder}/{table}" for table in others)
            steps.append(f"join -t, {flags} {folder}/{first} {folder}/{second}{more}")
        return [Way(f"LC_ALL=C, -S {limits.memory_mib}M", "; ".join(steps))]


TENON = Tenon()
PEERS = [DuckDb(), Polars(), SortAndJoin()]
