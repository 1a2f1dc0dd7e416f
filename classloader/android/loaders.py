"""The loaders of dalvik.system. They override no hook, so loading through them never enters Python."""

import os
lazy from collections.abc import Iterable
lazy from typing import Any, NoReturn

from .._core import ClassLoader
from .._errors import UnsupportedOperationException
from .elements import DELEGATE_LAST, DELEGATE_LAST_ISOLATED, PARENT_FIRST, memory_elements
from .path_list import DexPathList
lazy from .._classpath import ClassPath, StrPath
lazy from .dex import DexFile


class BaseDexClassLoader(ClassLoader):
    """Asks its parent, then searches `pathList.dexElements` in order.

    A parent of None is the current VM's boot loader, and an omitted one is its app loader.
    `optimizedDirectory` has no effect, as on Android 8 and later.
    """

    _role = PARENT_FIRST

    def __init__(
        self,
        dexPath: ClassPath,
        optimizedDirectory: StrPath | None = None,
        librarySearchPath: ClassPath = None,
        parent: Any = ...,
        *,
        name: str | None = None,
    ) -> None:
        if isinstance(optimizedDirectory, ClassLoader):
            raise TypeError("the parent is the fourth argument: (dexPath, None, None, parent)")
        super().__init__(*(() if parent is ... else (parent,)), name=name)
        #: Every file that has been among the elements.
        self._opened: dict[DexFile, None] = {}
        self.pathList = DexPathList(self, dexPath, librarySearchPath, optimizedDirectory)

    @property
    def pathList(self) -> DexPathList:
        """The elements and native library directories that this loader searches."""
        return self._path_list

    @pathList.setter
    def pathList(self, pathList: DexPathList) -> None:
        if not isinstance(pathList, DexPathList) or pathList.definingContext is not self:
            raise ValueError("pathList must be a DexPathList whose definingContext is this loader")
        self._path_list = pathList
        pathList._install()

    @property
    def classpath(self) -> list[str]:
        """The name of each element, in search order."""
        return [element._name for element in self.pathList.dexElements]

    def addDexPath(self, dexPath: ClassPath) -> None:
        """Opens more files, and appends them."""
        self.pathList.addDexPath(dexPath)

    def addNativePath(self, libPaths: ClassPath) -> None:
        """Adds directories to search for native libraries."""
        self.pathList.addNativePath(libPaths)

    def findLibrary(self, name: str) -> str | None:
        """The path of lib<name>.so, or None. The parent is not asked."""
        return self.pathList.findLibrary(name)

    def defineClass(self, *args: object, **keywords: object) -> NoReturn:
        """Refuses, as Android does: it defines classes from DEX only."""
        error = UnsupportedOperationException("can't load this type of class file")
        error.add_note("Android defines classes from DEX only: InMemoryDexClassLoader takes its bytes.")
        raise error

    def _replicated(self, original: BaseDexClassLoader) -> None:
        """Finishes the copy that `check` makes. A class that a later edit hides stays, as in `original`."""
        self.pathList._install()
        present = [file for element in self.pathList.dexElements for file in element.files]
        if present != list(self._opened):
            self._keep_classes_of(original)

    def _keep_classes_of(self, original: BaseDexClassLoader) -> None:
        files = {file.location: file for file in reversed(self._opened)}
        for name, cls in original.classes.items():
            if cls.source in files:
                self._define_from_dex(files[cls.source], name, None)

    def __str__(self) -> str:
        """The loader as Android prints it."""
        kind = type(self)
        package = "dalvik.system." if kind.__module__ == __name__ else ""
        return f"{package}{kind.__name__}[{self.pathList}]"

    toString = __str__


def _library_path_and_parent(second: Any, parent: Any) -> tuple[Any, Any]:
    """Android's constructors take the parent last, with or without a library path before it."""
    if parent is ... and (second is None or second is ... or isinstance(second, ClassLoader)):
        return None, second
    return None if second is ... else second, parent


class PathClassLoader(BaseDexClassLoader):
    """An application's loader: PathClassLoader(dexPath, [librarySearchPath,] parent)."""

    def __init__(
        self, dexPath: ClassPath, librarySearchPath: Any = ..., parent: Any = ..., *, name: str | None = None
    ) -> None:
        super().__init__(dexPath, None, *_library_path_and_parent(librarySearchPath, parent), name=name)


class DexClassLoader(BaseDexClassLoader):
    """For plugins and patches: DexClassLoader(dexPath, optimizedDirectory, librarySearchPath, parent)."""


class InMemoryDexClassLoader(BaseDexClassLoader):
    """InMemoryDexClassLoader(dexBuffers, [librarySearchPath,] parent), of one DEX file's bytes or a list."""

    def __init__(
        self,
        dexBuffers: bytes | bytearray | memoryview | Iterable[bytes | bytearray | memoryview],
        librarySearchPath: Any = ...,
        parent: Any = ...,
        *,
        name: str | None = None,
    ) -> None:
        if dexBuffers is None:
            raise TypeError("dexFiles == null")
        if isinstance(dexBuffers, str | os.PathLike):
            raise TypeError("InMemoryDexClassLoader takes bytes: PathClassLoader takes a path")
        buffers = [dexBuffers] if isinstance(dexBuffers, bytes | bytearray | memoryview) else dexBuffers
        failures: list[OSError] = []
        elements = memory_elements(buffers, failures)
        super().__init__([], None, *_library_path_and_parent(librarySearchPath, parent), name=name)
        self.pathList.dexElementsSuppressedExceptions += failures
        self.pathList.dexElements = elements


class DelegateLastClassLoader(PathClassLoader):
    """Asks the boot loader, searches its own elements, and asks its parent last.

    Without `delegateResourceLoading` the parent is not asked for resources.
    """

    def __init__(
        self,
        dexPath: ClassPath,
        librarySearchPath: Any = ...,
        parent: Any = ...,
        delegateResourceLoading: bool = True,
        *,
        name: str | None = None,
    ) -> None:
        self._role = DELEGATE_LAST if delegateResourceLoading else DELEGATE_LAST_ISOLATED
        super().__init__(dexPath, librarySearchPath, parent, name=name)
