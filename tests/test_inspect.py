"""Histograms, thread dumps, layouts and their displays. HotSpot's own tools give the expected values."""

import re
import threading
import weakref
from xml.etree import ElementTree

import pytest

import classloader as cl
from classloader.display_running import trace_html
from support.running import OLDEST, compiled, on_hotspot
from support.samples import plain

SOURCE = """
import java.util.concurrent.locks.ReentrantLock;
public class Scene {
    static class Base { byte flag; long wide; }
    static class Item extends Base { char letter = 'x'; Object next; int number = 7; String text = "<img>"; }
    static Object[] kept;
    static final Object A = new Object(), B = new int[0], C = new StringBuilder();
    static final ReentrantLock LOCK = new ReentrantLock();
    static volatile boolean go;

    static void fill() {
        kept = new Object[] {new Item[1001], new Item[20001], new Base()};
        for (int i = 0; i < 3000; i++) ((Item[]) kept[0])[i % 1001] = new Item();
    }
    static void await() { while (!go) Thread.yield(); }
    static synchronized void first() { synchronized (A) { second(A); } }
    static void second(Object passed) {
        synchronized (C) { go |= false; }
        try { throw new Error(); } catch (Error e) {
            synchronized (passed) {
                await();
                LOCK.lock();
            }
        }
    }
    static void third() { LOCK.lock(); await(); synchronized (B) { first(); } }
    static void waiter() throws Exception { synchronized (C) { C.wait(); } }
    static void late() { synchronized (A) { go = true; } }
    interface Task { void run() throws Exception; }
    static Thread start(String name, Task task) {
        Thread thread = new Thread(name) {
            public void run() { try { task.run(); } catch (Exception e) { } }
        };
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
    static void until(Thread thread, String state) throws Exception {
        for (int seen = 0; seen < 20; Thread.sleep(1))
            seen = thread.getState().name().equals(state) ? seen + 1 : 0;
    }
    static void stage() throws Exception {
        Thread one = start("t-one", Scene::first);
        while (java.util.Arrays.stream(one.getStackTrace()).noneMatch(f -> f.getMethodName().equals("await")))
            Thread.sleep(1);
        Thread two = start("t-two", Scene::third);
        while (!LOCK.isLocked()) Thread.sleep(1);
        go = true;
        until(one, "WAITING");
        until(two, "BLOCKED");
        until(start("t-late", Scene::late), "BLOCKED");
        until(start("t-waiter", Scene::waiter), "WAITING");
        until(start("t-sleeper", () -> Thread.sleep(1000000)), "TIMED_WAITING");
    }
    static void call(Runnable callback) { synchronized (B) { callback.run(); } }
    static volatile boolean stop;
    static void spin() { while (!stop) synchronized (C) { kept = new Object[10]; } }

    public static void main(String[] args) throws Exception {
        fill();
        stage();
        for (String command : new String[] {"threadPrint", "gcClassHistogram"})
            System.out.println(java.lang.management.ManagementFactory.getPlatformMBeanServer().invoke(
                new javax.management.ObjectName("com.sun.management:type=DiagnosticCommand"), command,
                new Object[] {null}, new String[] {"[Ljava.lang.String;"}));
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var unsafe = (sun.misc.Unsafe) field.get(null);
        for (Class<?> c = Item.class; c != null; c = c.getSuperclass())
            for (var f : c.getDeclaredFields())
                System.out.println("offset " + f.getName() + " " + unsafe.objectFieldOffset(f));
    }
}
"""


@pytest.fixture
def vm(jdk):
    if jdk.feature < OLDEST:
        pytest.skip("code runs on JDK 17 and later")
    with cl.VM(compiled(SOURCE), java_home=jdk.home, timeout=60) as vm:
        yield vm


def stacks(dump):
    """Each staged thread's state, its frames in Scene and its locks, without addresses."""
    found = re.findall(r'^"(t-\w+)" #\d+.* daemon prio=5.*\n((?:[ \t].*\n)+)', dump + "\n", re.MULTILINE)
    wanted = r"Thread\.State.*|at Scene(?:\$1)?\.\w.*|at jdk.internal.misc.Unsafe.*|(?<=\t)- .*"
    return {name: re.findall(wanted, re.sub(r"<0x\w+>", "<>", stack)) for name, stack in found}


