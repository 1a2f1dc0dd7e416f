"""Initialize every class of Guava and Jackson: whole processes, which run the same Java program."""

import os
import zipfile
from pathlib import Path

from benchmarks.harness import Bench, goal, require_equal, table

LIBRARIES = ("guava-", "failureaccess-", "jackson-")

PROGRAM = """
public class InitializeAll {
    public static void main(String[] names) throws ClassNotFoundException {
        int failed = 0;
        for (String name : names) {
            try {
                Class.forName(name);
            } catch (LinkageError failure) {
                failed++;
            }
        }
        // Not `+` or printf, whose first use would be a good part of the time.
        System.out.print(new StringBuilder("{\\"initialized\\": ").append(names.length - failed)
                .append(", \\"failed\\": ").append(failed).append('}'));
    }
}
"""


def _class_names(jar: Path) -> list[str]:
    with zipfile.ZipFile(jar) as archive:
        files = [name for name in archive.namelist() if name.endswith(".class") and "-" not in name]
    return [file.removesuffix(".class").replace("/", ".") for file in files]


def run(bench: Bench) -> None:
    jars = [jar for jar in bench.corpus if jar.name.startswith(LIBRARIES)]
    names = [name for jar in jars for name in _class_names(jar)]
    # Only silences a warning that Guava causes.
    quiet = ("--sun-misc-unsafe-memory-access=allow",) if bench.jdk.feature >= 23 else ()
    hotspot = bench.java(PROGRAM, *names, options=quiet, classpath=os.pathsep.join(map(str, jars)))
    results = bench.compare({"classloader": bench.on_ours(hotspot), "HotSpot": hotspot})
    columns = {"Wall": "{wall:.3f} s", "CPU": "{cpu:.3f} s", "Peak memory": "{memory:.0f} MB"}
    table(results, columns | {"Initialized": "{initialized:,.0f}", "Failed": "{failed:,.0f}"})
    require_equal(results, "initialized")
    goal("HotSpot's time over ours", results["HotSpot"]["wall"] / results["classloader"]["wall"], at_least=2)
