"""The classic experiments with class loaders: as a Java program on both VMs, then with the loader in Python.

The Python half of each says what it sees in the Java program's words, so HotSpot referees both.
"""

import os
import random
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import classloader as cl
from support.running import compiled
from support.samples import plain

pytestmark = pytest.mark.jdks(17, 21, 25)

GREETER = "public interface Greeter { String greet(); }"
HELLO = """public class Hello implements Greeter {
    final String name;
    public Hello(String name) { this.name = name; }
    public String greet() { return "VERSION greets " + name; }
    public void printVersion() { System.out.println("VERSION"); }
}"""
EXTRA = "public class Extra { }"
LAB = """import java.net.*;
import java.nio.file.*;
import java.util.*;
import javax.crypto.*;
import javax.crypto.spec.*;
public class Lab {
    static class Finder extends ClassLoader {
        final Path directory;
        Finder(String directory) {
            super("mine", Lab.class.getClassLoader());
            this.directory = Path.of(directory);
        }
        byte[] read(String name) throws Exception {
            return Files.readAllBytes(directory.resolve(name.replace('.', '/') + ".class"));
        }
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] bytes;
            try { bytes = read(name); } catch (Exception e) { throw new ClassNotFoundException(name, e); }
            return defineClass(name, bytes, 0, bytes.length);
        }
    }
    static class Selfish extends Finder {
        Selfish(String directory) { super(directory); }
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (!name.equals("Hello")) return super.loadClass(name);
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }
    static class Decrypting extends Selfish {
        Decrypting(String directory) { super(directory); }
        byte[] read(String name) throws Exception {
            byte[] sealed = super.read(name);
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(Cipher.DECRYPT_MODE, new SecretKeySpec(new byte[16], "AES"),
                new GCMParameterSpec(128, sealed, 0, 12));
            return cipher.doFinal(sealed, 12, sealed.length - 12);
        }
    }
    static void say(Object text) { System.out.println(text); }
    static String name(ClassLoader loader) { return loader == null ? "boot" : loader.getName(); }
    static Greeter bob(ClassLoader loader) throws Exception {
        return (Greeter) loader.loadClass("Hello").getDeclaredConstructor(String.class).newInstance("Bob");
    }
    static Hello cast(Object object) { return (Hello) object; }
    static void seal(String from, String to) throws Exception {
        byte[] nonce = Arrays.copyOf(from.getBytes(), 12);
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"),
            new GCMParameterSpec(128, nonce));
        Files.createDirectories(Path.of(to).getParent());
        Files.write(Path.of(to), nonce);
        Files.write(Path.of(to), cipher.doFinal(Files.readAllBytes(Path.of(from))),
            StandardOpenOption.APPEND);
    }
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "parents" -> {
                for (Class<?> c : List.of(String.class, java.sql.Date.class, Lab.class))
                    say(name(c.getClassLoader()));
                for (ClassLoader l = new Finder("v2"); l != null; l = l.getParent()) say(name(l.getParent()));
            }
            case "find" -> {
                Finder loader = new Finder("v2");
                for (String each : List.of("Hello", "Extra"))
                    say(name(loader.loadClass(each).getClassLoader()));
            }
            case "cast" -> {
                Object bob = bob(new Selfish("v2"));
                say(bob instanceof Hello);
                try { say(cast(bob)); } catch (ClassCastException e) { say(e.getMessage()); }
                say(((Greeter) bob).greet());
            }
            case "versions" -> {
                ClassLoader first = new Selfish("live");
                say(bob(first).greet());
                while (!bob(new Selfish("live")).greet().startsWith("two")) Thread.sleep(5);
                say(bob(new Selfish("live")).greet());
                say(bob(first).greet());
            }
            case "timer" -> {
                Timer timer = new Timer();
                timer.schedule(new TimerTask() {
                    public void run() {
                        try {
                            Greeter bob = bob(new Selfish("live"));
                            bob.getClass().getMethod("printVersion").invoke(bob);
                            if (bob.greet().startsWith("two")) timer.cancel();
                        } catch (Exception e) { throw new IllegalStateException(e); }
                    }
                }, 0, 20);
            }
            case "seal" -> {
                seal("v2/Hello.class", "sealed/Hello.class");
                seal("v2/java/lang/String.class", "sealed/java/lang/String.class");
            }
            case "secret" -> {
                Decrypting loader = new Decrypting("sealed");
                say(bob(loader).greet());
                say(name(loader.loadClass("java.lang.String").getClassLoader()));
                try { loader.findClass("java.lang.String"); }
                catch (SecurityException e) { say(e.getMessage()); }
            }
            case "guava" -> {
                for (String jar : List.of(args[1], args[2])) {
                    Class<?> strings = new URLClassLoader(new URL[] {Path.of(jar).toUri().toURL()})
                        .loadClass("com.google.common.base.Strings");
                    say(strings.getMethod("repeat", String.class, int.class).invoke(null, "ab", 2));
                    say(Arrays.stream(strings.getMethods())
                        .anyMatch(m -> m.getName().equals("lenientFormat")));
                }
            }
            case "linger" -> new Thread(() -> {
                try { Thread.sleep(20); } catch (InterruptedException e) { }
            }).start();
        }
    }
}"""


