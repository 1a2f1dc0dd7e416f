"""Unsafe gives HotSpot's answers where those are defined, and an exception where HotSpot would crash."""

import contextlib
import io

import pytest

import classloader as cl
from support.builder import ClassBuilder
from support.running import assert_same_output, compiled, on_ours
from support.threaded import program

pytestmark = pytest.mark.jdks(17, 21, 25)

MEMBERS = """
    static final sun.misc.Unsafe U;
    static {
        try {
            var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            U = (sun.misc.Unsafe) field.get(null);
        } catch (Exception e) { throw new Error(e); }
    }
    static class Base { boolean z; byte b; short s; char c; }
    static class Box extends Base { int i = 1; long j; float f; double d; String text; Object any; }
    static long total = 5;
    static String label;
    static long at(Class<?> c, String name) throws Exception {
        return U.objectFieldOffset(c.getDeclaredField(name));
    }
    static void outcome(Work work) {
        try { work.run(); say("allowed"); } catch (Throwable t) { say(t.getClass().getSimpleName()); }
    }
"""

FIELDS = """
    Box x = (Box) U.allocateInstance(Box.class);
    say(x.i);
    U.putBoolean(x, at(Base.class, "z"), true);
    U.putByteVolatile(x, at(Base.class, "b"), (byte) -2);
    U.putShort(x, at(Base.class, "s"), (short) -3);
    U.putChar(x, at(Base.class, "c"), (char) 65000);
    U.putOrderedInt(x, at(Box.class, "i"), Integer.MAX_VALUE);
    U.putLong(x, at(Box.class, "j"), -5);
    U.putFloat(x, at(Box.class, "f"), -1.5f);
    U.putDouble(x, at(Box.class, "d"), 2.5);
    U.putObject(x, at(Box.class, "text"), "text");
    say(List.of(x.z, x.b, x.s, (int) x.c, x.i, x.j, x.f, x.d, x.text));
    say(List.of(U.getBoolean(x, at(Base.class, "z")), U.getByte(x, at(Base.class, "b")),
        U.getShort(x, at(Base.class, "s")),
                (int) U.getChar(x, at(Base.class, "c")), U.getInt(x, at(Box.class, "f")),
                U.getLong(x, at(Box.class, "d"))));
    say(U.getAndAddInt(x, at(Box.class, "i"), 1) + " " + x.i
        + " " + U.getAndSetLong(x, at(Box.class, "j"), 1L << 40));
    say(U.compareAndSwapLong(x, at(Box.class, "j"), 0, 1)
        + " " + U.compareAndSwapLong(x, at(Box.class, "j"), 1L << 40, 2));
    say(U.compareAndSwapObject(x, at(Box.class, "any"), null, "a")
        + " " + U.getAndSetObject(x, at(Box.class, "any"), 7));
    var total = Main.class.getDeclaredField("total");
    var label = Main.class.getDeclaredField("label");
    U.getAndAddLong(U.staticFieldBase(total), U.staticFieldOffset(total), 2);
    U.putObject(U.staticFieldBase(label), U.staticFieldOffset(label), "static");
    say(Main.total + " " + Main.label);
    attempt(() -> U.objectFieldOffset(total));
    attempt(() -> U.staticFieldOffset(Box.class.getDeclaredField("i")));
    for (Class<?> c : new Class<?>[] {Runnable.class, Number.class, int.class, int[].class, Class.class,
                                      ArrayList.class, RuntimeException.class})
        outcome(() -> U.allocateInstance(c));
    attempt(() -> U.arrayBaseOffset(String.class));
    attempt(() -> U.throwException(new java.io.IOException("thrown")));
"""

