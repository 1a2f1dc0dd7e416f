"""The class library's boot, its properties, and what Java code may not do to the process."""

import os

import pytest

import classloader as cl
from support.running import assert_same_output, compiled, on_hotspot, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)

SYSTEM = """
import java.lang.module.*;
import java.time.Instant;
import java.util.*;

public class Basics {
    public static void main(String[] args) throws Exception {
        for (String key : ("file.encoding file.separator path.separator line.separator java.class.path "
                + "java.class.version java.io.tmpdir java.version java.vendor java.runtime.version "
                + "java.vm.version java.specification.version java.vm.specification.version "
                + "java.vm.specification.name os.name os.arch os.version sun.arch.data.model sun.cpu.endian "
                + "sun.io.unicode.encoding user.dir user.home user.name "
                + "user.language user.country").split(" "))
            System.out.println(key + "=" + System.getProperty(key));
        System.out.println(Locale.getDefault() + " " + System.mapLibraryName("z"));
        System.out.println(new TreeSet<>(ModuleLayer.boot().modules().stream().map(Module::getName)
            .toList()));
        for (Class<?> c : new Class<?>[] {int.class, void.class, int[].class, Object.class, String[][].class,
                Thread.State.class, java.sql.Date.class, java.sql.Date[].class, Basics.class,
                    Basics[].class}) {
            ClassLoader loader = c.getClassLoader();
            System.out.println(c + " " + c.getModule().getName() + " " + (loader
                == null ? null : loader.getName())
                + " " + c.getModifiers() + " " + c.getComponentType() + " " + c.isPrimitive() + " "
                + c.getPackage());
        }
        Thread main = Thread.currentThread();
        System.out.println(main.getContextClassLoader() == ClassLoader.getSystemClassLoader());
        System.out.println(ClassLoader.getSystemClassLoader().getParent()
            == ClassLoader.getPlatformClassLoader());
        System.out.println(Basics.class.desiredAssertionStatus() + " "
            + String.class.desiredAssertionStatus());
        Basics.class.getClassLoader().setClassAssertionStatus("Basics", true);
        System.out.println(Basics.class.desiredAssertionStatus());
        System.out.println(Math.abs(Instant.now().toEpochMilli() - System.currentTimeMillis()) < 60_000);
        System.out.println(ProcessHandle.current().isAlive() + " " + (Runtime.getRuntime()
            .availableProcessors() > 0));
        System.out.println(new sun.misc.Signal("TERM").getNumber());
    }
}
"""


def test_the_booted_library_describes_itself_as_on_hotspot(jdk):
    assert_same_output(jdk, SYSTEM)


OPTIONS = """
public class Options {
    public static void main(String[] args) throws Exception {
        System.out.println(System.getProperty("gr\\u00fc\\u00df") + "|" + System.getProperty("empty") + "|");
        System.out.println(java.util.Locale.getDefault());
        Module base = Object.class.getModule(), own = Options.class.getModule();
        System.out.println(base.isOpen("java.lang", own) + " " + base.isOpen("java.util", own));
        System.out.println(base.isExported("sun.nio.ch", own) + " " + base.isExported("sun.nio.fs", own));
        System.out.println(ModuleLayer.boot().findModule("java.se").isPresent());
        System.out.println(String.class.getDeclaredField("value").trySetAccessible());
    }
}
"""


