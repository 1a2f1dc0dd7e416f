"""What users do by mistake: each gives a clear exception, and leaves Python and the VM sound."""

import contextlib
import gc
import io
import os
import signal
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

import classloader as cl
from classloader import android
from classloader.cli import main
from support.cache import ROOT
from support.dex import d8
from support.running import compiled
from support.samples import plain

SAMPLE = """
import java.util.*;
import java.util.function.IntSupplier;

public class Sample implements Runnable {
    public Object held;
    public void run() {}
    public static int one() { return 1; }
    public static int stubbed() { return 1; }
    public static Object same(Object given) { return given; }
    public static int count(Object[] given) { return given.length; }
    public static int call(IntSupplier f) { return f.getAsInt(); }
    public static void spinAfter(Runnable f) { f.run(); while (true); }
    public static void print() { System.out.println("printed"); }
    public static Object load(ClassLoader loader) throws Exception { return loader.loadClass("p.A"); }
    public static Object list() { return new ArrayList<>(List.of(1, 2)); }
    public static Object array() { return new Object[] {1, 2}; }
    public static void inThread(Runnable f) throws Exception {
        Thread thread = new Thread(f);
        thread.start();
        thread.join();
    }
    public static void leaveThread() {
        new Thread() {
            public void run() { while (true) java.util.concurrent.locks.LockSupport.park(); }
        }.start();
    }
    public static void main(String[] args) {
        for (Runnable found : ServiceLoader.load(Runnable.class)) System.out.println("provided");
        System.out.println("ran");
    }
}"""
BOM = "\ufeff"
SERVICE = "META-INF/services/java.lang.Runnable"


@pytest.fixture(autouse=True)
def java(find_jdk, monkeypatch):
    jdk = find_jdk(17)
    monkeypatch.setenv("JAVA_HOME", os.fspath(jdk.home))
    return jdk.java


@pytest.fixture
def vm(java):
    with cl.VM(compiled(SAMPLE)) as vm:
        yield vm


