"""Results as Markdown tables and as a chart."""

from collections.abc import Iterable
from html import escape

from bench.jobs.engines import PEERS, TENON
from bench.jobs.results import Result, Results
from bench.jobs.workloads import WORKLOADS, Workload

ENGINES = [TENON, *PEERS]
COLOURS = {"tenon": "#0b6bcb", "duckdb": "#d9a400", "polars": "#8a63b8", "sort": "#8c959f"}
CHARTED = ("files", "lookup", "skew", "load", "stored", "diff")
SWEEP_TITLES = {
    "strategies": "By strategy",
    "memory": "By memory limit: `files`",
    "size": "By size: `files`, read from the disk",
    "past-ram": "Past the machine's memory, with `--memory 1G`",
}


def table(title: str, heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in [heads, ["---"] * len(heads), *rows]]
    return f"### {title}\n\n{''.join(lines)}\n" if len(lines) > 2 else ""


def nanoseconds_per_row(result: Result) -> str:
    return f"{result.cpu_s * 1e9 / result.rows:,.0f}"


def figures(result: Result) -> list[str]:
    if result.failure:
        return [result.failure, "", ""]
    return [f"{result.wall_s:.2f}", f"{result.cpu_s:.2f}", f"{result.peak_mib:,.0f}"]


def headline(result: Result | None, ours: Result) -> str:
    if result is None or result.failure:
        return result.failure if result else "-"
    ratio = f"{result.wall_s / ours.wall_s:.1f}×"
    if result.wall_s < ours.wall_s:
        ratio = f"**{result.wall_s / ours.wall_s:.2f}×**"
    return f"{result.wall_s:.1f} s{'' if result is ours else f' ({ratio})'}, {result.peak_mib:,.0f} MiB"


def compared(results: Results) -> list[tuple[Workload, dict[str, Result]]]:
    return [(workload, results.parts[workload.name]) for workload in WORKLOADS if workload.name in results.parts]


def markdown(results: Results) -> str:
    text = "".join(f"- {name}: {fact}\n" for name, fact in results.facts.items()) + "\n"
    text += table(
        "Wall time and peak memory",
        ["Workload", *(engine.title for engine in ENGINES)],
        (
            [f"`{workload.name}`", *(headline(runs.get(engine.name), runs[TENON.name]) for engine in ENGINES)]
            for workload, runs in compared(results)
        ),
    )
    costs = ["Wall s", "CPU s", "Peak MiB"]
    for part, title in SWEEP_TITLES.items():
        text += table(
            title,
            ["Run", *costs, "CPU ns per input row", "Note"],
            ([f"`{k}`", *figures(r), nanoseconds_per_row(r), r.note] for k, r in results.parts.get(part, {}).items()),
        )
    text += table(
        "Kernels, on one thread",
        ["Kernel", "CPU ns per input row", "MB of text per CPU second"],
        ([f"`{name}`", nanoseconds_per_row(r), r.note] for name, r in results.parts.get("kernels", {}).items()),
    )
    return text + table(
        "Every engine's run",
        ["Workload", "Engine", *costs, "Runs", "Settings"],
        (
            [f"`{workload.name}`", engine.title, *figures(r), str(r.runs), r.note.replace("|", "\\|")]
            for workload, runs in compared(results)
            for engine in ENGINES
            if (r := runs.get(engine.name))
        ),
    )


def chart(results: Results) -> str:
    """A bar for each engine's wall time, all on one scale."""
    groups = [(workload, runs) for workload, runs in compared(results) if workload.name in CHARTED]
    longest_s = max((result.wall_s for _, runs in groups for result in runs.values()), default=1)
    left, span, pitch = 280, 380, 18
    marks = ['<text x="16" y="26" font-size="14" font-weight="bold">Wall time and peak memory: less is better</text>']
    y = 44
    for workload, runs in groups:
        marks.append(f'<text x="16" y="{y + 12}" font-weight="bold">{escape(workload.title)}</text>')
        for engine in ENGINES:
            if not (result := runs.get(engine.name)):
                continue
            width = span * result.wall_s / longest_s
            label = result.failure or f"{result.wall_s:.1f} s, {result.peak_mib:,.0f} MiB"
            marks += [
                f'<text x="{left - 8}" y="{y + 12}" text-anchor="end">{escape(engine.title)}</text>',
                f'<rect x="{left}" y="{y + 1}" width="{width:.1f}" height="14" fill="{COLOURS[engine.name]}"/>',
                f'<text x="{left + width + 6:.1f}" y="{y + 12}">{escape(label)}</text>',
            ]
            y += pitch
        y += 12
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{y}" viewBox="0 0 800 {y}"'
        ' font-family="sans-serif" font-size="12" fill="#1f2328">\n'
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>\n' + "\n".join(marks) + "\n</svg>\n"
    )
