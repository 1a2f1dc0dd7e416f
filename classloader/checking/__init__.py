"""`check`: every linkage failure of a class path, with its cause and its fix."""

lazy from collections.abc import Iterable
lazy from contextlib import nullcontext

from .._classpath import ClassPath, StrPath
from .._core import ClassLoader
lazy from .layouts import subject_of
lazy from .report import Report, audit
lazy from .subject import Readable


def check(
    target: ClassLoader | ClassPath,
    entry: str | Iterable[str] | None = None,
    baseline: StrPath | None = None,
    java_home: StrPath | None = None,
) -> Report:
    """Finds what would fail to link when `target` runs.

    `target` is a class path, or a loader, which is left as it was. A lone jar or war is taken as its launcher
    would take it, and the entries beside a war are its container's. `entry` names the classes that the
    application starts from. `baseline` is the path of an earlier `report.save(path)`.
    """
    subject = subject_of(target, entry, java_home)
    with subject.loader.vm, nullcontext() if isinstance(target, ClassLoader) else Readable(subject.loader):
        return audit(subject, baseline)
