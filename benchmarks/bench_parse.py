"""Parse every class of Guava from memory; then again, reading the name of each method as well."""

from benchmarks.harness import Bench, goal, require_equal, table

OURS = """
from classloader import parse

def method_names(parsed):
    return [method.name for method in parsed.methods]
"""

PYTECODE = """
from pytecode.classfile import ClassReader

def parse(data):
    return ClassReader.from_bytes(data).class_info

def method_names(parsed):
    pool = parsed.constant_pool
    return [pool[method.name_index].str_bytes.decode() for method in parsed.methods]
"""

JAVATOOLS = """
from javatools import unpack_class as parse

def method_names(parsed):
    return [method.get_name() for method in parsed.methods]
"""

TIMING = """
import json, sys, time, zipfile

with zipfile.ZipFile(sys.argv[1]) as jar:
    files = [jar.read(name) for name in jar.namelist() if name.endswith(".class") and name.startswith("com/")]
start = time.perf_counter()
for data in files:
    parse(data)
middle = time.perf_counter()
methods = sum(len(method_names(parse(data))) for data in files)
end = time.perf_counter()
print(json.dumps({"parse": (middle - start) * 1e3, "names": (end - middle) * 1e3, "methods": methods}))
"""


def run(bench: Bench) -> None:
    guava = next(jar for jar in bench.corpus if jar.name.startswith("guava-"))
    results = bench.compare(
        {
            "classloader": bench.python(OURS + TIMING, guava),
            "pytecode": bench.peer(PYTECODE + TIMING, guava),
            "javatools": bench.peer(JAVATOOLS + TIMING, guava),
        }
    )
    table(results, {"Parse": "{parse:.1f} ms", "With names": "{names:.1f} ms", "Methods": "{methods:,.0f}"})
    require_equal(results, "methods")
    ours, *peers = results.values()
    for figure, job in [("parse", "parsing"), ("names", "with names")]:
        goal(
            f"The best peer's time over ours, {job}", min(p[figure] for p in peers) / ours[figure], at_least=2
        )