@pytest.fixture
def ctrl_c():
    """Presses it. A test runner in the background starts with the signal ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda *_: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, previous)


def statics(vm):
    return vm.app.loadClass("Sample").static


def hooked(vm, **hooks):
    return type("Hooked", (cl.ClassLoader,), hooks)(vm.app)


def through_stub(vm, hook):
    vm.stub("Sample", "stubbed", hook)
    return statics(vm).stubbed()


def through_stdout(vm, hook):
    with contextlib.redirect_stdout(type("Out", (io.StringIO,), {"write": hook})()):
        statics(vm).print()


# Each way in which the VM calls Python.
CALLERS = {
    "callback": lambda vm, hook: statics(vm).call(lambda: hook()),
    "stub": through_stub,
    "stdout": through_stdout,
    "findClass": lambda vm, hook: hooked(vm, findClass=hook).loadClass("p.A"),
    "findClass from Java": lambda vm, hook: statics(vm).load(hooked(vm, findClass=hook)),
    "parent's loadClass": lambda vm, hook: cl.ClassLoader(hooked(vm, loadClass=hook)).loadClass("p.A"),
    "findResource": lambda vm, hook: hooked(vm, findResource=hook).getResource("a"),
    "progress": lambda vm, hook: vm.app.load_all(progress=hook),
    "sequence": lambda vm, hook: statics(vm).count(type("Odd", (list,), {"__iter__": hook})([1])),
}


@pytest.mark.parametrize("caller", CALLERS)
def test_a_hook_that_raises_recurses_or_is_interrupted(vm, ctrl_c, caller):
    def recurse(*_):
        return CALLERS[caller](vm, recurse)

    def collect_and_raise(*_):
        vm.gc()
        raise ZeroDivisionError

    for hook, error in [
        (collect_and_raise, ZeroDivisionError),
        (recurse, RecursionError),
        (ctrl_c, KeyboardInterrupt),
        (lambda *_: sys.exit(3), SystemExit),
    ]:
        with pytest.raises(error):
            CALLERS[caller](vm, hook)
        assert statics(vm).one() == 1


@pytest.mark.parametrize("caller", [name for name in CALLERS if name not in ("stdout", "progress")])
def test_a_hook_that_returns_the_wrong_thing(vm, caller):
    with pytest.raises(TypeError):
        CALLERS[caller](vm, lambda *_: object())
    assert statics(vm).one() == 1


@pytest.mark.parametrize("caller", [name for name in CALLERS if name not in ("findResource", "progress")])
def test_a_hook_that_closes_the_vm(vm, caller):
    def close(*_):
        vm.close()
        return iter([1]) if caller == "sequence" else None

    with pytest.raises(cl.ClosedError):
        CALLERS[caller](vm, close)


def test_ctrl_c_in_running_code_and_in_check(vm, ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        statics(vm).spinAfter(lambda: ctrl_c())
    with pytest.raises(KeyboardInterrupt):
        cl.check(cl.URLClassLoader(plain("p.A"), hooked(vm, loadClass=ctrl_c)))
    assert statics(vm).one() == 1
    assert cl.check(vm.app).ok


@contextlib.contextmanager
def interrupted_within_one_call():
    """Keeps pressing Ctrl-C, and lets it through once Python has noticed it thrice without taking a step."""
    places, done = [], threading.Event()

    def handle(_, frame):
        places.append((frame, frame.f_lasti))
        if not done.is_set() and places[-3:] == [places[-1]] * 3:
            done.set()
            raise KeyboardInterrupt

    def press():
        while not done.wait(0.005):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous, presser = signal.signal(signal.SIGINT, handle), threading.Thread(target=press)
    presser.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        done.set()
        presser.join()
        signal.signal(signal.SIGINT, previous)


@pytest.mark.filterwarnings("ignore::classloader.ClassPathWarning")
def test_ctrl_c_in_the_middle_of_loading_and_checking(corpus):
    with cl.VM(corpus) as vm, cl.VM(corpus) as undisturbed:
        with interrupted_within_one_call():
            vm.app.load_all(link=True)
        with interrupted_within_one_call():
            cl.check(vm.app)
        expected = undisturbed.app.load_all(link=True)
        assert vm.stats.classes_linked < undisturbed.stats.classes_linked
        assert vm.app.load_all(link=True).classes.keys() == expected.classes.keys()


def test_ctrl_c_while_waiting(vm):
    with interrupted_within_one_call():
        vm.boot.loadClass("java.lang.Thread").static.sleep(10**6)
    lock, holding, release = vm.app.getClassLoadingLock("p.A"), threading.Event(), threading.Event()

    def hold():
        with lock:
            holding.set()
            release.wait()

    threading.Thread(target=hold, daemon=True).start()
    holding.wait()
    with interrupted_within_one_call():
        lock.__enter__()
    release.set()
    with lock:
        assert statics(vm).one() == 1


def test_many_vms_closed_by_java_threads_are_freed(vm):
    def mappings():
        return Path("/proc/self/maps").read_text().count("lib/modules")

    before = mappings()
    others = [cl.VM() for _ in range(40)]
    for other in others:
        other.boot.loadClass("java.lang.Math").initialize()
    assert mappings() == before + 40
    statics(vm).inThread(lambda: [other.close() for other in others])
    assert mappings() == before


def test_objects_of_another_vm(vm):
    cls = vm.app.loadClass("Sample")
    with cl.VM(compiled(SAMPLE)) as other:
        theirs = other.app.loadClass("Sample")
        for foreign in (other.app, theirs, theirs.new(), theirs.static.array()):
            for use in (
                cls.static.same,
                cls.cast,
                lambda it: cls.static.count([it]),
                lambda it: cls.static.call(lambda: it),
                lambda it: setattr(cls.new(), "held", it),
                lambda it: cls.static.array().__setitem__(0, it),
            ):
                with pytest.raises(ValueError, match="another VM"):
                    use(foreign)
            assert not cls.is_instance(foreign)
        with pytest.raises(ValueError, match="another VM"):
            hooked(vm, findClass=lambda *_: theirs).loadClass("p.A")


def test_every_wrapper_refuses_use_after_close(vm):
    cls = vm.app.loadClass("Sample")
    obj, items, array = cls.new(), cls.static.list(), cls.static.array()
    field, trace, static = cls.field("held"), vm.trace(), cls.static
    uses = [
        (obj.run,),
        (static.one,),
        (cls.method("one"),),
        (cls.new,),
        (field.get, obj),
        (field.set, obj, None),
        (getattr, static, "one"),
        (getattr, obj, "held"),
        (setattr, obj, "held", None),
        *((use, each) for use in (str, hash, cl.class_of, cl.layout) for each in (obj, cls.mirror)),
        *((use, each) for use in (len, list, cl.to_python) for each in (items, array)),
        (next, iter(items)),
        (next, iter(array)),
        (vm.app.getClassLoadingLock("p.A").__enter__,),
        (vm.app.as_context().__enter__,),
        (vm.app.why_alive,),
        (cl.check, vm.app),
        (vm.gc,),
        (vm.threads,),
        (vm.histogram,),
    ]
    cl.URLClassLoader(plain("p.A")).loadClass("p.A")
    with vm.app.getClassLoadingLock("p.B"):
        vm.close()
    for use, *arguments in uses:
        with pytest.raises(cl.ClosedError):
            use(*arguments)
        assert repr((use, arguments))
    assert ("define", "p.A") in [event[:2] for event in trace.events]


def test_android_loaders_refuse_use_after_close():
    dex = d8(plain("p.A"))
    with android.VM() as vm:
        loader = android.PathClassLoader(dex, vm.boot)
        file = loader.pathList.dexElements[0].dexFile
    for use in (
        loader.load_all,
        lambda: loader.loadClass("p.A"),
        lambda: file.loadClassBinaryName("p.A", loader, []),
        lambda: android.PathClassLoader(dex, loader),
        lambda: android.check_patch(loader, loader),
    ):
        with pytest.raises(cl.ClosedError):
            use()


@pytest.mark.parametrize(
    "take",
    [
        lambda cls: cls.new,
        lambda cls: cls.new().run,
        lambda cls: cls.static.one,
        lambda cls: cls.method("one"),
        lambda cls: cls.mirror.getName,
        lambda cls: cls.loader.getClassLoadingLock("p.A").__repr__,
    ],
)
def test_a_wrapper_keeps_its_loader_from_being_unloaded(vm, take):
    def unloaded():
        gc.collect()
        vm.gc()
        return vm.stats.loaders_unloaded

    use = take(cl.URLClassLoader(compiled(SAMPLE), None).loadClass("Sample"))
    assert unloaded() == 0
    use()
    del use
    assert unloaded() == 1


@pytest.mark.parametrize("contents", [b"", b"x" * 50_000], ids=["truncated", "rewritten"])
def test_a_jar_that_is_destroyed_while_open(vm, tmp_path, contents):
    classes = plain(*(f"p.C{number}" for number in range(200)))
    jar = cl.write_jar(tmp_path / "a.jar", classes)
    loader = cl.URLClassLoader(jar)
    cls, resource = loader.loadClass("p.C0"), loader.getResource("p/C1.class")
    jar.write_bytes(contents)
    cls.link()
    assert (cls.classfile.name, resource.read()) == ("p.C0", classes["p.C1"])
    error = loader.load_all().errors["p.C99"]
    assert isinstance(error, cl.ClassNotFoundException)
    assert "a.jar" in str(error.__cause__)
    with pytest.warns(cl.ClassPathWarning, match="a.jar"):
        cl.check(loader)


POOLS_AND_EXIT = """
import multiprocessing, sys, threading
import classloader as cl

