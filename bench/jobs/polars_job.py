"""One workload in Polars. Its arguments are the workload's name, and text, typed or stored."""

import sys
from pathlib import Path

import polars as pl

from bench.jobs.workloads import COLUMNS, WORKLOADS, Workload

STORE = Path("polars.store")


def scan(table: str, source: str) -> pl.LazyFrame:
    if source == "stored":
        return pl.scan_parquet(STORE / table)
    return pl.scan_csv(f"{table}.csv", infer_schema=source == "typed")


def diff(old: pl.LazyFrame, new: pl.LazyFrame) -> pl.LazyFrame:
    columns = COLUMNS["orders"]
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_right")) for name in columns)
    pairs = old.join(new, on="order_id", how="full").filter(differs).collect(engine="streaming").lazy()

    def side(suffix: str, other: str, alone: str, paired: str) -> pl.LazyFrame:
        change = pl.when(pl.col(f"order_id{other}").is_null()).then(pl.lit(alone)).otherwise(pl.lit(paired))
        rows = pairs.filter(pl.col(f"order_id{suffix}").is_not_null())
        return rows.select(change.alias("change"), *(pl.col(name + suffix).alias(name) for name in columns))

    both = pl.concat([side("", "_right", "removed", "before"), side("_right", "", "added", "after")])
    return both.sort("order_id", maintain_order=True)


def query(workload: Workload, frames: list[pl.LazyFrame]) -> pl.LazyFrame:
    if workload.kind == "diff":
        return diff(*frames)
    joined = frames[0]
    for number, frame in enumerate(frames[1:], 2):
        how = "full" if workload.full else "inner"
        joined = joined.join(frame, on=workload.key, how=how, coalesce=True, suffix=f"_{number}")
    if workload.kind == "rollup":
        return joined.group_by("priority").agg(pl.len(), pl.col("quantity").cast(pl.Int64).sum())
    return joined


def main(name: str, source: str) -> None:
    workload = next(workload for workload in WORKLOADS if workload.name == name)
    frames = [scan(table, source) for table in workload.tables]
    if workload.kind == "load":
        STORE.mkdir()
        for table, frame in zip(workload.tables, frames, strict=True):
            frame.sink_parquet(STORE / table, maintain_order=False, engine="streaming")
    else:
        rows = query(workload, frames)
        rows.sink_csv("/dev/stdout", include_header=False, maintain_order=workload.kind == "diff", engine="streaming")


if __name__ == "__main__":
    main(*sys.argv[1:])
