"""Each workload as a line of bash for each engine. A line runs in the folder of the tables."""

import re
import shlex
from dataclasses import dataclass

from bench.jobs.workloads import PIG_PRELUDE, Conditions, Workload

TABLE = re.compile(r"\{(.*?)\}")

# ClickHouse runs inside Node, as its makers' package chdb.
CHDB = (
    "const session = new (require('chdb').Session)(process.argv[1]);"
    " for (const statement of process.argv.slice(2)) process.stdout.write(session.query(statement)); session.close();"
)

VERSION_SCRIPTS = {
    "DuckDB": "duckdb --version | cut -d' ' -f1",
    "ClickHouse": shlex.join(["node", "-e", CHDB, "", "SELECT version()"]) + " | tr -d '\"'",
}
PEERS = ["DuckDB", "ClickHouse"]


@dataclass(frozen=True)
class Way:
    """One engine with one choice of settings."""

    label: str
    script: str
    before: str = ""  # clears what the last run left, and is not timed
    start_up: str = ""  # Its time is not the engine's, and is subtracted.


def tenon_way(workload: Workload, conditions: Conditions) -> Way:
    flags = f"-q --store tenon.store --memory {conditions.memory_mib}M --threads {conditions.threads}"
    lines = workload.tenon or [shlex.join(["run", "-e", f"{PIG_PRELUDE} {workload.pig} DUMP r;"])]
    # A diff that finds differences has status 1.
    script = "; ".join(f"tenon {line} {flags}" + " || (($? == 1))" * line.startswith("diff") for line in lines)
    return Way("tenon", script, "rm -rf tenon.store" if workload.stores else "rm -f out.*")


def duckdb_query(workload: Workload, as_text: bool, from_files: bool) -> str:
    def table(match: re.Match[str]) -> str:
        if workload.stored and not from_files:
            return match[1]
        path = match[1] + ".csv" * bool(workload.stored)
        return f"read_csv('{path}', all_varchar={as_text})" if ".csv" in path else f"'{path}'"

    return TABLE.sub(table, workload.sql)


def duckdb_way(workload: Workload, conditions: Conditions, as_text: bool) -> Way:
    loads = "".join(f"CREATE TABLE {name} AS FROM '{name}.csv';" for name in workload.stores)
    query = f"COPY ({duckdb_query(workload, as_text, from_files=False)}) TO '{workload.output or '/dev/stdout'}'"
    database = ["peer.duckdb"] if workload.stores or workload.stored else []
    settings = f"SET threads={conditions.threads}; SET preserve_insertion_order=false;"
    return Way(
        "DuckDB" + ", as text" * as_text,
        shlex.join(["duckdb", *database, "-c", settings + (loads or query)]),
        "rm -f peer.duckdb" if workload.stores else "rm -f out.*",
    )


def clickhouse_way(workload: Workload, conditions: Conditions, as_text: bool) -> Way:
    def file(path: str) -> str:
        form = "JSONEachRow" if ".json" in path else "Parquet" if ".parquet" in path else "CSVWithNames"
        return f"file('{path}', {form})"

    query = TABLE.sub(
        lambda match: match[1] if workload.stored else file(match[1]), workload.clickhouse or workload.sql
    )
    statements = [
        f"CREATE TABLE {name} ENGINE MergeTree ORDER BY {key} AS SELECT * FROM {file(name + '.csv')}"
        for name, key in workload.stores.items()
    ] or [f"INSERT INTO FUNCTION {file(workload.output or '/dev/null')} {query}"]
    settings = (
        f"SET max_threads={conditions.threads}, max_insert_threads={conditions.threads},"
        " engine_file_truncate_on_insert=1, schema_inference_make_columns_nullable=0,"
        f" input_format_csv_use_best_effort_in_schema_inference={int(not as_text)}"
    )
    start = ["node", "-e", CHDB, "peer.clickhouse" if workload.stores or workload.stored else "", settings]
    return Way(
        "ClickHouse" + ", as text" * as_text,
        shlex.join(start + statements),
        "rm -rf peer.clickhouse" if workload.stores else "rm -f out.*",
        shlex.join(start),
    )


def peer_ways(workload: Workload, conditions: Conditions, peers: list[str]) -> list[Way]:
    """Every choice that is worth trying."""
    makers = {"DuckDB": duckdb_way, "ClickHouse": clickhouse_way}
    readings = [False, True] if workload.text and not workload.stored else [False]
    able = [peer for peer in peers if peer != "ClickHouse" or workload.clickhouse != ""]
    return [makers[peer](workload, conditions, as_text) for peer in able for as_text in readings]
