"""Times one workload in every engine, after checking that they give the same rows."""

from dataclasses import dataclass
from pathlib import Path

from bench.jobs.engines import TENON, Engine, Way
from bench.jobs.process import Cost, Failed, TimedOut, digest_of, rows_of, run
from bench.jobs.results import Result, Results
from bench.jobs.tables import Tables
from bench.jobs.workloads import LOAD, STORED, Limits, Workload


@dataclass(frozen=True)
class Conditions:
    root: Path
    scale: float
    check_scale: float
    limits: Limits
    runs: int
    limit_s: float  # for one run of a peer
    text_only: bool


def median_result(costs: list[Cost], note: str, rows: int) -> Result:
    median = sorted(costs, key=lambda cost: cost.wall_s)[len(costs) // 2]
    return Result(median.wall_s, median.cpu_s, max(cost.peak_mib for cost in costs), len(costs), note, rows)


class Comparison:
    def __init__(self, conditions: Conditions, peers: list[Engine], results: Results) -> None:
        self.conditions = conditions
        self.peers = peers
        self.results = results
        self.loaded: set[tuple[Path, str]] = set()  # a store from an earlier run may be another version's

    def compare(self, workload: Workload) -> None:
        peers = [peer for peer in self.peers if peer.ways(workload, self.conditions.limits)]
        if peers:
            self.check_rows(STORED if workload is LOAD else workload, peers)
        tables = Tables(self.conditions.root, self.conditions.scale, workload)
        tables.generate()
        if workload is not LOAD:
            self.prepare(TENON, tables)
            tables.check_count(rows_of(TENON.ways(workload, self.conditions.limits)[0].script, tables.tidy())[0])
        self.results.add(workload.name, TENON.name, self.best(TENON, tables, None))
        for peer in peers:
            try:
                result = self.best(peer, tables, self.conditions.limit_s)
            except TimedOut as over:
                result = Result(failure=str(over))
            except Failed as failure:
                result = Result(failure="failed", note=str(failure))
            self.results.add(workload.name, peer.name, result)
        tables.tidy()

    def check_rows(self, workload: Workload, peers: list[Engine]) -> None:
        """tenon gets the least memory, so that it spills even at a small scale."""
        tables = Tables(self.conditions.root / "check", self.conditions.check_scale, workload)
        tables.generate()

        def digest(engine: Engine, limits: Limits) -> int:
            self.prepare(engine, tables, as_text=True)
            return digest_of(engine.ways(workload, limits)[0].script, tables.tidy())

        threads = self.conditions.limits.threads
        ours = digest(TENON, Limits(64, threads))
        for peer in peers:
            if digest(peer, Limits(4096, threads)) != ours:
                raise Failed(f"tenon and {peer.title} gave different rows")

    def prepare(self, engine: Engine, tables: Tables, as_text: bool = False) -> None:
        """Loads the store, if the workload reads it. A peer gets ample memory for that."""
        if tables.workload.stored and (tables.folder, engine.name) not in self.loaded:
            limits = self.conditions.limits if engine is TENON else Limits(4096, self.conditions.limits.threads)
            run(engine.ways(LOAD, limits)[0 if as_text else -1].script, tables.tidy(f"{engine.name}.store"))
            self.loaded.add((tables.folder, engine.name))

    def time(self, engine: Engine, way: Way, tables: Tables, limit_s: float | None) -> Cost:
        if tables.workload is not LOAD:
            return run(way.script, tables.tidy(), limit_s)
        self.loaded.discard((tables.folder, engine.name))
        return run(way.script, tables.tidy(f"{engine.name}.store"), limit_s)

    def best(self, engine: Engine, tables: Tables, limit_s: float | None) -> Result:
        """The engine's fastest settings, within the least memory that it finishes in."""
        self.prepare(engine, tables)
        failures: list[Failed] = []
        for limits in engine.memory_steps(self.conditions.limits):
            best: tuple[Way, Cost] | None = None
            ways = engine.ways(tables.workload, limits)
            if self.conditions.text_only and len(ways) > 1:
                ways = [Way(f"{ways[0].settings}; typed not tried", ways[0].script)]
            for way in ways:
                try:
                    # Settings that have already lost are cut short.
                    cost = self.time(engine, way, tables, best[1].wall_s if best else limit_s)
                except Failed as failure:
                    failures.append(failure)
                    continue
                if best is None or cost.wall_s < best[1].wall_s:
                    best = way, cost
            if best:
                again = [self.time(engine, best[0], tables, limit_s) for _ in range(1, self.conditions.runs)]
                return median_result([best[1], *again], best[0].settings, tables.input_rows)
            if isinstance(failures[-1], TimedOut):
                break
        raise failures[-1]
