"""Finds the JDK whose class library a VM uses."""

import os

from ._errors import JDKNotFoundError

HOW_TO_GET_ONE = (
    "Install a JDK (Debian and Ubuntu: `sudo apt install default-jdk-headless`; "
    "conda: `conda install openjdk`), or name one with JAVA_HOME, java_home= or --java-home."
)
# A release is known by its class library: some JDK 8 builds have no `release` file.
_LIBRARIES = ("lib/modules", "jre/lib/rt.jar", "lib/rt.jar")
# Where a macOS bundle and a conda environment keep the home.
_HOMES = ("", "Contents/Home", "lib/jvm")


def find_home(java_home: str | os.PathLike[str] | None = None) -> str:
    """The home of the JDK or JRE at `java_home`, else at JAVA_HOME, else that of the `java` on PATH."""
    if java_home is not None:
        return _home_at(os.fsdecode(java_home), "the Java home")
    if variable := os.environ.get("JAVA_HOME"):
        return _home_at(variable, "JAVA_HOME")
    for directory in os.environ.get("PATH", os.defpath).split(os.pathsep):
        java = os.path.join(directory, "java")
        if os.path.isfile(java) and os.access(java, os.X_OK):
            return _home_at(os.path.dirname(os.path.dirname(os.path.realpath(java))), f"the home of {java}")
    raise JDKNotFoundError(f"no JDK found: JAVA_HOME is not set and no `java` is on PATH. {HOW_TO_GET_ONE}")


def _home_at(path: str, origin: str) -> str:
    root = os.path.abspath(os.path.expanduser(path))
    for folder in _HOMES:
        home = os.path.normpath(os.path.join(root, folder))
        if any(os.path.isfile(os.path.join(home, library)) for library in _LIBRARIES):
            return home
    if os.path.isfile(root):
        raise JDKNotFoundError(f"no JDK found: {origin}, {root}, is a file: name the folder above `bin`")
    reason = "holds neither lib/modules nor rt.jar" if os.path.exists(root) else "does not exist"
    raise JDKNotFoundError(f"no JDK found: {origin}, {root}, {reason}. {HOW_TO_GET_ONE}")


def find_tool(home: str, name: str) -> str:
    """The path of a program of the JDK at `home`, which on JDK 8 may be the JDK's `jre` folder."""
    for root in (home, home.removesuffix(f"{os.sep}jre")):
        if os.path.isfile(tool := os.path.join(root, "bin", name)):
            return tool
    raise JDKNotFoundError(f"{home} is a Java runtime without {name}. {HOW_TO_GET_ONE}")
