"""The notebooks, the `%%java` magic, the displays and the demo."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from IPython.core.error import UsageError
from nbclient import NotebookClient

import classloader as cl
from classloader._magic import JavaMagic
from support.samples import plain

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


@pytest.fixture
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(cl.__file__).parents[1]), prepend=os.pathsep)


@pytest.mark.usefixtures("importable")
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    assert any("text/html" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_saved_outputs_name_no_machine_path(path):
    assert re.findall(r"/(?:home|Users|tmp|usr|opt|var)/\S*", path.read_text()) == []


def test_the_magic_sees_earlier_cells_and_variables():
    namespace = {"library": plain("p.A")}
    magic = JavaMagic(namespace)
    magic("first -cp library --release 11", "class B { p.A a; }")
    assert (list(namespace["first"]), namespace["first"]["B"][7]) == (["B"], 55)
    with pytest.raises(UsageError, match=r"C\.java:3: error(?s:.*)1 error"):
        magic("", "class C extends B {\n Gone g; }")
    for line, complaint in [
        ("1st", "variable's name"),
        ("class", "variable's name"),
        ("-cp 'a", "quotation"),
    ]:
        with pytest.raises(UsageError, match=complaint):
            magic(line, "class D {}")
    assert "classes" not in namespace


def test_displays_keep_users_text_as_text(java_vm):
    name = 'p.<img src="x">&$A$B'
    parent = cl.URLClassLoader(plain(name), name='<img src="y">\0')
    loader = cl.URLClassLoader(plain(name), parent, name="<img>" * 20)
    for shown in (java_vm, loader, loader.explain(name), loader.explain("<img>"), loader.loadClass(name)):
        page = ElementTree.fromstring(shown._repr_html_())
        assert not [element for element in page.iter() if element.tag.endswith("img")]
        assert "<img" in "".join(page.itertext())


def test_the_tree_always_shows_the_loader_and_its_parents(java_vm):
    loaders = [cl.ClassLoader(name=f"number {number}") for number in range(100)]
    page = cl.ClassLoader(loaders[-1], name="leaf")._repr_html_()
    assert all(f">{name}<" in page for name in ("leaf", "number 99", java_vm.boot.name))
    assert ">number 98<" not in page


@pytest.mark.usefixtures("importable")
def test_the_demo(tmp_path):
    cl.write_jar(tmp_path / "a.jar", plain("p.A", "p.B"))
    out = subprocess.check_output([sys.executable, ROOT / "examples/demo.py", tmp_path], text=True)
    assert "Loaded and linked 2 classes" in out
    assert "shadowed" in out