def version(word):
    return compiled(GREETER, HELLO.replace("VERSION", word), EXTRA)


@pytest.fixture(autouse=True)
def bench(tmp_path, monkeypatch):
    """`app` has the first Hello, and `v2` the second with Extra and a String. `live` changes between them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(cl.__file__).parents[1]))
    shutil.copytree(compiled(LAB, GREETER, HELLO.replace("VERSION", "one")), "app")
    shutil.copytree(version("two"), "v2")
    Path("v2/java/lang").mkdir(parents=True)
    Path("v2/java/lang/String.class").write_bytes(plain("java.lang.String")["java.lang.String"])
    Path("live").mkdir()
    publish("app")


def publish(directory):
    os.replace(shutil.copy(f"{directory}/Hello.class", "next"), "live/Hello.class")


@pytest.fixture
def vm(jdk):
    with cl.VM("app", java_home=jdk.home, allow_read="v2", timeout=60) as vm:
        yield vm


def launcher(jdk):
    return [sys.executable, "-m", "classloader", "run", "--java-home", jdk.home, "--timeout", "50"]


def anonymous(text):
    return re.sub(r" @[0-9a-f]+", "", text)


def printed(*command):
    """The lines, without the Timer's repeats. `live` changes once the first line is out."""
    publish("app")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        first = process.stdout.readline()
        publish("v2")
        lines = anonymous(first + process.stdout.read()).splitlines()
    publish("app")
    assert process.returncode == 0, lines
    return list(dict.fromkeys(lines)) if "timer" in command else lines


def on_both(jdk, *words, allow=(".",)):
    expected = printed(jdk.java, "-XX:TieredStopAtLevel=1", *words)
    assert printed(*launcher(jdk), *(f"--allow-read={path}" for path in allow), *words) == expected
    return expected


def experiment(jdk, name):
    return on_both(jdk, "-cp", "app", "Lab", name)


class Finder(cl.ClassLoader):
    def __init__(self, directory, *parent):
        super().__init__(*parent, name="mine")
        self.directory = Path(directory)
        self.reads = []

    def findClass(self, name):
        self.reads.append(name)
        file = self.directory / f"{name.replace('.', '/')}.class"
        return self.defineClass(name, file.read_bytes()) if file.exists() else None


class Selfish(Finder):
    def loadClass(self, name, resolve=False):
        if name != "Hello":
            return super().loadClass(name, resolve)
        return self.findLoadedClass(name) or self.findClass(name)


def bob(loader):
    string = loader.loadClass("java.lang.String")
    return loader.loadClass("Hello").mirror.getDeclaredConstructor(string).newInstance("Bob")


def test_who_loads_what(jdk, vm):
    loader = Finder("v2")
    seen = [loader.loadClass(name).loader.name for name in ("java.lang.String", "java.sql.Date", "Lab")]
    while loader := loader.getParent():
        seen.append(loader.name)
    assert seen == experiment(jdk, "parents")


def test_overriding_find_class_leaves_the_parent_first(jdk, vm):
    loader = Finder("v2")
    seen = [loader.loadClass(name).loader.name for name in ("Hello", "Extra")]
    assert seen == experiment(jdk, "find") == ["app", "mine"]


def test_overriding_load_class_makes_another_class(jdk, vm):
    own, hello = bob(Selfish("v2")), vm.app.loadClass("Hello")
    with pytest.raises(cl.ClassCastException) as caught:
        hello.cast(own)
    assert re.search("'mine'.*'app'", caught.value.__notes__[0])
    with pytest.raises(cl.ClassCastException) as caught:
        vm.app.loadClass("Lab").static.cast(own)
    greeting = vm.app.loadClass("Greeter").cast(own).greet()
    seen = [str(hello.is_instance(own)).lower(), anonymous(str(caught.value)), greeting]
    assert seen == experiment(jdk, "cast")
    assert re.search("'mine'.*'app'", seen[1])


def test_two_versions_of_a_class(jdk, vm):
    first = Selfish("live")
    seen = [bob(first).greet()]
    publish("v2")
    seen += [bob(Selfish("live")).greet(), bob(first).greet()]
    assert seen == experiment(jdk, "versions") == [f"{word} greets Bob" for word in ("one", "two", "one")]


