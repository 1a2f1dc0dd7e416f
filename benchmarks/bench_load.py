"""Load and link every class of the corpus: whole processes, from start to exit."""

import subprocess

from benchmarks.harness import Bench, Command, goal, require_equal, table

OURS = """
import json, sys
import classloader as cl

result = cl.VM(classpath=sys.argv[1]).app.load_all(link=True, threads=int(sys.argv[2]))
print(json.dumps({"linked": len(result.classes), "failed": len(result.errors)}))
"""

HOTSPOT = """
import java.io.File;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.jar.JarFile;

public class LoadAll {
    static final List<String> names = new ArrayList<>();
    static final AtomicInteger next = new AtomicInteger(), linked = new AtomicInteger();
    static Lookup trusted;

    static void work() {
        for (int i; (i = next.getAndIncrement()) < names.size(); ) {
            try {
                // Looking up any member links the class, and does not initialize it.
                Class<?> type = ClassLoader.getSystemClassLoader().loadClass(names.get(i));
                trusted.findStaticGetter(type, "no such field", int.class);
            } catch (NoSuchFieldException success) {
                linked.incrementAndGet();
            } catch (ReflectiveOperationException | LinkageError failure) {
                // Counted by subtraction.
            }
        }
    }

    public static void main(String[] args) throws Exception {
        var lookup = Lookup.class.getDeclaredField("IMPL_LOOKUP");
        lookup.setAccessible(true);
        trusted = (Lookup) lookup.get(null);
        Set<String> found = new LinkedHashSet<>();
        for (String path : args[0].split(File.pathSeparator)) {
            try (JarFile jar = new JarFile(new File(path), false, JarFile.OPEN_READ, Runtime.version())) {
                for (var entry : jar.versionedStream().toList()) {
                    String file = entry.getName();
                    if (file.endsWith(".class") && !file.startsWith("META-INF/"))
                        found.add(file.substring(0, file.length() - 6).replace('/', '.'));
                }
            }
        }
        found.remove("module-info");
        names.addAll(found);
        Thread[] threads = new Thread[Integer.parseInt(args[1])];
        for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(LoadAll::work)).start();
        for (Thread thread : threads) thread.join();
        System.out.printf("{\\"linked\\": %d, \\"failed\\": %d}", linked.get(), names.size() - linked.get());
    }
}
"""

# The exceptions that the lookups throw are this program's doing, so HotSpot is spared their stack traces.
OPTIONS = ("--add-opens=java.base/java.lang.invoke=ALL-UNNAMED", "-XX:-StackTraceInThrowable")
SHORT_RUN_OPTIONS = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def _with_archive(bench: Bench, command: Command) -> Command:
    """Runs the command once, to put its classes in a class-data archive."""
    # HotSpot logs to standard output: the classes left out, and that the JDK's archive lacks --add-opens.
    java, rest = command[0], ["-Xlog:disable", *command[1:]]
    archive = bench.work / "corpus.jsa"
    dump = [java, f"-XX:ArchiveClassesAtExit={archive}", *rest]
    subprocess.run(dump, stdout=subprocess.DEVNULL, check=True)
    return [java, f"-XX:SharedArchiveFile={archive}", "-Xshare:on", *rest]


def run(bench: Bench) -> None:
    arguments = bench.classpath, bench.threads
    default = bench.java(HOTSPOT, *arguments, options=OPTIONS, classpath=bench.classpath)
    results = bench.compare(
        {
            "classloader": bench.python(OURS, *arguments),
            "classloader, one thread": bench.python(OURS, bench.classpath, 1),
            "HotSpot": default,
            "HotSpot, tuned for short runs": [default[0], *SHORT_RUN_OPTIONS, *default[1:]],
            "HotSpot, with an archive": _with_archive(bench, default),
        }
    )
    columns = {"Wall": "{wall:.2f} s", "CPU": "{cpu:.2f} s", "Peak memory": "{memory:.0f} MB"}
    table(results, columns | {"Linked": "{linked:,.0f}", "Failed": "{failed:,.0f}"})
    require_equal(results, "linked")
    require_equal(results, "failed")
    ours, hotspot = results["classloader"], results["HotSpot"]
    goal("HotSpot's time over ours", hotspot["wall"] / ours["wall"], at_least=6)
    goal("Our peak memory over HotSpot's", ours["memory"] / hotspot["memory"], at_most=0.5)
    archived = results["HotSpot, with an archive"]
    goal("HotSpot's time with an archive over ours", archived["wall"] / ours["wall"], at_least=2)
