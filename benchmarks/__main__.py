"""Runs the benchmarks and prints their results as Markdown."""

import argparse
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Bench
from support import jdks, maven


def main() -> None:
    available = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(prog="make bench BENCH_ARGS=...", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(available)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5, help="measured runs of each program")
    parser.add_argument("--threads", type=int, default=2, help="threads for each side")
    parser.add_argument("--jdk", type=int, default=25, help="feature version of the JDK")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(available)):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    jdk = jdks.find(arguments.jdk) or sys.exit(f"no JDK {arguments.jdk}: set JAVA_HOME_{arguments.jdk}")

    print(
        f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}, JDK {jdk.feature}."
        f" Medians of {arguments.rounds} runs. Load average before: {os.getloadavg()[0]:.2f}."
    )
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(jdk, maven.corpus(), Path(work), arguments.rounds, arguments.threads)
        for name in arguments.names or available:
            module = importlib.import_module(f"benchmarks.bench_{name}")
            print(f"\n## {name}\n\n{module.__doc__}\n", flush=True)
            module.run(bench)


main()
