"""Runs clang-tidy on every source of a configured build folder, in parallel.

A source that passed is not checked again until it changes, or a header of ours that it reaches, or its
command, or the checks.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

TIDY = "clang-tidy-19"
OUR_INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@cache
def digest(path: Path) -> str:
    """Covers the file and all that it includes."""
    text = path.read_text()
    included = "".join(digest(Path(header)) for header in OUR_INCLUDE.findall(text))
    return hashlib.sha256((text + included).encode()).hexdigest()


def passes(build: Path, source: Path, command: str) -> bool:
    state = f"{digest(source)} {digest(Path('.clang-tidy'))} {command}"
    stamp = build / "tidy-passed" / source.relative_to(Path.cwd())
    if stamp.exists() and stamp.read_text() == state:
        return True
    done = subprocess.run([TIDY, "--quiet", "-p", build, source], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, end="", flush=True)
        return False
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.write_text(state)
    return True


def main(build: Path) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda entry: passes(build, Path(entry["file"]).resolve(), entry["command"]), entries))
    print(f"{sum(results)} of {len(results)} sources pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
