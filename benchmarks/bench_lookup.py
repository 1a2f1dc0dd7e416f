"""Call `loadClass` from Python for a class that is already loaded, beside `dict.get` in the same process."""

from benchmarks.harness import Bench, goal, table

OURS = """
import sys
import classloader as cl

loader = cl.VM(classpath=sys.argv[1]).app
"""

JPYPE = """
import os, sys
import jpype

jpype.startJVM("--enable-native-access=ALL-UNNAMED", classpath=sys.argv[1].split(os.pathsep))
loader = jpype.JClass("java.lang.ClassLoader").getSystemClassLoader()
"""

TIMING = """
import json, timeit

name = "com.google.common.collect.ImmutableList"
table = {name: loader.loadClass(name)}


def nanoseconds(statement):
    setup = "from __main__ import loader, name, table"
    return min(timeit.repeat(statement, setup, number=100_000, repeat=5)) / 100_000 * 1e9


call, get = nanoseconds("loader.loadClass(name)"), nanoseconds("table.get(name)")
print(json.dumps({"call": call, "get": get, "ratio": call / get}))
"""


def run(bench: Bench) -> None:
    results = bench.compare(
        {
            "classloader": bench.python(OURS + TIMING, bench.classpath),
            "JPype": bench.peer(JPYPE + TIMING, bench.classpath),
        }
    )
    table(results, {"`loadClass`": "{call:.0f} ns", "`dict.get`": "{get:.0f} ns", "Ratio": "{ratio:.1f}"})
    goal("`loadClass` over `dict.get`", results["classloader"]["ratio"], at_most=4)
    goal("JPype's time over ours", results["JPype"]["call"] / results["classloader"]["call"], at_least=20)
