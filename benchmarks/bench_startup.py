"""Go from `import classloader` to a class in the corpus's first jar, beside a `java` that does nothing."""

from benchmarks.harness import Bench, goal, table

OURS = """
import sys, time

start = time.perf_counter()
import classloader as cl

cl.VM(classpath=sys.argv[1]).app.loadClass("org.apache.tools.ant.Project")
print('{"ms": %f}' % ((time.perf_counter() - start) * 1e3))
"""

EMPTY = "public class Empty { public static void main(String[] args) {} }"


def run(bench: Bench) -> None:
    results = bench.compare({"classloader": bench.python(OURS, bench.classpath), "`java`": bench.java(EMPTY)})
    ours, java = results.values()
    java["ms"] = java["wall"] * 1e3
    table(results, {"Start-up": "{ms:.1f} ms", "Whole process": "{wall:.3f} s"})
    goal("Our start-up over `java`'s", ours["ms"] / java["ms"], at_most=0.5)
