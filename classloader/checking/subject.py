"""What is checked: a chain of loaders, and the classes that the application starts from."""

import os
import warnings
from collections.abc import Collection
from typing import NamedTuple

from .._classpath import Matched, refuse, warn
from .._core import ClassLoader
from .._errors import ClassNotFoundException, ClassPathWarning, JavaException
from .._help import ancestry, finds, near_misses, unsearched
from .._text import abridged
from .faults import Fault
from .package import Package
lazy from .._classpath import Entry
lazy from .._vm import VM


class Subject(NamedTuple):
    """A loader graph in a scratch VM, which whoever made the subject closes."""

    loader: ClassLoader  # the innermost; its ancestors up to the app loader are checked with it
    layout: str  # in words: "class path", "Spring Boot jar"
    own_classes: list[str]  # the application's classes, by binary name
    own_sources: list[str]  # those all of whose classes are the application's, as `Class.source` names them
    every_class: bool  # all other classes are entries too, though not the application's
    launch_faults: tuple[Fault, ...] = ()  # what stops the launcher before it loads any class


def chain_subject(loader: ClassLoader, layout: str) -> Subject:
    """Every class of `loader` and its ancestors is an entry; those that look unpublished are its own."""
    own_classes, own_sources = [], []
    for step in own_loaders(loader):
        if hasattr(step, "pathList"):
            own_sources += [file.location for element in step.pathList.dexElements for file in element.files]
            continue
        entries = [what for kind, what in step._history if kind == "entry"]
        own_classes += [what[0] for kind, what in step._history if kind == "define"]
        for place, (entry, source) in enumerate(zip(entries, step.classpath, strict=True)):
            is_folder = not isinstance(entry, str) or os.path.isdir(entry) or entry.endswith("-INF/classes")
            if is_folder or (place == 0 and is_named_jar(entry) and not _is_library(source, loader.vm)):
                own_sources.append(source)
    return Subject(loader, layout, own_classes, own_sources, True)


def own_loaders(loader: ClassLoader) -> list[ClassLoader]:
    """`loader` and its ancestors below the JDK's."""
    vm = loader.vm
    return [step for step in ancestry(loader) if step is not vm.boot and step is not vm.platform]


def _is_library(jar: str, vm: VM) -> bool:
    try:
        with Package(jar, vm.java_home) as package:
            return package.is_library
    except OSError:
        return True  # It is reported when its loader opens it.


class Readable:
    """Makes it an error that its block meets an unreadable jar, unless only a manifest names that."""

    def __init__(self, loader: ClassLoader) -> None:
        self._loader = loader
        self._catching = warnings.catch_warnings(record=True, action="always", category=ClassPathWarning)

    def __enter__(self) -> None:
        self._caught = self._catching.__enter__()

    def __exit__(self, kind: object, *exception: object) -> None:
        self._catching.__exit__(None, None, None)
        for step in own_loaders(self._loader):
            for path, reason, implicit in step._skipped():
                if not implicit:
                    refuse(path, reason)
        for warning in self._caught if kind is None else ():
            warn(str(warning.message))


def entered_at(subject: Subject, names: list[str]) -> Subject:
    """`subject` with the classes that the user named, if any, as its only entries."""
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"an entry is a class name, not {type(name).__name__}")
        if not _exists(subject.loader, name):
            hints = near_misses(subject.loader, name)
            raise ValueError(" ".join([f"the entry class {name} is not in the {subject.layout}.", *hints]))
    if names:
        return subject._replace(own_classes=names, own_sources=[], every_class=False)
    if not subject.own_classes and not any(step.classpath for step in own_loaders(subject.loader)):
        raise ValueError(
            f"the {subject.layout} lists no class to check: give it a class path, or name an entry"
        )
    return subject


def _exists(loader: ClassLoader, name: str) -> bool:
    if "/" in name:
        return False
    if finds(loader, name):
        return True
    try:
        return loader.loadClass(name) is not None  # Only an override can know of it.
    except ClassNotFoundException:
        return False
    except JavaException:
        return True  # It is there, and the check will say why it fails.


def is_named_jar(entry: Entry) -> bool:
    """Whether it is a file that no wildcard gave."""
    return isinstance(entry, str) and not isinstance(entry, Matched) and os.path.isfile(entry)


def mind_classless_sources(subject: Subject, with_classes: Collection[str]) -> None:
    """`lib` in place of `lib/*` checks nothing, which must not pass for a success."""
    chain = own_loaders(subject.loader)
    entries = [entry for step in chain for entry in step.classpath]
    if any(entry not in with_classes and os.path.isdir(entry) for entry in entries):
        listed = (pair for step in chain for pair in step._files() if pair[0] not in with_classes)
        hints = [hint for source, files in listed if (hint := unsearched(source, files))]
        if not with_classes and not subject.own_classes and subject.layout == "class path":
            searched = ", ".join(abridged(entries, 4))
            raise ValueError(" ".join([f"there is no class to check in {searched}.", *hints]))
        for hint in hints:
            warn(hint)
