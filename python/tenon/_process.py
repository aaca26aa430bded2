"""Runs the program as a child process."""

import fcntl
import json
import os
import signal
import subprocess
import tempfile
import threading
import warnings
import weakref
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, TypeAlias

import tenon_program

Counts: TypeAlias = dict[str, Any]

_PIPE_BYTES = 1 << 20


class Error(Exception):
    """A job has failed. The text is the program's message."""


class JobWarning(UserWarning):
    """A job has succeeded, but has skipped something or set it aside."""


class Feed(ABC):
    """An input that this process writes to the program, which reads it from a pipe."""

    repeatable = True

    @abstractmethod
    def write_to(self, pipe: IO[bytes]) -> None: ...


Word: TypeAlias = str | Feed


@dataclass(frozen=True)
class Command:
    """A command line. It keeps the folder in which it was made, since it may run much later."""

    words: Sequence[Word]
    folder: str = field(default_factory=os.getcwd)

    def plus(self, *words: Word) -> "Command":
        return replace(self, words=[*self.words, *words])

    def run(self, stdout: int | IO[bytes] = subprocess.DEVNULL) -> Counts:
        with Child(self, stdout) as child:
            return child.finish()

    def text(self) -> str:
        """Runs a command that prints text and has no counts."""
        with Child(self, subprocess.PIPE, counted=False) as child:
            printed = child.stdout.read()
            child.finish()
        return child.named(printed.decode(errors="replace"))

    def json(self) -> Any:
        """Runs a command that prints JSON and has no counts."""
        with Child(self.plus("--json"), subprocess.PIPE, counted=False) as child:
            printed = child.stdout.read()
            child.finish()
        return child.parsed(printed.decode(errors="replace"))


class Child:
    """One run of a command. Leaving its `with` block, or dropping it, stops the program if that still runs."""

    def __init__(self, command: Command, stdout: int | IO[bytes], counted: bool = True) -> None:
        if counted and command.words[0] == "join" and {"--dry-run", "--explain"} & set(command.words):
            raise Error("dry_run and explain give no rows: use a result's counts, or its explain()")
        resources = ExitStack()
        self.close = weakref.finalize(self, resources.close)
        scratch = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="tenon-")))
        self._messages = scratch / "messages"
        self._stats = scratch / "stats.json" if counted else None
        self._successes = (0, 1) if command.words[0] == "diff" else (0,)
        self._feeders = [_Feeder(word) for word in command.words if isinstance(word, Feed)]

        feeders = iter(self._feeders)
        words = [word if isinstance(word, str) else next(feeders).path for word in command.words]
        try:
            with self._messages.open("wb") as messages:
                self._process = subprocess.Popen(
                    [tenon_program.path(), *words, "--quiet", *([f"--stats={self._stats}"] if self._stats else [])],
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=messages,
                    cwd=command.folder,
                    pass_fds=[feeder.reader.fileno() for feeder in self._feeders],
                )
        finally:
            for feeder in self._feeders:
                feeder.reader.close()
        resources.enter_context(self._process)
        resources.callback(self._process.terminate)
        if self._process.stdout is not None:
            _widen(self._process.stdout)
        for feeder in self._feeders:
            feeder.start(self._process)

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def stdout(self) -> IO[bytes]:
        assert self._process.stdout is not None
        return self._process.stdout

    def finish(self) -> Counts:
        """Waits for the program's end. Returns its counts, or raises its failure."""
        status = self._process.wait()
        for feeder in self._feeders:
            if feeder.failure is not None:
                raise Error(f"cannot read {feeder.feed!r}: {feeder.failure}") from feeder.failure
        if status == -signal.SIGINT:
            raise KeyboardInterrupt
        if status not in self._successes:
            message = self.named(self._messages.read_text(errors="replace").strip())
            raise Error(message if status > 0 else f"tenon died of {signal.Signals(-status).name}\n{message}".strip())
        if self._stats is None:
            return {}
        counts: Counts = self.parsed(self._stats.read_text())
        for event in counts["events"]:
            warnings.warn("{subject}: {count} {event}".format(**event), JobWarning, stacklevel=4)
        return counts

    def parsed(self, text: str) -> Any:
        """Reads the program's JSON. It renames piped inputs only in the members that name an input, and in no value."""

        def renamed(members: dict[str, Any]) -> dict[str, Any]:
            for key in members.keys() & {"name", "input", "subject"}:
                if isinstance(members[key], str):
                    members[key] = self.named(members[key])
            return members

        return json.loads(text, object_hook=renamed)

    def named(self, message: str) -> str:
        """Calls each piped input by its Python type, where the program knows only a path."""
        for feeder in sorted(self._feeders, key=lambda feeder: -len(feeder.path)):
            message = message.replace(feeder.path, repr(feeder.feed))
        return message


class _Feeder:
    """A pipe to the program, and the thread that fills it."""

    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self.failure: BaseException | None = None
        reader, writer = os.pipe()
        self.reader, self._writer = os.fdopen(reader, "rb"), os.fdopen(writer, "wb")
        self.path = f"/dev/fd/{reader}"
        _widen(self._writer)

    def start(self, process: "subprocess.Popen[bytes]") -> None:
        threading.Thread(target=self._fill, args=[process], name="tenon feeder", daemon=True).start()

    def _fill(self, process: "subprocess.Popen[bytes]") -> None:
        with suppress(BrokenPipeError), self._writer:
            try:
                self.feed.write_to(self._writer)
            except BrokenPipeError:
                pass  # The program has failed, and says why; or it needs no more rows.
            except BaseException as failure:
                # The pipe stays open until the program is gone, or it might take the rows so far for all of them.
                self.failure = failure
                process.terminate()
                process.wait()


def _widen(pipe: IO[bytes]) -> None:
    """A wide pipe lets both processes work for longer at a time. The kernel may refuse it, which costs only speed."""
    with suppress(PermissionError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
