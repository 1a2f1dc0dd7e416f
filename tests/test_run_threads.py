"""Java's threads: against HotSpot, and as Python's threads meet them."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import classloader as cl
from support.running import assert_same_output, compiled
from support.threaded import eventually, program, system_threads

pytestmark = pytest.mark.jdks(17, 21, 25)

LIFE_CYCLE = program("""
    Thread main = Thread.currentThread();
    say(main.getName() + " " + main.getId() + " " + main.getPriority() + " " + main.isDaemon()
        + " " + main.getState());
    say(main.getThreadGroup().getName() + " " + main.getThreadGroup().getParent().getName());
    say(main.getContextClassLoader() == Main.class.getClassLoader());
    InheritableThreadLocal<String> local = new InheritableThreadLocal<>();
    local.set("inherited");
    Thread t = new Thread(() -> say(Thread.currentThread().getName() + " " + local.get()
        + " " + Thread.activeCount()));
    say(t.getState() + " " + t.isAlive());
    t.start();
    t.join();
    say(t.getState() + " " + t.isAlive() + " " + t.getThreadGroup() + " " + Thread.activeCount());
    attempt(t::start);

    t = new Thread(() -> { throw new IllegalStateException("lost"); }, "thrower");
    t.setUncaughtExceptionHandler((thread, e) -> { say(thread.getName() + " " + e); throw new Error(); });
    t.start();
    t.join();
    Thread.setDefaultUncaughtExceptionHandler((thread, e) -> say("default " + e));
    start(() -> { throw new StackOverflowError(); }).join();

    start(() -> { main.join(); say("main has ended: " + main.getState()); });
""")

WAITING = program("""
    Object lock = new Object();
    Map<Work, Thread.State> waits = new LinkedHashMap<>();
    waits.put(() -> Thread.sleep(Long.MAX_VALUE), TIMED_WAITING);
    waits.put(() -> { synchronized (lock) { lock.wait(); } }, WAITING);
    waits.put(() -> { synchronized (lock) { lock.wait(Long.MAX_VALUE); } }, TIMED_WAITING);
    waits.put(() -> Thread.currentThread().join(), WAITING);
    waits.put(() -> { while (!Thread.interrupted()) LockSupport.park(); say("unparked"); }, WAITING);
    waits.put(() -> { while (!Thread.interrupted()) LockSupport.parkUntil(Long.MAX_VALUE); }, TIMED_WAITING);
    waits.put(() -> new Semaphore(0).tryAcquire(1, TimeUnit.DAYS), TIMED_WAITING);
    for (var wait : waits.entrySet()) {
        Thread t = await(start(wait.getKey()), wait.getValue());
        t.interrupt();
        t.join();
        Thread.currentThread().interrupt();
        attempt(wait.getKey());
        say(Thread.interrupted());
    }
    attempt(lock::wait);
    attempt(lock::notify);
    attempt(lock::notifyAll);
    attempt(() -> Thread.sleep(-1));
    attempt(() -> Thread.holdsLock(null));
    synchronized (lock) { attempt(() -> lock.wait(-1)); }

    LockSupport.unpark(Thread.currentThread());
    LockSupport.park();
    LockSupport.parkUntil(0);
    LockSupport.parkUntil(1);
    for (Work wait : List.<Work>of(() -> Thread.sleep(30), () -> { synchronized (lock) { lock.wait(30); } },
                                   () -> new CountDownLatch(1).await(30, TimeUnit.MILLISECONDS))) {
        long before = System.nanoTime();
        wait.run();
        say(System.nanoTime() - before >= 30_000_000);
    }

    List<Thread> waiters = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
        waiters.add(await(start(() -> {
            synchronized (lock) { synchronized (lock) { lock.wait(); } say(Thread.holdsLock(lock)); }
            if (Thread.holdsLock(lock)) say("still held");
        }), WAITING));
    }
    synchronized (lock) {
        lock.notify();
        await(waiters.get(0), BLOCKED);
        say(waiters.get(1).getState());
        lock.notifyAll();
        waiters.add(await(start(() -> { synchronized (lock) { say(true); } }), BLOCKED));
    }
    for (Thread t : waiters) t.join();
