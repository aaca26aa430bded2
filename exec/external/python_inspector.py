"""Lists the functions of a Python file and their schemas, from its syntax alone. It runs none of the file.

The file arrives on standard input. The output is a list of triples, with a NUL after each part:

    name, "fixed", schema    a function with this schema, which is empty if it declares none
    name, "input", ""        one whose schema function returns its argument
    name, "computed", ""     one whose schema only running the file can tell
    name, "other", ""        a name that is assigned or imported, and may be a function; "*" stands for any
    line, "python2", why     the file is Python 2
    line, "invalid", why     it is no Python at all
"""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterator

# What Python 2 allowed, as it looks on the line that Python 3 refuses.
PYTHON_2 = rb"""(?x) \b(print|exec)\s+[^\s(=] | \bprint\s*>> | \bexcept\s+[\w.]+\s*, | \bexcept\s*\(.*\)\s*,
    | \braise\s+[\w.]+\s*, | \bur["'] | \b\d+L\b | \b0\d+\b | <> | ` | \blambda\s*\( | \bdef\s.*[(,]\s*\("""


def statements(block: ast.AST) -> Iterator[ast.AST]:
    """Every node that runs in the module's own scope."""
    for node in ast.iter_child_nodes(block):
        yield node
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)):
            yield from statements(node)


class Module:
    def __init__(self, tree: ast.Module) -> None:
        self.bindings: dict[str, list[ast.AST]] = {}
        self.values: dict[ast.AST, ast.expr] = {}  # of the plain assignments, by their targets
        for node in statements(tree):
            if isinstance(node, ast.FunctionDef):
                self.bindings.setdefault(node.name, []).append(node)
            elif isinstance(node, ast.alias):
                self.bindings.setdefault(node.asname or node.name, []).append(node)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.bindings.setdefault(node.id, []).append(node)
            elif isinstance(node, ast.Assign):
                self.values[node.targets[0]] = node.value

    def only_binding(self, name: str | None) -> ast.AST | None:
        nodes = self.bindings.get(name or "", [])
        return nodes[0] if len(nodes) == 1 else None

    def text(self, node: ast.expr | None, depth: int = 0) -> str | None:
        """The value of a string literal, of a name that is only ever given one, or of a sum of those."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return node.value
        if isinstance(node, ast.Name) and depth < 4 and (target := self.only_binding(node.id)):
            return self.text(self.values.get(target), depth + 1)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            left, right = self.text(node.left, depth), self.text(node.right, depth)
            return left + right if left and right else None
        return None

    def returned_schema(self, name: str | None) -> tuple[str, str]:
        function = self.only_binding(name)
        if isinstance(function, ast.FunctionDef) and function.args.args:
            first, *_ = function.body[1 if ast.get_docstring(function) and function.body[1:] else 0 :]
            value = first.value if isinstance(first, ast.Return) else None
            if isinstance(value, ast.Name) and value.id == function.args.args[0].arg:
                return "input", ""
            if schema := self.text(value):
                return "fixed", schema
        return "computed", ""

    def schema(self, function: ast.FunctionDef) -> tuple[str, str]:
        for decorator in function.decorator_list:
            if not isinstance(decorator, ast.Call) or not decorator.args:
                continue
            name = getattr(decorator.func, "id", None) or getattr(decorator.func, "attr", None)
            argument = self.text(decorator.args[0])
            if name == "outputSchema" and argument:
                return "fixed", argument
            if name == "outputSchemaFunction":
                return self.returned_schema(argument)
        return "computed" if function.decorator_list else "fixed", ""

    def describe(self) -> Iterator[tuple[str, str, str]]:
        for name, nodes in self.bindings.items():
            schemas = {self.schema(node) if isinstance(node, ast.FunctionDef) else ("other", "") for node in nodes}
            yield (name, *(schemas.pop() if len(schemas) == 1 else ("computed", "")))


def describe(source: bytes) -> list[tuple[str, str, str]]:
    try:
        return list(Module(ast.parse(source)).describe())
    except SyntaxError as error:
        line = b"".join(source.splitlines()[(error.lineno or 1) - 1 :][:1])
        is_old = isinstance(error, TabError) or re.search(PYTHON_2, line)
        return [(str(error.lineno or 1), "python2" if is_old else "invalid", error.msg)]
    except (ValueError, RecursionError, MemoryError) as error:
        return [("1", "invalid", str(error) or "it nests too deeply")]


if __name__ == "__main__":
    for triple in describe(sys.stdin.buffer.read()):
        for part in triple:
            sys.stdout.buffer.write(part.replace("\0", " ").encode(errors="replace") + b"\0")
