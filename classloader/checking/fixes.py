"""What to change, where the evidence says. Each rule gives a sentence or None; the first wins."""

import re

from .._formats import framework_hint, release_of
from .._text import encoding_mark
from .artifacts import Artifact
from .faults import LAUNCH, TWICE, Fault
from .findings import Finding, Setting

_UNEXPORTED = re.compile(r"module (\S+) does not export (\S+) to")
_CLASS_VERSION = re.compile(r"class file version (\d+)\.")


def _order(artifact: Artifact) -> list[tuple[int, str]]:
    digits = (run.lstrip("0") for run in re.findall(r"\d+", artifact.version or ""))
    return [(len(run), run) for run in digits]


def _are_versions(one: Artifact, other: Artifact) -> bool:
    return one.name == other.name and bool(one.version and other.version) and one.version != other.version


def _are_siblings(one: Artifact, other: Artifact) -> bool:
    """Whether they look released together, by group or else by name, yet differ in version."""
    if not one.version or not other.version or _order(one) == _order(other):
        return False
    if one.group and other.group and one.group.split(".")[:3] != other.group.split(".")[:3]:
        return False
    return one.name.split("-")[0] == other.name.split("-")[0]


def _loaders(fault: Fault, setting: Setting) -> str | None:
    if fault.phase == TWICE:
        return (
            f"Keep one of {setting.label(fault.source)} and {setting.label(fault.target_source)}, "
            "unless their objects never pass between the loaders."
        )
    if "loader constraint violation" in fault.message:
        return "Let one loader define the type: remove the child's copy, or load its package parent-first."
    if "sealing violation" in fault.message or "signer information does not match" in fault.message:
        return (
            f"Take all of package {(fault.target_class or fault.class_name).rpartition('.')[0]} from one jar."
        )
    if "(wrong name: " in fault.message:
        return "A class's folder must be its package: start the class path at the root of the packages."
    if "Invalid signature file digest" in fault.message:
        return "Remove the stale signature files (META-INF/*.SF, *.RSA, *.DSA, *.EC) from the jar."
    return None


def _as_saved(name: str) -> bytes:
    try:
        return name.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return b""


def _provider(fault: Fault, setting: Setting) -> str | None:
    if fault.phase != "provider":
        return None
    file = f"META-INF/services/{fault.target_class} in {setting.label(fault.source)}"
    if mark := encoding_mark(_as_saved(fault.class_name)):
        return f"{file} {mark}."
    if fault.is_illegal_line:
        return f"Correct {file}: a line holds one class name, with dots, and a comment starts with #."
    if setting.artifact(fault.target_source).is_jdk:  # The JDK's version is not to blame.
        if fault.message.endswith("not found"):
            return f"Add the jar that has {fault.class_name}, or correct its line of {file}."
        return f"Correct {fault.class_name}, or remove it from {file}."
    return None


def _jdk(fault: Fault, setting: Setting) -> str | None:
    user, jdk = setting.label(fault.source), f"JDK {setting.java_version}"
    if fault.error == "UnsupportedClassVersionError":
        if "--enable-preview" in fault.message:
            return "Run with --enable-preview."
        if match := _CLASS_VERSION.search(fault.message):
            needed = release_of(int(match[1]))
            library = setting.label(fault.target_source or fault.source)
            return f"Run on JDK {needed} or later, or replace {library} with a build for {jdk}."
    if match := _UNEXPORTED.search(fault.message):
        return f"Run with --add-exports {match[1]}/{match[2]}=ALL-UNNAMED, or upgrade {user}."
    if setting.artifact(fault.target_source or fault.package_source).is_jdk:
        if fault.error == "AbstractMethodError":
            return f"Use a version of {user} that implements {fault.target_class}.{fault.target_name}."
        return (
            f"{user} was compiled against another JDK: run on that one, "
            f"or use a build made with --release {setting.java_version}."
        )
    return None


def _versions(fault: Fault, setting: Setting) -> str | None:
    other = fault.package_source or fault.target_source
    user, used = setting.artifact(fault.source), setting.artifact(other)
    # Had a shadowed version the missing member, `found_in` would say so.
    lacks_member = fault.error in ("NoSuchMethodError", "NoSuchFieldError") and not fault.package_source
    pairs = [(user, used)] + [
        (setting.artifact(source), setting.artifact(rival))
        for source in ((fault.source,) if lacks_member else (other, fault.source))
        if other and source
        for rival in setting.rivals.get(source, ())
    ]
    for one, rival in pairs:
        if _are_versions(one, rival):
            older, newer = sorted((one, rival), key=_order)
            return f"Two versions of {one.name} are present, {older.version} and {newer.version}: keep one."
    if _are_siblings(user, used):
        older, newer = sorted((user, used), key=_order)
        return (
            f"Use matching versions: {older.name} is at {older.version} and {newer.name} at {newer.version}."
        )
    if other and other != fault.source:
        return f"Use the version of {used.name} that {user.label} was built against, or change {user.name}."
    return None


def fix(finding: Finding) -> str | None:
    """The most specific advice that holds for `finding`."""
    fault, setting = finding._fault, finding.cause._setting
    if fault.phase == LAUNCH:
        return "Correct the manifest, or have `jar --create --main-class` or the build tool write it."
    if finding.found_in:
        winner = fault.source if fault.phase == "selection" else fault.target_source or fault.source
        spare, winner = setting.label(finding.found_in[0]), setting.label(winner)
        return f"{spare} has what is needed, but {winner} shadows it: remove {winner}, or put it later."
    if advice := _provider(fault, setting):
        return advice
    if finding.cause.kind == "missing":
        return framework_hint(fault.target_class or "") or f"Add the library that has {fault.target_class}."
    if fault.package_source and fault.package_source == fault.source and not fault.target_source:
        holder = setting.label(fault.source)
        return f"Add the jar that has {fault.target_class}: {holder} has only a part of its package."
    return _loaders(fault, setting) or _jdk(fault, setting) or _versions(fault, setting)
