"""One chain of loaders: the JDK's own, those that Java code makes and those made in Python."""

import zipfile

import pytest

import classloader as cl
from support.running import assert_same_output, compiled, on_hotspot, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)

HELPERS = """
    interface Action { Object run() throws Throwable; }

    static void show(Action action) {
        String text;
        try {
            text = String.valueOf(action.run());
        } catch (Throwable thrown) {
            text = thrown + (thrown.getCause() == null ? "" : " <- " + thrown.getCause());
        }
        System.out.println(text.replaceAll("(@|0x)(0x)?[0-9a-f]+", "$1"));
    }

    static byte[] bytesOf(String name) {
        try (var in = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return in.readAllBytes();
        } catch (java.io.IOException e) {
            throw new Error(e);
        }
    }
"""


def program(name, body):
    imports = "java.io java.lang.invoke java.lang.module java.lang.reflect java.net java.nio java.util"
    head = "".join(f"import {package}.*;\n" for package in imports.split())
    return f"{head}import java.lang.reflect.Proxy;\npublic class {name} {{{HELPERS}{body}}}"


def files_of(directory):
    return {str(f.relative_to(directory)): f.read_bytes() for f in sorted(directory.rglob("*.class"))}


def write_jar(path, files):
    with zipfile.ZipFile(path, "w") as jar:
        for name, data in files.items():
            jar.writestr(name, data)
    return path


JAVA_LOADERS = """
    public static class Base {}
    public static class Plugin extends Base implements Runnable {
        public void run() { System.out.println(new Part().getClass().getClassLoader().getName()); }
    }
    public static class Part {}
    public static class Needy implements Runnable { public void run() { new Part(); } }

    static class Own extends ClassLoader {
        Own(String name) { super(name, ClassLoader.getSystemClassLoader()); }
        Class<?> define(String name, byte[] b, int off, int len) { return defineClass(name, b, off, len); }
        Class<?> define(String name) { return define(name, bytesOf(name), 0, bytesOf(name).length); }
        Class<?> direct(ByteBuffer b) { return defineClass(null, b, null); }
        Class<?> loaded(String name) { return findLoadedClass(name); }
        Class<?> answer(String name) throws ClassNotFoundException {
            return name.startsWith("Chain$") ? define(name) : super.loadClass(name);
        }
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (name.startsWith("Chain"))
                System.out.println(getName() + " asked for " + name + " " + Thread.holdsLock(this));
            return answer(name);
        }
    }
    static class Capable extends ClassLoader {
        static { registerAsParallelCapable(); }
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            System.out.println(name + " " + Thread.holdsLock(this));
            return super.loadClass(name);
        }
    }
    interface Answer { Class<?> get() throws ClassNotFoundException; }

    static void needs(Answer answer) throws Exception {
        Own loader = new Own("needy") {
            Class<?> answer(String name) throws ClassNotFoundException {
                return name.endsWith("Part") ? answer.get() : super.answer(name);
            }
        };
        Runnable needy = (Runnable) loader.define("Chain$Needy").getConstructor().newInstance();
        for (int i = 0; i < 2; i++)
            show(() -> { needy.run(); return "ran"; });
        show(() -> Class.forName("Chain$Part", false, loader));
    }

    public static void main(String[] args) throws Exception {
        Own own = new Own("own");
        Class<?> plugin = Class.forName("Chain$Plugin", true, own);
        ((Runnable) plugin.getConstructor().newInstance()).run();
        show(() -> plugin.getModule() == own.getUnnamedModule());
        show(() -> own.loaded("java.lang.Object") + " " + own.loaded("java.util.Stack") + " "
            + own.loaded(null));
        show(() -> (Plugin) plugin.getConstructor().newInstance());
        show(() -> own.define("Chain$Plugin"));
        show(() -> Class.forName("[[LChain$Plugin;", false, own).getClassLoader() == own);
        show(() -> Class.forName("Chain$Part", false, new Capable()));
        byte[] part = bytesOf("Chain$Part");
        show(() -> new Own("a").define("Wrong", part, 0, part.length));
        show(() -> new Own("a").define("java.lang.Mine", part, 0, part.length));
        show(() -> new Own("a").define(null, part, 0, 20));
        show(() -> new Own("a").define(null, part, -1, 20));
        show(() -> new Own("a").define(null, part, 1, part.length));
        show(() -> new Own("a").define(null, part, 0, -1));
        show(() -> new Own("a").define(null, null, 0, 0));
        show(() -> new Own("a").direct(ByteBuffer.allocateDirect(part.length + 3).position(3).put(part)
            .position(3)));
        needs(() -> null);
        needs(() -> String.class);
        needs(() -> int.class);
        needs(() -> { throw new ClassNotFoundException("mine"); });
        needs(() -> { throw new IllegalStateException("broken"); });
        for (String name : new String[] {"no.Such", "java/lang/String", "", "[I", "[V", "[Lno.Such;", "int",
            "a;b",
                "java.sql.Date", "[Ljava.lang.String"}) {
            show(() -> Class.forName(name));
            show(() -> Class.forName(name, false, null));
            show(() -> ClassLoader.getSystemClassLoader().loadClass(name));
        }
        show(() -> Class.forName(java.sql.Date.class.getModule(), "java.sql.Time"));
        show(() -> Class.forName(Chain.class.getModule(), "Chain$Base"));
        show(() -> Class.forName(Chain.class.getModule(), "java.sql.Time"));
    }
"""


