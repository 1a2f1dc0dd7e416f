"""The Python side of running Java code: stubs, and the context class loader."""

lazy from typing import Any

from ._core import Class, ClassLoader, Method, counterpart
lazy from ._vm import VM

_BRIDGE, _ABSTRACT = 0x40, 0x400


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
