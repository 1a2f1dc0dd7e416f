"""Hot swap: a new loader for each state of a class path."""

import atexit
import sys
import threading
from collections.abc import Callable, Iterable
from types import EllipsisType
from typing import Self

lazy import watchfiles

from ._classpath import skip
from ._core import Class, ClassLoader, parse
from ._errors import ClosedError, LimitError, LinkageError, UnsupportedClassVersionError
from ._formats import release_of
from ._limits import is_duration
from ._snapshot import Scanner, Source
from ._vm import current_vm, strings
from .loaders import ChildFirstClassLoader
lazy from ._classpath import ClassPath
lazy from ._records import Resource

__all__ = ["Reloader"]

# The VM counts only defined classes towards its next collection, and a generation holds every file.
_BYTES_BETWEEN_COLLECTIONS = 32 << 20


class Reloader:
    """Serves the newest sound state of `classpath`, from a child-first loader that holds a copy of it.

    `loader` is that loader, `generation` counts from 1, and `last_error` is why the latest look at the
    class path was refused, or None.
    """

    def __init__(
        self,
        classpath: ClassPath,
        parent: ClassLoader | EllipsisType | None = ...,
        *,
        parent_first: str | Iterable[str] = (),
        name: str = "reloader",
    ) -> None:
        if parent is ... or parent is None:
            parent = current_vm().boot if parent is None else current_vm().app
        elif not isinstance(parent, ClassLoader):
            raise TypeError(f"parent must be a ClassLoader or None, not {type(parent).__name__}")
        self.parent, self.vm, self.name = parent, parent.vm, name
        self.generation = 0
        self.last_error: Exception | None = None
        self._parent_first = strings(parent_first)
        self._scanner = Scanner(classpath, self.vm.java_home)
        self._callbacks: list[Callable[[list[str]], object]] = []
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._watcher: threading.Thread | None = None
        self._uncollected = 0
        self._sources: dict[str, Source] = {}
        self._loader: ClassLoader | None = None
        self._serve(self._scanner.scan())
        for path, source in self._sources.items():
            if source.error:
                self.last_error = source.error
                skip(path, str(source.error).removeprefix(f"cannot read class path entry {path}: "))

    @property
    def loader(self) -> ClassLoader:
        """The newest generation."""
        loader = self._loader
        if loader is None:
            raise ClosedError("this Reloader is closed")
        return loader

    def loadClass(self, name: str, resolve: bool = False) -> Class:
        """Loads a class through the newest generation."""
        return self.loader.loadClass(name, resolve)

    def getResource(self, name: str) -> Resource | None:
        """The first resource of that name that the newest generation finds, or None."""
        return self.loader.getResource(name)

    def getResources(self, name: str) -> list[Resource]:
        """Every resource of that name that the newest generation finds."""
        return self.loader.getResources(name)

    def on_reload[C: Callable[[list[str]], object]](self, callback: C) -> C:
        """Has `callback` called with the sorted names that changed, once each new generation serves."""
        if not callable(callback):
            raise TypeError(f"a callback must be callable, not {type(callback).__name__}")
        self._callbacks.append(callback)
        return callback

    def refresh(self) -> bool:
        """Looks for changes now, and says whether it made a new generation."""
        with self._lock:
            if self._stop.is_set() or self.vm.closed:
                raise ClosedError("the VM is closed" if self.vm.closed else "this Reloader is closed")
            sources = self._scanner.scan()
            changes = _changes(self._sources, sources)
            self.last_error = self._fault(sources, changes)
            if self.last_error:
                return False
            if not changes:
                self._sources = sources
                return False
            self._serve(sources)
            self._notify(sorted({_public_name(file) for files in changes.values() for file in files}))
            return True

    def watch(self, interval: float = 1.0) -> Self:
        """Refreshes in a thread until `close()`: when files change, and at least every `interval` seconds."""
        if not is_duration(interval):
            raise ValueError(f"interval must be a positive number of seconds, not {interval!r}")
        milliseconds = max(1, int(interval * 1000))

        def events(roots: Iterable[str]) -> Iterable[object]:
            return watchfiles.watch(
                *roots,
                watch_filter=None,
                stop_event=self._stop,
                rust_timeout=milliseconds,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )

        with self._lock:
            if self._stop.is_set():
                raise ClosedError("this Reloader is closed")
            if not (self._watcher and self._watcher.is_alive()):
                self._watcher = threading.Thread(
                    target=self._watch, args=(events, interval), name=f"{self.name} watcher", daemon=True
                )
                # A thread must not be in native code while the interpreter shuts down.
                atexit.register(self.close)
                self._watcher.start()
        return self

    def close(self) -> None:
        """Stops watching and lets go of the newest generation. Its classes and objects stay usable."""
        self._stop.set()
        if self._watcher and self._watcher is not threading.current_thread():
            self._watcher.join()
        with self._lock:
            self._loader, self._sources, self._callbacks = None, {}, []
            self._scanner = Scanner(None, "")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self._stop.is_set() else f"generation {self.generation}"
        return f"<Reloader {self.name!r}, {state}>"

    def _serve(self, sources: dict[str, Source]) -> None:
        if self._uncollected > _BYTES_BETWEEN_COLLECTIONS:
            self._uncollected = 0
            self.vm.gc()
        name = f"{self.name}-{self.generation + 1}"
        loader = ChildFirstClassLoader(None, self.parent, name=name, parent_first=self._parent_first)
        loader._add_entries([source.entry(path) for path, source in sources.items()])
        self._uncollected += sum(source.size for source in sources.values())
        self._loader, self._sources = loader, sources
        self.generation += 1

    def _fault(self, sources: dict[str, Source], changes: dict[str, list[str]]) -> Exception | None:
        """Why `sources` must not serve. What the serving generation already lacks is no obstacle."""
        for path, source in sources.items():
            if source.error and not (path in self._sources and self._sources[path].error):
                return source.error
        for path, source in sources.items():
            classes = [file for file in changes.get(path, ()) if file in source.files and _is_class(file)]
            for file, data in source.contents(classes, self.vm.java_home):
                try:
                    _check_class(data, self.vm.java_version)
                except (LinkageError, LimitError) as cause:
                    error = type(cause)(f"{cause} ({file} in {path})")
                    error.source, error.entry = path, file
                    return error
        return None

    def _notify(self, names: list[str]) -> None:
        failures = []
        for callback in list(self._callbacks):
            try:
                callback(list(names))
            except Exception as error:
                failures.append(error)
        if failures:
            raise (
                failures[0] if len(failures) == 1 else ExceptionGroup("on_reload callbacks failed", failures)
            )

    def _watch(self, events: Callable[[Iterable[str]], Iterable[object]], interval: float) -> None:
        try:
            while self._refresh_unattended():
                roots = self._scanner.roots()
                try:
                    for _ in events(roots) if roots else ():
                        if not self._refresh_unattended() or self._scanner.roots() != roots:
                            break
                    else:
                        self._stop.wait(interval)
                except OSError, RuntimeError:  # A path went away, or the system has no watches left.
                    self._stop.wait(interval)
        finally:
            atexit.unregister(self.close)

    def _refresh_unattended(self) -> bool:
        """Says whether to go on. Never just waits for the lock, whose holder may be joining this thread."""
        while not (self._stop.is_set() or self.vm.closed):
            if self._lock.acquire(timeout=0.05):
                try:
                    self.refresh()
                except Exception as error:
                    if not (isinstance(error, ClosedError) and (self._stop.is_set() or self.vm.closed)):
                        sys.excepthook(type(error), error, error.__traceback__)
                finally:
                    self._lock.release()
                return True
        return False


def _changes(old: dict[str, Source], new: dict[str, Source]) -> dict[str, list[str]]:
    """The files that were added, changed or removed, by source."""
    reordered = [path for path in old if path in new] != [path for path in new if path in old]
    changes = {}
    for path in old | new:
        before, after = (side[path].files if path in side else {} for side in (old, new))
        if (reordered or before is not after) and (
            files := [file for file in before | after if reordered or before.get(file) != after.get(file)]
        ):
            changes[path] = files
    return changes


def _is_class(file: str) -> bool:
    return file.endswith(".class") and not file.endswith("module-info.class")


def _check_class(data: bytes, java_version: int) -> None:
    needed = release_of(parse(data).major_version)
    if needed > java_version:
        raise UnsupportedClassVersionError(f"the class needs Java {needed}, and the VM has {java_version}")


def _public_name(file: str) -> str:
    return file.removesuffix(".class").replace("/", ".") if file.endswith(".class") else file
