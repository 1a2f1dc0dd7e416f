"""The `%%java` cell magic."""

from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

from ._errors import CompileError
from ._javac import compile
from ._text import printable


@magics_class
class JavaMagics(Magics):
    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._namespace: dict[str, Any] = shell.user_ns
        self._compiled: dict[str, bytes] = {}

    @magic_arguments()
    @argument("variable", nargs="?", default="classes", help="receives {name: bytes} (default: classes)")
    @argument("-cp", action="append", default=[], help="a class path, or a variable that holds one")
    @argument("--release", help="the Java release to compile for")
    @cell_magic
    def java(self, line: str, cell: str) -> None:
        """Compiles the cell with javac. It can use the classes of the cells that were run before it."""
        arguments = parse_argstring(self.java, line)
        if not arguments.variable.isidentifier():
            raise UsageError(f"{arguments.variable!r} is not a Python variable's name")
        classpath = [self._namespace.get(entry, entry.strip("'\"")) for entry in arguments.cp]
        try:
            # The line break stands for the magic's own line, so that javac's numbers are the cell's.
            classes = compile(f"\n{cell}", classpath=[classpath, self._compiled], release=arguments.release)
        except CompileError as error:
            raise UsageError(f"javac refused this cell:\n{error}") from None
        self._compiled.update(classes)
        self._namespace[arguments.variable] = classes
        print(f"{arguments.variable}: {printable(', '.join(classes))}")