def test_loaders_written_in_java(jdk):
    assert_same_output(jdk, program("Chain", JAVA_LOADERS))


RACE = """
    public static class Base {}
    public static class Wanted extends Base {}

    static class Slow extends ClassLoader {
        int definitions;
        Slow() { super(null); }
        protected Class<?> findClass(String name) {
            java.util.concurrent.locks.LockSupport.parkNanos(2_000_000);
            definitions++;
            return defineClass(name, bytesOf(name), 0, bytesOf(name).length);
        }
    }

    public static void main(String[] args) throws Exception {
        var pool = java.util.concurrent.Executors.newFixedThreadPool(4);
        for (int round = 0; round < 5; round++) {
            Slow loader = new Slow();
            Set<Class<?>> seen = new HashSet<>();
            for (var future : pool.<Class<?>>invokeAll(List.of(
                    () -> { synchronized (loader) {
                        Thread.sleep(2);
                        return Class.forName("Race$Wanted", true, loader);
                    } },
                    () -> Class.forName("Race$Wanted", true, loader),
                    () -> loader.loadClass("Race$Wanted"),
                    () -> Class.forName("Race$Base", true, loader))))
                seen.add(future.get());
            System.out.println(seen.size() + " " + loader.definitions);
        }
        pool.shutdown();
    }
"""


def test_threads_that_race_through_a_locking_loader(jdk):
    assert_same_output(jdk, program("Race", RACE), timeout=30)


MAKER = """
    static ClassLoader made;

    public static void main(String[] args) throws Exception {
        made = new URLClassLoader("made", new URL[] {new File(args[0]).toURI().toURL()}, null);
        made.loadClass("lib.Lib");
    }
"""
HEIR = """
    public static void main(String[] args) throws Exception {
        show(() -> Class.forName("lib.Lib").getClassLoader() == Heir.class.getClassLoader().getParent());
        show(() -> new String(Heir.class.getResourceAsStream("/a.txt").readAllBytes()));
    }
"""


def test_a_python_loader_can_be_the_child_of_one_made_in_java(jdk, tmp_path, capsys):
    jar = write_jar(tmp_path / "lib.jar", files_of(compiled(LIB, USER)) | {"a.txt": "inherited"})
    with cl.VM([compiled(program("Maker", MAKER))], java_home=jdk.home, allow_read=[jar]) as vm:
        vm.app.loadClass("Maker")._run_main([str(jar)])
        (parent,) = [loader for loader in vm.loaders if loader.name == "made"]
        child = cl.URLClassLoader([compiled(program("Heir", HEIR))], parent)
        child.loadClass("Heir")._run_main([])
        assert capsys.readouterr().out.splitlines() == ["true", "inherited"]
        assert child.loadClass("user.User") is parent.classes["user.User"]
        with pytest.raises(cl.ClassNotFoundException, match=r"no\.Such"):
            child.loadClass("no.Such")


