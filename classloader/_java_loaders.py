"""What Python asks of a loader that Java code made, answered by that loader's own Java methods."""

import os
from urllib.parse import unquote
lazy from collections.abc import Callable
lazy from typing import Any

from ._classpath import skip
from ._core import Class, ClassLoader, class_of, counterpart, is_a
from ._errors import ClassNotFoundException, JavaException
from ._records import LoadResult, Resource
from ._vm import VM

_URL_LOADER = "java.net.URLClassLoader"


def _java(loader: ClassLoader) -> Any:
    return loader.vm.boot.loadClass("java.lang.Object").cast(loader)


def find_class(loader: ClassLoader, name: str) -> Any:
    if (found := _java(loader).findClass(name)) is None:
        raise ClassNotFoundException(name)
    return counterpart(found)


def resources(loader: ClassLoader, name: str, every: bool) -> list[Resource]:
    """Its own resources: all of them, or at most the first."""
    java = _java(loader)
    found = []
    for url in java.findResources(name) if every else filter(None, [java.findResource(name)]):
        stream = url.openStream()
        try:
            found.append(Resource(bytes(stream.readAllBytes()), str(url)))
        finally:
            stream.close()
    return found


def _entry(url: str) -> str:
    """A local URL as a class-path entry. Any other stays as it is."""
    local = url.removeprefix("jar:")
    if not local.startswith("file:/") or (local[5:7] == "//" and local[7:8] != "/"):
        return url
    return os.path.normpath(unquote(local.removeprefix("file:").removesuffix("!/")))


def classpath(loader: ClassLoader) -> list[str]:
    java = _java(loader)
    return [_entry(str(url)) for url in java.getURLs() or ()] if is_a(java, _URL_LOADER) else []


def copies(loader: ClassLoader, file: str) -> list[str]:
    """The entries of a URLClassLoader that have this file, in order."""
    java = _java(loader)
    urls = map(str, java.findResources(file)) if is_a(java, _URL_LOADER) else ()
    return [_entry(url.rsplit("/", file.count("/") + 1)[0] + "/") for url in urls]


def overrides(loader: ClassLoader, is_resource: bool) -> bool:
    """Whether code other than the JDK's decides where it looks."""
    hooks = ("getResource", "findResource") if is_resource else ("loadClass", "findClass")
    cls: Class | None = class_of(_java(loader))
    while cls is not None and cls.name not in (_URL_LOADER, "java.lang.ClassLoader"):
        if any(method.name in hooks for method in cls.methods):
            return True
        cls = cls.superclass
    return False


def _class_names(loader: ClassLoader) -> list[str]:
    """Only entries that Java code may read are listed."""
    file = loader.vm.boot.loadClass("java.io.File")
    readable = []
    for entry in classpath(loader):
        if os.path.isabs(entry) and file.new(entry.partition("!/")[0]).canRead():
            readable.append(entry)
        else:
            skip(entry, "it is not a file that Java code may read")
    with VM(readable, java_home=loader.vm.java_home) as scratch:
        listed = scratch.app.load_all()
        return [*listed.classes, *listed.errors]


def load_all(
    loader: ClassLoader, link: bool, progress: Callable[[str, int, int], object] | None
) -> LoadResult:
    result, names = LoadResult({}, {}), _class_names(loader)
    for done, name in enumerate(names, 1):
        try:
            result.classes[name] = loader.loadClass(name, link)
        except JavaException as error:
            result.errors[name] = error
        if progress is not None:
            progress("load", done, len(names))
    return result
