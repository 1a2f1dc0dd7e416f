"""DEX files, opened with ART's checks and read without a VM."""

import os
lazy from typing import Any

from .. import _core
from .._core import DexClass, DexField, DexMethod
lazy from ..disassembly import render_dex

type Source = str | os.PathLike[str] | bytes | bytearray | memoryview


__all__ = ["DexClass", "DexField", "DexFile", "DexMethod", "disassemble", "open_files", "parse"]


class DexFile(_core.DexFile):
    """One DEX file. `parse` makes them."""

    def getName(self) -> str:
        """The file's location."""
        return self.location

    def entries(self) -> list[str]:
        """The binary names of the classes that it defines."""
        return self.names

    def loadClassBinaryName(
        self, name: str, loader: Any, suppressed: list[BaseException] | None = None
    ) -> Any:
        """Defines a class of this file in `loader`. If it cannot: None, with any reason in `suppressed`."""
        return loader._define_from_dex(self, name, suppressed)

    def __repr__(self) -> str:
        return f"<DexFile {self.location!r}>"


def open_files(source: Source, location: str | None = None) -> tuple[list[DexFile], OSError | None]:
    """The files before the first that ART refuses, and the error for that one. `location` names bytes."""
    if isinstance(source, bytes | bytearray | memoryview):
        origin = "memory"
        files, reason = DexFile._open(os.fsencode(location or "Anonymous-DexFile"), source)
    else:
        origin = f"{os.fspath(source)} because"
        files, reason = DexFile._open(os.fsencode(source))
    return files, None if reason is None else OSError(f"Failed to open dex files from {origin}: {reason}")


def parse(source: Source) -> list[DexFile]:
    """The DEX files of a `.dex`, `.apk` or `.jar`, given by path or as bytes, in ART's order.

    Raises OSError if ART would refuse any of them.
    """
    files, error = open_files(source)
    if error:
        raise error
    return files


def disassemble(dex_class: DexClass) -> str:
    """The class's declaration, members and code. Nothing in it can command a terminal."""
    return render_dex(dex_class)
