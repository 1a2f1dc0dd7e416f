"""How much a fault matters. docs/check-severity.md explains the rules."""

from __future__ import annotations

from collections.abc import Mapping

from .faults import Fault, Reach


def judge(fault: Fault, sources: Mapping[str, tuple[int, int]]) -> tuple[str, str | None]:
    """The fault's severity, and why it is less than "error".

    `sources` gives the number of classes in each source, and how many of them fail to load.
    """
    if fault.reach == Reach.UNREACHED:
        return "info", "no entry reaches it"
    if fault.reach == Reach.GUARDED:
        return "info", "a handler catches the error"
    if fault.reach != Reach.CERTAIN and _lacks_library(fault):
        return "warning", "the whole package is absent, so it may be optional"
    return "error", None


def _lacks_library(fault: Fault) -> bool:
    return fault.error == "NoClassDefFoundError" and not fault.target_source and not fault.package_source
