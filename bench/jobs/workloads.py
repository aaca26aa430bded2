"""The jobs that are timed, in no engine's terms."""

from dataclasses import dataclass, replace
from typing import Literal

COLUMNS = {
    "orders": "order_id customer_id status total ordered priority clerk remark".split(),
    "items": "order_id part_id quantity price discount flag shipped received mode note".split(),
    "parts": "part_id name brand list_price".split(),
}


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    kind: Literal["join", "load", "rollup", "diff"] = "join"
    tables: tuple[str, ...] = ("items", "orders")
    key: str = "order_id"
    full: bool = False  # a full outer join
    stored: bool = False  # it reads what the engine's own run of LOAD left
    shape: str = ""  # flags for `tenon generate`

    def expected_rows(self, answers: dict[str, int]) -> int:
        """`answers` are the generator's."""
        if self.kind == "diff":
            return answers["added"] + answers["removed"] + 2 * answers["changed"]
        if self.kind == "rollup":
            return 5  # one for each priority
        return answers["_".join(self.tables) + ("_full" if self.full else "")]


@dataclass(frozen=True)
class Limits:
    memory_mib: int
    threads: int


FILES = Workload("files", "Join two files")
LOOKUP = Workload("lookup", "Look up in a small file", tables=("items", "parts"), key="part_id")
SKEW = Workload("skew", "Full join, 50% on one key", tables=("events", "orders"), full=True)
LOAD = Workload("load", "Load two files", kind="load")
THREE = Workload("three", "Join three files", tables=("items", "orders", "revised"))
TEXT = Workload("text", "Long keys, quoted fields", shape="--long-keys --quoted")
STORED = Workload("stored", "Join two stored tables", stored=True)

WORKLOADS = [
    FILES,
    LOOKUP,
    SKEW,
    LOAD,
    STORED,
    Workload("rollup", "Join and group, stored", kind="rollup", stored=True),
    Workload("diff", "Diff two files", kind="diff", tables=("orders", "revised")),
    THREE,
    TEXT,
    replace(SKEW, name="skew-0", title="Full join, no hot key", shape="--skew 0"),
    replace(SKEW, name="skew-90", title="Full join, 90% on one key", shape="--skew 0.9"),
]
