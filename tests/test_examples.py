"""The loaders in examples/."""

import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_classes_from_sqlite(capsys):
    runpy.run_path(EXAMPLES / "sqlite_loader.py", run_name="__main__")
    assert capsys.readouterr().out == "Hello from SQLite, Ada\ndefined: demo.Greeter demo.Words\n"


def test_classes_over_http(capsys):
    runpy.run_path(EXAMPLES / "http_loader.py", run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "GET /demo/Greeter.class 200",
        "GET /demo/Words.class 200",
        "Hello over HTTP, Ada",
        "GET /demo/Absent.class 404",
        "not found: demo.Absent",
    ]
