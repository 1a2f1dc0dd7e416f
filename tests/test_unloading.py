import gc
import os
import weakref

import pytest

import classloader as cl
from support.running import assert_same_output, compiled

pytestmark = pytest.mark.jdks(17, 21, 25)

HOST = """
public class Host {
    public static Object kept;
    public static final ThreadLocal<Object> LOCAL = new ThreadLocal<>();
    public static String call(Object o) { return o.toString(); }
}"""
PLUGIN = """
import java.lang.reflect.Proxy;
import java.sql.*;
import java.util.function.Supplier;

public class Plugin implements Supplier<String> {
    public interface Marked {}
    static final byte[] BALLAST = new byte[20_000];
    public Runnable listener;
    public String get() { Supplier<String> s = () -> "plugin " + BALLAST.length; return s.get(); }
    public String toString() { return get(); }
    public static Object proxy(Class<?> type) {
        return Proxy.newProxyInstance(Plugin.class.getClassLoader(), new Class<?>[] {type, Marked.class},
            (self, method, arguments) -> null);
    }
    public static void register() throws Exception {
        DriverManager.registerDriver((Driver) proxy(Driver.class));
    }
}"""


@pytest.fixture
def vm(jdk):
    with cl.VM(compiled(HOST), java_home=jdk.home) as made:
        yield made


class Plugins(cl.ClassLoader):
    def findClass(self, name):
        file = compiled(PLUGIN) / f"{name}.class"
        return self.defineClass(name, file.read_bytes()) if file.exists() else None


def plugin_of(vm):
    loader = Plugins(vm.app, name="plugins")
    return loader, loader.loadClass("Plugin").new()


def test_a_loader_goes_with_its_classes(vm):
    loader, plugin = plugin_of(vm)
    host = vm.app.loadClass("Host")
    assert host.static.call(plugin) == "plugin 20000"
    plugin.proxy(vm.boot.loadClass("java.lang.Runnable"))
    gone = weakref.ref(loader)
    del loader
    vm.gc()
    assert plugin.get() == "plugin 20000"
    assert (gone().name, vm.stats.classes_unloaded) == ("plugins", 0)
    del plugin
    with vm.trace() as trace:
        vm.gc()
    assert gone() is None
    assert {"Plugin", "Plugin$Marked"} <= {event.name for event in trace.events if event.kind == "unload"}
    assert vm.stats.classes_unloaded == sum(event.kind == "unload" for event in trace.events)
    assert [loader.name for loader in vm.loaders] == ["boot", "platform", "app"]
    assert host.static.call(plugin_of(vm)[1]) == "plugin 20000"


def test_unloading_boots_nothing(vm):
    loader = Plugins(vm.app)
    loader.loadClass("Plugin").link()
    del loader
    vm.gc()
    assert (vm.stats.classes_unloaded, vm.stats.heap_committed) == (1, 0)


def test_cycles_through_both_heaps_are_collected(vm):
    def tangle():
        loader, plugin = plugin_of(vm)
        loader.instance = plugin
        plugin.listener = lambda: (loader, plugin)
        vm.stub(loader.loadClass("Plugin"), "get", lambda self: loader.name)
        return weakref.ref(loader)

    gone = tangle()
    vm.gc()
    assert gone() is None
    assert vm.stats.loaders_unloaded == 1


def test_what_java_alone_holds_keeps_its_python_state(vm):
    loader, plugin = plugin_of(vm)
    loader.heard = heard = []
    plugin.listener = lambda: heard.append(1)
    host = vm.app.loadClass("Host")
    host.static.kept = plugin
    del loader, plugin
    vm.gc()
    host.static.kept.listener.run()
    assert cl.class_of(host.static.kept).loader.heard == [1]


def test_what_a_dead_generator_has_borrowed_stays_alive(vm):
    def waiting(borrowed):
        print(borrowed, borrowed, (yield))

    holder = type("Holder", (cl.ClassLoader,), {})(vm.app)
    task = vm.boot.loadClass("java.util.concurrent.Callable").cast(lambda: 7)
    holder.generator = waiting(task)
    next(holder.generator)
    del holder
    vm.gc()
    assert task.call() == 7
    assert vm.stats.loaders_unloaded == 1


def test_a_child_keeps_its_parent_and_a_user_what_it_uses(vm):
    class Borrower(cl.ClassLoader):
        def findClass(self, name):
            return lender().loadClass(name)

    parent, other = Plugins(vm.app, name="parent"), Plugins(vm.app, name="lender")
    child, lender = cl.ClassLoader(parent), weakref.ref(other)
    borrower = Borrower(vm.app, name="borrower")
    cl.forName("Plugin", False, borrower)
    del parent, other
    vm.gc()
    assert child.loadClass("Plugin").loader.name == "parent"
    assert lender().why_alive()[-1] == "the loader of Plugin, which loader borrower uses: loader lender"


def test_a_finalizer_may_revive_a_loader(vm):
    revived = []

    class Phoenix(Plugins):
        def __del__(self):
            revived.append(self)

    loader = Phoenix(vm.app)
    loader.plugin = loader.loadClass("Plugin").new()
    del loader
    vm.gc()
    assert revived[0].plugin.get() == "plugin 20000"
    revived.clear()
    vm.gc()
    assert vm.stats.loaders_unloaded == 1


