"""The commands that take any input."""

import io
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from tenon._flags import flag_words
from tenon._inputs import Input, Relation, operand, store_of
from tenon._process import Child, Command, Counts
from tenon._result import Result

_R = TypeVar("_R", bound=Result)


class JoinResult(Result):
    def then(self, other: Input, /, **flags: object) -> "JoinResult":
        """Joins these rows with a further input, in the same job, as `--then` does.

        The key, the kind and the reading flags are this step's own. The others, such as `where`, apply to the whole
        job's result, whichever step names them.
        """
        command = self._command.plus("--then", operand(other), *flag_words(flags))
        return JoinResult(command, self._relations + _relations([other]))


def join(left: Input, right: Input, /, *others: Input, **flags: object) -> JoinResult:
    """Joins the inputs: `join(orders, "customers.csv", on="customer_id", how="left")`."""
    return _lazy(JoinResult, "join", [left, right, *others], flags)


def diff(old: Input, new: Input, /, **flags: object) -> Result:
    """The rows that were added, removed or changed: `diff("monday.csv", "tuesday.csv", on="id")`."""
    return _lazy(Result, "diff", [old, new], flags)


def export(source: Input, /, **flags: object) -> Result:
    """One input, perhaps shaped: `export("orders.csv", where="total > 100", sort_by="total desc")`."""
    return _lazy(Result, "export", [source], flags)


def describe(source: Input, /, **flags: object) -> Any:
    """The columns, values and keys of an input, as `tenon describe --json` gives them."""
    return Command(["describe", operand(source), *flag_words({**store_of([source]), **flags})]).json()


def run(script: str | os.PathLike[str] | None = None, /, **flags: object) -> Counts:
    """Runs a Pig Latin file, or the statements in `execute`: `run("report.pig", param={"day": "2024-01-31"})`.

    What the script prints goes to `sys.stdout`. Returns the counts of all its jobs.
    """
    if (script is None) == (flags.get("execute") is None):
        raise TypeError("give the path of a script, or its text as execute=")
    with Child(Command(["run", *flag_words({"file": script, **flags})]), subprocess.PIPE) as child:
        sys.stdout.writelines(io.TextIOWrapper(child.stdout, encoding="utf-8", errors="replace", newline=""))
        return child.finish()


def _lazy(kind: type[_R], name: str, inputs: Sequence[Input], flags: Mapping[str, object]) -> _R:
    return kind(Command([name, *map(operand, inputs), *flag_words(flags)]), _relations(inputs))


def _relations(inputs: Sequence[Input]) -> list[Relation]:
    return [source for source in inputs if isinstance(source, Relation)]