MEMORY = """
    for (Class<?> c : List.of(boolean[].class, char[].class, float[].class, long[].class, String[].class))
        say(U.arrayBaseOffset(c) + " " + U.arrayIndexScale(c));
    byte[] bytes = new byte[12];
    U.putLong(bytes, 19L, 0x8102030405060708L);
    say(Arrays.toString(bytes) + " " + U.getInt(bytes, 24L));
    long address = U.allocateMemory(16);
    U.setMemory(address, 16, (byte) 1);
    U.copyMemory(bytes, 16, null, address + 2, 12);
    address = U.reallocateMemory(address, 4096);
    U.putDouble(address + 4088, 0.25);
    say(U.getLong(address) + " " + U.getShort(address + 14) + " " + U.getDouble(address + 4088));
    U.freeMemory(address);
    say(U.allocateMemory(0));
    outcome(() -> U.allocateMemory(-1));
    outcome(() -> U.allocateMemory(Long.MAX_VALUE / 2));

    var buffer = java.nio.ByteBuffer.allocateDirect(64);
    buffer.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, -8});
    long[] longs = new long[4];
    buffer.asLongBuffer().get(longs);
    say(Arrays.toString(longs) + " " + buffer.getInt(27)
        + " " + buffer.slice(4, 8).mismatch(buffer.slice(12, 8)));
    U.invokeCleaner(buffer);
"""

VAR_HANDLES = """
    var lookup = java.lang.invoke.MethodHandles.lookup();
    Box x = new Box();
    say(lookup.findVarHandle(Base.class, "z", boolean.class).compareAndSet(x, false, true));
    say((byte) lookup.findVarHandle(Base.class, "b", byte.class).getAndAdd(x, (byte) -3));
    say((short) lookup.findVarHandle(Base.class, "s", short.class).getAndBitwiseOr(x, (short) -256));
    say(lookup.findVarHandle(Base.class, "c", char.class).compareAndSet(x, (char) 0, (char) 65535));
    say((float) lookup.findVarHandle(Box.class, "f", float.class).getAndAdd(x, -0.5f));
    say((double) lookup.findVarHandle(Box.class, "d", double.class).compareAndExchange(x, 0.0, 3.0));
    say((long) lookup.findStaticVarHandle(Main.class, "total", long.class).getAndAdd(1L));
    say(List.of(x.z, x.b, x.s, (int) x.c, x.f, x.d, total));
    byte[] bytes = {1, 2, -3};
    say(java.lang.invoke.MethodHandles.arrayElementVarHandle(byte[].class)
        .compareAndSet(bytes, 2, (byte) -3, (byte) 9));
    say(Arrays.toString(bytes));
"""


@pytest.mark.parametrize("body", [FIELDS, MEMORY, VAR_HANDLES], ids=["fields", "memory", "handles"])
def test_unsafe_behaves_as_on_hotspot(jdk, body):
    assert_same_output(jdk, program(body, MEMBERS))


REFUSED = {
    "InternalError": [
        "U.getLong(box, 0L)",
        "U.putInt(box, 8L, 1)",
        "U.getInt(box, -4L)",
        "U.getInt(box, 4096L)",
        'U.getInt(box, at(Box.class, "any"))',
        'U.getObject(box, at(Box.class, "i"))',
        'U.putLong(box, at(Box.class, "i"), 1)',
        'U.getLong(box, U.staticFieldOffset(Main.class.getDeclaredField("total")))',
        'U.getLong(int.class, U.staticFieldOffset(Main.class.getDeclaredField("total")))',
        "U.getLong(Main.class, 16L)",
        "U.putInt(new byte[8], 12L, 99)",
        "U.getLong(new byte[8], 17L)",
        "U.getByte(new byte[8], Long.MAX_VALUE)",
        "U.getObject(new int[2], 16L)",
        "U.getInt(new Object[2], 16L)",
        "U.getObject(new Object[2], 18L)",
        "U.getObject(new Object[2], 24L)",
        "U.getObject(null, block)",
        "U.getByte(0L)",
        "U.putLong(block + 9, 1)",
        "U.getByte(block - 1)",
        "U.getByte(freed)",
        "U.freeMemory(freed)",
        "U.freeMemory(block + 8)",
        "U.reallocateMemory(freed, 8)",
        "U.setMemory(block, 17, (byte) 0)",
        "U.copyMemory(new byte[8], 16, null, block, 9)",
        "U.copyMemory(null, block, new byte[8], 8, 8)",
    ],
    "ClassCastException": [
        'U.putObject(box, at(Box.class, "text"), 1)',
        'U.compareAndSwapObject(box, at(Box.class, "text"), null, box)',
    ],
    "ArrayStoreException": ["U.putObject(new String[1], 16L, 1)"],
    "UnsupportedOperationException": [
        'U.getObject("text", at(String.class, "value"))',
        'U.getAndSetObject("text", at(String.class, "value"), null)',
        'U.putByte("text", at(String.class, "coder"), (byte) 1)',
        'U.getAndAddInt(new ArrayList<>() { }, at(ArrayList.class, "size"), 1)',
        "U.getObject(U.staticFieldBase(trusted), U.staticFieldOffset(trusted))",
        "U.allocateInstance(String.class)",
        "U.allocateInstance(Thread.class)",
        "U.allocateInstance(java.net.URLClassLoader.class)",
        "U.allocateInstance(java.lang.reflect.Method.class)",
        "U.allocateInstance(java.lang.invoke.MethodHandles.Lookup.class)",
    ],
    "NullPointerException": ["U.allocateInstance(null)", "U.throwException(null)"],
    "OutOfMemoryError": ["U.allocateMemory(64 << 20)"],
}


