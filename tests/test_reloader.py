"""Reloader: generations, snapshots, faults and watching."""

import os
import queue
import shutil
import sys
import threading
import time
import weakref

import pytest

import classloader as cl
from classloader import _snapshot
from support.builder import PUBLIC, ClassBuilder, classes
from support.samples import plain, write_tree

pytestmark = pytest.mark.usefixtures("java_vm")


def version(number, name="p/A"):
    builder = ClassBuilder(name).constructor()
    return classes(builder.method("version", "()I", PUBLIC, f"sipush {number}\nireturn"))


def served(loader, name="p.A"):
    return loader.loadClass(name).new().version()


@pytest.fixture(params=["directory", "jar"])
def place(request, tmp_path):
    """A class path entry, the function that fills it, and the file that holds p.A."""
    if request.param == "jar":
        jar = tmp_path / "a.jar"
        return jar, lambda files: jar.write_bytes(cl.write_jar(tmp_path / "new", files).read_bytes()), jar
    return tmp_path / "out", lambda files: write_tree(tmp_path / "out", files), tmp_path / "out/p/A.class"


def test_generations_are_snapshots(place):
    path, write, _ = place
    write(version(1) | version(1, "p/Late") | plain("p.Same"))
    reloader, seen = cl.Reloader(path), []
    reloader.on_reload(seen.append)
    first, old = reloader.loader, reloader.loadClass("p.A").new()
    assert not reloader.refresh()
    write(version(2) | version(2, "p/Late") | plain("p.Same"))
    assert served(reloader) == 1
    assert reloader.refresh()
    assert (served(reloader), old.version(), served(first, "p.Late")) == (2, 1, 1)
    assert (seen, reloader.generation) == ([["p.A", "p.Late"]], 2)


def test_a_half_written_file_leaves_the_old_generation(place):
    path, write, file = place
    write(version(1))
    reloader = cl.Reloader(path)
    write(version(2))
    whole = file.read_bytes()
    for length in range(0, len(whole), 7):
        file.write_bytes(whole[:length])
        assert not reloader.refresh()
        assert file.name in str(reloader.last_error)
    assert served(reloader) == 1
    file.write_bytes(whole)
    assert reloader.refresh()
    assert (served(reloader), reloader.last_error) == (2, None)


def test_a_rewrite_of_the_same_size_and_time(place, monkeypatch):
    path, write, file = place
    write(version(0))
    stat, frozen, now = os.stat, os.stat(file), time.time_ns()
    monkeypatch.setattr(os, "stat", lambda name, **more: frozen if name == str(file) else stat(name, **more))
    monkeypatch.setattr(time, "time_ns", lambda: min(now, frozen.st_ctime_ns))
    reloader = cl.Reloader(path)
    for number in range(1, 10):
        write(version(number))
        assert reloader.refresh()
        assert served(reloader) == number


def test_no_change_reads_nothing(place, monkeypatch):
    path, write, file = place
    write(version(1))
    reads = []
    for name in ("_contents", "_digest", "read_archive"):
        real = getattr(_snapshot, name)
        monkeypatch.setattr(_snapshot, name, lambda *given, real=real: reads.append(given) or real(*given))
    time.sleep(0.1 if file.stat().st_ctime_ns % 10**9 else 2.1)
    reloader = cl.Reloader(path)
    assert reads
    reads.clear()
    assert (reloader.refresh(), reads) == (False, [])


def test_deletions_wildcards_and_resources(tmp_path):
    out = write_tree(tmp_path / "out", version(1))
    (out / "loop").symlink_to(out)
    cl.write_jar(tmp_path / "a.jar", version(2))
    reloader, seen = cl.Reloader([out, tmp_path / "*"]), []
    reloader.on_reload(seen.append)
    (out / "p/A.class").unlink()
    assert reloader.refresh()
    assert served(reloader) == 2
    (tmp_path / "a.jar").unlink()
    cl.write_jar(tmp_path / "b.jar", {"p/a.txt": "text"})
    assert reloader.refresh()
    assert (seen, reloader.getResource("p/a.txt").read()) == ([["p.A"], ["p.A", "p/a.txt"]], b"text")
    with pytest.raises(cl.ClassNotFoundException):
        reloader.loadClass("p.A")


def test_a_manifests_class_path_is_followed(tmp_path):
    reloader = cl.Reloader(cl.write_jar(tmp_path / "a.jar", plain("p.B"), {"Class-Path": "b.jar"}))
    for number in (1, 2):
        cl.write_jar(tmp_path / "b.jar", version(number))
        assert reloader.refresh()
        (tmp_path / "b.jar").write_bytes(b"PK")
        assert not reloader.refresh()
        assert served(reloader) == number


def test_child_first_and_a_class_that_is_too_new(tmp_path):
    parent = cl.URLClassLoader(version(0) | version(0, "api/I"))
    write_tree(tmp_path, version(1) | version(1, "api/I"))
    reloader = cl.Reloader(tmp_path, parent, parent_first="api")
    assert (served(reloader), served(reloader, "api.I")) == (1, 0)
    write_tree(tmp_path, classes(ClassBuilder("p/A", version=parent.vm.java_version + 45)))
    assert not reloader.refresh()
    assert isinstance(reloader.last_error, cl.UnsupportedClassVersionError)


def test_old_generations_go_by_themselves(tmp_path, java_vm):
    reloader = cl.Reloader(write_tree(tmp_path, version(0)))
    first = weakref.ref(reloader.loader)
    for number in range(1, 700):
        write_tree(tmp_path, version(number))
        assert reloader.refresh()
        assert served(reloader) == number
    assert first() is None
    assert len(java_vm.loaders) < 300


def test_watching_survives_a_callback_and_a_replaced_entry(place, monkeypatch):
    path, write, _ = place
    write(version(1))
    seen, failures = queue.Queue(), []
    monkeypatch.setattr(sys, "excepthook", lambda kind, *rest: failures.append(kind))
    with cl.Reloader(path) as reloader:
        reloader.on_reload(lambda names: 1 / 0)
        reloader.on_reload(seen.put)
        reloader.watch(0.1)
        for number in (2, 3):
            write(version(number))
            assert seen.get(timeout=30) == ["p.A"]
            assert served(reloader) == number
            with reloader._lock:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
                write(version(number))
    assert failures == [ZeroDivisionError] * 2
    assert "reloader watcher" not in [thread.name for thread in threading.enumerate()]
    for use in (reloader.refresh, reloader.watch, lambda: reloader.loadClass("p.A")):
        with pytest.raises(cl.ClosedError):
            use()


def test_a_class_names_the_jar_that_was_copied(java_vm, tmp_path):
    jar = cl.write_jar(tmp_path / "a.jar", cl.compile("public class Named {}"))
    with cl.Reloader(jar, java_vm.app) as reloader:
        assert reloader.loadClass("Named").source == str(jar)
        assert cl.check(reloader.loader).ok
    key = bytes(range(32))
    encrypted = cl.encrypt(jar, tmp_path / "a.enc", key)
    assert cl.EncryptedClassLoader(encrypted, key, java_vm.app).loadClass("Named").source == str(encrypted)
