"""Plain results. The C extension makes them by name, with positional arguments."""

import os

from ._text import columns, printable
lazy from ._core import Class, Field, Method
lazy from ._html import table


class Record:
    """Compares and prints by its attributes, as a dataclass does, without that module's import time."""

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"{type(self).__name__}({fields})"


class Resource(Record):
    """A file that a loader found. `source` names the jar or directory that holds it."""

    def __init__(
        self, data: bytes | bytearray | memoryview, source: str | os.PathLike[str] | None = None
    ) -> None:
        self._data = data if isinstance(data, bytes) else bytes(memoryview(data))
        self.source = os.fspath(source) if isinstance(source, os.PathLike) else source

    def read(self) -> bytes:
        """The whole contents, at every call."""
        return self._data

    def __repr__(self) -> str:
        origin = f" from {self.source}" if self.source else ""
        return printable(f"<Resource of {len(self._data):,} bytes{origin}>")


class LoadResult(Record):
    """What `load_all` did. Each name is in `classes` or in `errors`, in class-path order."""

    def __init__(self, classes: dict[str, Class], errors: dict[str, Exception]) -> None:
        self.classes = classes
        self.errors = errors

    def __repr__(self) -> str:
        return f"<LoadResult: {len(self.classes):,} classes, {len(self.errors):,} errors>"


class Reference(Record):
    """One use of a symbolic reference, with what it resolves to or the reason it does not.

    `kind` is an opcode's name, "catch", "extends", "implements" or "bootstrap". `class_name`, `name` and
    `descriptor` are what is referred to; `method` and `offset` are where.
    """

    def __init__(
        self,
        kind: str,
        class_name: str,
        name: str | None,
        descriptor: str | None,
        method: str | None,
        offset: int | None,
        target: Class | Field | Method | None,
        error: Exception | None,
    ) -> None:
        self.kind = kind
        self.class_name = class_name
        self.name = name
        self.descriptor = descriptor
        self.method = method
        self.offset = offset
        self.target = target
        self.error = error

    def __str__(self) -> str:
        member = f"{self.name}:{self.descriptor}" if self.name else self.descriptor
        return f"{self.kind} {'.'.join(filter(None, [self.class_name, member]))}"


class Stats(dict[str, int | float]):
    """A VM's counts, and its times in seconds, by key or by attribute."""

    def __getattr__(self, name: str) -> int | float:
        if name not in self:
            raise AttributeError(f"no statistic is called {name!r}; there are {', '.join(self)}")
        return self[name]

    def _rows(self) -> list[tuple[str, str]]:
        def shown(name: str, value: float) -> str:
            if name.endswith("_time"):
                return f"{value * 1000:,.1f} ms"
            return f"{value:,} bytes" if name.startswith("heap_") else f"{value:,}"

        return [(name, shown(name, value)) for name, value in self.items()]

    def __repr__(self) -> str:
        return columns(self._rows(), "<>")

    def _repr_html_(self) -> str:
        return table((), self._rows(), "<>")
