"""The VM as users make it, and which VM is current."""

import os
from _contextvars import ContextVar
from _thread import RLock
lazy from collections.abc import Callable, Iterable, Mapping
lazy from typing import Any, Self

from . import _core
from ._classpath import expand, flatten
from ._errors import ClosedError
lazy from ._classpath import ClassPath, Entry, StrPath
lazy from ._help import Catalog
lazy from ._histogram import Histogram, histogram_of
lazy from ._jdk import find_home
lazy from ._limits import runtime_options
lazy from ._records import Stats
lazy from ._running import methods_to_stub
lazy from ._threads import ThreadDump, dump_of
lazy from ._trace import Trace
lazy from .display import vm_html

_entered: ContextVar[tuple[VM, ...]] = ContextVar("classloader.entered", default=())
_default: VM | None = None
_default_lock = RLock()


class VM(_core.VM):
    """A JDK's class library, the boot, platform and app loaders, and every class loaded through them.

    `java_home` defaults to JAVA_HOME, else to the `java` on PATH. `boot_append`, `ext_dirs`, `add_modules`,
    `add_exports`, `add_opens` and `enable_preview` stand for the options of `java` with those names.
    In a `with` block the VM is the current one, and the block's end closes it.

    Java code sees `properties` as system properties, and may read its class path, the JDK and `allow_read`.
    `max_heap` and `max_stack` are bytes, or text such as "64m". `timeout` bounds each call, in seconds.
    """

    __module__ = "classloader"

    def __init__(
        self,
        classpath: ClassPath = None,
        *,
        java_home: StrPath | None = None,
        boot_append: ClassPath = None,
        ext_dirs: StrPath | Iterable[StrPath] | None = None,
        add_modules: str | Iterable[str] = (),
        add_exports: str | Iterable[str] = (),
        add_opens: str | Iterable[str] = (),
        enable_preview: bool = False,
        properties: Mapping[str, str] | None = None,
        max_heap: int | str = 1 << 30,
        max_stack: int | str = 2 << 20,
        timeout: float | None = None,
        allow_read: StrPath | Iterable[StrPath] = (),
        _collect_every: int = 0,
        _jdk_linkers: bool = False,
    ) -> None:
        home = find_home(java_home)
        entries = expand(classpath)
        #: What a replica of this VM is made with, after its home and its class path.
        self._options = (
            expand(boot_append),
            None if ext_dirs is None else _directories(ext_dirs),
            strings(add_modules),
            strings(add_exports),
            strings(add_opens),
            bool(enable_preview),
            (
                *runtime_options(properties, max_heap, max_stack, timeout, allow_read),
                _collect_every,
                _jdk_linkers,
            ),
        )
        self._start(home, entries)

    def _start(self, home: str, entries: list[Entry]) -> None:
        super().__init__(home, entries, *self._options)
        self._java_home = home
        self._traces: list[Trace] = []
        self._catalogs: dict[int, Catalog] = {}

    def _blank(self) -> VM:
        return VM.__new__(VM)

    def _replica(self, java_home: StrPath | None) -> VM:
        """A VM with the same options and an empty class path, perhaps on another JDK."""
        replica = self._blank()
        replica._options = self._options
        replica._start(self.java_home if java_home is None else find_home(java_home), [])
        return replica

    @property
    def java_home(self) -> str:
        """The JDK or JRE whose class library this VM uses."""
        return self._java_home

    @property
    def stats(self) -> Stats:
        """Counts and times so far."""
        return Stats(self._stats())

    def histogram(self) -> Histogram:
        """Collects as `gc()` does, then counts the live objects of each class, as `jmap -histo:live` does."""
        self.gc()
        return histogram_of(self._histogram())

    def threads(self) -> ThreadDump:
        """Each Java thread's state, frames and locks, and any deadlocks, as `jstack` gives them."""
        return dump_of(self._threads())

    @property
    def refused_reads(self) -> list[str]:
        """The first 20 paths that exist, and that Java code was not allowed to see or read."""
        return os.fsdecode(_core.refused_reads(self)).split("\0")[:-1]

    def trace(self) -> Trace:
        """Records what happens to classes from now until the end of the `with` block."""
        return Trace(self)

    def stub(self, class_name: str | _core.Class, method: str, function: Callable[..., object]) -> None:
        """Has `function` stand in for a Java or native method. An instance method passes its object first.

        A name means each loaded class of that name, else the app loader's. `method` is a name, for all of
        its overloads, or a name followed by a descriptor.
        """
        if not callable(function):
            raise TypeError(f"a stub must be callable, not {type(function).__name__}")
        for each in methods_to_stub(self, class_name, method):
            self._stub(each, function)

    def close(self) -> None:
        """Frees the VM. Any later use of it, its loaders or its classes raises ClosedError."""
        if self.closed:
            return
        try:
            # Traces and exceptions outlive the VM, so they take what they need from it now.
            for trace in self._traces[:]:
                trace.stop()
            for error in self._misses():
                _ = error.__notes__
        except ClosedError:
            pass  # Another thread was first.
        finally:
            self._catalogs.clear()
            super().close()

    def __enter__(self) -> Self:
        if self.closed:
            raise ClosedError("the VM is closed")
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            # Not a token's reset: generators and fixtures may leave out of order, or in another context.
            # A generator expression would allocate a cell for `self` before the `try` begins.
            _entered.set(tuple([vm for vm in _entered.get() if vm is not self]))
        finally:
            self.close()

    def __repr__(self) -> str:
        return "<VM, closed>" if self.closed else f"<VM on JDK {self.java_version} at {self.java_home}>"

    def _repr_html_(self) -> str:
        return vm_html(self)


def strings(values: Any) -> list[str]:
    """An argument that is one string or several, as a list. Its user checks that they are strings."""
    return [values] if isinstance(values, str) or not hasattr(values, "__iter__") else list(values)


def _directories(ext_dirs: StrPath | Iterable[StrPath]) -> list[str]:
    paths = [] if ext_dirs == "" else list(flatten(ext_dirs))
    if not all(isinstance(path, str) for path in paths):
        raise TypeError("ext_dirs takes directories, not a mapping")
    return list(map(str, paths))


def entered_vm() -> VM | None:
    """The VM of this thread's or task's innermost `with` block, if it is in one."""
    entered = _entered.get()
    return entered[-1] if entered else None


def current_vm() -> VM:
    """The VM of this thread's or task's innermost `with` block, else a shared one made on first use."""
    global _default
    if (vm := entered_vm()) is not None:
        return vm
    with _default_lock:
        if _default is None or _default.closed:
            _default = VM()
        return _default
