"""Groups findings by what would have to change: a pair of sources, or a library that is absent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from .._text import abridged
from .faults import LAUNCH, TWICE
from .findings import SEVERITIES, Cause, Finding, Setting

type _Key = tuple[str, str | None, str | None]
_GRAVITY = {severity: rank for rank, severity in enumerate(SEVERITIES)}
_ABSENCES = ("NoClassDefFoundError", "ClassNotFoundException", "ServiceConfigurationError")
_LONGEST_DOMAIN = 3  # com, org, io: a first segment that says nothing about the library


def importance(finding: Finding) -> tuple[int, int, int, int]:
    """Sorts by severity; then a wrong shape before a missing class; then the surest and nearest."""
    fault = finding._fault
    if fault.error in _ABSENCES:
        doubt = 2 if fault.package_source else 3
    else:  # What fails within one jar has always done so, and its users live with it.
        doubt = 1 if fault.target_source == fault.source and not fault.own else 0
    return _GRAVITY[finding.severity], doubt, -fault.reach, len(fault.path)


def _key(finding: Finding, setting: Setting) -> _Key:
    fault = finding._fault
    if fault.target_source is None and fault.target_class and fault.error in _ABSENCES:
        if fault.package_source is None:
            return "missing", fault.source, fault.target_class.rpartition(".")[0]
        other: str | None = fault.package_source
    else:
        other = fault.package_source or fault.target_source
    if fault.phase == TWICE:
        return TWICE, fault.source, other
    if fault.phase == LAUNCH:
        return "broken", fault.source, "cannot be started"
    if fault.error == "UnsupportedClassVersionError":
        return "broken", other or fault.source, f"is too new for JDK {setting.java_version}"
    if (
        other is None
        or other == fault.source
        or fault.is_illegal_line
        or (fault.phase == "provider" and setting.artifact(other).is_jdk)
    ):
        return "broken", fault.source, None
    return "mismatch", fault.source, other


def _ties(package: str, sources: set[str | None], classes: set[str]) -> Iterator[object]:
    """What a package has in common with the others of its library."""
    parts = package.split(".")
    has_domain = len(parts[0]) <= _LONGEST_DOMAIN
    yield from (("source", source, *parts[: 2 + has_domain]) for source in sources)
    if has_domain:  # One organization can have many libraries, so this takes stronger evidence.
        yield from (("class", name, *parts[:2]) for name in classes)


def _libraries(users: dict[str, tuple[set[str | None], set[str]]]) -> dict[str, str]:
    """Names the library of each missing package, given the sources and the classes that use each.

    A package goes with a missing package above it. Others go together if they begin alike and share a user.
    """
    groups = {package: [package] for package in users}
    first: dict[object, str] = {}
    for package, (sources, classes) in users.items():
        parts = package.split(".")
        kin = {".".join(parts[:depth]) for depth in range(1, len(parts))} & users.keys()
        kin.update(first.setdefault(tie, package) for tie in _ties(package, sources, classes))
        for other in kin:
            smaller, larger = sorted((groups[package], groups[other]), key=len)
            if smaller is not larger:
                larger += smaller
                groups.update(dict.fromkeys(smaller, larger))
    names: dict[str, str] = {}
    for stem, packages in groups.items():
        if stem not in names:
            while not all(f"{package}.".startswith(f"{stem}.") for package in packages):
                stem = stem.rpartition(".")[0]
            below = sorted({package[len(stem) + 1 :].partition(".")[0] for package in packages})
            name = stem if stem in packages else f"{stem}.{{{', '.join(abridged(below, 4))}}}"
            names.update(dict.fromkeys(packages, name))
    return names


def _title(key: _Key, findings: Iterable[Finding], setting: Setting) -> str:
    kind, source, other = key
    if kind == "missing":
        users = list(dict.fromkeys(map(setting.label, dict.fromkeys(finding.source for finding in findings))))
        return f"{other or 'the unnamed package'} is missing, for {', '.join(abridged(users, 3))}"
    if kind == TWICE:
        return f"{setting.label(source)} and {setting.label(other)} define the same types in two loaders"
    if kind == "mismatch":
        return f"{setting.label(source)} does not fit {setting.label(other)}"
    return f"{setting.label(source)} {other or 'has classes that fail'}"


def group(findings: list[Finding], setting: Setting) -> list[Cause]:
    """Sets each finding's cause. The findings come most important first, and so do the causes."""
    keys = [_key(finding, setting) for finding in findings]
    distinct: dict[_Key, set[str]] = defaultdict(set)
    for key, finding in zip(keys, findings, strict=True):
        distinct[key].add(finding._fault.class_name)
    users: dict[str, tuple[set[str | None], set[str]]] = {}
    for (kind, source, package), names in distinct.items():
        if kind == "missing":
            sources, classes = users.setdefault(package or "", (set(), set()))
            sources.add(source)
            classes.update(names)
    libraries = _libraries(users)
    groups: dict[_Key, list[Finding]] = {}
    members = {}
    for key in distinct:
        kind, source, other = key
        if kind == "missing":
            source, other = None, libraries[other or ""]
        elif kind == "mismatch" and (jdk := setting.artifact(other)).is_jdk:
            other = jdk.label  # All of its modules are one party.
        members[key] = groups.setdefault((kind, source, other), [])
    for key, finding in zip(keys, findings, strict=True):
        members[key].append(finding)
    causes = []
    for key, grouped in groups.items():
        cause = Cause(_title(key, grouped, setting))
        cause.kind, cause.findings, cause._setting = key[0], grouped, setting
        for finding in grouped:
            finding.cause = cause
        causes.append(cause)
    return causes
