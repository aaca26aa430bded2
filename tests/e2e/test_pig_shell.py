"""The shell, through a pipe and on a terminal."""

import os
import pty
import select
import time

import pytest
from conftest import PROGRAM


def test_an_error_ends_only_its_statement(tenon):
    tenon.write("in", "1\n2\n")
    text = """%declare least 1
        A = LOAD 'in'
            AS (k:int);
        A = FILTER A BY nothing > 1; DESCRIBE A
        B = FOREACH A GENRATE k;
        B = FOREACH A {
            /* two
               lines */ twice = k * 2;
            GENERATE twice + $least;
        }
        DUMP B
        quit
        DUMP A"""
    result = tenon("-x", "local", stdin=text, status=2)
    assert result.lines == ["A: {k: int}", "(3)", "(5)"]
    assert [line.split(":")[1] for line in result.err.splitlines() if "error:" in line] == ["4", "5"]


def test_an_import_that_fails_is_read_again(tenon):
    tenon.write("m.pig", "DEFINE m() RETURNS void { } GENRATE;")
    result = tenon("-x", "local", stdin="IMPORT 'm.pig';\nIMPORT 'm.pig';\n", status=2)
    errors = [line for line in result.err.splitlines() if "error:" in line]
    assert len(errors) == 2 and errors[0] == errors[1]


class Terminal:
    def __init__(self, folder):
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            os.chdir(folder)
            os.execve(PROGRAM, [PROGRAM], {**os.environ, "HOME": str(folder), "TERM": "xterm"})
        self.seen = ""
        self.expect("tenon> ")

    def expect(self, text):
        while text not in self.seen:
            assert select.select([self.descriptor], [], [], 60)[0], self.seen
            self.seen += os.read(self.descriptor, 65536).decode(errors="replace")
        self.seen = self.seen.split(text, 1)[1]

    def type(self, keys, *replies):
        # libedit shows its prompt just before it takes over the terminal and waits.
        while open(f"/proc/{self.pid}/stat").read().split()[2] != "S":
            time.sleep(0.01)
        os.write(self.descriptor, keys.encode())
        for reply in replies:
            self.expect(reply)

    def end(self, keys):
        self.type(keys)
        status = os.waitpid(self.pid, 0)[1]
        os.close(self.descriptor)
        return status


@pytest.fixture
def terminal(tenon):
    tenon.write("in", "".join(f"{n}\n" for n in range(1000)))
    terminal = Terminal(tenon.folder)
    terminal.type("numbers = LOAD 'in'\n", "...> ")
    terminal.type("AS (k:int);\n", "tenon> ")
    return terminal


def test_completion_and_history(tenon, terminal):
    terminal.type("descr\t numb\t\n", "numbers: {k: int}", "tenon> ")
    terminal.type("\x1b[A\n", "numbers: {k: int}", "tenon> ")
    assert terminal.end("\x04") == 0
    again = Terminal(tenon.folder)
    again.type("\x1b[A\n", "no relation 'numbers'", "tenon> ")
    assert again.end("quit\n") == 0


def test_ctrl_c_ends_only_the_statement(terminal):
    terminal.type("half = FILTER\n", "...> ")
    terminal.type("\x03", "tenon> ")
    terminal.type("b = numbers; c = b; d = b; x = CROSS numbers, b, c, d; DUMP x\n", "(0,0,0,0)")
    os.write(terminal.descriptor, b"\x03")
    terminal.expect("interrupted")
    terminal.expect("tenon> ")
    terminal.type("one = LIMIT numbers 1; DUMP one\n", "(0)", "tenon> ")
    assert terminal.end("quit\n") == 0


def test_ctrl_c_at_the_prompt_spares_the_next_statement(terminal):
    terminal.type("one = LIMIT numbers 1;\n", "tenon> ")
    for _ in range(200):
        terminal.type("\x03", "tenon> ")
        terminal.type("DUMP one\n", "(0)", "tenon> ")
    assert terminal.end("quit\n") == 0


def test_ctrl_c_in_a_history_search_keeps_the_shell(terminal):
    terminal.type("\x12num", "numbers")
    terminal.type("\x03", "\ntenon> ")
    terminal.type("DESCRIBE numbers\n", "numbers: {k: int}", "tenon> ")
    assert terminal.end("\x04") == 0
