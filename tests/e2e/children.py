"""Checks that the processes which a script starts end with tenon."""

import subprocess
import time
from pathlib import Path

from conftest import PROGRAM


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def assert_child_dies_with_tenon(tenon, script, signal):
    """The child of `script` writes its process id and a line break to the file `pid`, and then waits."""
    note = tenon.folder / "pid"
    with subprocess.Popen([PROGRAM, "run", "-e", script], cwd=tenon.folder) as job:
        try:
            wait_until(lambda: note.exists() and note.read_text().endswith("\n"))
            pid = int(note.read_text())
            assert is_running(pid)
            job.send_signal(signal)
            assert job.wait(30) == -signal
        finally:
            job.kill()
    wait_until(lambda: not is_running(pid))