""")

CONTENTION = program(
    """
    ReentrantLock lock = new ReentrantLock();
    AtomicLong atomic = new AtomicLong();
    LongAdder adder = new LongAdder();
    ConcurrentHashMap<Integer, Integer> map = new ConcurrentHashMap<>();
    List<Thread> threads = new ArrayList<>();
    for (int n = 0; n < 6; n++) threads.add(start(() -> {
        for (int i = 0; i < 3000; i++) {
            synchronized (Main.class) {
                int seen = guarded; if (i % 100 == 0) Thread.yield(); guarded = seen + 1;
            }
            lock.lock();
            int seen = locked;
            if (i % 100 == 50) Thread.yield();
            locked = seen + 1;
            lock.unlock();
            atomic.addAndGet(i);
            adder.increment();
            map.merge(i % 97, 1, Integer::sum);
        }
    }));
    for (Thread t : threads) t.join();
    say(guarded + " " + locked + " " + atomic + " " + adder + " " + new TreeMap<>(map));

    Thread spinner = start(() -> { while (step != 1) { } step = 2; });
    step = 1;
    while (step != 2) { }
    spinner.join();

    threads.clear();
    for (int n = 0; n < 4; n++) threads.add(start(() -> say(Slow.VALUE)));
    for (Thread t : threads) t.join();
    """,
    """
    static int guarded, locked;
    static volatile int step;
    static class Slow {
        static final int VALUE;
        static { attempt(() -> Thread.sleep(20)); VALUE = 42; }
    }
    """,
)

EXECUTORS = program("""
    ExecutorService pool = Executors.newFixedThreadPool(3);
    BlockingQueue<Integer> queue = new SynchronousQueue<>();
    Future<Integer> sum = pool.submit(() -> {
        int s = 0; for (int i = 0; i < 200; i++) s += queue.take(); return s;
    });
    pool.submit(() -> { for (int i = 0; i < 200; i++) queue.put(i); return null; });
    say(sum.get());
    attempt(() -> pool.submit(() -> 1 / arguments.length).get());
    pool.submit(queue::take);
    pool.shutdownNow();
    say(pool.awaitTermination(1, TimeUnit.MINUTES));
    say(java.util.stream.IntStream.range(0, 10000).parallel().mapToLong(i -> (long) i * i).sum());
    say(CompletableFuture.supplyAsync(() -> 6)
        .thenCombineAsync(CompletableFuture.supplyAsync(() -> 7), (a, b) -> a * b).get());
    attempt(() -> new CompletableFuture<>().orTimeout(5, TimeUnit.MILLISECONDS).get());
    Timer timer = new Timer();
    timer.schedule(new TimerTask() { public void run() { say("timer"); timer.cancel(); } }, 5);
""")

VIRTUAL = program("""
    Thread t = Thread.ofVirtual().name("v").start(() -> {
        say(Thread.currentThread().isVirtual() + " " + Thread.currentThread().isDaemon());
        attempt(() -> Thread.sleep(Long.MAX_VALUE));
    });
    await(t, TIMED_WAITING);
    say(Thread.getAllStackTraces().containsKey(t));
    t.interrupt();
    t.join();
    say(t.getName() + " " + t.getState());
    AtomicInteger count = new AtomicInteger();
    try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
        for (int i = 0; i < 100; i++) executor.submit(() -> {
            Thread.sleep(1); return count.incrementAndGet();
        });
    }
    say(count);
