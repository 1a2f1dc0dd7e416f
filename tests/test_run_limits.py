"""Whatever Java code does, a call can be ended, and running out of stack or heap is an exception."""

import contextlib
import io
import signal
import threading

import pytest

import classloader as cl
from support.running import assert_same_output, compiled, on_hotspot, on_ours
from support.threaded import eventually, program, system_threads

pytestmark = pytest.mark.jdks(17, 21, 25)

ENDLESS = {
    "loop": "while (true) { }",
    "recursion": "deep(100);",
    "catching": "while (true) try { while (true) { } } catch (Throwable t) { }",
    "sleep": "Thread.sleep(Long.MAX_VALUE);",
    "wait": "synchronized (lock) { synchronized (lock) { lock.wait(); } }",
    "park": "new CountDownLatch(1).await();",
    "join": "start(() -> { while (true) { } }).join();",
    "monitor": "synchronized (taken) { }",
    "initializer": "Stuck.touch();",
}

HOST = program(
    "",
    """
    static final Object lock = new Object(), taken = new Object();
    static final CountDownLatch ready = new CountDownLatch(1);
    static void block() { ready.countDown(); while (true) LockSupport.park(); }
    static class Stuck { static { block(); } static void touch() { } }
    static void prepare() throws Exception {
        start(() -> { synchronized (taken) { Stuck.touch(); } }); ready.await();
    }
    static void deep(int n) { if (n > 0) { deep(n - 1); deep(n - 1); } }
    static boolean isWell() throws Exception {
        start(() -> { synchronized (lock) { } }).join();
        return !Thread.holdsLock(lock) && Thread.currentThread().getState() == RUNNABLE;
    }
    static void exitHere() { try { System.exit(3); } finally { say("finally"); } }
    static void exitElsewhere() throws Exception {
        start(() -> System.exit(4)); Thread.sleep(Long.MAX_VALUE);
    }
    static void printElsewhere() throws Exception { start(() -> say("text")); Thread.sleep(Long.MAX_VALUE); }
    static int overflow() { return overflow() + 1; }
    static void fill() { List<long[]> all = new ArrayList<>(); while (true) all.add(new long[1000]); }
    static void forever(String way) throws Exception { switch (way) {
    """
    + "".join(f'case "{way}" -> {{ {code} }}' for way, code in ENDLESS.items())
    + "} }",
)


@contextlib.contextmanager
def running(jdk, **options):
    with cl.VM([compiled(HOST)], java_home=jdk.home, **options) as vm:
        yield vm, vm.app.loadClass("Main").static


def despite_timeouts(call):
    """For calls that end of themselves, but maybe not at once on a busy machine."""
    for _ in range(50):
        with contextlib.suppress(cl.LimitError):
            return call()
    return call()


def test_the_timeout_ends_every_wait(jdk):
    with running(jdk, timeout=0.2) as (_, main):
        despite_timeouts(main.prepare)
        for way in ENDLESS:
            with pytest.raises(cl.LimitError, match="timeout"):
                main.forever(way)
            assert despite_timeouts(main.isWell), way


def test_ctrl_c_ends_every_wait(jdk):
    with running(jdk) as (_, main):
        main.prepare()
        for way in ENDLESS:
            timer = threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
            with pytest.raises(KeyboardInterrupt):
                timer.start()
                main.forever(way)
            timer.join()
            assert main.isWell(), way


@pytest.mark.jdks(25)
@pytest.mark.parametrize("way", ENDLESS)
def test_closing_ends_every_wait_and_thread(jdk, way):
    before = system_threads()
    with running(jdk) as (vm, main):
        main.prepare()
        threading.Timer(0.05, vm.close).start()
        with pytest.raises(cl.ClosedError):
            main.forever(way)
    eventually(lambda: system_threads() <= before)


@pytest.mark.parametrize(("method", "status"), [("exitHere", "3"), ("exitElsewhere", "4")])
def test_exit_ends_the_call_and_not_python(jdk, capsys, method, status):
    with running(jdk) as (_, main), pytest.raises(cl.SystemExitError, match=status):
        getattr(main, method)()
    assert not capsys.readouterr().out