HIDDEN = """
    private static int secret = 7;
    static class Guest implements Runnable {
        static { System.out.println("initialized"); }
        static int count;
        public void run() {
            count++;
            System.out.println(Guest.class == getClass());
            System.out.println(secret);
        }
    }
    static class Later {}

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        byte[] bytes = bytesOf("Hiding$Guest");
        var mate = lookup.defineHiddenClassWithClassData(bytes, "data", false,
            MethodHandles.Lookup.ClassOption.NESTMATE);
        Class<?> c = mate.lookupClass(), other = lookup.defineHiddenClass(bytes, true).lookupClass();
        show(() -> c.getName() + " " + c.isHidden() + " " + c.getNestHost() + " " + c.getCanonicalName());
        show(() -> c.descriptorString() + " " + c.arrayType().getName() + " " + c.getPackageName());
        show(() -> (c == other) + " " + c.getName().equals(other.getName()) + " " + (other.getNestHost()
            == other));
        show(() -> c.getProtectionDomain() == Hiding.class.getProtectionDomain());
        show(() -> MethodHandles.classData(mate, "_", String.class));
        show(() -> Class.forName(c.getName()));
        show(() -> { ((Runnable) c.getDeclaredConstructor().newInstance()).run(); return "ran"; });
        show(() -> { ((Runnable) other.getDeclaredConstructor().newInstance()).run(); return "ran"; });
        show(() -> (String) (Object) c.getDeclaredConstructor().newInstance());
        show(() -> lookup.defineClass(bytesOf("Hiding$Later")) == Class.forName("Hiding$Later"));
        show(() -> lookup.defineClass(bytesOf("Hiding$Later")));
    }
"""


def test_hidden_classes(jdk):
    assert_same_output(jdk, program("Hiding", HIDDEN))


def test_hidden_classes_are_in_no_list(jdk):
    with cl.VM([compiled(program("Hiding", HIDDEN))], java_home=jdk.home) as vm:
        vm.app.loadClass("Hiding")._run_main([])
        assert sorted(vm.app.classes) == ["Hiding", "Hiding$Action", "Hiding$Later"]


MODULES = """
    public interface Open { String name(); }
    interface Closed { int size(); }
    public static class Saved implements Serializable { int value = 5; private Saved() {} }

    static class Layered extends ClassLoader {
        protected Class<?> findClass(String module, String name) {
            return defineClass(name, bytesOf(name), 0, bytesOf(name).length);
        }
    }

    static Object call(Class<?> user) throws Exception {
        return ((java.util.function.Supplier<?>) user.getConstructor().newInstance()).get();
    }

    static Object layer(boolean exports, boolean reads) throws Exception {
        var lib = ModuleDescriptor.newModule("lib").packages(Set.of("lib")).build();
        var user = ModuleDescriptor.newModule("user").exports("user").build();
        Set<ModuleReference> all = new HashSet<>();
        for (var descriptor : List.of(lib, user))
            all.add(new ModuleReference(descriptor, null) { public ModuleReader open() { return null; } });
        ModuleFinder finder = new ModuleFinder() {
            public Set<ModuleReference> findAll() { return all; }
            public Optional<ModuleReference> find(String name) {
                return all.stream().filter(m -> m.descriptor().name().equals(name)).findAny();
            }
        };
        var graph = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("lib",
            "user"));
        Layered loader = new Layered();
        var control = ModuleLayer.defineModules(graph, List.of(ModuleLayer.boot()), name -> loader);
        Module provider = loader.findClass("lib", "lib.Lib").getModule();
        Class<?> c = loader.findClass("user", "user.User");
        if (exports)
            control.addExports(provider, "lib", c.getModule());
        if (reads)
            control.addReads(c.getModule(), provider);
        return c.getModule() + " " + call(c);
    }

    public static void main(String[] args) throws Exception {
        ClassLoader app = Modular.class.getClassLoader();
        for (Class<?> type : List.of(Open.class, Closed.class, Runnable.class)) {
            Object proxy = Proxy.newProxyInstance(app, new Class<?>[] {type}, (p, method, a) ->
                method.getName());
            show(() -> proxy + " " + proxy.getClass().getModule().isNamed() + " " + proxy.getClass()
                .getPackageName());
        }
        show(() -> Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (p, m, a) -> "of boot"));
        var out = new ByteArrayOutputStream();
        new ObjectOutputStream(out).writeObject(new Saved());
        show(() -> ((Saved) new ObjectInputStream(new ByteArrayInputStream(out.toByteArray())).readObject())
            .value);
        show(() -> layer(true, true));
        show(() -> layer(false, true));
        show(() -> layer(true, false));
    }
"""
LIB = 'package lib; public class Lib { public static String name() { return "lib"; } }'
USER = """package user;
public class User implements java.util.function.Supplier<String> {
    public String get() { return lib.Lib.name(); }
}"""