""")


@pytest.mark.parametrize(
    "source", [LIFE_CYCLE, WAITING, CONTENTION, EXECUTORS], ids=["life", "waits", "contention", "executors"]
)
def test_threads_behave_as_on_hotspot(jdk, source):
    assert_same_output(jdk, source)


@pytest.mark.jdks(21, 25)
def test_virtual_threads(jdk):
    assert_same_output(jdk, VIRTUAL, release=21)


@pytest.mark.jdks(25)
def test_scoped_values(jdk):
    body = """
        ScopedValue<String> value = ScopedValue.newInstance();
        ScopedValue.where(value, "outer").run(() -> {
            ScopedValue.where(value, "inner").run(() -> say(value.get()));
            say(value.get());
            System.gc();
            say(value.get());
        });
        attempt(value::get);
    """
    assert_same_output(jdk, program(body), release=25)


HOST = program(
    "",
    """
    static volatile long ticks;
    static volatile boolean done;
    static final Object lock = new Object();
    static final CyclicBarrier barrier = new CyclicBarrier(4);
    static final ThreadLocal<Integer> local = ThreadLocal.withInitial(() -> 0);

    static String who() { return Thread.currentThread().getName(); }
    static int count() { local.set(local.get() + 1); return local.get(); }
    static int active() { return Thread.activeCount(); }
    static boolean hasAppContext() {
        return Thread.currentThread().getContextClassLoader() == Main.class.getClassLoader();
    }
    static String meet() throws Exception { barrier.await(); return who(); }
    static void tick() throws Exception {
        start(() -> { while (true) { ticks++; Thread.sleep(1); } }); Thread.sleep(20);
    }
    static long ticks() { return ticks; }
    static void later() { start(() -> { Thread.sleep(10); done = true; }); }
    static void after(Runnable first) { start(() -> { first.run(); while (true) ticks++; }); }
    static void load(ClassLoader loader) { start(() -> attempt(() -> Class.forName("Main", false, loader))); }
    static boolean isDone() { return done; }
    static void collect() throws Exception {
        var queue = new java.lang.ref.ReferenceQueue<Object>();
        var reference = new java.lang.ref.WeakReference<>(new Object(), queue);
        System.gc();
        done = queue.poll() == reference;
    }
    static void outwaitHog() {
        start(() -> { while (!done) synchronized (lock) { ticks++; Thread.sleep(1); } });
        while (ticks == 0) Thread.yield();
        synchronized (lock) { done = true; }
    }
    static String exhaust() {
        for (int n = 0; ; n++) {
            try { start(() -> Thread.sleep(Long.MAX_VALUE)); }
            catch (OutOfMemoryError e) { return n + " " + e.getMessage(); }
        }
    }
    """,
)


@pytest.fixture
def vm(jdk):
    with cl.VM([compiled(HOST)], java_home=jdk.home) as vm:
        yield vm


@pytest.fixture
def main(vm):
    return vm.app.loadClass("Main").static


def test_each_python_thread_is_a_java_thread(main):
    assert (main.who(), main.count(), main.count()) == ("main", 1, 2)
    with ThreadPoolExecutor(3) as pool:
        others = [pool.submit(lambda: (main.meet(), main.count(), main.hasAppContext())) for _ in range(3)]
        assert main.meet() == "main"
    assert sorted(other.result() for other in others) == [(f"Thread-{n}", 1, True) for n in range(3)]
    assert main.count() == 3


def test_a_python_thread_that_has_ended_is_forgotten(main):
    main.who()
    seen = []
    for _ in range(20):
        before = system_threads()
        thread = threading.Thread(target=lambda: seen.append((main.count(), main.active())))
        thread.start()
        thread.join()
        eventually(lambda before=before: system_threads() <= before)
    assert seen == [(1, 2)] * 20


def test_java_threads_stand_still_between_calls(main):
    main.tick()
    before = main.ticks()
    time.sleep(0.3)
    assert before > 0
    assert main.ticks() - before < 30


def test_short_calls_let_java_threads_get_on(main):
    main.later()
    eventually(main.isDone)


def test_a_thread_that_returns_from_python_between_calls_stands_still(main):
    names, release, returned = [], threading.Event(), threading.Event()

    def callback():
        names.append(main.who())
        release.wait()
        returned.set()

    main.after(callback)
    eventually(lambda: main.who() and names)
    release.set()
    returned.wait()
    spent = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - spent < 0.05
    assert names == ["Thread-0"]
    eventually(main.ticks)


def test_python_can_load_a_class_that_a_java_thread_was_loading(vm, main):
    entered, release = threading.Event(), threading.Event()

    class Slow(cl.ClassLoader):
        def findClass(self, name):
            entered.set()
            release.wait()
            return self.defineClass(name, (compiled(HOST) / "Main.class").read_bytes())

    loader = Slow(vm.platform)
    main.load(loader)
    eventually(lambda: main.who() and entered.is_set())
    release.set()
    assert loader.loadClass("Main").loader is loader


def test_a_monitor_starves_nobody(main):
    main.outwaitHog()
    assert main.isDone()


def test_housekeeping_has_no_system_thread_while_idle(main):
    before = system_threads()
    main.who()
    assert system_threads() <= before
    main.collect()
    assert main.isDone()
    eventually(lambda: main.isDone() and system_threads() <= before)


@pytest.mark.jdks(25)
def test_threads_are_capped_and_closing_ends_them(vm, main):
    before = system_threads()
    assert main.exhaust().startswith("2000 unable to create native thread")
    vm.close()
    eventually(lambda: system_threads() <= before)


@pytest.mark.jdks(25)
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("busy", [False, True])
def test_a_vm_survives_a_fork_unless_java_has_threads(main, busy):
    main.count()
    if busy:
        main.tick()
    child = os.fork()
    if not child:
        status = 1
        try:
            status = 10 * main.count() if main.who() == "main" else 1
        except cl.ClosedError:
            status = 2
        finally:
            os._exit(status)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (2 if busy else 20)