TICKER = """import java.util.*;
import java.util.concurrent.*;
public class Ticker {
    public static void run(Callable<Boolean> tick) throws Exception {
        CompletableFuture<Object> done = new CompletableFuture<>();
        Timer timer = new Timer();
        timer.schedule(new TimerTask() {
            public void run() {
                try { if (tick.call()) return; } catch (Exception e) { done.completeExceptionally(e); }
                timer.cancel();
                done.complete(null);
            }
        }, 0, 20);
        done.get();
    }
}"""


def test_a_timer_sees_the_class_file_change(jdk, vm, capsys):
    def tick():
        own = bob(Selfish("live", vm.app))
        own.getClass().getMethod("printVersion").invoke(own)
        publish("v2")
        return own.greet().startswith("one")

    cl.URLClassLoader(compiled(TICKER)).loadClass("Ticker").static.run(tick)
    assert capsys.readouterr().out.splitlines() == experiment(jdk, "timer") == ["one", "two"]


def test_encrypted_classes_load_and_a_string_never_does(jdk, vm):
    class Decrypting(Selfish):
        def findClass(self, name):
            sealed = Path("sealed", f"{name.replace('.', '/')}.class").read_bytes()
            return self.defineClass(name, AESGCM(bytes(16)).decrypt(sealed[:12], sealed[12:], None))

    printed(jdk.java, "-cp", "app", "Lab", "seal")
    loader = Decrypting("sealed")
    with pytest.raises(cl.SecurityException) as caught:
        loader.findClass("java.lang.String")
    seen = [bob(loader).greet(), loader.loadClass("java.lang.String").loader.name, str(caught.value)]
    assert seen == experiment(jdk, "secret")


def test_the_launcher_says_what_it_did_not_let_a_loader_read(jdk):
    command = [*launcher(jdk), "-cp", "app", "Lab", "find"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "ClassNotFoundException: Extra" in done.stderr
    assert f"not allowed to read {Path('v2/Extra.class').resolve()}: see --allow-read" in done.stderr


def test_two_guavas_side_by_side(jdk, vm, fetch):
    jars = fetch(["com.google.guava:guava:18.0", "com.google.guava:guava:28.2-android"])
    seen = []
    for strings in [cl.URLClassLoader(jar).loadClass("com.google.common.base.Strings") for jar in jars]:
        is_newer = any(method.name == "lenientFormat" for method in strings.methods)
        seen += [strings.static.repeat("ab", 2), str(is_newer).lower()]
    assert seen == on_both(jdk, "-cp", "app", "Lab", "guava", *jars, allow=jars)
    assert seen[1] != seen[3]


NESTED = """public class Nested {
    public static void main(String[] args) throws Exception {
        ClassLoader loader = Nested.class.getClassLoader();
        System.out.println(loader.getClass().getName() + " " + args[0]);
        System.out.println(loader == Thread.currentThread().getContextClassLoader());
        System.out.println(new Hello("Bob").greet());
        System.out.println(Hello.class.getProtectionDomain().getCodeSource().getLocation());
        System.out.println(loader.getResourceAsStream("Extra.class").readAllBytes().length);
    }
}"""


@pytest.mark.parametrize(("release", "package"), [("2.7.18", "loader"), ("3.3.5", "loader.launch")])
def test_spring_boots_launcher_reaches_main(jdk, fetch, release, package):
    [boot] = fetch([f"org.springframework.boot:spring-boot-loader:{release}"])
    cl.write_jar("library.jar", {file.name: file.read_bytes() for file in version("two").iterdir()})
    with zipfile.ZipFile("boot.jar", "w") as jar, zipfile.ZipFile(boot) as parts:
        main = f"org.springframework.boot.{package}.JarLauncher"
        jar.writestr("META-INF/MANIFEST.MF", f"Main-Class: {main}\nStart-Class: Nested\n")
        for name in parts.namelist():
            if name.startswith(("org/", "META-INF/services/")):
                jar.writestr(name, parts.read(name))
        jar.writestr("BOOT-INF/classes/", "")
        classes = compiled(NESTED, classpath=(version("two"),))
        jar.write(classes / "Nested.class", "BOOT-INF/classes/Nested.class")
        jar.write("library.jar", "BOOT-INF/lib/library.jar")
    assert "two greets Bob" in on_both(jdk, "-jar", "boot.jar", "word", allow=())


def test_eight_python_threads_load_and_initialize_through_one_loader(vm):
    count = 40
    links = [
        f"public class C{n} {'extends C' + str(n // 2) if n else ''} {{ public static int value;"
        f" static {{ Tally.RUNS.add({n}); Thread.yield(); value = {f'C{n - 1}.value + 1' if n else 0}; }} }}"
        for n in range(count)
    ]
    tally = """public class Tally {
        public static final java.util.List<Integer> RUNS = new java.util.Vector<>();
    }"""
    loader, start = Finder(compiled(tally, *links)), threading.Barrier(8)

    def work(seed):
        order = random.Random(seed).sample(range(count), count)
        start.wait()
        return {n: (cls := cl.forName(f"C{n}", True, loader), cls.static.value) for n in order}

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(8)))
    assert results == [{n: (loader.classes[f"C{n}"], n) for n in range(count)}] * 8
    assert Counter(loader.reads) == Counter(["Tally", *(f"C{n}" for n in range(count))])
    assert sorted(loader.loadClass("Tally").static.RUNS) == list(range(count))


