"""The `%%java` cell magic."""

import argparse
import keyword
import shlex
from typing import Any, NoReturn

lazy from IPython.core.error import UsageError

from ._errors import CompileError
from ._javac import compile
from ._text import printable


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage()}")


class JavaMagic:
    """%%java [VARIABLE] [-cp CLASSPATH]... [--release N]

    Compiles the cell with javac, and stores {name: bytes} in VARIABLE (default: classes). The cell can use
    the classes of cells that were run before it. CLASSPATH is a class path, or a variable that holds one.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._compiled: dict[str, bytes] = {}

    def __call__(self, line: str, cell: str) -> None:
        parser = _Parser("%%java", add_help=False)
        parser.add_argument("variable", nargs="?", default="classes")
        parser.add_argument("-cp", action="append", default=[])
        parser.add_argument("--release")
        try:
            arguments = parser.parse_args(shlex.split(line))
        except ValueError as error:
            parser.error(str(error))
        if not arguments.variable.isidentifier() or keyword.iskeyword(arguments.variable):
            parser.error(f"{arguments.variable!r} is not a Python variable's name")
        classpath = [self._namespace.get(entry, entry) for entry in arguments.cp]
        try:
            # The line break stands for the magic's own line, so that javac's numbers are the cell's.
            classes = compile(f"\n{cell}", classpath=[classpath, self._compiled], release=arguments.release)
        except CompileError as error:
            raise UsageError(f"javac refused this cell:\n{error}") from None
        self._compiled.update(classes)
        self._namespace[arguments.variable] = classes
        print(f"{arguments.variable}: {printable(', '.join(classes))}")


def load_ipython_extension(shell: Any) -> None:
    """Adds the `%%java` cell magic. IPython calls this for `%load_ext classloader`."""
    shell.register_magic_function(JavaMagic(shell.user_ns), "cell", "java")
