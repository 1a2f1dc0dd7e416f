"""Runs whole processes side by side, and prints tables and goals."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from support.cache import CACHE, ROOT
from support.jdks import JDK

Command = list[str]
# What one run measured: "wall" and "cpu" in seconds, "memory" in MB, and any JSON object that it printed.
Figures = dict[str, float]


def _run_once(command: Command, environment: dict[str, str]) -> Figures:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT, env=environment) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    measured = {"wall": wall, "cpu": usage.ru_utime + usage.ru_stime, "memory": peak_bytes / 1e6}
    return measured | json.loads(output or "{}")


@dataclass
class Bench:
    jdk: JDK
    corpus: list[Path]
    work: Path  # A scratch directory.
    rounds: int
    threads: int

    @property
    def classpath(self) -> str:
        return os.pathsep.join(map(str, self.corpus))

    def jar(self, artifact: str) -> Path:
        """One jar of the corpus."""
        return next(path for path in self.corpus if re.match(rf"{artifact}-\d", path.name))

    def python(self, source: str, *arguments: object) -> Command:
        """A program on this interpreter, which imports the in-place build."""
        return [sys.executable, "-c", source, *map(str, arguments)]

    def peer(self, source: str, *arguments: object) -> Command:
        """A program in the environment that holds benchmarks/peers.txt."""
        return [str(CACHE / "peers/bin/python"), "-c", source, *map(str, arguments)]

    def java(
        self, source: str, *arguments: object, options: tuple[str, ...] = (), classpath: str = ""
    ) -> Command:
        """Compiles a program now, so that only running it is timed."""
        name = re.search(r"public class (\w+)", source)[1]
        file = self.work / f"{name}.java"
        file.write_text(source)
        subprocess.run([self.jdk.tool("javac"), "-proc:none", "-cp", classpath, file], check=True)
        # A jar, and first: a directory would cost the JVM a system call for each class that it looks for.
        jar = file.with_suffix(".jar")
        classes = [path.name for path in self.work.glob(f"{name}*.class")]
        subprocess.run([self.jdk.tool("jar"), "cf", jar, *classes], cwd=self.work, check=True)
        entries = os.pathsep.join(filter(None, [str(jar), classpath]))
        return [self.jdk.java, *options, "-cp", entries, name, *map(str, arguments)]

    def on_ours(self, java: Command) -> Command:
        """The same program under `classloader run`, without the JVM's options."""
        return self.python(
            "from classloader.cli import console; console()", "run", *java[java.index("-cp") :]
        )

    def compare(self, commands: dict[str, Command]) -> dict[str, Figures]:
        """The median of each figure. The programs take turns, after one round that warms the file cache."""
        environment = {**os.environ, "JAVA_HOME": str(self.jdk.home)}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        rounds = [
            {name: _run_once(command, environment) for name, command in commands.items()}
            for _ in range(self.rounds + 1)
        ][1:]
        return {
            name: {figure: median(results[name][figure] for results in rounds) for figure in rounds[0][name]}
            for name in commands
        }


def require_equal(results: dict[str, Figures], figure: str) -> None:
    """Times compare only if every program did the same work."""
    values = {name: figures[figure] for name, figures in results.items()}
    if len(set(values.values())) > 1:
        sys.exit(f"The programs disagree on {figure!r}: {values}")


def table(results: dict[str, Figures], columns: dict[str, str]) -> None:
    """`columns` maps each heading to a format string over a program's figures."""
    rows = [["", *columns], ["---", *["---:"] * len(columns)]]
    rows += [[name, *(cell.format(**row) for cell in columns.values())] for name, row in results.items()]
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", end="\n\n")


def goal(what: str, ratio: float, *, at_least: float | None = None, at_most: float | None = None) -> None:
    if at_most is None:
        met, bound = ratio >= at_least, f"at least {at_least}"
    else:
        met, bound = ratio <= at_most, f"at most {at_most}"
    print(f"- {what}: {ratio:.2f} (goal: {bound}; {'met' if met else 'MISSED'})", flush=True)
