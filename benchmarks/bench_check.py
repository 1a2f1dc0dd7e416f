"""Check the corpus's linkage: whole processes. Of the three, jdeps looks only for missing classes."""

import hashlib
import os
import sys
import zipfile
from pathlib import Path

from benchmarks.harness import Bench, Command, goal, table
from support import jdks, maven


def _quietly(command: list[object], worst_status: int = 0) -> Command:
    """The harness reads standard output as figures, and takes any status but 0 for a failure."""
    return ["sh", "-c", f'"$@" >/dev/null; [ $? -le {worst_status} ]', "sh", *map(str, command)]


def _without_module_info(jar: Path, directory: Path) -> Path:
    """Given a modular jar, jdeps stops at the first module that it requires and is absent."""
    with zipfile.ZipFile(jar) as original:
        kept = [entry for entry in original.infolist() if not entry.filename.endswith("module-info.class")]
        if len(kept) == len(original.infolist()):
            return jar
        with zipfile.ZipFile(directory / jar.name, "w") as copy:
            for entry in kept:
                copy.writestr(entry, original.read(entry))
    return directory / jar.name


def _jarhc(bench: Bench) -> list[object]:
    """Only the sections on linkage and duplicates, and offline: its cache already names every jar."""
    data = bench.work / "jarhc"
    (data / "checksums").mkdir(parents=True)
    for jar in bench.corpus:
        checksum = hashlib.sha1(jar.read_bytes()).hexdigest()
        (data / "checksums" / f"{checksum}.txt").write_text(f"corpus:{jar.stem}:1:jar")
    jdk = jdks.find(min(bench.jdk.feature, 21)) or sys.exit("JarHC cannot read a JDK newer than 21")
    classpath = os.pathsep.join(map(str, maven.corpus("jarhc")))
    java = [
        jdk.java,
        "-Dslf4j.internal.verbosity=ERROR",
        f"-Djarhc.search.url={data.as_uri()}",
        "-cp",
        classpath,
    ]
    options = ["--data", data, "--repository-url", data.as_uri(), "--sections", "bc,dc"]
    return [*java, "org.jarhc.Main", *options, *bench.corpus]


def run(bench: Bench) -> None:
    copies = [_without_module_info(jar, bench.work) for jar in bench.corpus]
    release = bench.jdk.feature
    jdeps = [bench.jdk.tool("jdeps"), "--multi-release", release, "--missing-deps"]
    results = bench.compare(
        {
            "classloader": _quietly(
                [sys.executable, "-m", "classloader", "check", "-cp", bench.classpath], 1
            ),
            "jdeps": _quietly([*jdeps, *copies]),
            "JarHC": _quietly(_jarhc(bench)),
        }
    )
    table(results, {"Wall": "{wall:.2f} s", "CPU": "{cpu:.2f} s", "Peak memory": "{memory:.0f} MB"})
    ours = results["classloader"]["wall"]
    goal("jdeps's time over ours", results["jdeps"]["wall"] / ours, at_least=5)
    goal("JarHC's time over ours", results["JarHC"]["wall"] / ours, at_least=5)
