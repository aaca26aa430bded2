"""Times one workload in tenon and in its fastest peer, after checking tenon's rows against DuckDB's."""

import shlex
import statistics
from dataclasses import replace

from bench.jobs.engines import Way, duckdb_query, peer_ways, tenon_way
from bench.jobs.process import Cost, Failed, output_of, run
from bench.jobs.results import Result, Results
from bench.jobs.tables import make_tables
from bench.jobs.workloads import WORKLOADS, Conditions, Workload


def digest_script(rows: str, exact: bool) -> str:
    """Prints the count and a hash of the rows in any order. Unless `exact`, numbers compare by value."""
    cell = "COLUMNS(*)::VARCHAR"
    if not exact:
        cell = f"coalesce(try_cast({cell} AS DOUBLE)::VARCHAR, {cell})"
    query = f"SELECT count(*), sum(hash(*COLUMNS(*))) FROM (SELECT {cell} FROM {rows})"
    return f"duckdb -list -noheader -c {shlex.quote(query)}"


class Comparison:
    def __init__(self, conditions: Conditions, peers: list[str], results: Results) -> None:
        self.conditions = conditions
        self.peers = peers
        self.results = results
        self.folder = make_tables(conditions)
        self.loaded: set[str] = set()  # A store from an earlier run may be another version's.

    def compare(self, workload: Workload) -> None:
        ours = tenon_way(workload, self.conditions)
        self.load(workload, ours)
        if workload.sql:
            self.check_rows(workload, ours)
        theirs = self.fastest_peer(workload)
        # The two take turns, so that a slow minute of the machine costs both.
        ways = [ours, theirs] if theirs else [ours]
        rounds = [[self.time(way) for way in ways] for _ in range(self.conditions.runs)]
        result = Result.of([costs[0] for costs in rounds])
        if theirs:
            lead = statistics.median(costs[1].wall_s / costs[0].wall_s for costs in rounds)
            self.results.add("peers", workload.name, replace(Result.of([c[1] for c in rounds]), note=theirs.label))
            result = replace(result, lead=lead)
        self.results.add("tenon", workload.name, result)

    def check_rows(self, workload: Workload, ours: Way) -> None:
        options = f"all_varchar=true, header={not workload.pig}, delim=',', quote='\"', escape='\"'"
        path = workload.output or "/dev/stdin"
        rows = f"'{path}'" if path.endswith(".parquet") else f"read_csv('{path}', {options})"
        digest = digest_script(rows, workload.text)
        joint = ";" if workload.output else "| tr -d '()' |" if workload.pig else "|"
        found = output_of(f"{ours.before}; {{ {ours.script}; }} {joint} {digest}", self.folder)
        expected = self.folder / f"{workload.name}.digest"
        if not expected.exists():
            query = duckdb_query(workload, workload.text, from_files=True)
            expected.write_text(output_of(digest_script(f"({query})", workload.text), self.folder))
        if found != expected.read_text().strip():
            raise Failed("tenon's rows differ from DuckDB's")

    def fastest_peer(self, workload: Workload) -> Way | None:
        """All are tried, unless the saved figures name one."""
        ways = peer_ways(workload, self.conditions, self.peers)
        saved = self.results.parts.get("peers", {}).get(workload.name)
        ways = [way for way in ways if saved and way.label == saved.note] or ways
        for way in ways:
            self.load(workload, way)
        if len(ways) > 1:
            ways.sort(key=lambda way: self.time(way).wall_s)
        return ways[0] if ways else None

    def load(self, workload: Workload, way: Way) -> None:
        if workload.stored and way.label not in self.loaded:
            loading = WORKLOADS[workload.stored]
            loaders = [tenon_way(loading, self.conditions), *peer_ways(loading, self.conditions, self.peers)]
            self.time(next(loader for loader in loaders if loader.label == way.label))
            self.loaded.add(way.label)

    def time(self, way: Way) -> Cost:
        run(way.before, self.folder)
        start_up_s = min(run(way.start_up, self.folder).wall_s for _ in range(2)) if way.start_up else 0
        cost = run(way.script, self.folder)
        return replace(cost, wall_s=cost.wall_s - start_up_s)
