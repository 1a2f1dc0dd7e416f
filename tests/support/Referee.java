package referee;

import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.*;
import java.nio.ByteBuffer;
import java.util.*;

/**
 * Runs scenarios on a real JVM, for referee.py. The source is Java 8's.
 *
 * <p>A scenario arrives on standard input as a counted list of steps, each a counted list of byte strings.
 * Its answers leave as one line of JSON, written to the file that the only argument names.
 */
public final class Referee {
    private static final ClassLoader APP = ClassLoader.getSystemClassLoader();
    private static final ClassLoader PLATFORM = APP.getParent();
    private static MethodHandles.Lookup trusted;
    private static sun.misc.Unsafe unsafe;

    private final Map<String, Loader> loaders = new HashMap<>();
    private final List<String> asked = new ArrayList<>();

    private static final class Loader extends URLClassLoader {
        static {
            registerAsParallelCapable();
        }

        final Map<String, byte[]> classes = new HashMap<>();
        final String id;
        boolean childFirst;
        List<String> asked;

        Loader(String id, ClassLoader parent) {
            super(/* Java 9: id, */ new URL[0], parent);
            this.id = id;
        }

        void add(String path) throws IOException {
            addURL(new File(path).toURI().toURL());
        }

        Class<?> define(String name, byte[] data) {
            return defineClass(name, data, 0, data.length);
        }

        Class<?> loaded(String name) {
            return findLoadedClass(name);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            return classes.containsKey(name) ? define(name, classes.get(name)) : super.findClass(name);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (asked != null) asked.add(id + ":" + name);
            boolean own = childFirst && findLoadedClass(name) == null && has(name) && !inJdk(name);
            return own ? findClass(name) : super.loadClass(name, resolve);
        }

        @Override
        public URL getResource(String name) {
            URL own = childFirst ? findResource(name) : null;
            return own != null ? own : super.getResource(name);
        }

        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
            List<URL> all = Collections.list(super.getResources(name));
            if (childFirst) Collections.rotate(all, Collections.list(findResources(name)).size());
            return Collections.enumeration(all);
        }

        private boolean has(String name) {
            return classes.containsKey(name) || findResource(name.replace('.', '/') + ".class") != null;
        }

