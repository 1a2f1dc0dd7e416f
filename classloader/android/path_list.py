"""DexPathList. Each change to it is handed to the core, which does the searching."""

import os
from copy import copy
lazy from collections.abc import Callable, Iterable
lazy from typing import Any
lazy from zipfile import ZIP_STORED, BadZipFile, ZipFile

from .._core import Class, ClassLoader
from .elements import Element, install, open_elements, split
lazy from .._classpath import ClassPath, StrPath


class Elements(list[Element]):
    """A list that tells its DexPathList of each change. A copy or a slice of it is a plain list."""

    def __init__(self, elements: Iterable[Element], changed: Callable[[], None]) -> None:
        super().__init__(elements)
        self._changed = changed

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return list, (list(self),)


def _reporting(name: str) -> Callable[..., Any]:
    def change(self: Elements, *args: Any, **keywords: Any) -> Any:
        before = list(self)
        try:
            result = getattr(list, name)(self, *args, **keywords)
            self._changed()
        except BaseException:
            list.__setitem__(self, slice(None), before)
            raise
        return result

    return change


for _name in ("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"):
    setattr(Elements, _name, _reporting(_name))
for _name in ("__delitem__", "__iadd__", "__imul__", "__setitem__"):
    setattr(Elements, _name, _reporting(_name))


class DexPathList:
    """A loader's DEX files, resources and native libraries.

    One that is made by hand is searched once it is assigned to its loader's `pathList`.
    `optimizedDirectory` has no effect, as on Android 8 and later.
    """

    def __init__(
        self,
        definingContext: ClassLoader,
        dexPath: ClassPath,
        librarySearchPath: ClassPath = None,
        optimizedDirectory: StrPath | None = None,
    ) -> None:
        if not isinstance(definingContext, ClassLoader):
            raise TypeError(f"definingContext must be a ClassLoader, not {type(definingContext).__name__}")
        if dexPath is None:
            raise TypeError("dexPath == null")
        self.definingContext = definingContext
        self._libraries = split(librarySearchPath)
        #: Why entries could not be opened. Each ClassNotFoundException has them in its `suppressed`.
        self.dexElementsSuppressedExceptions: list[OSError] = []
        self._elements = Elements(open_elements(dexPath, self.dexElementsSuppressedExceptions), self._install)

    @property
    def dexElements(self) -> list[Element]:
        """The elements in search order. Changing the list, or assigning another, takes effect at once."""
        return self._elements

    @dexElements.setter
    def dexElements(self, elements: Iterable[Element]) -> None:
        self._elements[:] = list(elements)

    @property
    def nativeLibraryDirectories(self) -> list[str]:
        """The app's own directories of native libraries, in search order."""
        return list(self._libraries)

    def addDexPath(self, dexPath: ClassPath, optimizedDirectory: StrPath | None = None) -> None:
        """Opens more files, and appends them."""
        self._elements.extend(open_elements(dexPath, self.dexElementsSuppressedExceptions))

    def addNativePath(self, libPaths: ClassPath) -> None:
        """Appends the directories that are not there yet."""
        self._libraries = list(dict.fromkeys([*self._libraries, *split(libPaths)]))
        self._install()

    def findClass(self, name: str, suppressed: list[BaseException] | None = None) -> Class | None:
        """Defines the class from the first element that has it."""
        for element in self._elements:
            if element.dexFile is not None and (
                cls := element.dexFile.loadClassBinaryName(name, self.definingContext, suppressed)
            ):
                return cls
        if suppressed is not None:
            suppressed += self.dexElementsSuppressedExceptions
        return None

    def findLibrary(self, libraryName: str) -> str | None:
        """The path of lib<libraryName>.so. In an archive ("app.apk!/lib/x86") it must be uncompressed."""
        for directory in self._library_path():
            path = f"{directory}/lib{libraryName}.so"
            if _is_stored(path) if "!/" in path else os.path.isfile(path) and os.access(path, os.R_OK):
                return path
        return None

    def _library_path(self) -> list[str]:
        system = split(getattr(self.definingContext.vm, "_library_path", None))
        return [*self._libraries, *filter(os.path.isdir, system)]

    def _install(self) -> None:
        for element in self._elements:
            if not isinstance(element, Element):
                raise TypeError(f"dexElements holds Elements, not {type(element).__name__}")
        loader: Any = self.definingContext
        if getattr(loader, "_path_list", None) is self:
            install(loader, loader._role, self._elements, str(self), self.dexElementsSuppressedExceptions)
            loader._opened.update(dict.fromkeys(file for element in self._elements for file in element.files))

    def _for_replica(self, counterpart: Callable[[Any], Any]) -> DexPathList:
        """A list of the same elements, for the copy of its loader that `check` makes."""
        replica = copy(self)
        replica.definingContext = counterpart(self.definingContext)
        replica.dexElementsSuppressedExceptions = list(self.dexElementsSuppressedExceptions)
        replica._elements = Elements(self._elements, replica._install)
        return replica

    def __str__(self) -> str:
        """The list as Android prints it in a ClassNotFoundException."""
        elements, libraries = ", ".join(map(str, self._elements)), ", ".join(self._library_path())
        return f"DexPathList[[{elements}],nativeLibraryDirectories=[{libraries}]]"

    __repr__ = toString = __str__


def _is_stored(path: str) -> bool:
    archive, _, member = path.partition("!/")
    try:
        with ZipFile(archive) as opened:
            return opened.getinfo(member).compress_type == ZIP_STORED
    except OSError, BadZipFile, KeyError, ValueError, NotImplementedError:
        return False
