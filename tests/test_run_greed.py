"""Endless and greedy Java code is stopped, and the VM goes on. Each runs in a process with caps on it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import classloader as cl
from support.builder import NATIVE, PUBLIC, STATIC, ClassBuilder
from support.running import compiled
from support.threaded import program

pytestmark = pytest.mark.jdks(25)

HEAP, METASPACE = "OutOfMemoryError: Java heap space", "OutOfMemoryError: Metaspace"
RETURNS, TIMEOUT = "returned", "LimitError: the call took longer than the VM's timeout"

GREEDY = {
    "off-heap memory": ("for (;;) unsafe().allocateMemory(1 << 16);", HEAP),
    "direct buffers": ("for (;;) all.add(java.nio.ByteBuffer.allocateDirect(1 << 16));", "OutOfMemoryError"),
    "interned strings": ('for (int i = 0;; i++) all.add(("x".repeat(4000) + i).intern());', HEAP),
    "dropped interned strings": (
        'for (int i = 0; i < 50_000; i++) ("x".repeat(4000) + i).intern();',
        RETURNS,
    ),
    "inflaters": ("for (;;) all.add(new java.util.zip.Inflater());", HEAP),
    "dropped deflaters": ("for (int i = 0; i < 1000; i++) new java.util.zip.Deflater();", RETURNS),
    "finalizers": (
        "for (int i = 0; i < 999; i++) { new Undying(); if (i % 333 == 0) System.gc(); }",
        RETURNS,
    ),
    "classes": ('for (byte[] b = bytes("Fat");;) all.add(new Definer().define(b));', METASPACE),
    "dropped classes": (
        'byte[] b = bytes("Fat"); for (int i = 0; i < 700; i++) new Definer().define(b);',
        RETURNS,
    ),
    "hidden classes": ('for (byte[] b = bytes("Fat");;) lookup().defineHiddenClass(b, false);', METASPACE),
    "dispatch tables": ('for (byte[] b = bytes("Heir");;) lookup().defineHiddenClass(b, false);', METASPACE),
    "translated code": (
        """for (byte[] b = bytes("Roomy");;) {
            Class<?> c = new Definer().define(b);
            all.add(c);
            c.getMethod("run").invoke(null);
        }""",
        METASPACE,
    ),
    "array classes": (
        """byte[] b = bytes("Named");
        for (int n = 0, at = new String(b, "ISO-8859-1").indexOf("Named");; n++) {
            b[at] = (byte) ('a' + n % 26);
            b[at + 1] = (byte) ('a' + n / 26);
            all.add(java.lang.reflect.Array.newInstance(new Definer().define(b), new int[255]));
        }""",
        METASPACE,
    ),
    "signers": (
        "Definer d = new Definer(); for (int i = 0; i < 100; i++) d.sign(new Object[1 << 18]);",
        RETURNS,
    ),
    "exceptions": (
        """Object[] kept = new Object[500_000];
        for (int i = 0, zero = 0;; i++) try { i /= zero; } catch (ArithmeticException e) { kept[i] = e; }""",
        HEAP,
    ),
    "failed loads": (
        """String name = "x".repeat(9000);
        for (;;) try { Class.forName(name); } catch (ClassNotFoundException e) { all.add(e); }""",
        HEAP,
    ),
    "monitors": ('Class.forName("Odd").getMethod("lockForever").invoke(null);', "StackOverflowError"),
    "threads": ("for (;;) start(() -> Thread.sleep(Long.MAX_VALUE));", "OutOfMemoryError: unable to create"),
}

# One step of each is slow, and takes few calls and jumps.
ENDLESS = {
    "comparing": "for (;;) a.equals(b);",
    "prefixes": "for (;;) a.startsWith(b);",
    "interning": "for (;;) a.intern();",
    "long names": "for (;;) try { Class.forName(a); } catch (ClassNotFoundException e) { }",
    "long paths": "for (var file = new java.io.File(a);;) file.exists();",
    "deflating": """
        byte[] data = new byte[1 << 25];
        for (int n = 0, x = 1; n < 1 << 16; n++) data[n] = (byte) ((x = x * 69069 + 1) >>> 31);
        for (int n = 1 << 16; n < data.length; n *= 2) System.arraycopy(data, 0, data, n, n);
        var deflater = new java.util.zip.Deflater(9);
        deflater.setInput(data);
        for (byte[] out = new byte[1 << 24];;) deflater.deflate(out);""",
    "output": 'for (String line = "x".repeat(999);;) say(line);',
    "slow Python": "for (;;) slow();",
    "shutdown hook": "Runtime.getRuntime().addShutdownHook(new Thread(() -> { for (;;); })); System.exit(1);",
    "cleaner": "Cleaner.create().register(new Object(), () -> { for (;;); }); for (;;) System.gc();",
    "spinning threads": "for (int i = 0; i < 50; i++) start(() -> { for (;;); }); for (;;);",
}

MEMBERS = """
    static final List<Object> all = new ArrayList<>();
    static class Undying { protected void finalize() { for (;;); } }
    static class Definer extends ClassLoader {
        Class<?> define(byte[] b) { return defineClass(null, b, 0, b.length); }
        void sign(Object[] signers) { setSigners(Definer.class, signers); }
    }
    static java.lang.invoke.MethodHandles.Lookup lookup() { return java.lang.invoke.MethodHandles.lookup(); }
    static byte[] bytes(String name) throws Exception {
        return Main.class.getResourceAsStream(name + ".class").readAllBytes();
    }
    static sun.misc.Unsafe unsafe() throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        return (sun.misc.Unsafe) field.get(null);
    }
    static String a, b;
    static void prepare() { a = "xy".repeat(1 << 23); b = "xy".repeat(1 << 23); }
    static void slow() { }
    static String recover() {
        Runtime.getRuntime().addShutdownHook(new Thread());
        java.util.function.Function<Object, String> fresh = o -> "well, " + o;
        return fresh.apply(new TreeSet<>(List.of(2, 1)));
    }