def test_modules_that_running_code_defines(jdk):
    assert_same_output(jdk, program("Modular", MODULES), classpath=[compiled(LIB, USER)])


RESOURCES = """
    static String read(URL url) throws IOException {
        try (InputStream in = url.openStream()) { return new String(in.readAllBytes(), "UTF-8"); }
    }

    public static void main(String[] args) throws Exception {
        ClassLoader app = Finder.class.getClassLoader();
        show(() -> app.getDefinedPackage("lib"));
        for (String name : List.of("lib/a b%\\u00e9.txt", "lib", "lib/", "", "/lib", "none", "versioned.txt",
                "java/lang/Object.class", "java/sql/Date.class", "java/lang/uniName.dat", "../outside.txt")) {
            show(() -> app.getResource(name));
            show(() -> Collections.list(app.getResources(name)));
        }
        show(() -> read(app.getResource("lib/a b%\\u00e9.txt")) + read(app.getResource("versioned.txt")));
        for (String name : List.of("versioned.txt", "lib/", "META-INF/MANIFEST.MF", "none", "only.txt"))
            show(() -> app.getResourceAsStream(name) == null ? null
                : Arrays.toString(app.getResourceAsStream(name).readAllBytes()));
        show(() -> Object.class.getResource("Object.class") + " " + Object.class.getResource("none"));
        show(() -> Object.class.getResourceAsStream("Object.class").readAllBytes().length);
        show(() -> Finder.class.getModule().getResourceAsStream("versioned.txt").read());
        show(() -> ServiceLoader.load(java.util.function.Supplier.class).findFirst().get().get());
        for (Class<?> c : List.of(Class.forName("lib.Lib"), Class.forName("user.User"), Finder.class,
            Finder[].class,
                java.sql.Date.class, String.class)) {
            var source = c.getProtectionDomain().getCodeSource();
            show(() -> source == null ? null : source.getLocation());
            Package p = c.getPackage();
            show(() -> p == null ? null : p + " " + p.getImplementationVersion() + " "
                + p.getImplementationTitle()
                + " " + p.isSealed());
        }
        show(() -> new TreeSet<>(Arrays.stream(app.getDefinedPackages()).map(Package::getName).toList()));
        show(() -> Arrays.stream(Package.getPackages()).anyMatch(p -> p == String.class.getPackage()));
        try (var own = new URLClassLoader(new URL[] {new File(args[0]).toURI().toURL()}, null)) {
            Class<?> c = own.loadClass("lib.Lib");
            show(() -> c.getPackage().getImplementationVersion() + " " + c.getMethod("name").invoke(null));
            show(() -> c.getProtectionDomain().getCodeSource().getLocation());
        }
    }
"""
MANIFEST = """Manifest-Version: 1.0
Multi-Release: true
Implementation-Version: 1.2
Implementation-Title: All
Specification-Title: Spec

Name: lib/
Implementation-Version: 3.4
Sealed: true
"""
SERVICE = {"META-INF/services/java.util.function.Supplier": b"user.User\n"}


def test_resources_packages_and_code_sources(jdk, tmp_path):
    files = {
        "META-INF/MANIFEST.MF": MANIFEST,
        "lib/": "",
        "lib/a b%é.txt": "in the jar",
        "versioned.txt": "old",
    }
    files |= {"META-INF/versions/11/versioned.txt": "new", **files_of(compiled(LIB, USER)), **SERVICE}
    jar = write_jar(tmp_path / "a b.jar", files)
    (tmp_path / "more" / "lib").mkdir(parents=True)
    (tmp_path / "more" / "lib" / "a b%é.txt").write_text("in the directory")
    (tmp_path / "more" / "only.txt").write_text("here")
    (tmp_path / "outside.txt").write_text("not on the class path")
    path = [compiled(program("Finder", RESOURCES)), jar, tmp_path / "more"]
    expected = on_hotspot(jdk, path, "Finder", [str(jar)])
    assert on_ours(jdk, path, "Finder", [str(jar)]).splitlines() == expected.splitlines()