        private static boolean inJdk(String name) {
            try {
                return name.startsWith("java.") || PLATFORM.loadClass(name) != null;
            } catch (ClassNotFoundException absent) {
                return false;
            }
        }
    }

    private ClassLoader loader(String id) {
        if (id.equals("boot")) return null;
        if (id.equals("platform")) return PLATFORM;
        return id.equals("app") ? APP : Objects.requireNonNull(loaders.get(id), id);
    }

    private Class<?> load(String id, String name) throws ClassNotFoundException {
        return id.equals("boot") ? Class.forName(name, false, null) : loader(id).loadClass(name);
    }

    /** Looking up any member links a class without initializing it, and an absent member loads nothing more. */
    private static Class<?> link(Class<?> type) throws Throwable {
        try {
            trusted.findStaticGetter(type, "no such field", int.class);
            throw new AssertionError(type);
        } catch (NoSuchFieldException linked) {
            return type;
        } catch (IllegalAccessException failed) {
            throw failed.getCause();
        }
    }

    private static Object run(Class<?> type, String method, String descriptor) throws Throwable {
        MethodType signature = MethodType.fromMethodDescriptorString(descriptor, APP);
        return trusted.findStatic(link(type), method, signature).invokeWithArguments();
    }

    /** Probes use null for every receiver and argument: a NullPointerException comes after resolution. */
    private static Object resolve(Class<?> probe) throws Throwable {
        try {
            run(probe, "probe", "()V");
        } catch (NullPointerException resolved) {
            // The instruction was linked.
        }
        return null;
    }

    private static Class<?> supertype(Class<?> type, String name) {
        if (type == null || type.getName().equals(name)) return type;
        Class<?> found = supertype(type.getSuperclass(), name);
        for (Class<?> each : type.getInterfaces()) found = found != null ? found : supertype(each, name);
        return found;
    }

    private static Object select(Class<?> receiver, String owner, String method) throws Throwable {
        Class<?> declaring = supertype(link(receiver), owner);
        if (declaring == null || Modifier.isAbstract(receiver.getModifiers())) return null;
        MethodHandle call = trusted.findVirtual(declaring, method, MethodType.methodType(String.class));
        try {
            return call.invokeWithArguments(unsafe.allocateInstance(receiver));
        } catch (LinkageError failed) {
            return failed.getClass().getSimpleName();
        }
    }

    private Object step(byte[][] step) throws Throwable {
        String id = text(step[1]);
        String name = text(step[2]);
        switch (text(step[0])) {
            case "loader":
                Loader made = new Loader(id, loader(name));
                made.childFirst = step[3].length > 0;
                made.asked = step[4].length > 0 ? asked : null;
                loaders.put(id, made);
                return null;
            case "path":
                loaders.get(id).add(name);
                return null;
            case "class":
                loaders.get(id).classes.put(name, step[3]);
                return null;
            case "define": return loaders.get(id).define(name.isEmpty() ? null : name, step[3]);
            case "load": return load(id, name);
            case "for_name": return Class.forName(name, false, loader(id));
            case "find_loaded": return loaders.get(id).loaded(name);
            case "link": return link(load(id, name));
            case "resolve": return resolve(load(id, name));
            case "select": return select(load(id, name), text(step[3]), text(step[4]));
            case "run": return run(load(id, name), text(step[3]), text(step[4]));
            case "resource": return loader(id).getResource(name);
            case "resources": return Collections.list(loader(id).getResources(name));
            default: throw new AssertionError(text(step[0]));
        }
    }

    /** Appends `[value, [[error, message], [cause, message], ...], names asked for]`. */
    private void answer(byte[][] step, StringBuilder out) throws IOException {
        Object value = null;
        List<Object> errors = new ArrayList<>();
        try {
            value = step(step);
        } catch (Throwable thrown) {
            for (Throwable t = thrown; t != null; t = t.getCause())
                errors.add(Arrays.asList(t.getClass().getName(), t.getMessage()));
        }
        json(Arrays.asList(value, errors, asked), out);
        asked.clear();
    }

    /** A class is written as its defining loader, and a resource as its bytes in Latin-1. */
    private static void json(Object value, StringBuilder out) throws IOException {
        if (value == null) {
            out.append("null");
        } else if (value instanceof Class) {
            ClassLoader by = ((Class<?>) value).getClassLoader();
            json(by == null ? "boot" : by == PLATFORM ? "platform" : by == APP ? "app" : ((Loader) by).id, out);
        } else if (value instanceof URL) {
            json(read((URL) value), out);
        } else if (value instanceof List) {
            String separator = "";
            out.append('[');
            for (Object item : (List<?>) value) {
                json(item, out.append(separator));
                separator = ",";
            }
            out.append(']');
        } else {
            out.append('"');
            for (char c : value.toString().toCharArray()) {
                if (c >= ' ' && c <= '~' && c != '"' && c != '\\') out.append(c);
                else out.append("\\u").append(Integer.toHexString(0x10000 | c), 1, 5);
            }
            out.append('"');
        }
    }

    private static String read(URL resource) throws IOException {
        URLConnection connection = resource.openConnection();
        connection.setUseCaches(false);
        StringBuilder data = new StringBuilder();
        try (InputStream in = new BufferedInputStream(connection.getInputStream())) {
            for (int b; (b = in.read()) >= 0; ) data.append((char) b);
        }
        return data.toString();
    }

    /** Text travels as bare UTF-16, so that lone surrogates survive. */
    private static String text(byte[] field) {
        return ByteBuffer.wrap(field).asCharBuffer().toString();
    }

    private static byte[][] readStep(DataInputStream in) throws IOException {
        byte[][] step = new byte[in.readInt()][];
        for (int i = 0; i < step.length; i++) in.readFully(step[i] = new byte[in.readInt()]);
        return step;
    }

    private String scenario(DataInputStream in) throws IOException {
        StringBuilder out = new StringBuilder("[");
        for (int i = 0, steps = in.readInt(); i < steps; i++) answer(readStep(in), out.append(i > 0 ? "," : ""));
        for (Loader loader : loaders.values()) loader.close();
        return out.append("]\n").toString();
    }

    private static <T> T singleton(Class<T> type, String name) throws ReflectiveOperationException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return type.cast(field.get(null));
    }

    public static void main(String[] args) throws Exception {
        trusted = singleton(MethodHandles.Lookup.class, "IMPL_LOOKUP");
        unsafe = singleton(sun.misc.Unsafe.class, "theUnsafe");
        DataInputStream in = new DataInputStream(new BufferedInputStream(System.in, 1 << 16));
        try (OutputStream out = new FileOutputStream(args[0])) {
            while (true) out.write(new Referee().scenario(in).getBytes("US-ASCII"));
        } catch (EOFException closed) {
            // The driver has finished.
        }
    }
}