def test_threads_histogram_and_layout_are_hotspots(vm, jdk):
    expected = on_hotspot(jdk, [compiled(SOURCE)], "Scene", options=["-Xint", "-Xmx256m"])
    scene = vm.app.loadClass("Scene").static
    scene.fill()
    scene.stage()

    dump = vm.threads()
    assert len(stacks(expected)) == 5
    assert stacks(str(dump)) == stacks(expected)
    verdict = r'which is held by "t-\w+"|Found \d+ deadlocks?\.'
    assert set(re.findall(verdict, str(dump))) == set(re.findall(verdict, expected))
    assert [[thread.name for thread in cycle] for cycle in dump.deadlocks] == [["t-one", "t-two"]]
    assert dump.named("t-waiter").held == []
    assert dump.named("t-late").waiting_for.owner == dump.named("t-one").id

    rows = re.findall(r"^ *\d+: +(\d+) +(\d+) +(\S*Scene\$(?:Item|Base);?)$", expected, re.MULTILINE)
    assert len(rows) == 3
    histogram = vm.histogram()
    for instances, size, name in rows:
        assert [row[1:4] for row in histogram.filter(name)] == [("app", int(instances), int(size))]

    layout = cl.layout(scene.kept[0][0])
    offsets = {name: int(at) for name, at in re.findall(r"^offset (\w+) (\d+)", expected, re.MULTILINE)}
    assert {slot.name: slot.offset for slot in layout.fields} == offsets
    assert layout.size * 1001 == histogram.filter("Scene$Item").bytes
    assert {slot.name: slot.value for slot in layout.fields}.items() >= {("number", 7), ("next", None)}
    assert sum(cl.layout(scene.kept[i]).size for i in (0, 1)) == histogram.filter("[LScene$Item;").bytes


def test_nothing_boots_the_jdk(vm):
    item = vm.app.loadClass("Scene$Item")
    loaded = vm.stats.classes_loaded
    for shown in (vm.histogram(), vm.threads(), cl.layout(item), vm.stats, vm.trace()):
        assert repr(shown)
        ElementTree.fromstring(shown._repr_html_())
    assert (vm.histogram(), vm.threads(), item.state) == ([], [], "loaded")
    assert (vm.stats.classes_loaded, vm.stats.heap_committed) == (loaded, 0)


def test_layouts_cover_their_objects(vm):
    for name in ("java.lang.Object", "java.lang.Thread", "java.lang.Class", "java.net.URLClassLoader"):
        cls = vm.app.loadClass(name)
        assert cl.layout(cls).size == cls.instance_size
        assert all(slot.size < 8 for slot in cl.layout(cls) if slot.kind == "gap")
    with pytest.raises(TypeError, match="not str"):
        cl.layout("text")
    with pytest.raises(ValueError, match="no instances"):
        cl.layout(vm.app.loadClass("java.util.List"))


def test_from_a_callback_and_from_another_thread(vm):
    scene, seen = vm.app.loadClass("Scene").static, []
    scene.call(lambda: seen.extend([vm.threads().named("main"), vm.histogram()]))
    assert seen[0].frames[-1].method == "call"
    assert [(lock.class_name, seen[0].frames[lock.depth].method) for lock in seen[0].held] == [("[I", "call")]
    assert seen[1].filter("java.lang.StringBuilder").instances >= 1

    spinner = threading.Thread(target=scene.spin)
    spinner.start()
    try:
        while not any(frame.method == "spin" for thread in vm.threads() for frame in thread.frames):
            assert spinner.is_alive()
        assert vm.histogram().instances > 1000
    finally:
        scene.stop = True
        spinner.join()


def test_loaders_are_counted_apart_and_not_kept(vm):
    loaders = [cl.URLClassLoader(compiled(SOURCE), None, name=name) for name in "ab"]
    items = [loaders[i].loadClass("Scene$Base").new() for i in (0, 0, 1)]
    histogram, gone = vm.histogram(), weakref.ref(loaders[0])
    assert [row[1:3] for row in histogram.filter("Scene$Base")] == [("a", 2), ("b", 1)]
    holder = loaders[0].loadClass("Scene$Item").new()
    holder.next = items[0]
    layout = cl.layout(holder)
    del loaders, items, holder
    assert "(a Scene$Base)" in repr(layout)
    assert vm.histogram().filter("Scene$Base") == []
    assert gone() is None


def test_users_text_stays_text(vm):
    name = "<img>\0\x1b$&"
    with vm.trace() as trace:
        loader = cl.URLClassLoader([compiled(SOURCE), plain("<img>")], None, name=name)
        item = loader.loadClass("Scene$Item").new()
    vm.boot.loadClass("java.lang.Thread").static.currentThread().setName(name)
    shown = [vm.histogram().filter(loader=name), vm.threads(), cl.layout(item), trace]
    shown.append(cl.layout(loader.loadClass("<img>")))
    vm.close()
    for each in shown:
        page = ElementTree.fromstring(each._repr_html_())
        assert not [element for element in page.iter() if element.tag.endswith("img")]
        assert "<img>" in "".join(page.itertext())
        assert "\x1b" not in str(each)


def test_a_timeline_is_bounded():
    kinds = ["delegate", "define", "link", "initialize", "unload"]
    events = [
        cl.Event(kinds[i % 5], f"p.{'C' * 200}{i}", f"loader {i // 5 % 97}", None, i / 1e4)
        for i in range(100_000)
    ]
    page = trace_html(events)
    assert len(page) < 800_000
    assert "88 other loaders" in page
    totals = re.findall(r">unload ([\d,]+)<", page)
    assert sum(int(total.replace(",", "")) for total in totals) == 20_000
