"""Run Java workloads, beside HotSpot's interpreter and its compiler: the best of five rounds of each."""

from pathlib import Path
from statistics import geometric_mean

from benchmarks.harness import Bench, goal, require_equal, table

NOT_WORKLOADS = ("wall", "cpu", "memory", "checksum")


def run(bench: Bench) -> None:
    source = Path(__file__).with_name("Workloads.java").read_text()
    gson = str(bench.jar("gson"))
    interpreted = bench.java(source, options=("-Xint",), classpath=gson)
    ours = bench.on_ours(interpreted)
    compiled = [word for word in interpreted if word != "-Xint"]
    results = bench.compare({"ours": ours, "interpreted": interpreted, "compiled": compiled})
    require_equal(results, "checksum")
    rows = {
        name: {side: figures[name] for side, figures in results.items()}
        for name in results["ours"]
        if name not in NOT_WORKLOADS
    }
    for row in rows.values():
        row["ratio"] = row["interpreted"] / row["ours"]
    columns = {"classloader": "{ours:.1f} ms", "`java -Xint`": "{interpreted:.1f} ms", "Ratio": "{ratio:.2f}"}
    table(rows, columns | {"`java`": "{compiled:.1f} ms"})
    ratios = [row["ratio"] for row in rows.values()]
    goal("`-Xint`'s time over ours, geometric mean", geometric_mean(ratios), at_least=1.5)
    goal("The same, for the worst workload", min(ratios), at_least=1)