def java_url_loader(vm, path):
    url = vm.boot.loadClass("java.io.File").new(str(Path(path).resolve())).toURI().toURL()
    return vm.boot.loadClass("java.net.URLClassLoader").new([url], vm.app)


@pytest.mark.parametrize("entry", ["v2/a b", "v2/a b.jar"])
def test_a_url_class_loader_made_in_java_is_a_loader_in_python(vm, entry):
    shutil.copytree(version("two"), "v2/a b")
    shutil.make_archive("v2/a b", "zip", "v2/a b")
    os.rename("v2/a b.zip", "v2/a b.jar")
    loader, path = cl.to_python(java_url_loader(vm, entry)), str(Path(entry).resolve())
    assert loader.classpath == [path]
    extra, hello = loader.explain("Extra"), loader.explain("Hello")
    assert (extra.loader, extra.source, extra.certain) == (loader, path, True)
    assert (hello.loader, hello.shadowed, loader.classes) == (vm.app, [path], {})
    assert loader.findClass("Hello").loader is loader
    with pytest.raises(cl.ClassNotFoundException):
        loader.findClass("Lab")
    owners = {name: cls.loader for name, cls in loader.load_all(link=True).classes.items()}
    assert owners == {"Hello": loader, "Extra": loader, "Greeter": vm.app}


def test_what_java_may_not_read_is_not_listed(vm):
    with pytest.warns(cl.ClassPathWarning, match="live: it is not a file that Java code may read"):
        assert cl.to_python(java_url_loader(vm, "live")).load_all().classes == {}
    assert vm.refused_reads == [str(Path("live").resolve())]


def test_an_override_in_java_makes_an_explanation_uncertain(vm):
    assert not cl.to_python(vm.app.loadClass("Lab$Selfish").new("v2")).explain("Hello").certain


def test_javas_own_objects_stand_for_classes_and_loaders(vm):
    class Borrowing(cl.ClassLoader):
        def findClass(self, name):
            return java.loadClass(name)

    java = java_url_loader(vm, "v2")
    extra = cl.forName("Extra", True, java)
    assert cl.to_python(extra.mirror) is extra is Borrowing().loadClass("Extra")
    assert cl.ClassLoader(java).parent is cl.to_python(java) is extra.loader
    assert extra.is_assignable_from(extra.mirror)
    vm.app.resolveClass(extra.mirror)
    assert cl.to_python(vm.app.loadClass("Lab").mirror.getClassLoader()) is vm.app
    assert cl.to_python(vm.boot.loadClass("java.lang.Integer").static.TYPE).name == "int"
    with cl.VM(java_home=vm.java_home) as other, pytest.raises(ValueError, match="another VM"):
        other.app.resolveClass(extra.mirror)


def test_a_lookup_defines_a_class_in_a_python_loader(vm):
    source = "public class Door { static Object open() { return java.lang.invoke.MethodHandles.lookup(); } }"
    loader = Finder(compiled(source))
    mirror = loader.loadClass("Door").static.open().defineClass(Path("v2/Extra.class").read_bytes())
    assert cl.to_python(mirror) is loader.loadClass("Extra") is loader.classes["Extra"]


def test_the_caller_keeps_its_name_after_main(vm):
    vm.app.loadClass("Lab")._run_main(["linger"])
    assert vm.boot.loadClass("java.lang.Thread").static.currentThread().getName() == "main"


def test_a_colon_in_a_path_grants_no_other_directory(vm, tmp_path):
    odd = Path(f"{tmp_path}/odd:{tmp_path}/live")
    odd.mkdir(parents=True)
    cl.write_jar("naming.jar", {}, {"Class-Path": "live/"})
    loader, file = cl.URLClassLoader([odd, "naming.jar"]), vm.boot.loadClass("java.io.File")
    assert file.new(loader.classpath[0]).canRead()
    assert not file.new("live/Hello.class").exists()
