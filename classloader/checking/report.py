"""The result of a check. It is plain data: it outlives its VM, and can be pickled."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
lazy from fnmatch import fnmatchcase

from .._core import ClassLoader
from .._text import count
from . import causes
from .artifacts import describe
from .faults import TWICE, Copy, Fault, twice_fault
from .findings import SEVERITIES, Cause, Duplicate, Finding, Setting
from .severity import judge_all
from .shadows import Shadows
from .subject import Subject, mind_classless_sources, own_loaders
lazy from .baseline import demote, dumps, load
lazy from .export import to_json
lazy from .page import fragment, page
lazy from .summary import summary

__all__ = ["Finding", "Report", "audit"]


class Report:
    """Findings, grouped by cause, and duplicate classes."""

    def __init__(self, findings: list[Finding], copies: Sequence[Copy], setting: Setting) -> None:
        #: Most important first.
        self.findings = sorted(findings, key=causes.importance)
        #: One for each pair of sources or missing library, most important first.
        self.causes: list[Cause] = causes.group(self.findings, setting)
        self._copies = copies
        self._setting = setting

    @property
    def ok(self) -> bool:
        """Whether no finding is an error."""
        return all(finding.severity != "error" for finding in self.findings)

    @property
    def counts(self) -> dict[str, int]:
        """The number of findings of each severity."""
        counted = Counter([finding.severity for finding in self.findings])
        return {severity: counted[severity] for severity in SEVERITIES}

    @cached_property
    def duplicates(self) -> list[Duplicate]:
        """The classes with more than one copy, those that differ first."""
        by_name: dict[str, Duplicate] = {}
        for copy in self._copies:
            duplicate = by_name.setdefault(copy.class_name, Duplicate(copy.class_name, copy.winner, [], []))
            duplicate.shadowed.append(copy.source)
            if not copy.identical:
                duplicate.differing.append(copy.source)
        return sorted(by_name.values(), key=lambda duplicate: (duplicate.identical, duplicate.class_name))

    def filter(self, predicate: Callable[[Finding], object] | None = None, **wanted: object) -> list[Finding]:
        """The findings that satisfy `predicate` and have the `wanted` attributes.

        Text may have the wildcards `*` and `?`, a source may be given by its file name, and a list, tuple or
        set means any of its items: `filter(severity=["error", "warning"], source="guava-*.jar")`.
        """
        found = [finding for finding in self.findings if predicate is None or predicate(finding)]
        for name, value in wanted.items():
            if name.startswith("_") or not hasattr(Finding, name):
                names = ", ".join(known for known in dir(Finding) if not known.startswith("_"))
                raise TypeError(f"a finding has no attribute {name!r}; it has {names}")
            choices = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
            if name == "severity" and (unknown := [one for one in choices if one not in SEVERITIES]):
                raise ValueError(f"a severity is error, warning or info, not {unknown[0]!r}")
            found = [one for one in found if any(_matches(name, getattr(one, name), c) for c in choices)]
        return found

    def summary(self, verbose: bool = False) -> str:
        """One screen of text; with `verbose`, every cause, finding and duplicate."""
        return summary(self, verbose)

    def to_json(self) -> str:
        """Everything, as a versioned JSON document."""
        return to_json(self)

    def to_html(self) -> str:
        """One page that needs no other file."""
        return page(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a baseline for later checks; or the page, if `path` ends in `.html`."""
        path = os.path.expanduser(path)
        text = self.to_html() if path.lower().endswith((".html", ".htm")) else dumps(self.findings)
        with open(path, "w", encoding="utf-8", newline="\n") as file:
            file.write(text)

    def assert_ok(self) -> None:
        """Raises AssertionError with the summary, unless `ok`."""
        __tracebackhide__ = True
        if not self.ok:
            raise AssertionError(self.summary())

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        errors, warnings, infos = self.counts.values()
        return f"<Report: {count(errors, 'error')}, {count(warnings, 'warning')}, {infos:,} info>"

    def _repr_html_(self) -> str:
        return fragment(self)


def _matches(name: str, actual: object, wanted: object) -> bool:
    if isinstance(actual, list):
        return any(_matches(name, item, wanted) for item in actual)
    if isinstance(wanted, os.PathLike):
        wanted = os.path.abspath(wanted)
    if actual == wanted or not isinstance(actual, str) or not isinstance(wanted, str):
        return actual == wanted
    is_source = name in ("source", "target_source", "found_in")
    return fnmatchcase(actual, wanted) or (is_source and fnmatchcase(os.path.basename(actual), wanted))


def _setting(
    subject: Subject,
    loaders: Sequence[ClassLoader],
    faults: Sequence[Fault],
    copies: Sequence[Copy],
    sources: dict[str, tuple[int, int]],
) -> Setting:
    named = {
        source for fault in faults for source in (fault.source, fault.target_source, fault.package_source)
    }
    rivals: dict[str, list[str]] = {}
    for winner, source, identical in dict.fromkeys((c.winner, c.source, c.identical) for c in copies):
        named.update((winner, source))
        if winner and not identical:
            rivals.setdefault(winner, []).append(source)
    artifacts = describe(loaders, filter(None, [*named, *sources]))
    return Setting(subject.layout, subject.loader.vm.java_version, sources, artifacts, rivals)


def audit(
    subject: Subject,
    baseline: str | os.PathLike[str] | None = None,
    progress: Callable[[str, int, int], object] | None = None,
) -> Report:
    """Scans `subject` and judges what is found. The report keeps nothing of its VM."""
    known = {} if baseline is None else load(baseline)  # before the scan, so that a bad file fails at once
    loader = subject.loader
    faults, copies, sources = loader._audit(
        subject.own_classes, subject.own_sources, subject.every_class, progress
    )
    loaders = own_loaders(loader) or [loader]
    mind_classless_sources(subject, sources)
    faults = [*subject.launch_faults, *faults, *(twice_fault(copy) for copy in copies if copy.defined)]
    findings = [
        Finding(fault, *verdict) for fault, verdict in zip(faults, judge_all(faults, sources), strict=True)
    ]
    shadows = Shadows(loaders, copies)
    if differing := shadows.differing:
        for finding, fault in zip(findings, faults, strict=True):
            if fault.phase != TWICE and (fault.target_class in differing or fault.class_name in differing):
                finding.found_in += shadows.serving(fault)
    if known:
        demote(findings, known)
    return Report(findings, copies, _setting(subject, loaders, faults, copies, sources))
