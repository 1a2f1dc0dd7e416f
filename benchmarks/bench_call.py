"""Go from the import to a first result from commons-lang3, then call a small static method, beside JPype."""

from benchmarks.harness import Bench, goal, table

MEASURE = """
first = time.perf_counter() - start
assert result == "Hello"
import json, timeit
call = min(timeit.repeat("function(3, 4)", globals=globals(), number=100_000, repeat=5)) / 100_000
figures = {"first": first * 1e3, "call": call * 1e9}
"""

OURS = f"""
import sys, time
start = time.perf_counter()
import classloader as cl
def capitalize(vm):
    return vm.app.loadClass("org.apache.commons.lang3.StringUtils").static.capitalize("hello")
vm = cl.VM(sys.argv[1])
result = capitalize(vm)
function = vm.app.loadClass("java.lang.Integer").static.sum
{MEASURE}
start = time.perf_counter()
capitalize(cl.VM(sys.argv[1]))
print(json.dumps(figures | {{"second": (time.perf_counter() - start) * 1e3}}))
"""

JPYPE = f"""
import sys, time
start = time.perf_counter()
import jpype
jpype.startJVM("--enable-native-access=ALL-UNNAMED", classpath=[sys.argv[1]])
result = jpype.JClass("org.apache.commons.lang3.StringUtils").capitalize("hello")
function = jpype.JClass("java.lang.Integer").sum
{MEASURE}
print(json.dumps(figures))
"""


def run(bench: Bench) -> None:
    jar = bench.jar("commons-lang3")
    results = bench.compare({"classloader": bench.python(OURS, jar), "JPype": bench.peer(JPYPE, jar)})
    table(results, {"Import to first result": "{first:.1f} ms", "`Integer.sum(3, 4)`": "{call:.0f} ns"})
    ours, jpype = results["classloader"], results["JPype"]
    goal("JPype's time to a first result over ours", jpype["first"] / ours["first"], at_least=3)
    goal("JPype's time for a call over ours", jpype["call"] / ours["call"], at_least=3)
    second = f"JPype's time to a first result over that of our second VM ({ours['second']:.1f} ms)"
    goal(second, jpype["first"] / ours["second"], at_least=10)
