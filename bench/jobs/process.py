"""Runs a line of bash, to time it or to read its rows."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO


class Failed(Exception):
    pass


class TimedOut(Failed):
    pass


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mib: float  # of the largest process


def run(
    script: str, folder: Path, limit_s: float | None = None, read: Callable[[IO[bytes]], None] | None = None
) -> Cost:
    """The script's output goes to `read` if that is given, and otherwise to /dev/null."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            cwd=folder,
            bufsize=1 << 20,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if read else subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        ) as child:
            timer = threading.Timer(limit_s or threading.TIMEOUT_MAX, os.killpg, (child.pid, signal.SIGKILL))
            timer.start()
            try:
                if read and child.stdout:
                    read(child.stdout)
                _, status, usage = os.wait4(child.pid, 0)
            except BaseException:  # Ctrl-C does not reach another session
                os.killpg(child.pid, signal.SIGKILL)
                raise
            finally:
                timer.cancel()
        wall_s = time.perf_counter() - start
        if status != 0 and limit_s and wall_s >= limit_s:
            raise TimedOut(f"over {limit_s:.0f} s")
        if status != 0:
            errors.seek(0)
            raise Failed(" ".join(errors.read().decode(errors="replace").split())[:300] or f"wait status {status}")
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def output_of(script: str, folder: Path) -> str:
    pieces: list[bytes] = []
    run(script, folder, read=lambda stream: pieces.append(stream.read()))
    return b"".join(pieces).decode().strip()


def digest_of(script: str, folder: Path) -> int:
    """The same for the same lines in any order, within one run of Python."""
    sums: list[int] = []
    run(script, folder, read=lambda stream: sums.append(sum(map(hash, stream))))
    return sums[0]


def count_rows(blocks: Iterable[bytes]) -> int:
    """Counts the line breaks that are not inside quotes."""
    others = bytes(set(range(256)) - set(b'"\n'))
    rows = quoted = 0
    for block in blocks:
        if not quoted and b'"' not in block:
            rows += block.count(b"\n")
            continue
        pieces = block.translate(None, others).replace(b'""', b"").split(b'"')
        rows += sum(map(len, pieces[quoted::2]))
        quoted ^= (len(pieces) - 1) % 2
    return rows


def rows_of(script: str, folder: Path) -> tuple[int, Cost]:
    counts: list[int] = []
    cost = run(script, folder, read=lambda stream: counts.append(count_rows(iter(lambda: stream.read(1 << 20), b""))))
    return counts[0], cost
