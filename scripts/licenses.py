"""Collects the licence texts of the third-party code that tenon carries, from the packages which supplied that code.

cmake/Licenses.cmake runs `collect` on each installation. `./dev` runs `keep` on a conda environment that it has made.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
KEPT = "share/package-licenses"  # in a conda environment
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"](.+?)[>"]', re.MULTILINE)
INSTALLED_TEXT = re.compile(r"share/(licenses/.*|.*/(licen[cs]e|notice|copying|copyright)[^/]*)", re.IGNORECASE)
COMMON_TEXT = re.compile(r"/usr/share/common-licenses/[\w.+-]*\w")


@dataclass
class Package:
    folder: str
    version: str
    texts: dict[str, Path]  # by their names in the folder
    remedy: str  # for when there are none


def included_headers(sources: list[Path], search: list[Path]) -> set[Path]:
    """The headers of others that the sources include. They stand for static and header-only libraries."""
    pending = list(sources)
    seen: set[str] = set()
    headers: set[Path] = set()
    while pending:
        for name in set(INCLUDE.findall(pending.pop().read_text(encoding="utf-8"))) - seen:
            seen.add(name)
            if (ROOT / name).is_file():
                pending.append(ROOT / name)
            else:
                headers.update([folder / name for folder in search if (folder / name).is_file()][:1])
    return headers


def conda_records(environment: Path) -> Iterator[tuple[str, str, list[str], Path | None]]:
    """Each package's name, version and files, and the folder of its texts, unless that went with conda's cache."""
    for path in environment.glob("conda-meta/*.json"):
        record = json.loads(path.read_bytes())
        kept, cached = environment / KEPT / record["name"], record.get("extracted_package_dir")
        in_cache = Path(cached, "info/licenses") if cached and Path(cached, "info").is_dir() else None
        yield record["name"], record["version"], record["files"], kept if kept.is_dir() else in_cache


def conda_owners(environment: Path, files: set[Path]) -> dict[Path, Package]:
    owners = {}
    wanted = {str(file.relative_to(environment)) for file in files if file.is_relative_to(environment)}
    for name, version, contents, folder in conda_records(environment):
        package = Package(f"conda/{name}", version, {}, "its package has none")
        if folder is None:
            package.remedy = f"conda's cache was cleaned: remove {environment} and make it again, as ./dev arrow does"
        else:
            # Some texts, such as Arrow's NOTICE and GCC's exception, are only among the installed files.
            texts = {Path(file).name: environment / file for file in contents if INSTALLED_TEXT.fullmatch(file)}
            texts |= {str(text.relative_to(folder)): text for text in folder.rglob("*")}
            package.texts = {file: text for file, text in texts.items() if text.is_file()}
        owners.update({environment / file: package for file in wanted.intersection(contents)})
    return owners


def dpkg_query(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True, check=False).stdout


def debian_package(name: str) -> Package:
    short = name.partition(":")[0]  # without the architecture
    notice = Path("/usr/share/doc", short, "copyright")
    texts = {}
    if notice.is_file():
        # It only cites the common licences, which a machine that is not Debian lacks.
        cited = map(Path, COMMON_TEXT.findall(notice.read_text(encoding="utf-8", errors="replace")))
        texts = {text.name: text for text in [notice, *cited] if text.is_file()}
    version = dpkg_query("--show", "--showformat=${Version}", name)
    return Package(f"debian/{short}", version, texts, f"{notice} is missing: reinstall {short} with its documentation")


def debian_owners(files: set[Path]) -> dict[Path, Package]:
    if not files or not shutil.which("dpkg-query"):
        return {}
    # dpkg knows some files of /usr/lib by their older place, /lib.
    spellings = {spelling: file for file in files for spelling in (str(file), str(file).removeprefix("/usr"))}
    found = re.findall(r"^([^\s,]+)(?:, \S+)*: (/.*)$", dpkg_query("--search", *spellings), re.MULTILINE)
    packages = {name: debian_package(name) for name in {name for name, _ in found}}
    return {spellings[path]: packages[name] for name, path in found if path in spellings}


def collect(into: Path, environment: Path, libraries: list[Path], headers: set[Path]) -> list[str]:
    """Writes a folder for each package, and an index. Returns a complaint for whatever has no text."""
    names = {header.resolve(): "(compiled in)" for header in headers} | {
        path.resolve(): path.name for path in libraries
    }
    owners = conda_owners(environment, set(names))
    owners |= debian_owners(set(names) - set(owners))
    index, complaints = set(), {}
    for file, name in sorted(names.items()):
        package = owners.get(file)
        if package is None:
            complaints[str(file)] = "it belongs to no package of Debian or of the conda environment"
        elif not package.texts:
            complaints[package.folder] = package.remedy
        else:
            index.add(f"{package.folder}\t{package.version}\t{name}\n")
    for package in {package.folder: package for package in owners.values()}.values():
        for name, text in package.texts.items():
            (into / package.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, into / package.folder / name)
    into.mkdir(parents=True, exist_ok=True)
    (into / "INDEX.tsv").write_text("folder\tversion\tlibrary\n" + "".join(sorted(index)), encoding="utf-8")
    return [f"no licence text for {what}: {why}" for what, why in complaints.items()]


def keep(environment: Path) -> None:
    """Copies the texts out of conda's cache, which may be cleaned at any time, into the environment."""
    for name, _, _, folder in conda_records(environment):
        if folder and folder != environment / KEPT / name:
            (environment / KEPT / name).mkdir(parents=True)  # Left empty, it says that the package had none.
            if folder.is_dir():
                shutil.copytree(folder, environment / KEPT / name, dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("keep").add_argument("environment", type=Path)
    collecting = commands.add_parser("collect")
    collecting.add_argument("environment", type=Path)
    collecting.add_argument("into", type=Path)
    collecting.add_argument("--libraries", type=Path, nargs="*", default=[], help="the originals of those bundled")
    collecting.add_argument("--sources", type=Path, nargs="*", default=[], help="the C++ that was compiled")
    collecting.add_argument("--search", type=Path, nargs="*", default=[], help="the compiler's folders of headers")
    options = parser.parse_args()
    if options.command == "keep":
        keep(options.environment)
        return
    headers = included_headers(options.sources, options.search)
    if complaints := collect(options.into, options.environment.resolve(), options.libraries, headers):
        sys.exit("\n".join(complaints))


if __name__ == "__main__":
    main()
