"""Runs pyarrow and its peers for the tests of Parquet, Arrow IPC and ORC."""

from pathlib import Path

from conftest import needs_module

PRELUDE = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
sys.dont_write_bytecode = True
import datetime as dt, pyarrow as pa, pyarrow.parquet as pq
from decimal import Decimal
from columnar_tables import *
def write_ipc(new, name, table, rows=None, **options):
    with new(name, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)
"""


def with_tables(peer_python):
    """Gives a function that runs lines, one to an argument, with pyarrow and the tables of columnar_tables.py."""
    needs_module("columnar")
    return lambda *lines: peer_python(PRELUDE + "\n".join(lines))
