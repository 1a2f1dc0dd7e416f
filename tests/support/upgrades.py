"""Clients compiled against one version of a library, and put on a class path with the next."""

import re
import subprocess
from typing import NamedTuple

from support.scenario import Scenario
from support.zips import Item, write_zip

MAIN = """public class Main {{
    public static void main(String[] arguments) throws Throwable {{ run(); }}
    public static void run() throws Throwable {{ {} }}
}}"""
# In both versions, so that a removed class never takes its whole package with it.
KEPT = "public class Kept {}"


class Upgrade(NamedTuple):
    """Java text: the library's types before and after, the client's statements, and its other types."""

    old: str
    new: str
    statements: str
    types: str = ""


class Built(NamedTuple):
    package: str  # The client is in `package.app`, and the library in `package.lib`.
    client: object
    old: object
    new: object

    @property
    def main(self):
        return f"{self.package}.app.Main"


def _declarations(text):
    depth = start = 0
    for brace in re.finditer(r"[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            yield text[start : brace.end()]
            start = brace.end()


def _write_sources(root, package, text, imports=""):
    folder = root.joinpath(*package.split("."))
    folder.mkdir(parents=True)
    for declaration in _declarations(text):
        name = re.search(r"\b(?:class|interface|enum) (\w+)", declaration)[1]
        (folder / f"{name}.java").write_text(f"package {package}; {imports}\n{declaration}")


def _jar(path, root, folder):
    files = sorted((root / folder).glob("*.class"))
    return write_zip(path, *(Item(f"{folder}/{file.name}", file.read_bytes()) for file in files))


def build(jdk, folder, upgrades):
    """Maps each key of `upgrades` to its jars. It takes two runs of javac, whatever their number."""
    old, new = folder / "old", folder / "new"
    packages = {key: re.sub(r"\W+", "_", key) for key in upgrades}
    for key, upgrade in upgrades.items():
        library = f"{packages[key]}.lib"
        client = MAIN.format(upgrade.statements) + upgrade.types
        _write_sources(old, f"{packages[key]}.app", client, f"import {library}.*;")
        _write_sources(old, library, upgrade.old + KEPT)
        _write_sources(new, library, upgrade.new + KEPT)
    javac = [
        jdk.tool("javac"),
        "-J-XX:TieredStopAtLevel=1",
        "-J-XX:+UseSerialGC",
        "--release=8",
        "-proc:none",
    ]
    for root in old, new:
        subprocess.run([*javac, *sorted(root.rglob("*.java"))], check=True)
    return {
        key: Built(
            package,
            _jar(folder / package / "client.jar", old, f"{package}/app"),
            _jar(folder / package / "old.jar", old, f"{package}/lib"),
            _jar(folder / package / "new.jar", new, f"{package}/lib"),
        )
        for key, package in packages.items()
    }


def thrown_by(referee, classpath, main):
    """What HotSpot throws from `main`'s `run()`: a set of one name, or none.

    A failed bootstrap or service lookup counts as its cause.
    """
    (answer,) = referee(Scenario().loader("test", classpath).run("test", main))
    wrapped = answer.error in ("BootstrapMethodError", "java.util.ServiceConfigurationError")
    return {answer.cause if wrapped else answer.error} - {None}


def errors(report):
    return {finding.error for finding in report.findings if finding.severity == "error"}
