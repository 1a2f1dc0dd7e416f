"""Builds, in a scratch VM, the loaders that an application's launcher would build."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
lazy from collections.abc import Iterable, Mapping
lazy from typing import Any

from .._classpath import Matched, expand, refuse, warn
from .._core import MAX_FILE_SIZE, ClassLoader
from .._errors import ClassNotFoundException, ClassPathWarning, JavaException
from .._formats import is_android
from .._help import ancestry, finds, near_misses
from .._vm import VM, strings
from ..loaders import ChildFirstClassLoader, URLClassLoader
from .package import Package
from .subject import Subject
lazy from .._classpath import ClassPath, Entry, StrPath
lazy from ..android.launch import application_loader
lazy from .replica import replicate

# A web application cannot replace the APIs that its container implements (Servlet specification, 10.7.2),
# nor the container itself.
_CONTAINER_APIS = ("servlet", "el", "websocket", "security.auth.message")
_TOMCAT = ("catalina", "coyote", "el", "jasper", "juli", "naming", "tomcat")
_CONTAINER_PACKAGES = [
    *(f"{root}.{api}" for root in ("javax", "jakarta") for api in _CONTAINER_APIS),
    *(f"org.apache.{part}" for part in _TOMCAT),
]


def subject_of(
    target: ClassLoader | ClassPath,
    entry: str | Iterable[str] | None = None,
    java_home: StrPath | None = None,
) -> Subject:
    """What `check` checks, given its arguments."""
    names = [] if entry is None else strings(entry)
    if isinstance(target, ClassLoader):
        return _loader_subject(target, names, java_home)
    subject = lay_out(expand(target, missing=refuse), [], {"java_home": java_home})
    try:
        with readable(subject.loader):
            return entered_at(subject, names)
    except BaseException:
        subject.loader.vm.close()
        raise


def _loader_subject(target: ClassLoader, names: list[str], java_home: StrPath | None) -> Subject:
    # Looking for an entry can run an override that keeps state, so the scan gets a replica of its own.
    probe = replicate(target, java_home)
    with probe.vm, warnings.catch_warnings(action="ignore", category=ClassPathWarning):
        subject = entered_at(chain_subject(probe, "loader"), names)
    return subject._replace(loader=replicate(target, java_home))


def lay_out(application: list[Entry], provided: list[Entry], options: Mapping[str, Any]) -> Subject:
    """`provided` is what the environment adds to the application, and `options` are those of `VM`."""
    if "boot_classpath" in options or is_android(application):
        return chain_subject(application_loader(application + provided, options), "Android application")
    wars = [entry for entry in application if isinstance(entry, str) and _is_war(entry)]
    if len(wars) > 1:
        raise ValueError(f"each war has a loader of its own, so check one at a time: {', '.join(wars)}")
    path = wars[0] if wars else application[0] if len(application) == 1 else None
    if not isinstance(path, str) or not (wars or _is_named_jar(path) or _has_folder(path, "BOOT-INF")):
        return chain_subject(_app_loader(application + provided, options), "class path")
    provided = [entry for entry in application if entry != path] + provided
    with Package(path, options["java_home"]) as package:
        if package.flaw:
            warn(f"java -jar cannot start {path}: {package.flaw}")
        is_web = bool(wars) or package.holds("WEB-INF/classes") or package.holds("WEB-INF/lib")
        if package.holds("BOOT-INF"):
            return _spring_boot(package, "BOOT-INF", provided, options)
        if is_web and "start-class" in package.manifest and not provided:
            return _spring_boot(package, "WEB-INF", provided, options)
        if is_web and (wars or "main-class" not in package.manifest):
            return _web_application(package, provided, options)
        loader = _app_loader([path, *provided], launch_options(package, options))
        return Subject(loader, "jar", _named_by(package, "main-class"), [path], False)


def _is_war(path: str) -> bool:
    return _has_folder(path, "WEB-INF") or (path.lower().endswith(".war") and _is_named_jar(path))


def _has_folder(path: str, folder: str) -> bool:
    return any(os.path.isdir(os.path.join(path, folder, inner)) for inner in ("classes", "lib"))


def _is_named_jar(entry: Entry) -> bool:
    return isinstance(entry, str) and not isinstance(entry, Matched) and os.path.isfile(entry)


def _app_loader(entries: list[Entry], options: Mapping[str, Any]) -> ClassLoader:
    loader = VM(**options).app
    loader._add_entries(entries)
    return loader


def _named_by(package: Package, attribute: str) -> list[str]:
    name = package.manifest.get(attribute)
    return [name.replace("/", ".")] if name else []


def launch_options(package: Package, options: Mapping[str, Any]) -> dict[str, Any]:
    """`options`, and those that `java -jar` takes from the manifest."""
    merged = dict(options)
    if package.java_version > 8:
        for option in ("add_exports", "add_opens"):
            grants = package.manifest.get(option.replace("_", "-"), "").split()
            # The launcher passes over what is not a module and a package.
            sound = [grant for grant in grants if grant.count("/") == 1 and all(grant.split("/"))]
            merged[option] = [*options.get(option, ()), *(f"{grant}=ALL-UNNAMED" for grant in sound)]
    return merged


def _spring_boot(package: Package, root: str, provided: list[Entry], options: Mapping[str, Any]) -> Subject:
    folders = (f"{root}/lib", f"{root}/lib-provided")
    jars = [jar for folder in folders for jar in package.jars_in(folder)]
    index = package.read_text_file(
        package.manifest.get("spring-boot-classpath-index", f"{root}/classpath.idx")
    )
    # A line is `- "BOOT-INF/lib/a.jar"`; early versions gave the jar's name alone.
    lines = index.decode(errors="replace").splitlines()
    order = {line.strip('- "').rpartition("/")[2]: place for place, line in enumerate(lines)}
    jars.sort(key=lambda jar: order.get(jar.rpartition("/")[2], len(lines)))
    own = _classes_folder(package, root)
    launcher = dict(
        package.read_all(filter(_is_launcher_class, package.files), "the launcher", MAX_FILE_SIZE)
    )
    app = _app_loader([launcher, *provided] if launcher else provided, launch_options(package, options))
    loader = URLClassLoader(None, app, name="spring-boot")
    loader._add_entries([*own, *map(package.entry, jars)])
    layout = "Spring Boot jar" if root == "BOOT-INF" else "Spring Boot war"
    return Subject(loader, layout, _named_by(package, "start-class"), own, False)


def _is_launcher_class(file: str) -> bool:
    """The app loader has the whole archive, but can define only the classes whose folder is their package."""
    return file.endswith(".class") and not file.startswith(("BOOT-INF/", "WEB-INF/", "META-INF/"))


def _classes_folder(package: Package, root: str) -> list[str]:
    return [package.entry(f"{root}/classes")] if package.holds(f"{root}/classes") else []


def _web_application(package: Package, container: list[Entry], options: Mapping[str, Any]) -> Subject:
    own = _classes_folder(package, "WEB-INF")
    app = _app_loader(container, options)
    loader = ChildFirstClassLoader(None, app, name="webapp", parent_first=_CONTAINER_PACKAGES)
    loader._add_entries([*own, *map(package.entry, sorted(package.jars_in("WEB-INF/lib")))])
    if not container:
        warn(f"{package.path} is checked without its container's jars, so the servlet API may seem missing")
    has_classes = any(f.startswith("WEB-INF/classes/") and f.endswith(".class") for f in package.files)
    return Subject(loader, "war", [], own, not has_classes)


def chain_subject(loader: ClassLoader, layout: str) -> Subject:
    """Every class of `loader` and its ancestors is an entry; those that look unpublished are its own."""
    own_classes, own_sources = [], []
    for step in _chain(loader):
        if hasattr(step, "pathList"):
            own_sources += [file.location for element in step.pathList.dexElements for file in element.files]
            continue
        entries = [what for kind, what in step._history if kind == "entry"]
        own_classes += [what[0] for kind, what in step._history if kind == "define"]
        for place, (entry, source) in enumerate(zip(entries, step.classpath, strict=True)):
            is_folder = not isinstance(entry, str) or os.path.isdir(entry) or entry.endswith("-INF/classes")
            if is_folder or (place == 0 and _is_named_jar(entry) and not _is_library(source, loader.vm)):
                own_sources.append(source)
    return Subject(loader, layout, own_classes, own_sources, True)


def _chain(loader: ClassLoader) -> list[ClassLoader]:
    vm = loader.vm
    return [step for step in ancestry(loader) if step is not vm.boot and step is not vm.platform]


def _is_library(jar: str, vm: VM) -> bool:
    try:
        with Package(jar, vm.java_home) as package:
            return package.is_library
    except OSError:
        return True  # It is reported when its loader opens it.


@contextmanager
def readable(loader: ClassLoader) -> Iterator[None]:
    """Makes it an error that the block meets an unreadable jar, unless only a manifest names that."""
    with warnings.catch_warnings(record=True, action="always", category=ClassPathWarning) as caught:
        try:
            yield
        finally:
            for step in _chain(loader):
                for path, reason, implicit in step._skipped():
                    if not implicit:
                        refuse(path, reason)
    for warning in caught or ():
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
    if not subject.own_classes and not any(step.classpath for step in _chain(subject.loader)):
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
