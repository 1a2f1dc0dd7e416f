"""Help for a missing class: where it was sought, and what was nearly it. Nothing here loads a class."""

import os
from _weakref import ref
lazy from collections.abc import Collection, Iterator

from ._classpath import class_file
from ._core import ClassLoader
from ._errors import ClassPathWarning, ClosedError, JavaException, LimitError
from ._formats import framework_hint
from ._text import PRIMITIVES, abridged, printable
from ._vm import VM

_LAUNCHERS = {"BOOT-INF": "Spring Boot's launcher", "WEB-INF": "a servlet container"}
_DOTS = "A class name has dots, not slashes."
_MOST_SOURCES = 8
_MOST_NEAR_MISSES = 5
_MOST_NESTING = 4


class Catalog:
    """A loader's class files by lower-case base name, those in nested jars included.

    The VM keeps it, so that explaining thousands of misses lists each jar once.
    """

    def __init__(self, loader: ClassLoader) -> None:
        catalogs, key = loader.vm._catalogs, id(loader)
        self._forget = ref(loader, lambda _: catalogs.pop(key, None))
        self.classpath = loader.classpath
        self.files: dict[str, list[tuple[str, str]]] = {}
        self.nested: list[str] = []
        self.unsearched: list[str] = []
        self._add(loader)
        if self.nested:
            with VM(self.nested, java_home=loader.vm.java_home) as scratch:
                self._add(scratch.app)

    def _add(self, loader: ClassLoader) -> None:
        for source, files in loader._files():
            if (hint := unsearched(source, files)) and not hasattr(loader, "pathList"):
                self.unsearched.append(hint)
            for file in files:
                if file.endswith(".class"):
                    self.files.setdefault(file.rpartition("/")[2].lower(), []).append((source, file))
                elif file.endswith(".jar") and file.startswith(tuple(_LAUNCHERS)) and os.path.isfile(source):
                    self.nested.append(f"{source}!/{file}")

    @staticmethod
    def of(loader: ClassLoader) -> Catalog:
        catalog = loader.vm._catalogs.get(id(loader))
        if catalog is None or catalog.classpath != loader.classpath:
            catalog = loader.vm._catalogs[id(loader)] = Catalog(loader)
        return catalog


def unsearched(source: str, files: Collection[str]) -> str | None:
    """A sentence on the classes in a source that a JVM's loader does not look at, if it has any."""
    if os.path.isdir(source) and any(file.endswith(".jar") and "/" not in file for file in files):
        return f"The jars in {source} are not searched: put {os.path.join(source, '*')} on the class path."
    if "classes.dex" in files:
        return f"{source} holds DEX, which only the loaders of classloader.android read."
    return None


def ancestry(loader: ClassLoader) -> list[ClassLoader]:
    """`loader`, its parent, and so on up to the boot loader."""
    chain = [loader]
    while (parent := chain[-1].parent) is not None:
        chain.append(parent)
    return chain


def missing_class_notes(loader: ClassLoader, name: str) -> list[str]:
    """The notes of an exception that says `loader` has no class `name`."""
    notes = []
    try:
        notes.append(_searched(loader, name))
        notes += _skipped(loader)
        notes += near_misses(loader, name) or ([_DOTS] if "/" in name else [])
    except (ClosedError, LimitError, JavaException, OSError, ClassPathWarning) as error:
        # Notes are read while a traceback is printed, where another exception would hide the first.
        notes.append(f"The search for a near miss stopped: {error}")
    return [printable(note) for note in notes]


def _searched(loader: ClassLoader, name: str) -> str:
    asked = {id(step): step for step, outcome, _ in loader._walk(name, False) if outcome != "delegated"}
    parts = []
    for step in asked.values() or [loader]:
        sources = ", ".join(abridged(step.classpath, _MOST_SOURCES))
        parts.append(f"{step.name} ({sources})" if sources else step.name)
    return f"Searched loaders: {'; '.join(parts)}"


def _skipped(loader: ClassLoader) -> list[str]:
    skipped = [f"{path} ({reason})" for step in ancestry(loader) for path, reason, _ in step._skipped()]
    return [f"Skipped class path entries: {', '.join(abridged(skipped, _MOST_SOURCES))}"] if skipped else []


