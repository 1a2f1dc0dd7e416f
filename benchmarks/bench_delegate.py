"""Miss a class through ten loaders of one jar each; load Guava through a `findClass` that has its bytes.

Ours is written in Python and HotSpot's in Java. Each figure is the best batch, so HotSpot is warmed up."""

from benchmarks.harness import Bench, goal, require_equal, table

BATCHES, MISSES = 20, 2_000

OURS = """
import json, sys, time, zipfile
import classloader as cl

batches, misses, guava, failureaccess, *chain = *map(int, sys.argv[1:3]), *sys.argv[3:]
vm = cl.VM()


def best(batch, count):
    times = []
    for _ in range(batches):
        start = time.perf_counter_ns()
        done = batch()
        times.append(time.perf_counter_ns() - start)
    return min(times) / count, done


last = vm.app
for jar in chain:
    last = cl.URLClassLoader([jar], last)
absent = [f"org.example.absent.Class{i}" for i in range(misses)]


def miss():
    missed = 0
    for name in absent:
        try:
            last.loadClass(name)
        except cl.ClassNotFoundException:
            missed += 1
    return missed


files = {}
for jar in map(zipfile.ZipFile, (guava, failureaccess)):
    for file in jar.namelist():
        if file.endswith(".class") and "-" not in file:
            files[file.removesuffix(".class").replace("/", ".")] = jar.read(file)


class FromMemory(cl.ClassLoader):
    def findClass(self, name):
        return self.defineClass(name, files[name])


def find():
    loader = FromMemory(vm.app)
    return sum(loader.loadClass(name).loader is loader for name in files)


(miss_time, missed), (find_time, found) = best(miss, misses), best(find, len(files))
print(json.dumps({"miss": miss_time / 1e3, "missed": missed, "find": find_time / 1e3, "found": found}))
"""

HOTSPOT = """
import java.io.File;
import java.net.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.ZipFile;

public class Delegate {
    static final Map<String, byte[]> files = new LinkedHashMap<>();
    static int batches, done;

    static class FromMemory extends ClassLoader {
        protected Class<?> findClass(String name) {
            byte[] file = files.get(name);
            return defineClass(name, file, 0, file.length);
        }
    }

    static double best(Callable<Integer> batch, int count) throws Exception {
        long best = Long.MAX_VALUE;
        for (int i = 0; i < batches; i++) {
            long start = System.nanoTime();
            done = batch.call();
            best = Math.min(best, System.nanoTime() - start);
        }
        return best / 1e3 / count;
    }

    static int miss(ClassLoader loader, String[] absent) {
        int missed = 0;
        for (String name : absent) {
            try {
                loader.loadClass(name);
            } catch (ClassNotFoundException expected) {
                missed++;
            }
        }
        return missed;
    }

    static int find() throws ClassNotFoundException {
        ClassLoader loader = new FromMemory();
        int found = 0;
        for (String name : files.keySet())
            if (loader.loadClass(name).getClassLoader() == loader) found++;
        return found;
    }

    public static void main(String[] args) throws Exception {
        batches = Integer.parseInt(args[0]);
        ClassLoader chain = ClassLoader.getSystemClassLoader();
        for (int i = 4; i < args.length; i++)
            chain = new URLClassLoader(new URL[] {new File(args[i]).toURI().toURL()}, chain);
        ClassLoader last = chain;
        String[] absent = new String[Integer.parseInt(args[1])];
        Arrays.setAll(absent, i -> "org.example.absent.Class" + i);
        for (String path : List.of(args[2], args[3])) {
            try (ZipFile jar = new ZipFile(path)) {
                for (var entry : jar.stream().toList()) {
                    String file = entry.getName();
                    if (file.endsWith(".class") && !file.contains("-"))
                        files.put(file.substring(0, file.length() - 6).replace('/', '.'),
                                jar.getInputStream(entry).readAllBytes());
                }
            }
        }
        double miss = best(() -> miss(last, absent), absent.length);
        int missed = done;
        double find = best(Delegate::find, files.size());
        System.out.printf(Locale.ROOT, "{\\"miss\\": %f, \\"missed\\": %d, \\"find\\": %f, \\"found\\": %d}",
                miss, missed, find, done);
    }
}
"""


def run(bench: Bench) -> None:
    arguments = BATCHES, MISSES, bench.jar("guava"), bench.jar("failureaccess"), *bench.corpus[:10]
    results = bench.compare(
        {"classloader": bench.python(OURS, *arguments), "HotSpot": bench.java(HOTSPOT, *arguments)}
    )
    table(results, {"A miss": "{miss:.2f} µs", "A load": "{find:.2f} µs", "Classes": "{found:,.0f}"})
    require_equal(results, "missed")
    require_equal(results, "found")
    ours, hotspot = results["classloader"], results["HotSpot"]
    goal("HotSpot's time for a miss over ours", hotspot["miss"] / ours["miss"], at_least=2)
    goal("HotSpot's time for a load over ours", hotspot["find"] / ours["find"], at_least=2)
