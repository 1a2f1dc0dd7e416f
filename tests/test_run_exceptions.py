"""Stack traces, stack walks and the messages of NullPointerExceptions are HotSpot's."""

import pytest

from support.running import assert_same_output, compiled, on_hotspot, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)

TRACES = """
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;

public class Main {
    static class Custom extends RuntimeException {
        Custom() { this("custom"); }
        Custom(String message) { super(message); }
        public Throwable fillInStackTrace() { return super.fillInStackTrace(); }
    }
    static class Silent extends Exception { Silent() { super("silent", null, false, false); } }
    static class Thrower { Thrower() { throw new Custom(); } }
    static class Broken { static int x = 1 / "".length(); }
    interface Action { void run() throws Throwable; }

    static void trace(Action action) {
        try { action.run(); } catch (Throwable e) { e.printStackTrace(System.out); }
    }
    static String withoutAddresses(Object[] trace) {
        return Arrays.toString(trace).replaceAll("Lambda[^.]*", "Lambda");
    }
    static void fail() { throw new Custom(); }
    static Throwable deep(int n) { return n == 0 ? new Throwable() : deep(n - 1); }
    static int forever(int n) { return forever(n + 1) + 1; }
    static void await(CountDownLatch started, Object lock) {
        synchronized (lock) {
            started.countDown();
            try { for (;;) lock.wait(); } catch (InterruptedException e) {}
        }
    }

    public static void main(String[] arguments) throws Throwable {
        trace(Thrower::new);
        trace(() -> { throw new Silent(); });
        trace(() -> List.of(1).stream().map(x -> x / 0).toList());
        trace(() -> Integer.parseInt("x"));
        trace(() -> System.arraycopy(null, 0, null, 0, 0));
        trace(() -> java.sql.Date.valueOf("x"));
        trace(() -> Broken.x++);
        trace(() -> { MethodHandles.lookup().findStatic(Main.class, "fail",
            MethodType.methodType(void.class)).invokeExact(); });
        trace(() -> {
            try (AutoCloseable resource = Main::fail) {
                throw new IllegalStateException("outer", deep(2));
            }
        });
        Throwable old = deep(3);
        trace(() -> { throw old.fillInStackTrace(); });
        System.out.println(deep(5000).getStackTrace().length);
        try { forever(0); } catch (StackOverflowError e) {
            System.out.println(e.getStackTrace().length + " " + e.getStackTrace()[5]);
        }
        for (StackTraceElement e : Thread.currentThread().getStackTrace())
            System.out.println(Arrays.asList(e.getClassLoaderName(), e.getModuleName(), e.getModuleVersion(),
                e.getClassName(), e.getMethodName(), e.getFileName(), e.getLineNumber(), e.isNativeMethod()));

        var started = new CountDownLatch(1);
        Object lock = new Object();
        Thread other = new Thread(() -> await(started, lock));
        System.out.println(other.getStackTrace().length);
        other.start();
        started.await();
        synchronized (lock) {
            System.out.println(withoutAddresses(other.getStackTrace()));
            System.out.println(withoutAddresses(Thread.getAllStackTraces().get(other)));
        }
        other.interrupt();
        other.join();
        System.out.println(other.getStackTrace().length);
    }
}"""

WALKS = """
import java.lang.StackWalker.*;
import java.util.*;
import java.util.stream.*;

public class Main {
    static final StackWalker WALKER = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE);
    static class Callee { public static Class<?> caller() { return WALKER.getCallerClass(); } }
    Main(long unused) {
        WALKER.forEach(f -> System.out.println(List.of(f.getDeclaringClass(), f.getMethodName(),
            f.getMethodType(),
            f.getDescriptor(), f.getByteCodeIndex(), f.getLineNumber(), f.getFileName(), f.isNativeMethod(),
                f)));
    }
    static void deep(int n, Runnable action) { if (n == 0) action.run(); else deep(n - 1, action); }

    public static void main(String[] arguments) throws Throwable {
        deep(1, () -> Optional.of(1L).map(Main::new));
        Main.class.getDeclaredConstructor(long.class).newInstance(1);
        for (int depth : new int[] {0, 3, 4, 5, 6, 7, 20, 37, 2000})
            deep(depth, () -> System.out.println((long) WALKER.walk(Stream::count)));
        deep(50, () -> System.out.println(WALKER.walk(s -> s.skip(49).toList()).toString()));
        deep(20, () -> System.out.println(WALKER.walk(s ->
            s.map(f -> WALKER.walk(Stream::count)).distinct().toList()).toString()));
        StackWalker all = StackWalker.getInstance(Set.of(Option.SHOW_HIDDEN_FRAMES,
            Option.RETAIN_CLASS_REFERENCE));
        deep(0, () -> System.out.println(all.walk(s ->
            s.map(f -> f.getDeclaringClass().isHidden()).toList()).toString()));
        System.out.println(Callee.caller());
        System.out.println(Callee.class.getMethod("caller").invoke(null));
        System.out.println(((java.util.function.Supplier<?>) Callee::caller).get());
        try { WALKER.getCallerClass(); } catch (IllegalCallerException e) {
            System.out.println(e.getClass()); }
        try { WALKER.walk(s -> s).count(); } catch (IllegalStateException e) { System.out.println(e); }
        for (Option option : Option.values())
            System.out.println(option + " " + StackWalker.getInstance(option).walk(s ->
                s.map(StackFrame::getClassName).toList()));
    }
}"""

