"""Java code as Python uses it: objects, calls, conversions, callbacks and errors."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import weakref

import pytest

import classloader as cl
from support.cache import ROOT
from support.running import compiled, on_hotspot

pytestmark = pytest.mark.jdks(17, 21, 25)

SAMPLE = """
import java.util.*;
import java.util.function.*;

public class Sample {
    static final String CONSTANT = "constant";
    static int counter = 7;
    static Object held;
    private int secret = 1;
    private final String name;
    int size = 5;

    Sample() { this("nobody"); }
    Sample(String name) { this.name = name; }
    private int twice() { return 2 * secret; }
    int size() { return -1; }
    String who() { return "sample"; }
    static int in() { return 3; }
    static native long outside(long x, String y);
    static long useOutside() { return outside(1L << 40, "y") + 1; }
    String greet() { return "hello " + who(); }

    static class Child extends Sample { String who() { return "child"; } }
    static class Broken { static int before = 4; static { if (before > 0) throw new Error("no"); } }
    static class Bad { static int x = 1 / (counter - counter); }
    static class Rude extends RuntimeException {
        public String getMessage() { throw new IllegalStateException(); }
        public String toString() { throw new IllegalStateException(); }
    }
    static class Own extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static Object same(Object o) { return o; }
    static String type(Object o) { return o.getClass().getName(); }
    static String narrow(byte b, short s, char c, float f, Long l) { return b + " " + s + c + f + " " + l; }
    static int sum(int[][] rows) { return Arrays.stream(rows).flatMapToInt(Arrays::stream).sum(); }
    static int apply(IntBinaryOperator f) { return f.applyAsInt(6, 7); }
    static String take(Runnable r) { return "Runnable"; }
    static String take(Supplier<?> s) { return "Supplier"; }
    static String take(Function<?, ?> f) { return "Function"; }
    static String tie(Integer a, Object b) { return "first"; }
    static String tie(Object a, Integer b) { return "second"; }
    static Throwable attempt(Runnable r) { try { r.run(); return null; } catch (Throwable t) { return t; } }
    static void wrap(Runnable r) {
        try { r.run(); } catch (RuntimeException e) { throw new IllegalStateException("wrapped", e); }
    }
    static void fail() { wrap(() -> Integer.parseInt("x")); }
    static void rude() { throw new Rude(); }
    static void circle() throws Exception {
        Exception a = new Exception("a"), b = new Exception("b", a);
        a.initCause(b);
        throw a;
    }
    static void spin() { for (;;) try { for (;;) counter++; } catch (Throwable t) {} }
    static int deep(int n) { return deep(n + 1) + 1; }
    static void onThread(Runnable r) throws Exception { Thread t = new Thread(r); t.start(); t.join(); }
    static void linger() {
        new Thread(() -> { try { for (;;) Thread.sleep(1); } catch (InterruptedException e) {} }).start();
    }
    static void bytewise(String text) throws Exception {
        for (byte b : text.getBytes("UTF-8")) { System.out.write(b); System.out.flush(); }
    }
    public static void main(String[] args) {
        Thread main = Thread.currentThread();
        new Thread(() -> {
            try { main.join(); } catch (InterruptedException e) {}
            System.out.println(String.join("|", args));
        }).start();
        if (args.length == 1) throw new IllegalStateException(args[0]);
    }
}
"""


@pytest.fixture
def make_vm(jdk):
    made = []

    def make(**options):
        made.append(cl.VM(compiled(SAMPLE), java_home=jdk.home, **options))
        return made[-1]

    yield make
    for vm in made:
        vm.close()


@pytest.fixture
def vm(make_vm):
    return make_vm()


@pytest.fixture
def sample(vm):
    return vm.app.loadClass("Sample")


@pytest.fixture
def java(vm):
    return lambda name: vm.app.loadClass(f"java.{name}")


OVERLOADS = {
    "a": ["int x", "long x", "double x", "boolean x", "Object x", "String x", "char[] x, int y"],
    "b": ["long x", "float x", "Integer x", "CharSequence x", "Object... x"],
    "c": ["Number x", "Object x", "int... x", "byte x", "char x"],
    "d": ["int x, long y", "long x, double y", "Object x, Object y", "String x, Object... y"],
    "e": ["Object... x", "String... x", "Number... x"],
    "f": ["byte[] x", "Object x", "java.math.BigInteger x", "Class<?> x"],
}
LITERALS = {
    "1": 1,
    "5000000000L": 5_000_000_000,
    "1.5": 1.5,
    "true": True,
    '"s"': "s",
    "null": None,
    "new byte[1]": b"\0",
    "java.math.BigInteger.ONE.shiftLeft(70)": 1 << 70,
}
SCALARS = ["1", "5000000000L", "1.5", "true", '"s"']
CALLS = [
    *((name, [x]) for name in "abcef" for x in SCALARS),
    *(("d", [x, y]) for x in SCALARS for y in SCALARS),
    *((name, [x]) for name in "af" for x in list(LITERALS)[-2:]),
    *[("a", ["null"]), ("b", []), ("c", []), ("c", ["1", "1"]), ("d", ['"s"']), ("d", ['"s"', "1", "1"])],
    *[("e", ["1", "1.5"]), ("e", ['"s"', "null"]), ("e", ['"s"', "1"])],
]


def test_overloads_are_chosen_as_javac_chooses(jdk):
    methods = [f'static String {n}({p}) {{ return "{n}({p})"; }}' for n, ps in OVERLOADS.items() for p in ps]
    calls = [f"System.out.println({name}({', '.join(args)}));" for name, args in CALLS]
    body = f"{' '.join(methods)} public static void main(String[] args) {{ {' '.join(calls)} }}"
    classes = compiled(f"public class Choices {{ {body} }}")
    expected = on_hotspot(jdk, [classes], "Choices").splitlines()
    with cl.VM(classes, java_home=jdk.home) as vm:
        static = vm.app.loadClass("Choices").static
        for _ in range(2):
            assert [static[name](*map(LITERALS.get, args)) for name, args in CALLS] == expected


def test_a_call_that_fits_no_overload_lists_them(sample, java):
    with pytest.raises(TypeError, match=r"(?s)Sample.tie is ambiguous for \(int 1, int 2\).*Integer"):
        sample.static.tie(1, 2)
    with pytest.raises(TypeError, match=r"(?s)does not take \(str\).*int abs\(int\)"):
        java("lang.Math").static.abs("x")
    with pytest.raises(TypeError, match="does not take"):
        sample.static.narrow(128, 0, "c", 0.0, 0)
    with pytest.raises(TypeError, match="no counterpart of a Python object"):
        sample.static.same(object())
    with pytest.raises(TypeError, match="keyword"):
        sample.static.same(o=1)
    assert sample.method("tie", "(Ljava/lang/Object;Ljava/lang/Integer;)Ljava/lang/String;")(1, 2) == "second"


@pytest.mark.parametrize("stress", [0, 300])
def test_values_survive_the_round_trip(make_vm, stress):
    static = make_vm(_collect_every=stress).app.loadClass("Sample").static
    for value in [None, True, 0, -(2**31), 2**63 - 1, -0.5, "", "é\0", "\ufeff中", "a😀", "\ud800x"]:
        assert repr(static.same(value)) == repr(value)
    nested = {"a": [1, 2.5, None, {"b": b"\xff\0"}], (1, 2): {3, "x"}, "many": [str(i) for i in range(2000)]}
    assert cl.to_python(static.same(nested)) == nested
    assert str(static.same(-(10**30))) == str(-(10**30))
    assert static.narrow(-1, 300, "c", 0.5, 2) == "-1 300c0.5 2"
    assert static.sum([[1, 2], range(4), []]) == 9
    assert [static.type(x) for x in (1, 2**31, bytearray(1))] == ["java.lang.Integer", "java.lang.Long", "[B"]


def test_a_value_that_holds_itself(sample, java):
    loop = []
    loop.append(loop)
    with pytest.raises(RecursionError):
        sample.static.same(loop)
    items = java("util.ArrayList").new()
    items.add(items)
    copy = cl.to_python(items)
    assert copy[0] is copy


def test_members_are_attributes(vm, sample):
    obj = sample.new("me")
    obj.secret = 21
    assert (obj.name, obj.twice(), obj.size(), sample.field("size").get(obj)) == ("me", 42, -1, 5)
    assert {"secret", "twice", "toString", "counter"} <= set(dir(obj))
    assert "counter" in dir(sample.static)
    assert "secret" not in dir(sample.static)
    assert sample.static["in"]() == 3
    sample.static.counter += 1
    assert sample.field("counter").value == 8
    sample.field("held").set(obj)
    assert sample.field("held").value is obj
    child = vm.app.loadClass("Sample$Child").new()
    assert (child.name, sample.method("who")(child)) == ("nobody", "child")
    assert sample.method("<init>", "(Ljava/lang/String;)V")("x").name == "x"
    assert vm.app.loadClass("java.lang.String").method("length")("four") == 4


def test_misuse_of_members_is_refused(vm, sample, java, make_vm):
    obj, other = sample.new(), java("lang.Object").new()
    for error, message, action in [
        (AttributeError, "Sample has no method or field 'nothing'", lambda: obj.nothing),
        (AttributeError, "no static method or field 'twice'", lambda: sample.static.twice),
        (AttributeError, "no static", lambda: sample.static["<clinit>"]),
        (AttributeError, "final", lambda: sample.field("CONSTANT").set("x")),
        (AttributeError, "internal", lambda: setattr(java("lang.StringBuilder").new(), "count", 99)),
        (TypeError, "cannot convert str to int", lambda: setattr(obj, "secret", "x")),
        (TypeError, "needs an instance", lambda: sample.field("secret").get(other)),
        (TypeError, "needs an instance", lambda: sample.field("secret").set(1)),
        (TypeError, "does not take", lambda: sample.method("who")(other)),
        (TypeError, "initializer", sample.method("<clinit>")),
        (cl.JavaException, "", lambda: sample.method("who")(None)),
        (cl.InstantiationError, "java.util.List", java("util.List").new),
        (cl.InstantiationError, "java.lang.Class", java("lang.Class").new),
        (ValueError, "another VM", lambda: make_vm().app.loadClass("Sample").static.same(obj)),
    ]:
        with pytest.raises(error, match=message or None):
            action()
    method, static = obj.twice, sample.static
    vm.close()
    for action in [method, lambda: obj.secret, lambda: str(obj), lambda: static.counter, sample.new]:
        with pytest.raises(cl.ClosedError):
            action()
    assert "closed" in repr(obj)


def test_only_active_uses_initialize(vm, sample):
    sample.link()
    static = sample.static
    assert (sample.field("counter").value, sample.field("CONSTANT").value) == (0, "constant")
    assert (sample.mirror.getName(), callable(static.same), sample.state) == ("Sample", True, "linked")
    assert (static.counter, sample.state) == (7, "initialized")
    assert sample.field("CONSTANT").value == "constant"
    with pytest.raises(cl.JavaException, match="no"):
        cl.forName("Sample$Broken", loader=vm.app)
    broken = vm.app.loadClass("Sample$Broken")
    assert (broken.state, broken.field("before").value) == ("erroneous", 4)
    with pytest.raises(cl.NoClassDefFoundError, match="Could not initialize class"):
        broken.field("before").get()
    with pytest.raises(cl.ExceptionInInitializerError) as caught:
        vm.app.loadClass("Sample$Bad").initialize()
    assert caught.value.__cause__.java_name == "java.lang.ArithmeticException"


def test_classes_mirrors_and_casts(vm, sample, java):
    obj = sample.new()
    assert cl.class_of(obj) is sample
    assert obj.getClass() is sample.mirror
    assert sample.static.same(sample) is sample.mirror
    items = java("util.ArrayList").new([1, 2])
    assert items.getClass().getMethod("size").invoke(items) == 2
    twin = cl.URLClassLoader(compiled(SAMPLE), vm.platform, name="twin").loadClass("Sample")
    assert [c.is_instance(obj) for c in (sample, twin, java("lang.Object"))] == [True, False, True]
    assert [java("lang.CharSequence").is_instance(x) for x in ("s", 1, None, [])] == [
        True,
        False,
        False,
        False,
    ]
    assert sample.cast(obj) is obj
    with pytest.raises(cl.ClassCastException, match="Cannot cast Sample to Sample") as caught:
        twin.cast(obj)
    assert "'twin'" in caught.value.__notes__[0]


def test_python_protocols(vm, sample, java):
    items = java("util.ArrayList").new(["a", "b", "c"])
    items[-1] = "d"
    del items[0]
    assert (str(items), len(items), list(items), items[1], items[::-1]) == (
        "[b, d]",
        2,
        ["b", "d"],
        "d",
        ["d", "b"],
    )
    assert items == java("util.List").static.of("b", "d")
    assert items == ["b", "d"]
    assert hash(items) == items.hashCode()
    assert ("b" in items, "a" in items, repr(items)) == (True, False, "<java.util.ArrayList [b, d]>")
    table = java("util.TreeMap").new({"k": None, "j": 1})
    assert (list(table), table["k"], dict(zip(table, table.values(), strict=True))) == (
        ["j", "k"],
        None,
        {"j": 1, "k": None},
    )
    array = cl.forName("[I", loader=vm.app).cast([3, 1, 2])
    java("util.Arrays").static.sort(array)
    array[-1] = 9
    assert (list(array), array.length, array[1:], list(array.clone())) == ([1, 2, 9], 3, [2, 9], [1, 2, 9])
    assert bytes(sample.static.same(b"\xff\0")) == b"\xff\0"
    assert [bool(x) for x in (sample.new(), items, java("util.HashSet").new())] == [True, True, False]
    assert java("math.BigDecimal").new("1.5") < java("math.BigDecimal").new(2)
    for error, action in [
        (KeyError, lambda: table["z"]),
        (IndexError, lambda: items[2]),
        (IndexError, lambda: array[-4]),
        (TypeError, lambda: array.__setitem__(0, "x")),
        (TypeError, lambda: len(sample.new())),
        (TypeError, lambda: iter(sample.new())),
        (TypeError, lambda: sample.new()[0]),
    ]:
        with pytest.raises(error):
            action()


def test_java_writes_to_a_writable_buffer(vm, java):
    stream, buffer, constant = java("io.ByteArrayInputStream").new(b"abcdef"), bytearray(4), bytes(2)
    assert [stream.read(each) for each in (memoryview(buffer)[2:], constant, buffer)] == [2, 2, 2]
    assert (buffer, constant) == (b"efab", b"\0\0")
    buffer.clear()
    array = cl.forName("[J", loader=vm.app).new(2)
    array[0] = 5
    assert list(reversed(array)) == [0, 5]


def test_callables_are_functional_interfaces(vm, sample, java):
    static = sample.static
    assert static.apply(lambda a, b: a * b) == 42
    assert static.apply(java("lang.Math").static.max) == 7
    assert (static.take(lambda: 1), static.take(lambda x: x)) == ("Supplier", "Function")
    words = java("util.ArrayList").new(["ccc", "a", "", "bb"])
    words.sort(java("util.Comparator").cast(lambda a, b: len(a) - len(b)).reversed())
    assert list(words.stream().filter(len).map(str.upper)) == ["CCC", "BB", "A"]
    with pytest.raises(TypeError, match="cannot convert str to int, as the result of"):
        static.apply(lambda a, b: "many")
    idents = []
    static.onThread(lambda: idents.append((threading.get_ident(), static["in"]())))
    assert idents[0][0] != threading.get_ident()
    assert idents[0][1] == 3
    assert not [name for name in vm.boot.classes if "$$Python" in name]


def test_stubs(vm, sample):
    with pytest.raises(cl.UnsatisfiedLinkError):
        sample.static.useOutside()
    obj = sample.new("me")
    assert obj.greet() == "hello sample"
    vm.stub("Sample", "outside", lambda x, y: x + len(y))
    vm.stub("Sample", "who()Ljava/lang/String;", lambda this: this.name)
    vm.stub("java.lang.System", "currentTimeMillis", lambda: 86_400_000)
    assert (sample.static.useOutside(), obj.greet()) == (2**40 + 2, "hello me")
    assert vm.app.loadClass("java.util.Date").new().getTime() == 86_400_000
    with pytest.raises(cl.NoSuchMethodError):
        vm.stub("Sample", "nothing", print)


def test_a_throwable_becomes_an_exception_that_outlives_the_vm(vm, sample):
    with pytest.raises(cl.JavaException, match=r"^wrapped") as caught:
        sample.static.fail()
    error = caught.value
    assert error.throwable.getCause() is error.__cause__.throwable
    vm.close()
    for copy in (error, pickle.loads(pickle.dumps(error))):
        assert copy.java_name == "java.lang.IllegalStateException"
        assert type(copy.__cause__) is cl.IllegalArgumentException
        assert copy.__cause__.java_name == "java.lang.NumberFormatException"
        assert "\tat Sample.fail(Sample.java:" in "".join(traceback.format_exception(copy))


def test_awkward_throwables(vm, sample):
    with pytest.raises(cl.JavaException) as caught:
        sample.static.rude()
    assert caught.value.java_name == "Sample$Rude"
    assert "throws java.lang.IllegalStateException" in repr(caught.value.throwable)
    with pytest.raises(cl.JavaException) as caught:
        sample.static.circle()
    assert (str(caught.value.__cause__), caught.value.__cause__.__cause__) == ("b", None)
    with pytest.raises(cl.StackOverflowError):
        sample.static.deep(0)
    with pytest.raises(cl.SystemExitError) as caught:
        vm.app.loadClass("java.lang.System").static.exit(3)
    assert caught.value.status == 3


def test_exceptions_cross_java(sample):
    def raising(error):
        def function():
            raise error

        return function

    static, mine = sample.static, KeyError("mine")
    assert str(static.attempt(raising(mine))) == "java.lang.RuntimeException: KeyError: 'mine'"
    with pytest.raises(KeyError) as caught:
        static.apply(lambda a, b: raising(mine)())
    assert caught.value is mine
    with pytest.raises(cl.JavaException) as caught:
        static.wrap(raising(mine))
    assert caught.value.__cause__ is mine
    assert static.attempt(raising(caught.value)) is caught.value.throwable
    with pytest.raises(KeyboardInterrupt):
        static.attempt(raising(KeyboardInterrupt()))

    def recurse(a, b):
        return static.apply(recurse)

    with pytest.raises((RecursionError, cl.StackOverflowError)):
        recurse(0, 0)


def test_limits_and_interruption_leave_the_vm_usable(make_vm):
    static = make_vm(timeout=0.3, max_heap="16m").app.loadClass("Sample").static
    with pytest.raises(cl.LimitError):
        static.spin()
    with pytest.raises(cl.OutOfMemoryError):
        static.same(bytes(20 << 20))
    assert static["in"]() == 3
    static = make_vm().app.loadClass("Sample").static
    static["in"]()
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        static.spin()
    assert static["in"]() == 3


@pytest.mark.jdks(17)
@pytest.mark.parametrize(
    "option", [{"max_heap": "lots"}, {"max_heap": 1 << 40}, {"max_stack": -1}, {"timeout": 0}]
)
def test_bad_options(make_vm, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        make_vm(**option)


def test_streams_properties_and_main(make_vm, capsys):
    vm = make_vm(properties={"colour": "grün😀"})
    sample = vm.app.loadClass("Sample")
    sample.static.bytewise(vm.app.loadClass("java.lang.System").static.getProperty("colour"))
    assert sample._run_main(["a", "é"]) == 0
    assert capsys.readouterr() == ("grün😀a|é\n", "")
    with pytest.raises(cl.JavaException, match="oops"):
        sample._run_main(["oops"])
    assert capsys.readouterr() == ("oops\n", "")
    assert make_vm().app.loadClass("Sample")._run_main(["oops"], True) == 1
    assert capsys.readouterr().err.startswith(
        'Exception in thread "main" java.lang.IllegalStateException: oops'
    )


def test_loaders_cross_both_ways(vm, sample, java):
    loader = cl.URLClassLoader(compiled(SAMPLE), vm.platform)
    thread = java("lang.Thread").static.currentThread()
    with loader.as_context():
        assert thread.getContextClassLoader().loadClass("Sample") is loader.loadClass("Sample").mirror
    assert thread.getContextClassLoader() is sample.mirror.getClassLoader()
    assert java("lang.Class").static.forName("Sample", False, loader) is loader.loadClass("Sample").mirror
    own = vm.app.loadClass("Sample$Own").new()
    constructor = own.define((compiled(SAMPLE) / "Sample.class").read_bytes()).getDeclaredConstructor()
    constructor.setAccessible(True)
    cls = cl.class_of(constructor.newInstance())
    assert (cls.loader.parent, cls.loader.classes, cls.loader.loadClass("Sample")) == (
        vm.app,
        {"Sample": cls},
        cls,
    )
    assert cls.loader in vm.loaders
    assert sample.static.same(cls.loader) is own
    assert cl.ClassLoader(cls.loader).loadClass("Sample") is cls
    with pytest.raises(cl.ClassNotFoundException):
        cls.loader.loadClass("Nothing")


def test_a_loader_of_javas_gives_its_resources(vm, java):
    home = compiled(SAMPLE)
    loader = java("net.URLClassLoader").new([java("net.URL").new(f"{home.as_uri()}/")], None)
    loader.loadClass("Sample")
    expected = (home / "Sample.class").read_bytes()
    assert vm.loaders[-1].getResource("Sample.class").read() == expected
    assert [each.read() for each in vm.loaders[-1].getResources("Sample.class")] == [expected]
    assert vm.loaders[-1].getResource("nothing") is None


def test_python_has_the_rights_of_code_on_the_class_path(sample, java):
    assert java("lang.Class").static.forName("Sample") is sample.mirror
    twice = sample.mirror.getDeclaredMethod("twice")
    with pytest.raises(cl.JavaException, match="cannot access a member"):
        twice.invoke(sample.new())
    twice.setAccessible(True)
    assert twice.invoke(sample.new()) == 2
    with pytest.raises(cl.JavaException, match=r'does not "opens java\.lang"'):
        java("lang.String").mirror.getDeclaredField("value").setAccessible(True)
    handle = java("lang.invoke.MethodHandles").static.lookup().unreflect(twice)
    assert handle.invokeWithArguments(sample.new()) == 2
    with pytest.raises(TypeError, match="invokeWithArguments"):
        handle.invoke(sample.new())


def test_each_side_lets_go_of_the_other(jdk, vm, sample, java):
    class Callback:
        def __call__(self):
            pass

    callback, obj = Callback(), sample.new()
    seen, weak = weakref.ref(callback), java("lang.ref.WeakReference").new(obj)
    sample.static.held = java("lang.Runnable").cast(callback)
    del callback
    vm.gc()
    assert (seen() is not None, weak.get()) == (True, obj)
    sample.static.held = obj = None
    vm.gc()
    assert (seen(), weak.get()) == (None, None)
    assert vm.stats.collections >= 2
    assert 0 < vm.stats.heap_used <= vm.stats.heap_limit

    callback = Callback()
    callback.vm = cl.VM([], java_home=jdk.home)
    callback.runnable = callback.vm.boot.loadClass("java.lang.Runnable").cast(callback)
    seen = weakref.ref(callback)
    del callback
    gc.collect()
    assert not [each for each in gc.get_objects() if isinstance(each, Callback)]


def test_closing_from_inside_a_call(make_vm):
    for method in ("attempt", "onThread"):
        vm = make_vm()
        with pytest.raises(cl.ClosedError):
            vm.app.loadClass("Sample").static[method](vm.close)


def test_python_threads_share_a_vm(sample):
    results = []
    threads = [
        threading.Thread(target=lambda: results.append(sum(sample.static.apply(max) for _ in range(500))))
        for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [3500] * 4


FORK_AND_EXIT = """
import os, sys, classloader as cl
idle, busy = (cl.VM(sys.argv[1], java_home=sys.argv[2]).app.loadClass("Sample").static for _ in range(2))
idle["in"]()
busy.linger()
if not os.fork():
    print(idle["in"]())
    try:
        busy["in"]()
    except cl.ClosedError:
        print("closed")
    sys.exit()
print(os.wait()[1], busy["in"]())
"""


def test_fork_and_exit_with_live_threads(jdk):
    command = [sys.executable, "-W", "ignore", "-c", FORK_AND_EXIT, compiled(SAMPLE), os.fspath(jdk.home)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False, timeout=50)
    assert (done.returncode, done.stdout, done.stderr) == (0, "3\nclosed\n0 3\n", "")