# What it prints does not depend on the kind of loader, or of source, that holds it.
PORTABLE = """
    public static void main(String[] args) throws Exception {
        ClassLoader own = Portable.class.getClassLoader();
        show(() -> own.loadClass("lib.Lib").getClassLoader() == own);
        show(() -> own.loadClass("no.Such"));
        show(() -> Class.forName("user.User", true, new ClassLoader(own) {}).getClassLoader() == own);
        show(() -> ServiceLoader.load(java.util.function.Supplier.class, own).findFirst().get().get());
        URL url = own.getResource("data/a b.txt");
        show(() -> new String(url.openStream().readAllBytes()) + url.openConnection().getContentLength());
        show(() -> new String(new URL(url, "next.txt").openStream().readAllBytes()));
        show(() -> { try { return new URL(url, "none").openStream(); }
            catch (FileNotFoundException e) { return 0; } });
        show(() -> Collections.list(own.getResources("data/next.txt")).size() + " "
            + own.getResource("none"));
        show(() -> own.getResource("java/lang/Object.class"));
        show(() -> Class.forName("lib.Lib").getPackage() == own.getDefinedPackage("lib"));
        show(() -> Portable.class.getProtectionDomain().getClassLoader() == own);
    }
"""


class Served(cl.ClassLoader):
    def __init__(self, files, parent):
        super().__init__(parent=parent)
        self.served = files

    def findClass(self, name):
        data = self.served.get(name.replace(".", "/") + ".class")
        if data is None:
            raise cl.ClassNotFoundException(name)
        return self.defineClass(name, data)

    def findResource(self, name):
        return cl.Resource(self.served[name]) if name in self.served else None

    def findResources(self, name):
        return [cl.Resource(self.served[name])] if name in self.served else []


@pytest.mark.parametrize("kind", ["memory", "nested", "loader", "overrides"])
def test_every_kind_of_source_and_loader_serves_java(jdk, kind, tmp_path, capsys):
    files = files_of(compiled(program("Portable", PORTABLE), LIB, USER)) | SERVICE
    files |= {"data/a b.txt": b"first", "data/next.txt": b"second"}
    jar = write_jar(tmp_path / "inner.jar", files)
    outer = write_jar(tmp_path / "outer.jar", {"lib/inner.jar": jar.read_bytes()})
    path = {"memory": [files], "nested": [f"{outer}!/lib/inner.jar"]}.get(kind, [])
    with cl.VM(path, java_home=jdk.home, _collect_every=500) as vm:
        loader = vm.app
        if not path:
            loader = cl.URLClassLoader([jar], vm.app) if kind == "loader" else Served(files, vm.app)
        loader.loadClass("Portable")._run_main([])
    assert capsys.readouterr().out == on_hotspot(jdk, [jar], "Portable")


SHADOWED = """
    public static void main(String[] args) throws Exception {
        ClassLoader own = Shadowed.class.getClassLoader();
        System.out.println(own.getName() + " " + own.getParent().getName());
        System.out.println(new String(own.getResourceAsStream("who.txt").readAllBytes()));
        for (URL url : Collections.list(own.getResources("who.txt")))
            System.out.println(new String(url.openStream().readAllBytes()));
    }
"""


def test_java_sees_a_child_first_loaders_order(jdk, capsys):
    classes = compiled(program("Shadowed", SHADOWED))
    with cl.VM([classes, {"who.txt": b"parent"}], java_home=jdk.home) as vm:
        loader = cl.ChildFirstClassLoader([classes, {"who.txt": b"child"}], vm.app, name="plugin")
        loader.loadClass("Shadowed")._run_main([])
        assert [resource.read() for resource in loader.getResources("who.txt")] == [b"child", b"parent"]
    assert capsys.readouterr().out.splitlines() == ["plugin app", "child", "child", "parent"]
