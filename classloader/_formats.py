"""Tells Android's files and classes from the JVM's, and one release's from another's."""

import os
lazy from collections.abc import Sequence
lazy from zipfile import BadZipFile, ZipFile

_DEX_MAGICS = (b"dex\n", b"cdex")
_FRAMEWORK = ("android.", "dalvik.")
_SHIPPED_BY_APPS = ("android.support.", "android.arch.", "android.databinding.")
_ZIP_MAGIC = b"PK\3\4"


def release_of(major_version: int) -> int:
    """The first JDK that takes class files of this version."""
    return major_version - 44


def is_named_dex(entry: object) -> bool:
    """Whether the name alone says that the entry is Android's. Opens nothing."""
    return isinstance(entry, str) and entry.lower().endswith((".dex", ".apk")) and not os.path.isdir(entry)


def holds_dex(entry: object) -> bool:
    """Whether a class path entry is a DEX file, or an archive that has classes.dex and no class file."""
    if is_named_dex(entry):
        return True
    if not isinstance(entry, str) or not os.path.isfile(entry):
        return False
    try:
        with open(entry, "rb") as file:
            magic = file.read(4)
            return magic in _DEX_MAGICS or (magic == _ZIP_MAGIC and _is_dex_archive(file.fileno()))
    except OSError, ValueError:
        return False  # Whoever opens it next says why.


def is_android(entries: Sequence[object]) -> bool:
    """Whether a class path has DEX. Only the first entry is opened, so that a long one costs nothing."""
    return any(map(is_named_dex, entries)) or any(map(holds_dex, entries[:1]))


def _is_dex_archive(descriptor: int) -> bool:
    # Only the central directory is searched, which is far quicker than importing zipfile.
    size = os.fstat(descriptor).st_size
    tail_size = min(size, 22 + 0xFFFF)
    tail = os.pread(descriptor, tail_size, size - tail_size)
    end = tail.rfind(b"PK\5\6")
    length = int.from_bytes(tail[end + 12 : end + 16], "little")
    start = size - tail_size + end - length
    if end < 0 or start < 0:
        return False
    directory = os.pread(descriptor, length, start)
    if b"classes.dex" not in directory:
        return False
    try:
        with open(descriptor, "rb", closefd=False) as file, ZipFile(file) as archive:
            names = archive.namelist()
    except BadZipFile, NotImplementedError:
        return False
    return "classes.dex" in names and not any(name.endswith(".class") for name in names)


def framework_hint(name: str) -> str | None:
    """How to supply a class of Android's framework, if `name` is one."""
    if not name.startswith(_FRAMEWORK) or name.startswith(_SHIPPED_BY_APPS):
        return None
    return (
        f"{name} is part of Android. Supply an android.jar that has it, such as the SDK's "
        'platforms/android-35/android.jar: android.VM(boot_classpath="android.jar"), or --android-jar.'
    )