def test_an_interrupt_in_a_java_threads_callback_reaches_the_caller(jdk):
    class Interrupting(io.StringIO):
        def write(self, _):
            raise KeyboardInterrupt

    with running(jdk) as (_, main):
        with contextlib.redirect_stdout(Interrupting()), pytest.raises(KeyboardInterrupt):
            main.printElsewhere()
        assert main.isWell()


def test_running_out_leaves_the_vm_usable(jdk):
    with running(jdk, max_heap=16 << 20) as (_, main):
        for _ in range(2):
            with pytest.raises(cl.StackOverflowError):
                main.overflow()
            with pytest.raises(cl.OutOfMemoryError):
                main.fill()
            assert main.isWell()


OVERFLOW = program(
    """
    for (Work work : List.<Work>of(Main::plain, Main::locking, Main::reflecting,
        () -> new Endless().toString())) {
        Work caught = () -> {
            try { work.run(); } catch (Throwable t) {
                while (t.getCause() != null) t = t.getCause();
                say(t + " " + Thread.holdsLock(Main.class));
            }
        };
        caught.run();
        start(caught).join();
    }
    """,
    """
    static void plain() { plain(); }
    static synchronized void locking() { locking(); }
    static void reflecting() throws Exception { Main.class.getDeclaredMethod("reflecting").invoke(null); }
    static class Endless { public String toString() { return "in " + this; } }
    """,
)

REFERENCES = program(
    """
    ReferenceQueue<Object> queue = new ReferenceQueue<>();
    Object kept = new Object();
    Reference<Object> strong = new WeakReference<>(kept, queue), weak = new WeakReference<>(new Object(),
        queue),
        soft = new SoftReference<>(new Object(), queue), phantom = new PhantomReference<>(new Object(),
            queue);
    Map<Object, String> map = new WeakHashMap<>(Map.of(kept, "kept", new Object(), "lost"));
    CountDownLatch cleaned = new CountDownLatch(1);
    Cleaner.create().register(new Object(), cleaned::countDown);
    System.gc();
    say(strong.refersTo(kept) + " " + weak.get() + " " + soft.refersTo(null) + " " + phantom.refersTo(null));
    say(Set.of(queue.remove(), queue.remove()).equals(Set.of(weak, phantom)) + " " + queue.poll());
    while (map.size() > 1) Thread.sleep(1);
    say(map.values());
    cleaned.await();

    // The common cleaner ends the thread of a timer that is dropped.
    CompletableFuture<Thread> timer = new CompletableFuture<>();
    new Timer().schedule(new TimerTask() {
        public void run() { timer.complete(Thread.currentThread()); }
    }, 0);
    for (; timer.get().isAlive(); Thread.sleep(5)) System.gc();

    attempt(Main::hoard);
    say(soft.get() + " " + (queue.remove() == soft));
    strong.clear();
    say(strong.get() + " " + strong.enqueue() + " " + strong.enqueue());
    Reference.reachabilityFence(kept);
    """,
    "static void hoard() { List<Object> all = new ArrayList<>(); while (true) all.add(new long[100_000]); }",
)

BUSY = program("""
    ExecutorService pool = Executors.newFixedThreadPool(3);
    Map<String, List<Integer>> map = new ConcurrentHashMap<>();
    List<Future<Integer>> results = new ArrayList<>();
    for (int n = 0; n < 12; n++) {
        int i = n;
        results.add(pool.submit(() -> {
            new WeakReference<>(new int[i], new ReferenceQueue<>());
            synchronized (new Object()) { Thread.sleep(1); }
            map.computeIfAbsent("key" + i % 3, key -> new CopyOnWriteArrayList<>()).add(i);
            if (i % 5 == 0) throw new IllegalStateException("task " + i);
            return i * i;
        }));
    }
    for (var result : results) attempt(() -> say(result.get()));
    pool.shutdown();
    new TreeMap<>(map).forEach((key, list) -> say(key + new TreeSet<>(list)));
""")


def test_stack_overflow(jdk):
    assert_same_output(jdk, OVERFLOW)


def test_references(jdk):
    path = [compiled(REFERENCES)]
    assert on_ours(jdk, path, "Main", max_heap=32 << 20) == on_hotspot(jdk, path, "Main", options=["-Xmx32m"])


@pytest.mark.jdks(25)
def test_collecting_at_every_safepoint(jdk):
    assert_same_output(jdk, BUSY, _collect_every=1)