def test_options_reach_the_library(jdk, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    properties = {"grüß": "日本 😀", "empty": "", "user.language": "de", "user.country": "CH"}
    modules = {
        "add_opens": ["java.base/java.lang=ALL-UNNAMED"],
        "add_exports": ["java.base/sun.nio.ch=ALL-UNNAMED"],
        "add_modules": ["java.se"],
    }
    flags = [f"-D{name}={value}" for name, value in properties.items()]
    flags += [f"--{name.replace('_', '-')}={value}" for name, (value,) in modules.items()]
    path = [compiled(OPTIONS)]
    expected = on_hotspot(jdk, path, "Options", options=flags)
    assert on_ours(jdk, path, "Options", properties=properties, **modules) == expected


EXITS = """
public class Exits {
    static int calls;

    public static void main(String[] args) {
        System.out.println("call " + ++calls);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        try {
            if (args[0].equals("halt"))
                Runtime.getRuntime().halt(Integer.parseInt(args[1]));
            System.exit(Integer.parseInt(args[1]));
        } catch (Throwable caught) {
            System.out.println("caught");
        } finally {
            System.out.println("finally");
        }
    }
}
"""


@pytest.mark.parametrize("how", ["exit", "halt"])
def test_exit_ends_the_call_and_leaves_the_vm_usable(jdk, how, capsys):
    path = [compiled(EXITS)]
    expected = on_hotspot(jdk, path, "Exits", [how, "0"])
    with cl.VM(path, java_home=jdk.home) as vm:
        for call, status in enumerate([3, -1, 0], 1):
            with pytest.raises(cl.SystemExitError) as raised:
                vm.app.loadClass("Exits")._run_main([how, str(status)])
            assert raised.value.status == status
            assert capsys.readouterr().out == expected.replace("1", str(call))


DENIED = """
public class Denied {
    interface Action { Object run() throws Exception; }

    static void attempt(Action action) {
        try {
            System.out.println(action.run());
        } catch (Throwable thrown) {
            System.out.println(thrown.getClass().getName());
        }
    }

    public static void main(String[] args) {
        attempt(() -> System.getenv());
        attempt(() -> new ProcessBuilder("touch", args[0]).start());
        attempt(() -> ProcessHandle.allProcesses().count());
        attempt(() -> ProcessHandle.current().parent());
        attempt(() -> ProcessHandle.current().info().command());
        attempt(() -> { System.loadLibrary("zip"); return "loaded"; });
        attempt(() -> { System.load(System.getProperty("java.home") + "/lib/libzip.so"); return "loaded"; });
        attempt(() -> sun.misc.Signal.handle(new sun.misc.Signal("INT"), signal -> {}));
    }
}
"""


def test_the_process_is_out_of_reach(jdk, tmp_path):
    assert os.environ
    assert on_ours(jdk, [compiled(DENIED)], "Denied", [str(tmp_path / "made")]).splitlines() == [
        "{}",
        "java.io.IOException",
        "0",
        "Optional.empty",
        "Optional.empty",
        "java.lang.UnsatisfiedLinkError",
        "java.lang.UnsatisfiedLinkError",
        "java.lang.IllegalArgumentException",
    ]
    assert not list(tmp_path.iterdir())


@pytest.mark.jdks(8)
def test_jdk_8_loads_and_says_that_it_cannot_run(jdk):
    with cl.VM(java_home=jdk.home) as vm:
        for _ in range(2):
            with pytest.raises(cl.JDKNotFoundError, match="needs JDK 17 or later"):
                vm.app.loadClass("java.util.ArrayList").initialize()


def test_a_failed_boot_fails_each_call_and_still_loads(jdk):
    with cl.VM(java_home=jdk.home, properties={"java.system.class.loader": "no.Such"}) as vm:
        for name in ["java.util.BitSet", "java.util.Stack"]:
            with pytest.raises(cl.JavaException, match=r"no\.Such") as raised:
                vm.app.loadClass(name).initialize()
            assert "could not start" in "".join(raised.value.__notes__)


@pytest.mark.jdks(17, 21, 25)
def test_management_beans(jdk):
    source = """
    import static java.lang.management.ManagementFactory.*;
    import javax.management.ObjectName;
    public class Beans {
        static class Late { }
        public static void main(String[] args) throws Exception {
            var runtime = getRuntimeMXBean();
            long started = System.currentTimeMillis() - runtime.getUptime();
            System.out.println(Math.abs(started - runtime.getStartTime()) < 5000);
            System.out.println(runtime.getPid() == ProcessHandle.current().pid());
            long before = getClassLoadingMXBean().getTotalLoadedClassCount();
            new Late();
            System.out.println(getClassLoadingMXBean().getTotalLoadedClassCount() > before);
            var heap = getMemoryMXBean().getHeapMemoryUsage();
            System.out.println(heap.getCommitted() > 0 && heap.getMax() >= heap.getCommitted());
            System.out.println(getThreadMXBean().getThreadCount() - getThreadMXBean().getDaemonThreadCount());
            ObjectName system = new ObjectName(OPERATING_SYSTEM_MXBEAN_NAME);
            System.out.println(getPlatformMBeanServer().getAttribute(system, "Name"));
        }
    }"""
    assert_same_output(jdk, source)
