"""The Python side of running Java code: a VM's limits, stubs, and loaders as Java has them."""

import os

from ._core import Class, ClassLoader, Method, counterpart

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from ._classpath import StrPath
    from ._vm import VM

_SHIFTS = {"k": 10, "m": 20, "g": 30}
_LONGEST_TIMEOUT = 1e9
_BRIDGE, _ABSTRACT = 0x40, 0x400


def runtime_options(
    properties: Mapping[str, str] | None,
    max_heap: int | str,
    max_stack: int | str,
    timeout: float | None,
    allow_read: StrPath | Iterable[StrPath],
) -> tuple[list[str], int, int, int, list[str]]:
    """The options as the core takes them: names and values in turn, bytes, nanoseconds and absolute paths."""
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout must be a positive number of seconds or None, not {timeout!r}")
    paths = [allow_read] if isinstance(allow_read, str | os.PathLike) else allow_read
    return (
        [text for pair in dict(properties or {}).items() for text in pair],
        _size("max_heap", max_heap, "1m", "4000m"),
        _size("max_stack", max_stack, "16k", "1g"),
        0 if timeout is None else max(1, int(min(timeout, _LONGEST_TIMEOUT) * 1e9)),
        [os.path.abspath(os.path.expanduser(path)) for path in paths],
    )


def _bytes(size: int | str) -> int | None:
    if not isinstance(size, str):
        return size if isinstance(size, int) else None
    shift = _SHIFTS.get(size[-1:].lower(), 0)
    digits = size[:-1] if shift else size
    return int(digits) << shift if digits.isdecimal() else None


def _size(name: str, given: int | str, least: str, most: str) -> int:
    size = _bytes(given)
    if size is None or not (_bytes(least) or 0) <= size <= (_bytes(most) or 0):
        raise ValueError(
            f"{name} must be a size from {least!r} to {most!r}, in bytes or as text, not {given!r}"
        )
    return size


def methods_to_stub(vm: VM, given: str | Class, method: str) -> list[Method]:
    """The methods that `VM.stub` is asked to replace."""
    given = counterpart(given)
    if isinstance(given, Class):
        classes = [given]
    else:
        loaded = dict.fromkeys(loader.findLoadedClass(given) for loader in vm.loaders)
        classes = [cls for cls in loaded if cls is not None] or [vm.app.loadClass(given)]
    name, parenthesis, rest = method.partition("(")
    if name.startswith("<"):
        raise ValueError(f"{name} is an initializer, which cannot be stubbed")
    found = []
    for cls in classes:
        if parenthesis:
            found.append(cls.method(name, parenthesis + rest))
        else:
            overloads = [each for each in cls.methods if each.name == name and not each.flags & _BRIDGE]
            found += overloads or [cls.method(name)]
    for each in found:
        if each.flags & _ABSTRACT:
            raise ValueError(f"{each.owner.name}.{name} is abstract: stub it in a class that implements it")
    return found


class AsContext:
    """Makes a loader the calling thread's context class loader, for a `with` block."""

    def __init__(self, loader: ClassLoader) -> None:
        self._loader = loader
        self._outer: list[tuple[Any, Any]] = []

    def __enter__(self) -> ClassLoader:
        thread = self._loader.vm.boot.loadClass("java.lang.Thread").static.currentThread()
        outer = thread.getContextClassLoader()
        thread.setContextClassLoader(self._loader)
        self._outer.append((thread, outer))
        return self._loader

    def __exit__(self, *exception: object) -> None:
        thread, outer = self._outer.pop()
        if not self._loader.vm.closed:
            thread.setContextClassLoader(outer)