def near_misses(loader: ClassLoader, name: str) -> list[str]:
    """Sentences on what `name` may have meant, or on why `loader` cannot see a class of that name."""
    chain = ancestry(loader)
    meant = name.strip().removesuffix(".class").removesuffix(".java").replace("/", ".").replace("\\", ".")
    hints = [
        *_spellings(loader, name, meant),
        *_framework(loader, meant),
        *_modules(chain, meant),
        *(() if finds(loader, meant) else _other_loaders(chain, meant)),
        *(hint for step in chain if step.classpath for hint in _similar_files(step, meant)),
        *_misnamed_hooks(chain),
    ]
    if name.startswith("["):
        hints.append("loadClass takes no array names; forName does.")
    if name in PRIMITIVES.values():
        hints.append(f"{name} is a primitive type, which no loader finds by name.")
    if not hints and not finds(loader, name):
        hints += (hint for step in chain if step.classpath for hint in Catalog.of(step).unsearched)
    return list(dict.fromkeys(hints))[:_MOST_NEAR_MISSES]


def finds(loader: ClassLoader, name: str, is_resource: bool = False) -> bool:
    """Whether the default search from `loader` would succeed."""
    return any(outcome in ("found", "cached") for _, outcome, _ in loader._walk(name, is_resource))


def _spellings(loader: ClassLoader, name: str, meant: str) -> Iterator[str]:
    if meant != name and finds(loader, meant):
        if name != name.strip():
            rule = "The name has white space around it."
        elif name.endswith((".class", ".java")):
            rule = f"A class name has no {os.path.splitext(name)[1]} suffix."
        else:
            rule = _DOTS
        yield f"Did you mean {meant}? {rule}"
    if "." not in meant and finds(loader, f"java.lang.{meant}"):
        yield f"Did you mean java.lang.{meant}? A loader needs the package too."
    for _ in range(min(meant.count("."), _MOST_NESTING)):
        meant = "$".join(meant.rsplit(".", 1))
        if finds(loader, meant):
            yield f"Did you mean {meant}? A nested class follows a $, not a dot."


def _framework(loader: ClassLoader, name: str) -> Iterator[str]:
    if (hint := framework_hint(name)) and not finds(loader, name):
        yield hint


def _modules(chain: list[ClassLoader], name: str) -> Iterator[str]:
    package = name.rpartition(".")[0]
    if package and (module := chain[0].vm._unresolved_module(package)):
        yield (
            f"Package {package} is in the JDK's module {module}, which is not resolved by default: "
            f"name it in add_modules (--add-modules {module})."
        )
    app = chain[0].vm.app
    if any(step is app for step in chain):
        for source in app._copies(class_file(name))[:1]:
            if not finds(app, name):
                yield (
                    f"{source} holds this class, but package {package} belongs to a module of the JDK, "
                    "so the class path is not searched for it."
                )


def _misnamed_hooks(chain: list[ClassLoader]) -> Iterator[str]:
    for kind in map(type, chain):
        for given, hook in (("find_class", "findClass"), ("load_class", "loadClass")):
            if hasattr(kind, given) and getattr(kind, hook) is getattr(ClassLoader, hook):
                yield f"{kind.__name__} has {given}, which the VM never calls: override {hook}."


def _other_loaders(chain: list[ClassLoader], name: str) -> Iterator[str]:
    asked = chain[0]
    for other in asked.vm.loaders:
        if any(other is step for step in chain):
            continue
        sources = other._copies(class_file(name))
        defined = ClassLoader.findLoadedClass(other, name)
        if sources or (defined is not None and defined.loader is other):
            below = any(step is asked for step in ancestry(other))
            relation = "a loader cannot see into its children" if below else "that is not one of its parents"
            where = f" (in {sources[0]})" if sources else ""
            yield f"Loader {other.name} has {name}{where}, but {asked.name} was asked, and {relation}."


def _similar_files(loader: ClassLoader, name: str) -> Iterator[str]:
    wanted = class_file(name)
    catalog = Catalog.of(loader)
    for source, file in catalog.files.get(wanted.rpartition("/")[2].lower(), ()):
        spelled = file.removesuffix(".class").replace("/", ".")
        if file == wanted:
            if source in catalog.nested:
                yield _packed(source, source.rpartition("!/")[2])
        elif file.lower() == wanted.lower():
            yield f"Did you mean {spelled} (in {source})? Letter case matters."
        elif file.endswith(f"/{wanted}"):
            folder = file.removesuffix(f"/{wanted}")
            if folder.removesuffix("/classes") in _LAUNCHERS:
                yield _packed(f"{source}{'' if os.path.isdir(source) else '!'}/{folder}", folder)
            elif folder.startswith("META-INF/versions/"):
                yield f"{source} holds {file}, which only a multi-release jar on that JDK or later serves."
            else:
                yield f"{source} holds {file}: the class is {spelled}, or the class path starts too high."


def _packed(entry: str, inner_path: str) -> str:
    launcher = _LAUNCHERS.get(inner_path.partition("/")[0], "a launcher")
    return f"The class is in {entry}, where only {launcher} looks. Put that path on the class path."