def test_a_loader_that_is_being_freed_is_not_listed(vm):
    listed = []

    class Farewell:
        def __del__(self):
            listed.extend(loader.name for loader in vm.loaders)

    type("Holder", (cl.ClassLoader,), {})(vm.app).attribute = Farewell()
    vm.gc()
    assert listed == ["boot", "platform", "app"]


def test_why_alive_finds_each_kind_of_leak(vm):
    host = vm.app.loadClass("Host")
    loader, plugin = plugin_of(vm)
    assert str(loader.why_alive()).startswith("the Python variable plugin in test_why_alive")
    host.static.kept = [plugin]
    assert loader.why_alive()[0].startswith("static field Host.kept: ")
    assert loader.why_alive()[-2:] == ["element [0]: Plugin", "its class's loader: loader plugins"]
    host.static.kept = None
    host.static.LOCAL.set(plugin)
    del plugin
    assert loader.why_alive()[:2] == [
        'thread "main": java.lang.Thread',
        "field threadLocals: java.lang.ThreadLocal$ThreadLocalMap",
    ]
    host.static.LOCAL.remove()
    path = loader.why_alive()
    assert not path.leaks
    assert path[0].startswith("the Python variable loader in test_why_alive")
    loader.loadClass("Plugin").static.register()
    assert loader.why_alive()[0].startswith("static field java.sql.DriverManager.registeredDrivers: ")


def test_why_alive_looks_through_python(vm):
    loader, plugin = plugin_of(vm)
    registry = {"plugins": [plugin]}
    del plugin
    assert "variable registry" in loader.why_alive()[0]
    registry.clear()
    loader.instance = loader.loadClass("Plugin").new()
    assert not loader.why_alive().leaks


def test_java_unloads_its_own_loaders_as_hotspot_does(jdk):
    source = """
    import java.lang.ref.WeakReference;
    import java.net.*;
    import java.nio.file.*;
    import java.util.function.Supplier;

    public class Unload {
        static WeakReference<Object> loader;
        static Supplier<?> load(String folder) throws Exception {
            ClassLoader made = new URLClassLoader(new URL[] {Path.of(folder).toUri().toURL()});
            loader = new WeakReference<>(made);
            return (Supplier<?>) made.loadClass("Plugin").getConstructor().newInstance();
        }
        public static void main(String[] args) throws Exception {
            for (int i = 0; i < 20; i++) {
                Supplier<?> plugin = load(args[0]);
                System.gc();
                System.out.println(plugin.get() + " " + (loader.get() == null));
                plugin = null;
                System.gc();
                System.out.println(loader.get() == null);
            }
        }
    }"""
    folder = compiled(PLUGIN)
    assert assert_same_output(jdk, source, arguments=[str(folder)], allow_read=[folder])[-1] == "true"


def test_another_threads_stack_trace_keeps_its_classes_while_it_is_made(jdk):
    plugin = """
    public class Waiter implements Runnable {
        public void run() { while (!Thread.interrupted()) java.util.concurrent.locks.LockSupport.park(); }
    }"""
    source = """
    import java.net.*;
    public class Watcher {
        static Thread thread;
        static Runnable waiter;
        static void start(String folder) throws Exception {
            var loader = new URLClassLoader(new URL[] {new java.io.File(folder).toURI().toURL()});
            waiter = (Runnable) loader.loadClass("Waiter").getConstructor().newInstance();
            (thread = new Thread(() -> waiter.run())).start();
            while (thread.getState() != Thread.State.WAITING) Thread.yield();
        }
        static void finish() throws Exception {
            waiter = null; thread.interrupt(); thread.join(); System.gc();
        }
        static String trace() { return java.util.Arrays.toString(thread.getStackTrace()); }
    }"""
    folder = compiled(plugin)
    with cl.VM([compiled(source)], java_home=jdk.home, allow_read=[folder]) as vm:
        watcher = vm.app.loadClass("Watcher").static
        watcher.start(str(folder))

        def name_after_finishing(mirror):
            watcher.finish()
            return cl.to_python(mirror).name

        vm.stub("java.lang.Class", "getName", name_after_finishing)
        assert "Waiter.run(Waiter.java:3)" in watcher.trace()
        assert not vm.stats.classes_unloaded


def resident():
    gc.collect()
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def growth(step, count):
    """How much the process grows in `count` steps, after a quarter as many to settle."""
    for _ in range(count // 4):
        step()
    before = resident()
    for _ in range(count):
        step()
    return resident() - before


instrumented = pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer holds freed memory back")


@instrumented
@pytest.mark.jdks(25)
def test_ten_thousand_loaders_leave_memory_flat(vm):
    host = vm.app.loadClass("Host")
    assert growth(lambda: host.static.call(plugin_of(vm)[1]), 10_000) < 8 << 20
    assert vm.stats.loaders_unloaded > 12_000


@instrumented
@pytest.mark.jdks(25)
def test_a_thousand_vms_leave_memory_flat(jdk):
    def use():
        with cl.VM(compiled(HOST), java_home=jdk.home) as made:
            assert plugin_of(made)[1].get() == "plugin 20000"

    assert growth(use, 1000) < 8 << 20
