"""vm.trace() and vm.stats."""

import gc
import weakref

import classloader as cl
from support.samples import extending, plain

FAMILY = {**plain("p.A"), **extending("p.B", "p.A")}


def ours(trace, kind):
    return [
        (event.name, event.loader) for event in trace.events if event.kind == kind and event.name in FAMILY
    ]


def test_events_come_in_order(java_vm):
    loader = cl.URLClassLoader(FAMILY, name="web")
    with java_vm.trace() as trace:
        cls = loader.loadClass("p.B")
        assert (ours(trace, "define"), ours(trace, "link")) == ([("p.A", "web"), ("p.B", "web")], [])
        cls.link()
    assert ours(trace, "link") == ours(trace, "define")
    assert ours(trace, "delegate")[0][0] == "p.B"
    assert "p.B" in next(event.trigger for event in trace if (event.kind, event.name) == ("define", "p.A"))
    times = [event.time for event in trace]
    assert times == sorted(times)
    assert len(str(trace).splitlines()) == len(times)


def test_traces_nest_and_stop(java_vm):
    loader = cl.URLClassLoader(FAMILY, name="web")
    with java_vm.trace() as outer:
        loader.loadClass("p.A")
        with java_vm.trace() as inner:
            loader.loadClass("p.B")
    loader.load_all(link=True)
    assert (len(ours(outer, "define")), ours(inner, "define"), ours(outer, "link")) == (
        2,
        [("p.B", "web")],
        [],
    )


def test_load_all_is_traced(java_vm):
    with java_vm.trace() as trace:
        cl.URLClassLoader(FAMILY, name="web").load_all(link=True)
    assert ours(trace, "define") == ours(trace, "link") == [("p.A", "web"), ("p.B", "web")]


def test_a_trace_survives_its_vm_and_keeps_nothing_alive():
    vm = cl.VM(FAMILY)
    with vm.trace() as trace:
        vm.app.loadClass("p.B")
        vm.close()
    alive = weakref.ref(vm)
    del vm
    gc.collect()
    assert alive() is None
    assert [name for name, _ in ours(trace, "define")] == ["p.A", "p.B"]


def test_stats_count(java_vm):
    class Finder(cl.ClassLoader):
        def findClass(self, name):
            return self.defineClass(name, FAMILY[name])

    java_vm.boot.loadClass("java.lang.Object").link()
    before = java_vm.stats
    Finder().loadClass("p.B").link()
    grown = {key: value - before[key] for key, value in java_vm.stats.items()}
    assert (grown["classes_loaded"], grown["classes_linked"], grown["loaders"]) == (2, 2, 1)
    assert grown["bytes_loaded"] == sum(map(len, FAMILY.values()))
    assert min(grown["delegations"], grown["find_class_calls"]) >= 2
    assert grown["find_class_time"] > 0
    assert before.classes_loaded == before["classes_loaded"]
    assert not hasattr(before, "nothing")
