"""Runs the functions of one Python file for tenon, a batch of rows at a time. It needs Python 3.9 or later.

A message is a letter, the size of its body in eight bytes, and the body. The first is an empty R. Values travel as
pickles, which Python reads and writes in C, and pickle.h has the few opcodes that tenon needs.

    From tenon                                              To tenon
    F  (path, source, temp folder, most bytes of a list)    R  pickles, each a sequence of results
    B  a bag's number and some of its tuples                P  tuples that start the next result, which is a bag
    C  (function, rows, flat, spread, columns)              E  a failure: its parts, with a NUL after each
    S  (function, the schema of each argument)
"""

from __future__ import annotations

import bisect
import datetime
import decimal
import functools
import io
import itertools
import os
import pickle
import re
import struct
import sys
import types
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, NoReturn

HEADER = struct.Struct("<cQ")
BAG_HEADER = struct.Struct("<II")  # the bag's number, and how many tuples follow
PART_TUPLES = 256
REPLY_BYTES = 256 << 10
MILLISECOND = datetime.timedelta(milliseconds=1)
FLAT_TYPES = frozenset([type(None), bool, int, float, str, bytes])

# How the failures read that Python 2's or Jython's code meets in Python 3.
PYTHON_2 = (
    r"name '(unicode|basestring|long|xrange|unichr|reduce|cmp|file|raw_input|reload|execfile)' is not defined"
    r"|no attribute '(iteritems|iterkeys|itervalues|has_key|maxint|setdefaultencoding)'"
    r"|'str' object has no attribute 'decode'|'(map|filter|zip|dict_\w+)' object is not subscriptable"
    r"|No module named '(urllib2|urlparse|cPickle|c?StringIO|ConfigParser|HTMLParser|httplib|sets|md5|__builtin__)'"
)
JAVA = r"No module named '(java|javax|org|com|jarray)'"


class ByteArray(bytearray):
    """Pig's bytearray. As in Python 2, it prints as its text and equals that text."""

    __slots__ = ()

    def __str__(self) -> str:
        return self.decode(errors="surrogateescape")

    def __repr__(self) -> str:
        return repr(bytearray(self))

    def __eq__(self, other: object) -> bool:
        return str(self) == other if isinstance(other, str) else bytearray.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def tostring(self) -> str:
        """Jython's way to the text."""
        return str(self)


ByteArray.__name__ = "bytearray"


class LargeBag(Sequence[Any]):
    """A bag in a temporary file, which is read a chunk at a time."""

    def __init__(self, folder: str) -> None:
        import tempfile

        self.file = tempfile.TemporaryFile(dir=folder, buffering=0)
        self.starts = [0]  # of each chunk and of the end, in tuples
        self.offsets = [0]  # the same in bytes
        self.latest: tuple[int, list[Any]] = (-1, [])

    def add_chunk(self, tuples: int, pickled: memoryview) -> None:
        self.starts.append(self.starts[-1] + tuples)
        self.offsets.append(self.offsets[-1] + len(pickled))
        while pickled:
            pickled = pickled[self.file.write(pickled) :]

    def chunk(self, number: int) -> list[Any]:
        if self.latest[0] != number:
            begin, end = self.offsets[number : number + 2]
            self.latest = number, pickle.loads(os.pread(self.file.fileno(), end - begin, begin))
        return self.latest[1]

    def __len__(self) -> int:
        return self.starts[-1]

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(map(self.chunk, range(len(self.starts) - 1)))

    def __getitem__(self, index: Any) -> Any:
        place = range(len(self))[index]
        if isinstance(place, range):
            return [self[one] for one in place]
        number = bisect.bisect_right(self.starts, place) - 1
        return self.chunk(number)[place - self.starts[number]]

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"this bag of {len(self):,} tuples is too large for a list, and has no '{name}': "
            "loop over it, copy it with list() or sorted(), or raise --memory"
        )


class Schema(list[str]):
    """What a schema function is given: a 'name: type' for each argument."""

    def __str__(self) -> str:
        return ", ".join(self)

    size = list.__len__
    getField = list.__getitem__
    getFields = list.copy


