"""The Python examples of the README and the manual run as they are written."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import classloader as cl
from support.dex import d8

ROOT = Path(__file__).parents[1]
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if page.name != "testing.md"]
EXAMPLES = {page.name: re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S) for page in PAGES}
# What a page takes as given when an example continues its text.
PRELUDE = "import warnings\nimport classloader as cl\nvm = cl.VM('app.jar')\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with the files that the examples name."""
    folder = tmp_path_factory.mktemp("project")
    sources = ["public class Main { public static void main(String[] args) {} }", "public class Plugin {}"]
    classes = cl.compile([f"package com.example; {source}" for source in sources], release=11)
    for name in ("lib", "data"):
        (folder / name).mkdir()
    (folder / "settings.properties").touch()
    (folder / "Sample.class").write_bytes(classes["com.example.Main"])
    cl.write_jar(folder / "app.jar", classes)
    cl.write_jar(folder / "lib/library.jar", cl.compile("public class Library {}", release=11))
    with zipfile.ZipFile(folder / "app.jar") as jar:
        jar.extractall(folder / "build/classes")
    with zipfile.ZipFile(folder / "app.war", "w") as war:
        war.writestr("WEB-INF/classes/com/example/Main.class", classes["com.example.Main"])
        war.write(folder / "lib/library.jar", "WEB-INF/lib/guava.jar")
    (folder / "app.apk").write_bytes(d8(classes, desugar=False).read_bytes())
    return folder


@pytest.mark.parametrize("page", [page for page, examples in EXAMPLES.items() if examples])
def test_the_examples_of_a_page_run(page, project, tmp_path):
    shutil.copytree(project, tmp_path, dirs_exist_ok=True)
    program = "".join(PRELUDE + example for example in EXAMPLES[page])
    command = [sys.executable, "-W", "error", "-c", program]
    env = {**os.environ, "PYTHONPATH": str(Path(cl.__file__).parents[1])}
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