idle, booted, threaded, busy = vms = [cl.VM(sys.argv[1]) for _ in range(4)]
sample = lambda vm: vm.app.loadClass("Sample").static
sample(booted).one()
sample(threaded).leaveThread()

def work(index):
    try:
        return vms[index].app.load_all(link=True, threads=2).errors or sample(vms[index]).one()
    except cl.ClosedError:
        return "closed"

with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(work, range(3)), work(2))

inside = threading.Semaphore(0)
def stay(*_):
    inside.release()
    threading.Event().wait()

hooked = type("Hooked", (cl.ClassLoader,), {"findClass": stay})(idle.app)
threading.Thread(target=hooked.loadClass, args=["p.A"], daemon=True).start()
threading.Thread(target=sample(busy).inThread, args=[lambda: stay()], daemon=True).start()
inside.acquire(), inside.acquire()
booted.app.getClassLoadingLock("p.A").__enter__()
sample(booted).call(lambda: sys.exit(7))
"""


def test_process_pools_and_exit_in_the_middle_of_everything():
    command = [sys.executable, "-W", "ignore", "-c", POOLS_AND_EXIT, compiled(SAMPLE)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (7, "[1, 1, 'closed'] 1\n", "")


@pytest.fixture
def jar(tmp_path, monkeypatch):
    """Writes the sample and these files, byte for byte, under a name with a space and an accent."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        with zipfile.ZipFile("mé app.jar", "w") as archive:
            archive.write(compiled(SAMPLE) / "Sample.class", "Sample.class")
            archive.write(compiled(SAMPLE) / "Sample$1.class", "Sample$1.class")
            for name, contents in files.items():
                archive.writestr(name, contents)
        return "mé app.jar"

    return write


