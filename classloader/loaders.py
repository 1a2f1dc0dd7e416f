"""The ready-made loaders. They override no hook, so loading through them never enters Python."""

lazy from collections.abc import Iterable
lazy from types import EllipsisType
lazy from typing import Self

from ._classpath import expand
from ._core import Class, ClassLoader, counterpart
from ._vm import current_vm, strings
lazy from ._classpath import ClassPath

__all__ = ["ChildFirstClassLoader", "URLClassLoader", "forName"]


class URLClassLoader(ClassLoader):
    """Asks its parent, then searches `classpath`.

    An omitted parent is the current VM's app loader, and None is its boot loader.
    """

    def __init__(
        self,
        classpath: ClassPath = None,
        parent: ClassLoader | EllipsisType | None = ...,
        *,
        name: str | None = None,
    ) -> None:
        entries = expand(classpath)
        super().__init__(current_vm().app if parent is ... else parent, name=name)
        self._add_entries(entries)

    def addURL(self, path: ClassPath) -> None:
        """Appends to the class path."""
        self._add_entries(expand(path))

    def close(self) -> None:
        """Closes this loader's jars. The classes it has loaded stay usable, and it finds no new ones."""
        self._close_sources()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class ChildFirstClassLoader(URLClassLoader):
    """Searches `classpath`, then asks its parent, as a servlet container's loaders do.

    The JDK's classes, and the packages in `parent_first` with their subpackages, come from the parent.
    """

    _child_first = True

    def __init__(
        self,
        classpath: ClassPath = None,
        parent: ClassLoader | EllipsisType | None = ...,
        *,
        name: str | None = None,
        parent_first: str | Iterable[str] = (),
    ) -> None:
        packages = [str.replace(package, "/", ".").rstrip(".*") for package in strings(parent_first)]
        super().__init__(classpath, parent, name=name)
        self._set_parent_first(packages)


def forName(name: str, initialize: bool = True, loader: ClassLoader | EllipsisType | None = ...) -> Class:
    """As `Class.forName`, array names included."""
    if isinstance(counterpart(initialize), ClassLoader):
        raise TypeError("forName's second argument is `initialize`: pass the loader third, or as loader=")
    if loader is ...:
        loader = current_vm().app
    elif loader is None:
        loader = current_vm().boot
    elif not isinstance(loader := counterpart(loader), ClassLoader):
        raise TypeError(f"loader must be a ClassLoader or None, not {type(loader).__name__}")
    cls = loader._for_name(name)
    if initialize:
        cls.initialize()
    return cls
