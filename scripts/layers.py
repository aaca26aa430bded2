"""Checks that the C++ files named on the command line include only what their folder may see.

It also checks that no two define a type of the same name. A linker takes such types for one, and says nothing.
"""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

# A file may include from its own folder and from those before it. A folder that is not listed counts as the nearest
# listed one that holds it. The registry of formats has a place of its own, after the folders that it lists.
FOLDERS = """
    storage/base storage/data storage/io storage/spill storage/key storage/text storage/fs
    storage/formats storage/formats/csv storage/formats/lines storage/formats/json storage/formats/bin
    storage/formats/table storage/formats/columnar storage/formats/xlsx storage/formats/format.cc
    storage/store/chunk storage/store
    modules/archive modules/columnar modules/remote
    exec/runtime exec/sort exec/expr exec/scan exec/sink exec/exchange
    exec/relational exec/functions exec/aggregate exec/join exec/diff exec/external
    planner/logical planner/optimizer planner/physical planner/cluster planner/job
    planner/command planner/pig planner/query
    datasets
    cli/flags cli/terminal cli/commands cli
    bench tests
""".split()  # noqa: SIM905

# Libraries that stay behind a few files, so that they can be replaced and do not slow every build.
CONFINED = {
    "rocksdb/": ["storage/store/*", "tests/storage/store/*"],
    "boost/asio": ["exec/runtime/*.cc", "storage/io/io_pool.cc"],
    "isa-l/": ["storage/fs/gzip.cc"],
    "arrow/": ["modules/columnar/*", "modules/remote/*"],
    "parquet/": ["modules/columnar/*"],
    "aws/": ["modules/remote/*"],
    "curl/": ["modules/remote/*"],
    "expat.h": ["modules/archive/*"],
    "xlsxwriter": ["modules/archive/*"],
    "archive": ["modules/archive/*"],
    "modules/": ["modules/*", "tests/*"],
    "CLI/": ["cli/flags/command_line.cc"],
}

INCLUDE = re.compile(r'#\s*include\s*(["<])([^">]+)')
NAMESPACE = re.compile(r"namespace ?([\w:]*) ?\{$")
TYPE = re.compile(r"(?:class|struct|enum class|enum) ([\w:]+)(?: final)? [:{]")


def rank(path: str) -> int:
    holders = [str(folder) for folder in [path, *Path(path).parents] if str(folder) in FOLDERS]
    if not holders:
        sys.exit(f"{path}: give its folder a place in scripts/layers.py")
    return FOLDERS.index(holders[0])


def faults(path: str) -> Iterator[str]:
    for number, line in enumerate(Path(path).read_text().splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        bracket, header = match.groups()
        if bracket == '"' and rank(header) > rank(path):
            yield f"{path}:{number}: {FOLDERS[rank(path)]}/ may not include {header}"
        for library, places in CONFINED.items():
            if header.startswith(library) and not any(fnmatch(path, place) for place in places):
                yield f"{path}:{number}: only {' and '.join(places)} may include {header}"


def types_in(path: str) -> Iterator[str]:
    """The full names of the types that the file defines outside unnamed namespaces."""
    namespaces: list[str] = []
    for line in Path(path).read_text().splitlines():
        if match := NAMESPACE.match(line):
            namespaces.append(match[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (match := TYPE.match(line)) and all(namespaces):
            yield "::".join([*namespaces, match[1]])


def clashes(paths: list[str]) -> Iterator[str]:
    places: dict[str, str] = {}
    for path in paths:
        for name in types_in(path):
            if places.setdefault(name, path) != path:
                yield f"{path}: {places[name]} defines {name} too"


if __name__ == "__main__":
    files = sys.argv[1:]
    sys.exit("\n".join([*(fault for path in files for fault in faults(path)), *clashes(files)]) or 0)