def on_java(java, *arguments):
    """Whether it fails, and what it prints."""
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    command = [java, "-XX:TieredStopAtLevel=1", *arguments]
    done = subprocess.run(command, capture_output=True, env=environment, check=False)
    return done.returncode, done.stdout.decode()


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("Manifest-Version: 1.0\r\nMain-Class: Sample  \r\n", None),
        ("Main-Class: Sam\r\n ple\r\nBuilt-By: Zoé\r\n", None),
        (f"{BOM}Manifest-Version: 1.0\r\nMain-Class: Sample\r\n", "byte-order mark"),
        ("Main-Class: Sample\r\n".encode("utf-16"), "UTF-16"),
        ("Manifest-Version: 1.0\nMain-Class: Sample", "does not end in a line break"),
        ("Main-Class:Sample\n", r"invalid header field \(line 1"),
        ("\nMain-Class: Sample\n", r"invalid manifest format \(line 2"),
        ("Main-Class: Sample\n\nBuilt-By: me\n", r"invalid manifest format \(line 3"),
    ],
)
def test_manifests_as_people_save_them(java, jar, capsys, manifest, cause):
    path = jar({"META-INF/MANIFEST.MF": manifest})
    status, (out, err) = main(["run", "-jar", path]), capsys.readouterr()
    assert (status, out) == on_java(java, "-jar", path)
    assert bool(status) == bool(cause)
    if cause:
        assert cause.replace("\\", "") in err
        [finding] = cl.check(path).filter(severity="error", error="LauncherError")
        assert cause.replace("\\", "") in finding.message


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ("# Zoé\r\n Sample \t# ours\r\n\r\n", None),
        (f"{BOM}Sample\r\n", "starts with a byte-order mark"),
        (f"{BOM}# ours\r\nSample\r\n", "starts with a byte-order mark"),
        ("Sample".encode("utf-16"), "is UTF-16"),
        ("Smaple\n", "Add the jar that has Smaple"),
    ],
)
def test_service_files_as_people_save_them(java, jar, capsys, lines, advice):
    path = jar({SERVICE: lines})
    status = main(["run", "-cp", path, "Sample"])
    assert (status, capsys.readouterr().out) == on_java(java, "-cp", path, "Sample")
    report = cl.check(path)
    assert report.ok == (status == 0) == (advice is None)
    for finding in report.findings:
        assert advice in finding.fix
        assert SERVICE in finding.fix
    assert "does not fit" not in str(report)


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("{}\r", "line break"),
        (BOM + "{}", "byte-order mark"),
        ("{0};{0}", "not by ';'"),
        (".\\{}", "backslash"),
        ('"{}"', "quotes"),
        (" {}", "spaces around"),
        ("{} ", "spaces around"),
    ],
)
def test_a_misspelled_class_path_is_explained(jar, spelling, cause):
    with pytest.raises(FileNotFoundError, match=cause):
        cl.check(spelling.format(jar({})))


def test_argument_files_and_baselines_as_people_save_them(jar, tmp_path, capsys):
    path = jar({SERVICE: "Absent\n"})
    (tmp_path / "mes options").write_bytes(f'{BOM}# Zoé\r\n-cp\r\n"{path}:"\r\n'.encode())
    assert main(["load", "@mes options", "Sample"]) == 0
    assert "1 class loaded" in capsys.readouterr().out
    report, baseline = cl.check(path), tmp_path / "déjà vu.json"
    assert not report.ok
    report.save(baseline)
    text = baseline.read_text(encoding="utf-8")
    for encoding in ("utf-8-sig", "utf-16"):
        baseline.write_text(text, encoding=encoding, newline="\r\n")
        assert cl.check(path, baseline=baseline).ok
