"""What each source is: an artifact and its version, a part of the JDK, or just a file."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._classpath import MANIFEST
from .._core import ClassLoader
from .._errors import JavaException, LimitError
from .package import main_attributes

_ARCHIVES = (".jar", ".war", ".zip")
_MAX_POMS_SIZE = 1 << 20  # of one source


class Artifact(NamedTuple):
    """`label` is what reports call the source. No two sources of a report share one, but the JDK's do."""

    label: str
    name: str
    version: str | None = None
    group: str | None = None
    is_jdk: bool = False


def contents(loaders: Sequence[ClassLoader], file: str) -> dict[str | None, bytes]:
    """Each source's copy of `file`. Unreadable ones are left out: the scan reports those that matter."""
    found = {}
    for loader in loaders:
        try:
            found.update({copy.source: copy.read() for copy in ClassLoader.findResources(loader, file)})
        except JavaException, LimitError, OSError:
            continue
    return found


def _properties(data: bytes) -> dict[str, str]:
    pairs = (line.partition("=") for line in data.decode(errors="replace").splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


def _poms(
    loaders: Sequence[ClassLoader], listed: dict[str, dict[str, int]]
) -> dict[str | None, list[dict[str, str]]]:
    """What each source's pom.properties files say. They only name a jar, so outsized ones go unread."""
    wanted: set[str] = set()
    outsized: set[str] = set()
    for files in listed.values():
        sizes = {file: size for file, size in files.items() if file.endswith("/pom.properties")}
        (wanted if sum(sizes.values()) <= _MAX_POMS_SIZE else outsized).update(sizes)
    poms: dict[str | None, list[dict[str, str]]] = {}
    for file in sorted(wanted - outsized):
        for holder, data in contents(loaders, file).items():
            pom = _properties(data)
            if pom.get("artifactId") and pom.get("version"):
                poms.setdefault(holder, []).append(pom)
    return poms


def _identify(source: str, poms: list[dict[str, str]], manifest: bytes, java_version: int) -> Artifact:
    file = os.path.basename(source.rstrip("/")) or source
    if not file.lower().endswith(_ARCHIVES):
        short = "/".join(source.rstrip("/").split("/")[-2:]) or source
        return Artifact(short, short)
    stem = file[:-4]
    dash = next((at for at in range(1, len(stem) - 1) if stem[at] == "-" and stem[at + 1].isdecimal()), 0)
    name, version = (stem[:dash], stem[dash + 1 :]) if dash else (stem, None)
    # A shaded jar carries the poms of what it swallowed, and perhaps none of its own.
    named = [pom for pom in poms if f"{stem}-".startswith(f"{pom['artifactId']}-")]
    if named or (len(poms) == 1 and version in (None, poms[0]["version"])):
        pom = max(named or poms, key=lambda pom: len(pom["artifactId"]))
        name, version = pom["artifactId"], pom["version"]
        return Artifact(f"{name} {version}", name, version, pom.get("groupId"))
    main = main_attributes(manifest, java_version)[0]
    if version is None and (version := main.get("implementation-version") or main.get("bundle-version")):
        name = main.get("implementation-title") or main.get("bundle-symbolicname", "").split(";")[0] or name
    label = f"{name} {version}" if version else file
    return Artifact(label, name, version or None, main.get("implementation-vendor-id"))


def describe(loaders: Sequence[ClassLoader], sources: Iterable[str]) -> dict[str, Artifact]:
    """The artifact of each of `sources`, which belong to `loaders` or to the JDK."""
    vm, wanted = loaders[0].vm, set(sources)
    if not wanted:
        return {}
    listed = {source: files for loader in loaders for source, files in loader._files()}
    poms, manifests = _poms(loaders, listed), contents(loaders, MANIFEST)
    jdk = Artifact(f"JDK {vm.java_version}", "JDK", str(vm.java_version), is_jdk=True)
    in_jdk = ("jrt:", os.path.join(vm.java_home, ""), os.path.join(os.path.realpath(vm.java_home), ""))
    artifacts = {
        source: jdk
        if source not in listed and source.startswith(in_jdk)
        else _identify(source, poms.get(source, []), manifests.get(source, b""), vm.java_version)
        for source in sorted(wanted)
    }
    uses = Counter(artifact.label for artifact in artifacts.values())
    return {
        source: one._replace(label=f"{one.label} ({source})")
        if uses[one.label] > 1 and not one.is_jdk
        else one
        for source, one in artifacts.items()
    }