NULLS = """
import java.util.*;

public class Main {
    Main next; long wide; int index; int[] numbers; Main[][] grid = new Main[200][2];
    static Main none; static String text;
    static Main nothing(String s, Object[] o, StringBuilder b, int i, List<?> l, Objects x) { return null; }
    static int one() { return 1; }
    void take(long a, double b, String c) {}
    private void secret() {}
    static void show(Runnable action) {
        try { action.run(); } catch (NullPointerException e) { System.out.println(e.getMessage()); }
    }
    void parameters(int which, long skipped, Main given, Main changed) {
        if (which == 0) given.index++;
        if (which == 1) this.next.wide = 1;
        if (which == 2) { changed = null; changed.index = 1; }
        if (which == 3) changed.secret();
        if (which == 4) for (int i = 0; i < 2; i++) { grid[i][which - 4].index = 1; given = this; }
        if (which == 5) try { given = null; throw new Error(); } catch (Error e) { given.index = 1; }
        if (which == 6) for (;;) { given.index = 1; given = this; }
        if (which == 7) { which -= 7; grid[which][0].index = 1; }
        switch (which) { case 8: given.next = null; case 9: changed = this; default: }
        changed.next.next = null;
    }

    public static void main(String[] arguments) {
        Main m = new Main(), loop = new Main();
        loop.next = loop;
        for (int i = 0; i < 11; i++) { int which = i; show(() -> m.parameters(which, 0, null, null)); }
        show(() -> none.take(1, 2, "3"));
        show(() -> text.length());
        show(() -> ((Object) text).hashCode());
        show(() -> ((StringBuilder) (Object) text).append(""));
        show(() -> ((List<?>) null).size());
        show(() -> nothing(null, null, null, 0, null, null).index++);
        show(() -> m.numbers[0]++);
        show(() -> m.index = m.numbers.length);
        show(() -> m.numbers.clone());
        show(() -> m.grid[100][one()].wide += 2);
        show(() -> m.grid[199][m.index].next = m);
        show(() -> m.grid[m.index + 1][(new int[1])[0]].next = m);
        show(() -> (new Main[1])[0].next = m);
        show(() -> { int[][][][][][][] a = new int[1][1][1][1][1][1][]; a[0][0][0][0][0][0][0] = 1; });
        show(() -> (m.index == 0 ? m.grid : null)[0][0].next = m);
        show(() -> (new Main[1][1])[0][0].next = m);
        show(() -> (new Main[] {loop})[0].next.numbers[0] = 1);
        show(() -> m.grid[new int[0].length]["".length()].next = m);
        show(() -> m.grid[(new byte[1])[0]][(int) m.wide].next = m);
        show(() -> new Main().next.next = m);
        show(() -> loop.next.next.next.next.next.next.numbers[0] = 1);
        show(() -> (m.index == 0 ? none : m).index = 1);
        show(() -> { Main local; (local = none).index = 1; });
        show(() -> { synchronized (none) { m.index = 1; } });
        show(() -> { RuntimeException e = null; throw e; });
        show(() -> { Integer boxed = new HashMap<String, Integer>().get(""); m.index = boxed; });
        show(() -> { long[] a = null; a[0] = 1; });
        show(() -> { double[] a = null; a[0] = 1; });
        show(() -> { boolean[] a = null; a[0] = true; });
        show(() -> { char[] a = null; m.index = a[0]; });
        show(() -> { short[] a = null; m.index = a[0]; });
        show(() -> { float[] a = null; a[0] = 1; });
        show(() -> { Object[] a = null; a[0] = a; });
        show(() -> new String((char[]) null));
        show(() -> { throw new NullPointerException(); });
        show(() -> { throw new NullPointerException("given"); });
        show(() -> Objects.requireNonNull(null));
        show(() -> System.arraycopy(null, 0, null, 0, 0));
        show(() -> ((java.util.function.Consumer<String>) String::length).accept(null));
    }
}"""


def test_stack_traces(jdk):
    assert_same_output(jdk, TRACES)


def test_stack_walks(jdk):
    assert_same_output(jdk, WALKS)


@pytest.mark.parametrize("options", [(), ("-g:none",)], ids=["named", "unnamed"])
def test_what_was_null(jdk, options):
    path = [compiled(NULLS, options=options)]
    expected = on_hotspot(jdk, path, "Main").splitlines()
    assert ('"given"' in expected[0]) == (not options)
    assert on_ours(jdk, path, "Main").splitlines() == expected
