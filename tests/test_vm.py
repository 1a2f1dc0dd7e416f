"""Making, entering and closing VMs, and finding their JDK."""

import asyncio
import gc
import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import classloader as cl
from support.samples import plain
from support.scenario import Scenario


def test_built_in_loaders_form_a_chain(jdk):
    with cl.VM(java_home=jdk.home) as vm:
        assert (vm.app.parent, vm.platform.parent, vm.boot.parent) == (vm.platform, vm.boot, None)
        assert vm.app.getParent() is vm.platform
        assert (vm.java_version, vm.java_home) == (jdk.feature, str(jdk.home))
        assert vm.app.vm is vm
        assert cl.ClassLoader.getSystemClassLoader() is vm.app


def test_jdk_classes_have_their_own_loaders(referee, ours):
    scenario = Scenario()
    for loader in ("boot", "platform", "app"):
        for name in ("java.lang.String", "java.sql.Date", "java.util.Map$Entry", "java.lang.Nothing"):
            scenario.load(loader, name)
    assert [answer[:3] for answer in ours(scenario)] == [answer[:3] for answer in referee(scenario)]


def test_vms_are_independent():
    with cl.VM(plain("p.A")) as one, cl.VM() as other:
        assert one.app.loadClass("java.lang.Object") is not other.app.loadClass("java.lang.Object")
        assert one.app.loadClass("p.A").name == "p.A"
        with pytest.raises(cl.ClassNotFoundException):
            other.app.loadClass("p.A")


def test_current_vm_is_the_innermost():
    default = cl.current_vm()
    with cl.VM() as outer:
        with cl.VM() as inner:
            assert cl.current_vm() is inner
        assert cl.current_vm() is outer
        assert cl.ClassLoader().parent is outer.app
        assert cl.ClassLoader(None).parent is outer.boot
    assert cl.current_vm() is default


def test_a_closed_default_vm_is_replaced():
    cl.current_vm().close()
    assert cl.current_vm().app.loadClass("java.lang.Object").name == "java.lang.Object"


def test_each_thread_has_its_own_current_vm():
    together = threading.Barrier(4)

    def work(_):
        with cl.VM() as vm:
            together.wait(30)
            mine = cl.current_vm() is vm
            together.wait(30)
        return mine

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(4)))


def test_each_task_has_its_own_current_vm():
    async def work():
        with cl.VM() as vm:
            await asyncio.sleep(0)
            return cl.current_vm() is vm

    async def both():
        return await asyncio.gather(work(), work())

    assert asyncio.run(both()) == [True, True]


def test_the_fixture_is_current(java_vm):
    assert cl.current_vm() is java_vm


@pytest.mark.parametrize(
    "use",
    [
        lambda vm, loader, cls: vm.app.loadClass("java.lang.Object"),
        lambda vm, loader, cls: vm.stats,
        lambda vm, loader, cls: vm.trace(),
        lambda vm, loader, cls: vm.__enter__(),
        lambda vm, loader, cls: loader.loadClass("p.A"),
        lambda vm, loader, cls: loader.findLoadedClass("p.A"),
        lambda vm, loader, cls: loader.defineClass(None, plain("p.B")["p.B"]),
        lambda vm, loader, cls: loader.getResource("p/A.class"),
        lambda vm, loader, cls: loader.load_all(),
        lambda vm, loader, cls: loader.explain("p.A"),
        lambda vm, loader, cls: loader.classes,
        lambda vm, loader, cls: loader.addURL(plain("p.B")),
        lambda vm, loader, cls: cl.ClassLoader(loader),
        lambda vm, loader, cls: cls.link(),
        lambda vm, loader, cls: cls.methods,
        lambda vm, loader, cls: cls.superclass,
    ],
)
def test_use_after_close_is_refused(use):
    with cl.VM() as vm:
        loader = cl.URLClassLoader(plain("p.A"))
        cls = loader.loadClass("p.A")
    vm.close()
    with pytest.raises(cl.ClosedError):
        use(vm, loader, cls)
    assert "closed" in repr(vm)
    assert repr(loader)
    assert repr(cls)


def open_files():
    return len(os.listdir("/dev/fd"))


def test_closing_releases_files(tmp_path):
    jar = cl.write_jar(tmp_path / "a.jar", plain("p.A"))
    gc.collect()
    before = open_files()
    for _ in range(20):
        with cl.VM(jar) as vm:
            vm.app.loadClass("p.A")
    assert open_files() <= before + 1  # The JDK's image may be shared.


def test_a_dropped_vm_is_freed():
    vm = cl.VM(plain("p.A"))
    cls = cl.URLClassLoader(plain("p.B"), vm.app).loadClass("p.B")
    alive = weakref.ref(vm)
    del vm
    gc.collect()
    assert cls.superclass.name == "java.lang.Object"
    del cls
    gc.collect()
    assert alive() is None


def test_java_home_then_the_variable_then_the_path(find_jdk, monkeypatch, tmp_path):
    old, new = find_jdk(17), find_jdk(25)
    (tmp_path / "java").symlink_to(old.java)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("JAVA_HOME", str(new.home))
    assert cl.VM(java_home=old.home).java_version == 17
    assert cl.VM().java_version == 25
    monkeypatch.setenv("JAVA_HOME", "")
    assert cl.VM().java_version == 17


def test_the_jre_of_jdk_8_is_a_home(find_jdk):
    with cl.VM(java_home=find_jdk(8).home / "jre") as vm:
        assert vm.app.loadClass("java.lang.String").source.endswith("rt.jar")


def test_a_missing_jdk_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(cl.JDKNotFoundError, match="apt install"):
        cl.VM()
    with pytest.raises(cl.JDKNotFoundError, match=f"{tmp_path}, holds neither"):
        cl.VM(java_home=tmp_path)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "gone"))
    with pytest.raises(cl.JDKNotFoundError, match=r"JAVA_HOME.*does not exist"):
        cl.VM()


def test_a_corrupt_jdk_is_named(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/modules").write_bytes(b"not an image" * 10)
    with pytest.raises(cl.JDKNotFoundError, match=str(tmp_path)):
        cl.VM(java_home=tmp_path)


def test_boot_append(jdk):
    with cl.VM(plain("p.A"), java_home=jdk.home, boot_append=plain("p.A")) as vm:
        assert vm.app.loadClass("p.A").loader is vm.boot


def test_ext_dirs(find_jdk, tmp_path):
    cl.write_jar(tmp_path / "a.jar", plain("p.A"))
    with cl.VM(java_home=find_jdk(8).home, ext_dirs=tmp_path) as vm:
        assert vm.app.loadClass("p.A").loader is vm.platform


@pytest.mark.parametrize(
    "work",
    [
        "import classloader; classloader.VM().app.loadClass('java.lang.String')",
        "from classloader.cli import main; main(['load', '--link', 'java.lang.String'])",
    ],
)
def test_starting_imports_nothing_slow(work):
    root = str(Path(cl.__file__).parents[1])
    script = f"import sys; sys.path.insert(0, {root!r}); {work}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-S", "-c", script], capture_output=True, text=True, check=True)
    slow = {"argparse", "collections", "enum", "functools", "json", "pathlib", "re", "rich", "typing"}
    assert not slow & set(modules.stdout.split())


def test_every_public_name_exists():
    assert [name for name in cl.__all__ if not hasattr(cl, name) or name not in dir(cl)] == []
    assert not hasattr(cl, "nothing")
