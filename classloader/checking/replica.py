"""Copies a graph of loaders into a scratch VM, so that checking it loads nothing into the original."""

from copy import copy
from types import CellType, FunctionType, MethodType
lazy from typing import Any

from .._classpath import class_file
from .._core import Class, ClassLoader
from .._errors import JavaException
from .._help import ancestry
lazy from .._classpath import StrPath
lazy from .._vm import VM


def replicate(loader: ClassLoader, java_home: StrPath | None) -> ClassLoader:
    """The counterpart of `loader` in a new VM, which the caller closes."""
    replicator = _Replicator(loader.vm, loader.vm._replica(java_home))
    try:
        replica = replicator.loader(loader)
        replicator.finish()
    except BaseException:
        replicator.scratch.close()
        raise
    return replica


class _Replicator:
    """Makes each loader when it is first referred to: as a parent, or by another loader's attribute."""

    def __init__(self, vm: VM, scratch: VM) -> None:
        self.vm, self.scratch = vm, scratch
        self.made: list[tuple[ClassLoader, ClassLoader]] = []
        self.copies: dict[int, Any] = {
            id(vm): scratch,
            id(vm.boot): scratch.boot,
            id(vm.platform): scratch.platform,
        }
        self.originals: list[object] = []  # kept alive, so that no id in `copies` is used again

    def loader(self, original: ClassLoader) -> ClassLoader:
        replica: ClassLoader = self.scratch.boot
        for step in reversed(ancestry(original)):
            if id(step) not in self.copies:
                self.copies[id(step)] = self._make(step, replica)
            replica = self.copies[id(step)]
        return replica

    def _make(self, original: ClassLoader, parent: ClassLoader) -> ClassLoader:
        if original is self.vm.app:
            replica = self.scratch.app
        else:
            replica = ClassLoader.__new__(type(original))
            ClassLoader.__init__(replica, parent)
        for kind, what in original._history:
            if kind == "entry":
                replica._add_entries([what])
            elif kind == "parent_first":
                replica._set_parent_first(what)
            elif kind == "close":
                replica._close_sources()
        self.made.append((original, replica))
        return replica

    def finish(self) -> None:
        """Attributes come before classes, since defining a class can run an override."""
        for original, replica in self.made:  # It grows meanwhile.
            state: Any = object.__getstate__(original)
            attributes, slots = state if isinstance(state, tuple) else (state, None)
            for name, value in {**(attributes or {}), **(slots or {})}.items():
                object.__setattr__(replica, name, self._value(value))
            if replica.name != original.name:
                replica.name = original.name
        for original, replica in self.made:
            if hasattr(type(replica), "_replicated"):
                replica._replicated(original)  # type: ignore[attr-defined]
            for name, data in [what for kind, what in original._history if kind == "define"]:
                _define(replica, name, data, ClassLoader.findLoadedClass(original, name))

    def _is_ours(self, value: object) -> bool:
        return isinstance(value, Class) and value.loader.vm is self.vm

    def _value(self, value: Any) -> Any:
        """An attribute for the replica. Containers are copied, without the original's classes, which a cache
        would hand to the wrong VM. Other objects are shared."""
        if id(value) in self.copies:
            return self.copies[id(value)]
        if isinstance(value, ClassLoader) and value.vm is self.vm:
            return self.loader(value)
        if self._is_ours(value):
            return None
        if hasattr(type(value), "_for_replica"):
            return self.copies.setdefault(id(value), value._for_replica(self._value))
        if isinstance(value, MethodType):
            return MethodType(value.__func__, self._value(value.__self__))
        if type(value) is tuple:
            return tuple(map(self._value, value))
        if isinstance(value, FunctionType) and value.__closure__:
            return self._closure(value, value.__closure__)
        return self._container(value) if isinstance(value, dict | list | set) else value

    def _container(self, original: Any) -> Any:
        replica = self.copies[id(original)] = copy(original)
        self.originals.append(original)
        replica.clear()
        if isinstance(original, dict):
            for key, item in original.items():
                if not self._is_ours(item):
                    replica[self._value(key)] = self._value(item)
        else:
            add = replica.extend if isinstance(original, list) else replica.update
            add([self._value(item) for item in original if not self._is_ours(item)])
        return replica

    def _closure(self, original: FunctionType, cells: tuple[CellType, ...]) -> FunctionType:
        """An override that was assigned to one loader reaches that loader through its closure."""
        fresh = tuple(CellType() for _ in cells)
        replica = FunctionType(original.__code__, original.__globals__, None, original.__defaults__, fresh)
        replica.__kwdefaults__ = original.__kwdefaults__
        self.copies[id(original)] = replica
        for old, new in zip(cells, fresh, strict=True):
            if old != CellType():  # It is not empty.
                new.cell_contents = self._value(old.cell_contents)
        return replica


def _define(replica: ClassLoader, name: str, data: bytes, original: Class | None) -> None:
    if ClassLoader.findLoadedClass(replica, name) is None:
        try:
            ClassLoader.defineClass(replica, name, data, source=original.source if original else None)
        except JavaException:
            # It may fail on another JDK. As a source it fails again where the scan sees it.
            replica._add_entries([{class_file(name): data}])
