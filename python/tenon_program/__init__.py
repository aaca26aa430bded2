"""The program `tenon`, which a wheel carries in this folder.

It is a package of its own so that the command starts without importing pyarrow.
"""

import os
import sys


def path() -> str:
    """`$TENON_PROGRAM` names another build to use."""
    return os.environ.get("TENON_PROGRAM", os.path.join(os.path.dirname(__file__), "bin", "tenon"))


def main() -> None:
    os.execv(path(), ["tenon", *sys.argv[1:]])
