"""The store of relations."""

import datetime
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow

from tenon._commands import describe
from tenon._flags import flag_words
from tenon._inputs import Input, Relation, operand, store_of
from tenon._process import Command, Counts, Error, Word
from tenon._result import Result


class Store:
    """A folder of relations, each sorted on its key. `store["orders"]` is an input, or a place to write.

    With no path it is the command line's store: `$TENON_STORE`, or else `.tenon`.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = os.path.abspath(path or os.environ.get("TENON_STORE") or ".tenon")

    def __repr__(self) -> str:
        return f"tenon.Store({self.path!r})"

    def __getitem__(self, name: str) -> Relation:
        return Relation(self.path, name.removeprefix("@"))

    def __contains__(self, name: str) -> bool:
        return any(self[name].name == relation["name"] for relation in self.relations())

    def relations(self) -> list[dict[str, Any]]:
        """The name, size, key and columns of each relation."""
        return list(self._command("list", [], {}).json())

    def load(self, name: str, source: Input, /, *others: Input, **flags: object) -> Counts:
        """Stores the inputs as one relation: `load("orders", frame, key="id")`, or with `append` or `upsert`."""
        return self._command("load", [self[name], source, *others], flags).run()

    def get(self, name: str, keys: object = None, /, **flags: object) -> Result:
        """The rows of some keys, or of the range from `from_` to `to`, in key order.

        `keys` is one key or a list, with a tuple in the list for a key of several columns. Or it is an input that has
        the key's columns, where a file must be a Path, since a string is a key.
        """
        return Result(self._command("get", [self[name]], flags).plus(*self._key_words(name, keys)), [self[name]])

    def delete(self, name: str, keys: object = None, /, **flags: object) -> Counts:
        """Removes the rows of some keys, given as for `get`, or the rows that `where` picks."""
        return self._command("delete", [self[name]], flags).plus(*self._key_words(name, keys)).run()

    def drop(self, *names: str, **flags: object) -> None:
        self._command("drop", [self[name] for name in names], flags).text()

    def rename(self, old: str, new: str, /, **flags: object) -> None:
        self._command("rename", [self[old], self[new]], flags).text()

    def compact(self, *names: str, **flags: object) -> Counts:
        return self._command("compact", [self[name] for name in names], flags).run()

    def verify(self, *names: str, **flags: object) -> Counts:
        return self._command("verify", [self[name] for name in names], flags).run()

    def backup(self, folder: str | os.PathLike[str], /, **flags: object) -> Counts:
        return self._command("backup", [folder], flags).run()

    def _command(self, name: str, operands: list[Input], flags: Mapping[str, object]) -> Command:
        return Command([name, *map(operand, operands), *flag_words({**flags, **store_of([self[""], *operands])})])

    def _key_words(self, name: str, keys: Any) -> list[Word]:
        if keys is None:
            return []
        is_series = len(getattr(keys, "shape", ())) == 1
        if isinstance(keys, str) and os.path.isfile(keys):
            raise Error(f"{keys!r} could be a key or a file of keys: give [{keys!r}] or Path({keys!r})")
        if is_series or not (hasattr(keys, "__arrow_c_stream__") or isinstance(keys, os.PathLike | Relation)):
            is_one = isinstance(keys, str | bytes) or not isinstance(keys, Iterable)
            keys = _table_of_keys(describe(self[name])["key"], [keys] if is_one else keys)
        return ["--keys", operand(keys)]


def _table_of_keys(columns: list[str], keys: Iterable[object]) -> pyarrow.Table:
    rows = [key if isinstance(key, tuple | list) else [key] for key in keys]
    if misfits := [row for row in rows if len(row) != len(columns)]:
        raise Error(f"the key is ({', '.join(columns)}), and {tuple(misfits[0])} does not have that many parts")
    return pyarrow.table([_key_column([row[i] for row in rows]) for i in range(len(columns))], columns)


def _key_column(values: list[object]) -> pyarrow.Array:
    """Keys go as text, which the program reads with the type of the relation's key, unless str() misspells them."""
    pandas = sys.modules.get("pandas")
    nulls = [None, pandas.NA, pandas.NaT] if pandas else [None]
    values = [None if any(value is null for null in nulls) else value for value in values]
    if any(isinstance(value, bytes | datetime.time | datetime.timedelta) for value in values):
        return pyarrow.array(values)
    return pyarrow.array([None if value is None else str(value) for value in values], pyarrow.string())