def marking(attribute: str) -> Callable[[str], Callable[[Any], Any]]:
    def decorator_for(schema_str: str) -> Callable[[Any], Any]:
        def decorator(function: Any) -> Any:
            setattr(function, attribute, schema_str)
            return function

        return decorator

    return decorator_for


DECORATORS = {name: marking(name) for name in ["outputSchema", "outputSchemaFunction", "schemaFunction"]}


def log_from(level: str) -> None:
    import logging

    logging.basicConfig(level=level.upper())


def pig_util() -> types.ModuleType:
    setters = {f"set_log_level_{to}": functools.partial(log_from, to) for to in ["error", "warn", "info", "debug"]}
    module = types.ModuleType("pig_util")
    vars(module).update(DECORATORS, udf_logging=types.SimpleNamespace(**setters))
    return module


def plain(value: Any) -> Any:
    """`value` in the few types that tenon reads. A date or a decimal becomes text, for the schema to parse."""
    if type(value) in FLAT_TYPES:
        return value
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return str(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if type(value).__module__ == "numpy":
        return plain(value.tolist())
    if isinstance(value, Iterable):
        return list(map(plain, value))
    raise TypeError(f"Pig has no type for the {type(value).__name__} that the function returned")


class NotPlain(Exception):
    pass


class PlainPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> NoReturn:
        raise NotPlain


class Replies:
    def __init__(self, pipe: IO[bytes]) -> None:
        self.pipe = pipe
        self.body = io.BytesIO()
        self.pickler = PlainPickler(self.body, protocol=3)
        self.pickler.fast = True

    def add(self, values: Sequence[Any]) -> None:
        start = self.body.tell()
        try:
            self.pickler.dump(values)
        except NotPlain:
            self.clear(start)
            self.pickler.dump(plain(values))

    def add_results(self, results: list[Any]) -> None:
        """Sends large results one by one, since a message may be no larger than a row."""
        start = self.body.tell()
        self.add(results)
        if self.body.tell() > 4 * REPLY_BYTES:
            self.clear(start)
            for result in results:
                self.send(b"R")
                self.add((result,))
            self.send(b"R")

    def add_bag(self, tuples: Iterable[Any]) -> None:
        rest = iter(tuples)
        while len(part := list(itertools.islice(rest, PART_TUPLES))) == PART_TUPLES:
            self.send(b"R")
            self.add(part)
            self.send(b"P")
        self.add((part,))

    def send(self, kind: bytes) -> None:
        with self.body.getbuffer() as body:
            self.pipe.write(HEADER.pack(kind, len(body)))
            self.pipe.write(body)
        self.pipe.flush()
        self.clear()

    def clear(self, start: int = 0) -> None:
        self.body.seek(start)
        self.body.truncate()


class Worker:
    def __init__(self, replies: Replies) -> None:
        self.replies = replies
        self.bags: dict[int, LargeBag] = {}
        self.row: Sequence[Any] | None = None  # the arguments of the call that has failed
        self.path = self.temp_folder = ""
        self.list_bytes = 0
        self.module = types.ModuleType("")

    def load(self, path: str, source: bytes, temp_folder: str, list_bytes: int) -> None:
        import linecache

        self.path, self.temp_folder, self.list_bytes = path, temp_folder, list_bytes
        linecache.cache[path] = (len(source), None, source.decode(errors="replace").splitlines(True), path)
        sys.path += [os.path.dirname(os.path.abspath(path)), os.getcwd()]
        sys.modules["pig_util"] = pig_util()
        self.module = types.ModuleType(os.path.splitext(os.path.basename(path))[0])
        sys.modules.setdefault(self.module.__name__, self.module)
        vars(self.module).update(DECORATORS, __file__=path)
        exec(compile(source, path, "exec", dont_inherit=True), vars(self.module))

    def add_to_bag(self, body: bytes) -> None:
        number, tuples = BAG_HEADER.unpack_from(body)
        if number not in self.bags:
            self.bags[number] = LargeBag(self.temp_folder)
        self.bags[number].add_chunk(tuples, memoryview(body)[BAG_HEADER.size :])

    def bag(self, number: int) -> Sequence[Any]:
        bag = self.bags[number]
        return list(bag) if bag.offsets[-1] <= self.list_bytes else bag

    def schema(self, name: str, arguments: list[str]) -> None:
        function = getattr(self.module, name)
        if source := getattr(function, "outputSchemaFunction", None):
            self.replies.add([str(getattr(self.module, source)(Schema(arguments)))])
        else:
            self.replies.add([str(getattr(function, "outputSchema", ""))])
        self.replies.send(b"R")

    def call(self, name: str, rows: int, flat: bool, spread: bool, columns: list[list[Any]]) -> None:
        function = getattr(self.module, name)
        if spread or not columns:
            calls: Iterator[Any] = itertools.starmap(function, columns[0] if spread else [()] * rows)
        else:
            calls = map(function, *columns)
        results: list[Any] = []
        try:
            if flat:
                results.extend(calls)
            else:
                self.reply_each(calls, results)
            if len(results) < rows:
                raise RuntimeError("the function raised StopIteration")
        except BaseException:
            row = [column[len(results)] for column in columns]
            self.row = row[0] if spread else row
            raise
        if flat:
            self.replies.add_results(results)
        self.replies.send(b"R")
        self.bags.clear()

    def reply_each(self, calls: Iterator[Any], done: list[Any]) -> None:
        """Pickles at once each result that the next call could change. `done` gains an item for each result."""
        replies = self.replies
        waiting: list[Any] = []
        for result in calls:
            kind = type(result)
            if kind in FLAT_TYPES or (kind is tuple and FLAT_TYPES.issuperset(map(type, result))):
                waiting.append(result)
            else:
                if waiting:
                    replies.add_results(waiting)
                    waiting.clear()
                if (kind is list and len(result) > PART_TUPLES) or kind is types.GeneratorType or kind is LargeBag:
                    replies.add_bag(result)
                else:
                    replies.add((result,))
                if replies.body.tell() > REPLY_BYTES:
                    replies.send(b"R")
            done.append(None)
        replies.add_results(waiting)

    def fail(self, error: BaseException) -> None:
        """Sends the exception, its line, its traceback, the row, and whose code it seems to be."""
        import reprlib
        import traceback

        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != "<string>"]
        lines = [str(frame.lineno) for frame in frames if frame.filename == self.path]
        summary = traceback.format_exception_only(type(error), error)[-1].strip()
        brief = reprlib.Repr()
        brief.maxstring = brief.maxother = 80
        brief.maxtuple = 20
        row = "" if self.row is None else f"({', '.join(map(brief.repr, self.row))})"
        dialect = "python2" if re.search(PYTHON_2, summary) else "jython" if re.search(JAVA, summary) else ""
        self.replies.clear()
        for part in [summary[:2000], "".join(lines[-1:]), "".join(traceback.format_list(frames[-20:])), row, dialect]:
            self.replies.body.write(part.replace("\0", " ").encode(errors="backslashreplace") + b"\0")
        self.replies.send(b"E")

    def serve(self, requests: IO[bytes]) -> None:
        actions: dict[bytes, Callable[..., None]] = {b"F": self.load, b"C": self.call, b"S": self.schema}
        while header := requests.read(HEADER.size):
            kind, size = HEADER.unpack(header)
            body = requests.read(size)
            try:
                if kind == b"B":
                    self.add_to_bag(body)
                else:
                    actions[kind](*pickle.loads(body))
            except BaseException as error:
                self.fail(error)
                return


# The pickles that tenon writes call these by name.


@functools.cache
def epoch_at(offset_seconds: int) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(0, datetime.timezone(datetime.timedelta(seconds=offset_seconds)))


def make_datetime(milliseconds: int, offset_seconds: int) -> datetime.datetime:
    return epoch_at(offset_seconds) + MILLISECOND * milliseconds


def make_bag(number: int) -> Sequence[Any]:
    return worker.bag(number)


if __name__ == "__main__":
    # The pipes move to descriptors of their own, so that what the user's code prints or reads cannot touch them.
    worker = Worker(Replies(os.fdopen(os.dup(1), "wb")))
    pipe = os.fdopen(os.dup(0), "rb")
    worker.replies.send(b"R")  # No request comes before this, so none is left in the buffer of sys.stdin.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    worker.serve(pipe)
