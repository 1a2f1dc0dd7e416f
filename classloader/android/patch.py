"""Foretells what a hot fix would do, in copies of the loaders."""

from collections.abc import Mapping
from typing import NamedTuple
lazy from collections.abc import Iterator

from .._core import ClassLoader
from .._text import printable
from .elements import open_strictly
from .loaders import BaseDexClassLoader
lazy from .._classpath import ClassPath
lazy from ..checking.findings import Finding
lazy from ..checking.replica import replicate
lazy from ..checking.report import audit
lazy from ..checking.subject import chain_subject
lazy from .elements import Element

EFFECTIVE, LOADED, HIDDEN = "effective", "already loaded", "hidden by a parent"
BREAKS, TAKEN = "breaks callers", "owned by another loader"
FAILS = "fails to link"


class PatchedClass(NamedTuple):
    """What becomes of one class of a patch."""

    name: str
    status: str
    reason: str
    findings: tuple[Finding, ...] = ()  # the failures that the patch brings, in this class or its callers

    @property
    def effective(self) -> bool:
        """Whether the patch's copy is the one that the loader gives."""
        return self.status == EFFECTIVE

    def __str__(self) -> str:
        return printable(f"{self.name}: {self.status} ({self.reason})")


class PatchReport(Mapping[str, PatchedClass]):
    """Each class of a patch, by name."""

    def __init__(self, classes: list[PatchedClass]) -> None:
        self.classes = {cls.name: cls for cls in classes}

    @property
    def ok(self) -> bool:
        """Whether every class would take effect, and break nothing."""
        return all(cls.effective for cls in self.values())

    def __getitem__(self, name: str) -> PatchedClass:
        return self.classes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.classes)

    def __len__(self) -> int:
        return len(self.classes)

    def __repr__(self) -> str:
        return "\n".join(map(str, self.values())) or "The patch has no class."


def check_patch(app: BaseDexClassLoader, patch: BaseDexClassLoader | ClassPath) -> PatchReport:
    """What putting the elements of `patch`, a loader or a path, first in `app` would do. Loads nothing.

    A DelegateLastClassLoader below `app` is a patch of the other kind, which is swapped in for `app`.
    """
    if not isinstance(app, BaseDexClassLoader):
        raise TypeError(f"app must be a BaseDexClassLoader, not {type(app).__name__}")
    if isinstance(patch, ClassLoader) and not isinstance(patch, BaseDexClassLoader):
        raise TypeError(f"patch must be a BaseDexClassLoader or a path, not {type(patch).__name__}")
    elements = (
        list(patch.pathList.dexElements) if isinstance(patch, BaseDexClassLoader) else open_strictly(patch)
    )
    target = patch if isinstance(patch, BaseDexClassLoader) and _replaces(patch, app) else app
    sources: dict[str, str] = {}
    for file in (file for element in elements for file in element.files):
        sources.update((name, file.location) for name in file.names if name not in sources)
    owners = _owners(target, elements)
    known = {_identity(finding) for finding in _foresee(app, [], [])[0]}
    findings, winners = _foresee(target, elements if target is app else [], list(sources))
    fresh = [finding for finding in findings if _identity(finding) not in known]
    classes = []
    for name, source in sources.items():
        cached = ClassLoader.findLoadedClass(target, name)
        if cached is not None and (cached.loader is not target or cached.source != source):
            classes.append(PatchedClass(name, LOADED, f"{cached.loader.name} has it from {cached.source}"))
        elif winner := winners.get(name):
            classes.append(PatchedClass(name, HIDDEN, winner))
        elif source in owners:
            reason = f"{owners[source]} has defined a class from {source}, so loading throws InternalError"
            classes.append(PatchedClass(name, TAKEN, reason))
        else:
            classes.append(_judge(name, source, fresh))
    return PatchReport(classes)


def _replaces(patch: BaseDexClassLoader, app: BaseDexClassLoader) -> bool:
    return patch.parent is app and patch._role != BaseDexClassLoader._role


def _owners(target: ClassLoader, elements: list[Element]) -> dict[str, str]:
    """The files that other loaders have defined classes from, by location, and the names of those loaders."""
    owners = {}
    for file in (file for element in elements for file in element.files):
        for loader in target.vm.loaders:
            if loader is not target and loader._has_defined_from(file):
                owners[file.location] = loader.name
    return owners


def _foresee(
    loader: BaseDexClassLoader, first: list[Element], names: list[str]
) -> tuple[list[Finding], dict[str, str]]:
    """The failures of a copy of `loader` with `first` put first, and which `names` its parents have."""
    replica = replicate(loader, None)
    assert isinstance(replica, BaseDexClassLoader)
    with replica.vm:
        if first:
            replica._keep_classes_of(loader)
            replica.pathList.dexElements[:0] = first
        answers = map(replica.explain, names)
        hidden = {
            a.name: f"{a.loader.name} has it in {a.source}"
            for a in answers
            if a.loader and a.loader is not replica
        }
        report = audit(chain_subject(replica, "loader"), None)
    return [finding for finding in report.findings if finding.error.endswith("Error")], hidden


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.error, finding.class_name, finding.method, finding.target


def _judge(name: str, source: str, fresh: list[Finding]) -> PatchedClass:
    callers = tuple(f for f in fresh if f.class_name != name and _is_about(f, name))
    own = tuple(f for f in fresh if f.class_name == name)
    if not callers and not own:
        return PatchedClass(name, EFFECTIVE, f"it comes from {source}")
    first, *others = findings = callers + own
    more = f", and {len(others)} more" if others else ""
    reason = f"{first.error} in {first.class_name}: {first.message.splitlines()[0]}{more}"
    return PatchedClass(name, BREAKS if callers else FAILS, reason, findings)


def _is_about(finding: Finding, name: str) -> bool:
    """Whether its target is the class, or one of its members."""
    return finding._fault.target_class == name
