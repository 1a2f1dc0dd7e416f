"""Builds, in a scratch VM, the loaders that an application's launcher would build."""

import os
import warnings
lazy from collections.abc import Iterable, Mapping
lazy from typing import Any

from .._classpath import expand, refuse, warn
from .._core import MAX_FILE_SIZE, ClassLoader
from .._errors import ClassPathWarning
from .._formats import is_android
from .._vm import VM, strings
from ..loaders import ChildFirstClassLoader, URLClassLoader
from .faults import launch_fault
from .package import Package
from .subject import Readable, Subject, chain_subject, entered_at, is_named_jar
lazy from .._classpath import ClassPath, Entry, StrPath
lazy from ..android.launch import application_loader
lazy from .replica import replicate
lazy from .spring import class_path_of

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
    if isinstance(target, VM):
        raise TypeError("check takes a loader, such as vm.app, and not a VM")
    subject = lay_out(expand(target, missing=refuse), [], {"java_home": java_home})
    try:
        with Readable(subject.loader):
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
    if not isinstance(path, str) or not (wars or is_named_jar(path) or _has_folder(path, "BOOT-INF")):
        return chain_subject(_app_loader(application + provided, options), "class path")
    provided = [entry for entry in application if entry != path] + provided
    with Package(path, options["java_home"]) as package:
        is_web = bool(wars) or package.holds("WEB-INF/classes") or package.holds("WEB-INF/lib")
        if package.holds("BOOT-INF"):
            subject = _spring_boot(package, "BOOT-INF", provided, options)
        elif is_web and "start-class" in package.manifest and not provided:
            subject = _spring_boot(package, "WEB-INF", provided, options)
        elif is_web and (wars or "main-class" not in package.manifest):
            return _web_application(package, provided, options)
        else:
            loader = _app_loader([path, *provided], package.launch_options(options))
            subject = Subject(loader, "jar", package.class_named_by("main-class"), [path], False)
    if package.flaw:
        return subject._replace(launch_faults=(launch_fault(path, package.flaw),))
    return subject


def _is_war(path: str) -> bool:
    return _has_folder(path, "WEB-INF") or (path.lower().endswith(".war") and is_named_jar(path))


def _has_folder(path: str, folder: str) -> bool:
    return any(os.path.isdir(os.path.join(path, folder, inner)) for inner in ("classes", "lib"))


def _app_loader(entries: list[Entry], options: Mapping[str, Any]) -> ClassLoader:
    loader = VM(**options).app
    loader._add_entries(entries)
    return loader


def _spring_boot(package: Package, root: str, provided: list[Entry], options: Mapping[str, Any]) -> Subject:
    launcher = dict(
        package.read_all(filter(_is_launcher_class, package.files), "the launcher", MAX_FILE_SIZE)
    )
    app = _app_loader([launcher, *provided] if launcher else provided, package.launch_options(options))
    loader = URLClassLoader(None, app, name="spring-boot")
    loader._add_entries(list(map(package.entry, class_path_of(package, root))))
    layout = "Spring Boot jar" if root == "BOOT-INF" else "Spring Boot war"
    return Subject(
        loader, layout, package.class_named_by("start-class"), _classes_folder(package, root), False
    )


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
    if package.flaw:  # A container does not need the manifest.
        warn(f"java -jar cannot start {package.path}: {package.flaw}")
    if not container:
        warn(f"{package.path} is checked without its container's jars, so the servlet API may seem missing")
    has_classes = any(f.startswith("WEB-INF/classes/") and f.endswith(".class") for f in package.files)
    return Subject(loader, "war", [], own, not has_classes)
