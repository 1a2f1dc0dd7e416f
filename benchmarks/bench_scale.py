"""Ten times the work: how CPU time and peak memory grow, less what the process had used before the work."""

import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.harness import Bench, Figures, goal, table
from support.builder import ClassBuilder

MOST_GROWTH = 12
MOST_SUPERTYPES = 2000
NUMBER = "0000000"

PROGRAM = """
import json, resource, sys, time
import classloader as cl

def peak():
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    with open("/proc/self/status") as status:  # ru_maxrss would begin at the parent's size.
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e6

size, jars = int(sys.argv[1]), sys.argv[2]
vm = cl.VM()
vm.app.loadClass("java.lang.Object")
{setup}
memory, start = peak(), time.process_time()
{work}
print(json.dumps(dict(seconds=time.process_time() - start, grown=peak() - memory)))
"""
LOADER = "loader = cl.URLClassLoader(jars, vm.app)"
LOAD_ALL = "assert len(loader.load_all(link=True).classes) == size"
LOADERS = """
loaders = [cl.URLClassLoader({"p.C0000000": data}, vm.app) for _ in range(size)]
classes = [loader.loadClass("p.C0000000") for loader in loaders]
"""
DATA = 'data = cl.URLClassLoader(jars, vm.app).getResource("p/C0000000.class").read()'
MISSES = """
for number, loader in enumerate(loaders * 10):
    try:
        loader.loadClass(f"absent.C{number}")
    except cl.ClassNotFoundException:
        pass
"""
# Each child calls its own parent with a type that neither has loaded.
CONSTRAINTS = """
files = cl.URLClassLoader(jars, vm.app)
callee, caller = ({name: files.getResource(f"{name}.class").read()} for name in ("Callee", "Caller"))
"""
CONSTRAIN = """
loaders = [cl.URLClassLoader(caller, cl.URLClassLoader(callee, vm.app)) for _ in range(size)]
for loader in loaders:
    loader.loadClass("Caller").resolve()
"""
CHECK = "report = cl.check(loader)\nassert len(report.findings) == size"

Files = Iterable[tuple[str, bytes]]


def _numbered(template: ClassBuilder, count: int) -> Files:
    """Copies of a class, each with its own number in place of NUMBER."""
    data = bytes(template)
    for number in (f"{number:07}" for number in range(count)):
        yield template.name.replace(NUMBER, number), data.replace(NUMBER.encode(), number.encode())


def _sound(count: int) -> Files:
    return _numbered(ClassBuilder(f"p/C{NUMBER}").field(f"f{NUMBER}", "I").constructor(), count)


def _faulty(count: int) -> Files:
    """Each class needs another missing package of one library."""
    code = f"invokestatic org/absent/p{NUMBER}/Gone run ()V\nreturn"
    return _numbered(ClassBuilder(f"p/C{NUMBER}").method("run", "()V", code=code), count)


def _deep(count: int) -> Files:
    """One chain, leaf first, of which `count` classes are past the limit."""
    data = bytes(ClassBuilder("p/Subclass", "p/Ancestor"))
    for number in range(count + MOST_SUPERTYPES - 1):
        name, parent = f"p/C{number:07}", f"p/C{number + 1:07}"
        yield name, data.replace(b"p/Subclass", name.encode()).replace(b"p/Ancestor", parent.encode())
    yield parent, bytes(ClassBuilder(parent))


def _pair(_: int) -> Files:
    call = "aconst_null\naconst_null\ninvokevirtual Callee take (LShared;)V\nreturn"
    yield "Callee", bytes(ClassBuilder("Callee").method("take", "(LShared;)V", code="return"))
    yield "Caller", bytes(ClassBuilder("Caller").method("run", "()V", code=call))


def _one(_: int) -> Files:
    return _sound(1)


# What is measured: the smaller size, the classes, how many of them a jar holds, the setup and the work.
CASES: dict[str, tuple[int, Callable[[int], Files], int, str, str]] = {
    "Load and link classes": (40_000, _sound, 4_000, LOADER, LOAD_ALL),
    "Check classes": (40_000, _sound, 4_000, LOADER, "assert cl.check(loader).ok"),
    "Load and link jars": (500, _sound, 1, LOADER, LOAD_ALL),
    "Check jars": (500, _faulty, 1, LOADER, f"{CHECK}\nreport.summary(), report.to_html()"),
    "Explain each jar's class": (
        *(500, _sound, 1, LOADER),
        'for number in range(size): str(loader.explain(f"p.C{number:07}"))',
    ),
    "Refuse classes too deep": (6_000, _deep, 4_000, LOADER, "assert len(loader.load_all().errors) == size"),
    "Check, with findings": (3_000, _faulty, 4_000, LOADER, CHECK),
    "Findings as text, JSON and HTML": (
        *(3_000, _faulty, 4_000, f"{LOADER}\n{CHECK}"),
        "report.summary(verbose=True), report.to_json(), report.to_html()",
    ),
    "Make loaders": (2_000, _one, 1, DATA, LOADERS),
    "Misses among loaders": (1_000, _one, 1, DATA + LOADERS, MISSES),
    "Constraints among loaders": (1_000, _pair, 2, CONSTRAINTS, CONSTRAIN),
    "Unload loaders": (
        *(5_000, _one, 1, DATA + LOADERS),
        "del loaders, classes\nvm.gc()\nassert vm.stats.classes_unloaded >= size",
    ),
}


def _jars(bench: Bench, make: Callable[[int], Files], count: int, per_jar: int) -> Path:
    directory = bench.work / f"scale{make.__name__}-{count}-{per_jar}"
    if not directory.exists():
        directory.mkdir()
        files = list(make(count))
        for first in range(0, len(files), per_jar):
            with zipfile.ZipFile(directory / f"{first:07}.jar", "w") as jar:
                for name, data in files[first : first + per_jar]:
                    jar.writestr(zipfile.ZipInfo(f"{name}.class"), data)
    return directory / "*"


def _measure(bench: Bench, case: str) -> Figures:
    size, make, per_jar, setup, work = CASES[case]
    source = PROGRAM.format(setup=setup, work=work)
    commands = {str(n): bench.python(source, n, _jars(bench, make, n, per_jar)) for n in (size, 10 * size)}
    small, large = bench.compare(commands).values()
    return {
        "size": size,
        "small": small["seconds"],
        "large": large["seconds"],
        "time": large["seconds"] / small["seconds"],
        "small_mb": small["grown"],
        "large_mb": large["grown"],
        # Less than a megabyte is lost in what the allocator already holds.
        "memory": max(large["grown"], 1) / max(small["grown"], 1),
    }


def run(bench: Bench) -> None:
    results = {case: _measure(bench, case) for case in CASES}
    columns = {"N": "{size:,}", "CPU at N": "{small:.3f} s", "At 10 N": "{large:.3f} s"}
    columns |= {"Growth": "{time:.1f}x", "Memory at N": "{small_mb:.1f} MB"}
    table(results, columns | {"Memory at 10 N": "{large_mb:.1f} MB", "Its growth": "{memory:.1f}x"})
    for figure in ("time", "memory"):
        worst = max(results, key=lambda case: results[case][figure])
        goal(f"the most that {figure} grows ({worst})", results[worst][figure], at_most=MOST_GROWTH)
