"""Runs the real program in a scratch folder."""

import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

PROGRAM = os.path.abspath(os.environ["TENON"])
CONDA = Path(__file__).parents[2] / "build" / "conda"  # where ./dev puts what it fetches from conda-forge

STRATEGIES = ["auto", "merge", "replicated", "hash", "skewed"]

# Sizes so small that a few rows take every spilling and batch-boundary path.
TINY = ["--tune", "batch_rows=1,operator_bytes=1,text_block_bytes=16,spill_block_bytes=64,inline_bag_bytes=16"]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.splitlines()


class Tenon:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def __call__(self, *arguments, status=0, stdin=b"", **options):
        """Run `tenon ARGUMENTS`, and check its exit status unless `status` is None."""
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            cwd=self.folder,
            capture_output=True,
            timeout=300,
            check=False,
            **options,
        )
        result = Result(done.returncode, done.stdout.decode(errors="surrogateescape"), done.stderr.decode())
        assert status is None or result.status == status, result.err
        return result

    def peak_mib(self, *arguments):
        """Run `tenon ARGUMENTS` to success, discarding its output. Return its peak resident memory."""
        if os.environ.get("TENON_SANITIZE"):
            pytest.skip("a sanitizer's own memory would be counted")
        report = self.folder / "peak.txt"
        command = ["/usr/bin/time", "-f", "%M", "-o", report, PROGRAM, *map(str, arguments)]
        subprocess.run(command, cwd=self.folder, stdout=subprocess.DEVNULL, timeout=300, check=True)
        return int(report.read_text()) / 1024


def cannot_run(reason):
    """Skips a test for want of something that only conda-forge has. CI has it all, so there the test fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def needs_module(name):
    """Call it in a test or a fixture that needs a module which a build without Arrow leaves out."""
    if not (Path(PROGRAM).resolve().parents[1] / "lib" / "tenon" / f"{name}.so").exists():
        cannot_run(f"tenon was built without its {name} module")


@pytest.fixture
def peer_python(tmp_path):
    """Runs source in the test's folder, in a Python with pyarrow, Polars, pandas, DuckDB and openpyxl."""
    python = CONDA / "python" / "bin" / "python"
    if not python.exists():
        cannot_run("./dev test fetches pyarrow and its peers only where micromamba, mamba or conda is installed")

    def run(source):
        command = [python, "-c", textwrap.dedent(source)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    """The library that injects faults into file calls, and records what is synced."""
    library = tmp_path_factory.mktemp("shim") / "file_faults.so"
    source = Path(__file__).with_name("file_faults.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture
def tenon(tmp_path, monkeypatch):
    monkeypatch.delenv("TENON_STORE", raising=False)
    return Tenon(tmp_path)
