"""The lazy result of a job."""

import ctypes
import html
import os
import shlex
import subprocess
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import IO, TYPE_CHECKING

import pyarrow

from tenon._flags import flag_words
from tenon._inputs import Relation, operand, store_of, without_views
from tenon._process import Child, Command, Counts, Error, Feed

if TYPE_CHECKING:
    import pandas
    import polars

_PREVIEW_ROWS = 10
_PREVIEW_CELL_CHARACTERS = 80


class Result:
    """The rows of a job that has not run yet. Each call that needs the rows runs the job again.

    A result is itself an input, for tenon and for any library that reads `__arrow_c_stream__`.
    """

    def __init__(self, command: Command, relations: list[Relation]) -> None:
        if any(isinstance(word, str) and word.startswith("--output=") for word in command.words):
            raise Error("output is not a keyword: call write(destination) on the result")
        self._command = command.plus(*flag_words(store_of(relations)))
        self._relations = relations
        self._counts: Counts | None = None
        self._unread: _Stream | None = None

    @property
    def repeatable(self) -> bool:
        """Whether the job can run more than once. It cannot if an input is a stream that reading uses up."""
        return all(word.repeatable for word in self._command.words if isinstance(word, Feed))

    @property
    def counts(self) -> Counts:
        """The summary of the latest whole run, as `--stats` writes it. If there was none, the job runs now."""
        if self._counts is None:
            self._counts = self._command.run()
        return self._counts

    def write(self, destination: str | os.PathLike[str] | Relation, **flags: object) -> Counts:
        """Writes a file, a folder or a stored relation, whole or not at all. Returns the counts."""
        place = str(operand(destination))
        if not place.startswith("@") and "://" not in place:
            place = os.path.join(os.getcwd(), place)  # The job runs in the folder in which it was defined.
        store = store_of([*self._relations, destination])
        self._counts = self._command.plus(*flag_words({"output": place, **store, **flags})).run()
        return self._counts

    def to_arrow(self) -> pyarrow.Table:
        # The table's buffers are the very pages that the program has written: no pipe copies them.
        with _memory_file() as memory:
            self._counts = self._command.plus("--format=arrow").run(memory)
            return pyarrow.ipc.open_stream(pyarrow.memory_map(f"/proc/self/fd/{memory.fileno()}")).read_all()

    def to_pandas(self) -> "pandas.DataFrame":
        """Integers and booleans get pandas's nullable types where they hold a null, so that none becomes a float."""
        import pandas

        table = self.to_arrow()
        table = table.cast(pyarrow.schema(map(without_views, table.schema)))  # pandas takes no list of views.
        frame = pandas.DataFrame(dict(enumerate(map(_series, table.columns))), copy=False)
        frame.columns = table.column_names
        return frame

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())

    def to_batches(self) -> pyarrow.RecordBatchReader:
        """Streams the rows in constant memory. Reading raises Error if the job fails, however late."""
        # A consumer may ask for several streams only to see their schema, as DuckDB does. One run serves them all.
        if self._unread is None:
            self._unread = _Stream(self._command)
        return pyarrow.RecordBatchReader.from_batches(self._unread.schema, self._batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_batches().__arrow_c_stream__(requested_schema)

    def head(self, rows: int = _PREVIEW_ROWS) -> pyarrow.Table:
        """The first rows. The job is stopped once it has given them."""
        stream = _Stream(self._command)
        batches: list[pyarrow.RecordBatch] = []
        with closing(stream.batches()) as source:
            while sum(map(len, batches)) < rows and (batch := next(source, None)) is not None:
                batches.append(batch)
        return pyarrow.Table.from_batches(batches, stream.schema).slice(0, rows)

    def explain(self) -> str:
        """The plan of a join, and the reasons for it."""
        return self._command.plus("--explain").text()

    def __repr__(self) -> str:
        words = (shlex.quote(word) if isinstance(word, str) else repr(word) for word in self._command.words)
        return f"<tenon {' '.join(words)}>"

    def _repr_html_(self) -> str | None:
        if not self.repeatable:
            return None
        table = self.head(_PREVIEW_ROWS + 1)
        shown = table.slice(0, _PREVIEW_ROWS)
        rows = "".join(_html_row("td", cells) for cells in zip(*shown.columns, strict=True))
        caption = f"The first {len(shown)} rows" if len(table) > len(shown) else f"All {len(shown)} row(s)"
        return f"<table><caption>{caption}</caption>{_html_row('th', table.column_names)}{rows}</table>"

    def _batches(self) -> Iterator[pyarrow.RecordBatch]:
        stream, self._unread = self._unread or _Stream(self._command), None
        self._counts = yield from stream.batches()


class _Stream:
    """One run of a job that writes Arrow IPC to a pipe, started and read as far as its schema."""

    def __init__(self, command: Command) -> None:
        self._child = Child(command.plus("--format=arrow"), subprocess.PIPE)
        with _reading(self._child):
            self._reader = pyarrow.ipc.open_stream(self._child.stdout)
        self.schema: pyarrow.Schema = self._reader.schema

    def batches(self) -> Generator[pyarrow.RecordBatch, None, Counts]:
        with self._child:
            with _reading(self._child):
                yield from self._reader
            return self._child.finish()


@contextmanager
def _reading(child: Child) -> Iterator[None]:
    """Guards a read of the program's output. Where that breaks off, the program's own message is the one to raise."""
    try:
        yield
    except BaseException as failure:
        with child:
            if isinstance(failure, pyarrow.ArrowException | OSError):
                child.stdout.close()
                child.finish()
        raise


def _series(column: pyarrow.ChunkedArray) -> "pandas.Series":
    import pandas

    if column.null_count and (pyarrow.types.is_integer(column.type) or pyarrow.types.is_boolean(column.type)):
        return pandas.Series(pandas.arrays.ArrowExtensionArray(column)).convert_dtypes(dtype_backend="numpy_nullable")
    return column.to_pandas(integer_object_nulls=True)


def _memory_file() -> IO[bytes]:
    """It calls the C library itself, because conda's builds of Python have no os.memfd_create."""
    close_on_exec = 1
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"tenon result", close_on_exec)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return open(descriptor, "wb")


def _html_row(tag: str, cells: Iterable[object]) -> str:
    texts = (str(cell) if getattr(cell, "is_valid", True) else "" for cell in cells)
    cut = (text if len(text) <= _PREVIEW_CELL_CHARACTERS else text[:_PREVIEW_CELL_CHARACTERS] + "…" for text in texts)
    return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in cut) + "</tr>"
