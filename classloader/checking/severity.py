"""How much a fault matters. docs/check-severity.md explains the rules."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from .faults import TWICE, Fault, Reach

type Verdict = tuple[str, str | None]  # a severity, and why it is less than "error"
type Pair = tuple[str | None, str | None]
type Sources = Mapping[str, tuple[int, int]]  # how many classes each has, and how many of them fail to load

# The largest share of a jar's classes that counts as a corner of it, and as an adapter in it.
CORNER = 0.05
ADAPTER = 0.25
# A jar that lacks this many classes of its own packages was cut down on purpose.
TRIMMED = 20


def judge(fault: Fault, sources: Sources) -> Verdict:
    """The verdict on a fault taken alone."""
    if fault.phase == TWICE:
        return "warning", "it fails only if objects pass between the loaders"
    if fault.reach == Reach.UNREACHED:
        return "info", "no entry reaches it"
    if fault.reach == Reach.GUARDED:
        return "info", "a handler catches the error"
    if fault.reach == Reach.CERTAIN:
        return "error", None
    if _lacks_library(fault):
        return "warning", "the whole package is absent, so it may be optional"
    if fault.error == "IllegalAccessError" and "failed: java.lang.NoClassDefFoundError" in fault.message:
        return "warning", "it follows from an outer class that does not load"
    if fault.phase == "provider" and fault.notes:
        return "warning", "it lists an interface, so the file is not meant for ServiceLoader"
    if fault.error == "ClassNotFoundException" and _in_jdk_package(fault, sources):
        return "warning", "the JDK's own package hides it"
    return "error", None


def judge_all(faults: Sequence[Fault], sources: Sources) -> list[Verdict]:
    """The verdict on each fault, given how much of its jar fails in the same way."""
    verdicts = [judge(fault, sources) for fault in faults]
    doubtful = [
        place
        for place, fault in enumerate(faults)
        if fault.reach == Reach.REACHED and verdicts[place][0] == "error" and fault.source in sources
    ]
    adapters = _adapters(faults, [faults[place] for place in doubtful])
    groups: dict[tuple[str, str, float], list[int]] = defaultdict(list)
    for place in doubtful:
        fault = faults[place]
        packages = adapters.get((fault.source, _other_source(fault)), ())
        if _package(fault.class_name) in packages or (packages and fault.target_source is None):
            reason = "it adapts another major version of that library"
            groups[str(fault.source), reason, ADAPTER].append(place)
        elif excuse := _excuse(fault, sources):
            groups[str(fault.source), excuse, ADAPTER if _lacks_java_class(fault) else CORNER].append(place)
    for (source, reason, share), places in groups.items():
        group = [faults[place] for place in places]
        outermost = {fault.class_name.partition("$")[0] for fault in group}
        lost = {fault.target_class for fault in group if fault.package_source == source}
        if len(outermost) <= share * sources[source][0] or len(lost) >= TRIMMED:
            for place in places:
                verdicts[place] = "warning", reason
    return verdicts


def _excuse(fault: Fault, sources: Sources) -> str | None:
    """Why a library that works might hold this fault in a corner."""
    other, target = _other_source(fault), fault.target_class or ""
    if fault.error == "UnsupportedClassVersionError":
        return "the rest of its jar loads, so it may be meant for newer JDKs only"
    if fault.phase == "provider":
        unusable = not (fault.message.endswith("not found") or fault.is_illegal_line)
        return "the file may be read by something other than ServiceLoader" if unusable else None
    if other is None or fault.error == "VerifyError":
        return None
    if other == fault.source:
        alone = fault.target_source is None or _same_library(fault.class_name, target)
        return "it lies within one jar, so no other version causes it" if alone else None
    if other in sources:
        return None
    if fault.phase == "selection":
        return "it implements an older form of a JDK type"
    if fault.target_source is None or not target.startswith(("java.", "javax.")):
        return "libraries choose such code by the JDK's version or options"
    return None


def _adapters(faults: Sequence[Fault], doubtful: Sequence[Fault]) -> dict[Pair, set[str]]:
    """For a source and a library, the source's packages that need a whole package which the library lacks."""
    holders = defaultdict(set)
    for fault in doubtful:
        if fault.target_class and _other_source(fault) != fault.source:
            holders[fault.source, _package(fault.target_class)].add(_other_source(fault))
    adapters = defaultdict(set)
    for fault in filter(_lacks_library, faults if holders else ()):
        for library in holders.get((fault.source, _package(_package(fault.target_class or ""))), ()):
            adapters[fault.source, library].add(_package(fault.class_name))
    return adapters


def _lacks_java_class(fault: Fault) -> bool:
    return fault.target_source is None and (fault.target_class or "").startswith("java.")


def _other_source(fault: Fault) -> str | None:
    """The source that should have had what is missing."""
    return fault.package_source or fault.target_source


def _lacks_library(fault: Fault) -> bool:
    return fault.error == "NoClassDefFoundError" and _other_source(fault) is None


def _in_jdk_package(fault: Fault, sources: Sources) -> bool:
    """A source holds the class, yet its loader does not look there."""
    return fault.phase == "load" and fault.source in sources and fault.target_class == fault.class_name


def _package(name: str) -> str:
    return name.rpartition(".")[0]


def _same_library(one: str, other: str) -> bool:
    """By their names, since one jar can merge many: a reversed domain and one part more, or a single word."""
    parts = [_package(name).split(".") for name in (one, other)]
    length = min(3 if len(parts[0][0]) <= 3 else 1, *map(len, parts))
    return parts[0][:length] == parts[1][:length]
