"""The elements of a DEX path: how they are opened, and handed to the core."""

import os
from itertools import count
lazy from collections.abc import Iterable
lazy from typing import Any

from .._classpath import flatten, skip, warn
from .._core import ClassLoader
from .dex import DexFile, open_files, parse
lazy from .._classpath import ClassPath, StrPath
lazy from .._core import Class

# The values of DexRole, in csrc/loader/dex_path.h.
BOOT, PARENT_FIRST, DELEGATE_LAST, DELEGATE_LAST_ISOLATED = range(1, 5)

_cookies = count(1)


class MultiDexFile:
    """The DEX files of one archive, or of one list of buffers, which Android's DexFile treats as one."""

    def __init__(self, files: Iterable[DexFile]) -> None:
        self.files = tuple(files)
        self.location = self.files[0].location

    @property
    def names(self) -> list[str]:
        """The binary names of the classes of all its DEX files."""
        return [name for file in self.files for name in file.names]

    @property
    def classes(self) -> list[Any]:
        """The classes of all its DEX files."""
        return [cls for file in self.files for cls in file.classes]

    def loadClassBinaryName(
        self, name: str, loader: ClassLoader, suppressed: list[BaseException] | None = None
    ) -> Class | None:
        """As `DexFile.loadClassBinaryName`, on the first file that has the class."""
        file = next((file for file in self.files if file.find(name) is not None), self.files[0])
        return loader._define_from_dex(file, name, suppressed)

    def __repr__(self) -> str:
        return f"<MultiDexFile {self.location!r}, {len(self.files)} files>"


class Element:
    """One entry of a DEX path: open DEX files, the archive or directory that holds its resources, or both."""

    def __init__(self, dexFile: DexFile | MultiDexFile | None, path: StrPath | None = None) -> None:
        if not isinstance(dexFile, DexFile | MultiDexFile) and (dexFile is not None or path is None):
            raise TypeError(f"an Element needs a DexFile or a path, not {type(dexFile).__name__}")
        self._dex = dexFile
        self._path = None if path is None else os.path.abspath(path)
        self._name = self._path or (dexFile.location if dexFile is not None else "")

    @property
    def dexFile(self) -> DexFile | MultiDexFile | None:
        """None for an element that has resources only."""
        return self._dex

    @property
    def path(self) -> str | None:
        """None for an element that has no resources."""
        return self._path

    @property
    def files(self) -> tuple[DexFile, ...]:
        """Its DEX files, in the order in which they are searched."""
        if isinstance(self._dex, MultiDexFile):
            return self._dex.files
        return () if self._dex is None else (self._dex,)

    def __str__(self) -> str:
        """The element as Android prints it."""
        kind = "dex file" if self.path is None else "directory" if os.path.isdir(self.path) else "zip file"
        return f'{kind} "{self._name}"'

    toString = __str__

    def __repr__(self) -> str:
        return f"<Element {self}>"


def _element(files: list[DexFile], path: str | None) -> Element:
    return Element(MultiDexFile(files) if len(files) > 1 else files[0] if files else None, path)


def _resources(file: str) -> str | None:
    return None if file.endswith(".dex") else file


def split(path: ClassPath) -> list[str]:
    """The absolute paths in `path`. As on Android, an empty one is none and nothing is a wildcard."""
    if isinstance(path, str) and not os.path.exists(path):
        path = [part for part in path.split(os.pathsep) if part]
    entries = list(flatten(path))
    if not all(isinstance(entry, str) for entry in entries):
        raise TypeError("a DEX path takes paths, not a mapping: InMemoryDexClassLoader takes bytes")
    return list(map(str, entries))


def open_elements(path: ClassPath, failures: list[OSError]) -> list[Element]:
    """DexPathList.makeDexElements. What cannot be opened is a warning, and is added to `failures`."""
    elements = []
    for entry in split(path):
        if os.path.isdir(entry):
            elements.append(Element(None, entry))
        elif not os.path.isfile(entry):
            skip(entry, "No such file or directory")
        else:
            files, error = open_files(entry)
            if error is not None and files:
                warn(f"skipped the later DEX files of {entry}: {error}")
            elif error is not None:
                failures.append(error)
                skip(entry, error)
            if files or not entry.endswith(".dex"):
                elements.append(_element(files, _resources(entry)))
    return elements


def open_strictly(path: ClassPath) -> list[Element]:
    """The same, but whatever cannot be opened is an OSError."""
    elements = []
    for entry in split(path):
        is_directory = os.path.isdir(entry)
        elements.append(Element(None, entry) if is_directory else _element(parse(entry), _resources(entry)))
    return elements


def memory_elements(buffers: Iterable[Any], failures: list[OSError]) -> list[Element]:
    """One element for all the buffers; none if any of them is bad."""
    files: list[DexFile] = []
    cookies = []
    for buffer in buffers:
        if buffer is None:
            raise TypeError("dexFiles contains a null Buffer!")
        cookies.append(next(_cookies))
        opened, error = open_files(bytes(memoryview(buffer)), f"Anonymous-DexFile@{cookies[-1]}")
        if error is not None:
            failures.append(error)
            warn(f"skipped the DEX files in memory: {error}")
            return []
        files += opened
    if not files:
        return []
    element = _element(files, None)
    element._name = f"InMemoryDexFile[cookie={[0, *cookies]}]"
    return [element]


def install(
    loader: ClassLoader, role: int, elements: list[Element], text: str, failures: list[OSError]
) -> None:
    """Makes `elements` what the core searches for `loader`. `text` is how its errors describe them."""
    loader._set_dex_elements(
        role,
        tuple(file for element in elements for file in element.files),
        os.fsencode(text),
        b"".join(os.fsencode(element.path) + b"\0" for element in elements if element.path),
        b"".join(os.fsencode(str(failure)) + b"\0" for failure in failures),
    )
