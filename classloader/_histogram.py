"""Live objects by class."""

from typing import NamedTuple

from ._text import binary_name, columns, count
lazy from ._html import table

_SHOWN = 25


class ClassCount(NamedTuple):
    """The live instances of one class. Classes of one name in two loaders are counted apart."""

    name: str
    loader: str  # the defining loader's name
    instances: int
    bytes: int
    module: str | None  # with its version, as in "java.base@21"


class Histogram(list[ClassCount]):
    """A row for each class that has instances, most bytes first. `str` has them all, `repr` the first few."""

    @property
    def instances(self) -> int:
        """In all rows."""
        return sum(row.instances for row in self)

    @property
    def bytes(self) -> int:
        """In all rows."""
        return sum(row.bytes for row in self)

    def filter(self, name: str | None = None, *, loader: str | None = None) -> Histogram:
        """The rows of classes with this name, and of loaders with this name."""
        if not isinstance(name, str | None) or not isinstance(loader, str | None):
            raise TypeError("a histogram is filtered by names: pass cls.name or loader.name")
        return Histogram(row for row in self if name in (None, row.name) and loader in (None, row.loader))

    def _table(self, limit: int) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = [("num", "#instances", "#bytes", "loader", "class name (module)")]
        for number, row in enumerate(self[:limit], 1):
            name = f"{row.name} ({row.module})" if row.module else row.name
            rows.append((f"{number}:", f"{row.instances:,}", f"{row.bytes:,}", row.loader, name))
        remark = count(len(self), "class") + (
            f", {len(self) - limit:,} not shown" if len(self) > limit else ""
        )
        return [*rows, ("Total", f"{self.instances:,}", f"{self.bytes:,}", "", remark)]

    def __str__(self) -> str:
        return columns(self._table(len(self)), ">>><<")

    def __repr__(self) -> str:
        return columns(self._table(_SHOWN), ">>><<")

    def _repr_html_(self) -> str:
        head, *rows = self._table(_SHOWN)
        return table(head, rows, ">>><<", [row.bytes for row in self[:_SHOWN]])


def histogram_of(rows: list[list[str]]) -> Histogram:
    counts = (
        ClassCount(binary_name(name), loader, int(instances), int(size), module or None)
        for name, module, loader, instances, size in rows
    )
    return Histogram(sorted(counts, key=lambda row: (-row.bytes, row.name, row.loader)))
