"""Each command as a whole process, and each notebook display, on one small jar and on the corpus."""

import sys

import classloader as cl
from benchmarks.bench_check import _quietly
from benchmarks.harness import Bench, Figures, table

NAME = "org.slf4j.LoggerFactory"
MAIN = f"""
public class Main {{
    public static void main(String[] arguments) throws Exception {{
        System.out.println(Class.forName("{NAME}").getName());
    }}
}}
"""
COMMANDS = [
    ["--help"],
    ["load"],
    ["load", "--link"],
    ["which", NAME],
    ["show", NAME],
    ["check"],
    ["run", "Main"],
]
DISPLAYS = """
import json, sys, time
import classloader as cl

vm = cl.VM(classpath=sys.argv[1])
loader = cl.URLClassLoader(None, vm.app)
with vm.trace() as trace:
    loaded = vm.app.load_all()
cls = vm.app.loadClass(sys.argv[2])
cls.mirror.getName()
makers = {
    "VM": lambda: vm,
    "ClassLoader": lambda: vm.app,
    "Class": lambda: cls,
    "Trace": lambda: trace,
    "Stats": lambda: vm.stats,
    "explain": lambda: vm.app.explain(cls.name),
    "layout": lambda: cl.layout(cls),
    "histogram": vm.histogram,
    "threads": vm.threads,
    "why_alive": loader.why_alive,
    "Report": lambda report=cl.check(vm.app): report,
}
seconds = {}
for name, make in makers.items():
    start = time.perf_counter()
    shown = make()
    repr(shown), shown._repr_html_()
    seconds[f"Display: {name}"] = time.perf_counter() - start
print(json.dumps(seconds))
"""


def _milliseconds(bench: Bench, classpath: str) -> Figures:
    commands = {}
    for command, *rest in COMMANDS:
        name = " ".join([command, *(word for word in rest if word.startswith("-"))])
        words = [sys.executable, "-m", "classloader", command, "-cp", classpath, *rest]
        commands[f"`classloader {name}`"] = _quietly(words, int(command in ("load", "check")))
    results = bench.compare({**commands, "displays": bench.python(DISPLAYS, classpath, NAME)})
    displays = {name: value for name, value in results.pop("displays").items() if name.startswith("Display")}
    seconds = {name: figures["wall"] for name, figures in results.items()} | displays
    return {name: value * 1000 for name, value in seconds.items()}


def run(bench: Bench) -> None:
    main = cl.write_jar(bench.work / "main.jar", cl.compile(MAIN, release=8))
    small = _milliseconds(bench, f"{bench.jar('slf4j-api')}:{main}")
    corpus = _milliseconds(bench, f"{bench.classpath}:{main}")
    results = {name: {"small": small[name], "corpus": corpus[name]} for name in small}
    table(results, {"slf4j-api": "{small:.1f} ms", "The corpus": "{corpus:.1f} ms"})
