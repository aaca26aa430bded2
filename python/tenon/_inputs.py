"""What a job can read, and how each kind reaches the program: as a word, or through a pipe."""

import os
import sys
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import IO, Any, Protocol, TypeAlias

import pyarrow

from tenon._process import Error, Feed, Word

# A frame goes through its pipe in batches of about this size, since the program must hold one at a time.
_BATCH_BYTES = 1 << 20
_PANDAS_BATCH_ROWS = 1 << 16


@dataclass(frozen=True)
class Relation:
    """A relation in a store, as `Store.__getitem__` names it. It need not exist yet."""

    store: str
    name: str


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Input: TypeAlias = "str | os.PathLike[str] | Relation | ArrowStream"


def operand(source: Input) -> Word:
    """A string means what it would on the command line. A path object is always a file or a folder."""
    if isinstance(source, Relation):
        return f"@{source.name}"
    if isinstance(source, str):
        return f"./{source}" if source.startswith("-") else source
    if isinstance(source, os.PathLike):
        path = os.fsdecode(source)
        return f"./{path}" if path.startswith(("-", "@")) else path
    if hasattr(source, "__arrow_c_stream__"):
        return FrameFeed(source)
    raise TypeError(
        f"tenon cannot read a {type(source).__name__}: give a path, a URL, a stored relation, "
        "or a table that has __arrow_c_stream__, as those of pandas, Polars and pyarrow do"
    )


def store_of(places: Iterable[object]) -> dict[str, str]:
    """The keyword that names the store of the relations among `places`."""
    stores = {place.store for place in places if isinstance(place, Relation)}
    if len(stores) > 1:
        raise Error(f"a job can use one store, and these relations are in {' and '.join(sorted(stores))}")
    return {"store": stores.pop()} if stores else {}


class FrameFeed(Feed):
    """Sends a table as an Arrow IPC stream."""

    def __init__(self, frame: ArrowStream) -> None:
        self._frame = frame
        self._read = False
        # A table knows its length. What does not, such as a RecordBatchReader, may be used up by reading it.
        self.repeatable = getattr(frame, "repeatable", isinstance(frame, Sized))

    def __repr__(self) -> str:
        return f"<{type(self._frame).__name__}>"

    def write_to(self, pipe: IO[bytes]) -> None:
        if self._read and not self.repeatable:
            raise Error(f"the input {self!r} can be read only once, and an earlier run has read it")
        self._read = True
        batches = _read_frame(self._frame)
        schema = pyarrow.schema(map(without_views, batches.schema))
        writer = pyarrow.ipc.new_stream(pipe, schema)
        for batch in batches:
            rows = max(1, batch.num_rows * _BATCH_BYTES // max(1, batch.nbytes))
            for start in range(0, batch.num_rows, rows):
                writer.write_batch(batch.slice(start, rows).cast(schema))
        writer.close()  # It marks the end of the stream, and so must not follow a failure.


def _read_frame(frame: Any) -> pyarrow.RecordBatchReader:
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        return pyarrow.RecordBatchReader.from_stream(frame)

    # pandas's own stream converts the whole frame at once, and makes a column of an index that has no name.
    named_index = any(name is not None for name in frame.index.names)
    schema = pyarrow.Schema.from_pandas(frame, preserve_index=named_index)
    for field in schema:
        # Arrow holds a Period as a bare number, and an Interval without saying which ends are in it.
        if getattr(field.type, "extension_name", "").startswith("pandas."):
            raise Error(f"the column '{field.name}' is a {field.type.extension_name}: convert it with astype(str)")

    def batches() -> Iterator[pyarrow.RecordBatch]:
        for start in range(0, len(frame), _PANDAS_BATCH_ROWS):
            rows = frame.iloc[start : start + _PANDAS_BATCH_ROWS]
            yield from pyarrow.Table.from_pandas(rows, preserve_index=named_index).cast(schema).to_batches()

    return pyarrow.RecordBatchReader.from_batches(schema, batches())


def without_views(field: pyarrow.Field) -> pyarrow.Field:
    """Polars holds text as views. A slice of views would be written with all the text of its column."""
    kind = field.type
    if pyarrow.types.is_string_view(kind):
        kind = pyarrow.large_string()
    elif pyarrow.types.is_binary_view(kind):
        kind = pyarrow.large_binary()
    elif pyarrow.types.is_large_list(kind):
        kind = pyarrow.large_list(without_views(kind.value_field))
    elif pyarrow.types.is_fixed_size_list(kind):
        kind = pyarrow.list_(without_views(kind.value_field), kind.list_size)
    elif pyarrow.types.is_struct(kind):
        kind = pyarrow.struct(map(without_views, kind))
    return field.with_type(kind)