"""

CHILD = """
import os, resource, sys, time
import classloader as cl

home, way, endless, *path = sys.argv[1:]
if "LD_PRELOAD" not in os.environ:  # A sanitizer needs more of both.
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
    resource.setrlimit(resource.RLIMIT_DATA, (600 << 20, 600 << 20))

class Slow:
    def write(self, text=""):
        until = time.process_time() + 0.002
        while time.process_time() < until:
            pass

def despite_timeouts(call):
    while True:
        try:
            return call()
        except cl.LimitError:  # The machine is busy.
            pass

options = {"timeout": 0.2, "max_heap": "300m"} if endless else {"max_heap": "16m"}
with cl.VM(path, java_home=home, **options) as vm:
    vm.stub("Main", "slow", Slow().write)
    main = vm.app.loadClass("Main").static
    if endless:
        despite_timeouts(main.recover)  # So that no timeout lands in an initializer that this needs.
        despite_timeouts(main.prepare)
    sys.stdout, outcome = Slow(), "returned"
    try:
        main.run(way)
    except (cl.JavaException, cl.LimitError) as error:
        outcome = f"{type(error).__name__}: {error}"
    sys.stdout = sys.__stdout__
    print(outcome)
    print(despite_timeouts(main.recover))
"""


def odd_classes():
    """What javac would not write, or only from a long source."""
    fat = ClassBuilder("Fat").attribute("Padding", bytes(1 << 20))
    wide = ClassBuilder("Wide")
    for n in range(30_000):
        wide.method(f"m{n}", "()V", PUBLIC | NATIVE)
    roomy = ClassBuilder("Roomy").method(
        "run", "()V", PUBLIC | STATIC, "iconst_0\nistore_0\n" * 2000 + "return", max_locals=60_000
    )
    lock = (
        "new java/lang/Object\ndup\ninvokespecial java/lang/Object <init> ()V\nastore_0\niconst_0\nistore_1"
    )
    again = "aload_0\nmonitorenter\niinc 1 1\niload_1\nsipush 30000\nif_icmplt again\ngoto fresh"
    odd = ClassBuilder("Odd", version=49).method(
        "lockForever", "()V", PUBLIC | STATIC, f"fresh: {lock}\nagain: {again}"
    )
    named = ClassBuilder("Named" + "x" * 60_000)
    return [fat, wide, ClassBuilder("Heir", "Wide"), roomy, odd, named]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    for builder in odd_classes():
        (folder / f"{builder.name[:5]}.class").write_bytes(bytes(builder))
    ways = {way: code for way, (code, _) in GREEDY.items()} | ENDLESS
    cases = "".join(f'case "{way}" -> {{ {code} }}' for way, code in ways.items())
    run = f"static void run(String way) throws Exception {{ try {{ switch (way) {{ {cases} }} }}"
    run += "catch (java.lang.reflect.InvocationTargetException e) { throw (Error) e.getCause(); }"
    return [compiled(program("", f"{MEMBERS} {run} finally {{ all.clear(); }} }}")), folder]


def outcome(jdk, path, way):
    command = [sys.executable, "-c", CHILD, jdk.home, way, "yes" * (way in ENDLESS), *path]
    environment = os.environ | {"PYTHONPATH": str(Path(cl.__file__).parents[1])}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    first, *_, last = done.stdout.splitlines()
    assert last == "well, [1, 2]"
    return first


@pytest.mark.parametrize("way", GREEDY)
def test_greed_meets_a_limit_and_garbage_does_not(jdk, path, way):
    assert GREEDY[way][1] in outcome(jdk, path, way)


@pytest.mark.parametrize("way", ENDLESS)
def test_the_timeout_ends_slow_steps(jdk, path, way):
    assert TIMEOUT in outcome(jdk, path, way)
