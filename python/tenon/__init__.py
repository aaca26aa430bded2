"""Joins, compares and converts data far larger than memory.

    import tenon
    orders = tenon.join("orders.parquet", customers, on="customer_id", how="left", memory="256M")
    orders.to_pandas()

Each job runs in the program `tenon`, as a child process. Keywords are that program's flags: `left_on="id"` is
`--left-on id`, and `sorted=True` is `--sorted`.
"""

import importlib.metadata

from tenon._commands import JoinResult, describe, diff, export, join, run
from tenon._inputs import Relation
from tenon._process import Error, JobWarning
from tenon._result import Result
from tenon._store import Store

try:
    __version__ = importlib.metadata.version("tenon")
except importlib.metadata.PackageNotFoundError:
    __version__ = "0+unknown"  # The package is run from its source, and is not installed.

__all__ = [
    "Error",
    "JobWarning",
    "JoinResult",
    "Relation",
    "Result",
    "Store",
    "describe",
    "diff",
    "export",
    "join",
    "run",
]