def test_what_could_corrupt_the_process_is_refused(jdk):
    cases = [(code, error) for error, codes in REFUSED.items() for code in codes]
    body = """
        Box box = new Box();
        long freed = U.allocateMemory(16);
        U.freeMemory(freed);
        long block = U.allocateMemory(16);
        var trusted = java.lang.invoke.MethodHandles.Lookup.class.getDeclaredField("IMPL_LOOKUP");
    """ + "".join(f"outcome(() -> {code});" for code, _ in cases)
    lines = on_ours(jdk, [compiled(program(body, MEMBERS))], "Main", max_heap=32 << 20).splitlines()
    assert list(zip((code for code, _ in cases), lines, strict=True)) == cases


def test_the_open_packages_of_the_jdk_lead_no_further(jdk, tmp_path):
    """The VM relies on the JDK's private constructors, and on the code of the JDK's own loaders."""
    for package in ("sun/misc", "sun/reflect", "classloader"):
        (tmp_path / package.replace("/", ".")).write_bytes(bytes(ClassBuilder(f"{package}/Guest")))
    members = """
        static void define(Class<?> host) throws Exception {
            var lookup = java.lang.invoke.MethodHandles.lookup();
            java.lang.invoke.MethodHandles.privateLookupIn(host, lookup)
                .defineClass(Main.class.getResourceAsStream(host.getPackageName()).readAllBytes());
        }
        static void borrow(Class<?> c, Class<?>... parameters) throws Exception {
            sun.reflect.ReflectionFactory.getReflectionFactory()
                .newConstructorForSerialization(c, c.getDeclaredConstructor(parameters));
        }
        static void borrowAll(String name) throws Exception {
            for (var each : Class.forName(name).getDeclaredConstructors())
                if (!refuses(() -> borrow(each.getDeclaringClass(), each.getParameterTypes()))) return;
            throw new UnsupportedOperationException();
        }
        static boolean refuses(Work work) throws Exception {
            try { work.run(); return false; } catch (UnsupportedOperationException e) { return true; }
        }
    """
    cases = {
        "define(sun.misc.Unsafe.class)": "SecurityException",
        "define(sun.reflect.ReflectionFactory.class)": "SecurityException",
        "define(Thread.currentThread().getContextClassLoader().getClass())": "SecurityException",
        'borrowAll("java.lang.invoke.MethodHandles$Lookup")': "UnsupportedOperationException",
        'borrowAll("java.lang.invoke.MemberName")': "UnsupportedOperationException",
        'borrowAll("java.lang.reflect.Method")': "UnsupportedOperationException",
        'borrowAll("jdk.internal.misc.Unsafe")': "UnsupportedOperationException",
        "borrow(ClassLoader.class)": "allowed",
        "borrow(Optional.class, Object.class)": "allowed",
    }
    source = program("".join(f"outcome(() -> {code});" for code in cases), MEMBERS + members)
    with (
        cl.VM([compiled(source), tmp_path], java_home=jdk.home) as vm,
        cl.URLClassLoader([], vm.app).as_context(),
        contextlib.redirect_stdout(io.StringIO()) as out,
    ):
        vm.app.loadClass("Main").static.main([])
    assert dict(zip(cases, out.getvalue().splitlines(), strict=True)) == cases


def test_direct_buffers_that_are_dropped_make_room(jdk):
    body = """
        long sum = 0;
        for (int i = 0; i < 200; i++) sum += java.nio.ByteBuffer.allocateDirect(1 << 20).capacity();
        say(sum);
    """
    assert_same_output(jdk, program(body), max_heap=32 << 20)
