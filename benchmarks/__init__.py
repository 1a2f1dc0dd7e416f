"""Each bench_*.py is one benchmark, with a `run(bench)` function. docs/performance.md gives the method."""
