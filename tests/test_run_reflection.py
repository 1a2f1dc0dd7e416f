"""Core reflection, annotations, proxies and serialization print what they print on HotSpot."""

import shutil

import pytest

from support.running import assert_same_output, compiled, on_hotspot, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)


def program(members, body):
    """`show` prints a value, or the exception that computing it throws; `kind` leaves out the message."""
    return f"""
import java.io.*;
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

public class Main {{
    interface Action {{ void run() throws Throwable; }}
    static void print(Object... values) {{ System.out.println(Arrays.deepToString(values)); }}
    static List<String> sorted(Object[] all) {{
        return Arrays.stream(all).map(String::valueOf).sorted().toList(); }}
    static void show(Callable<?> call) {{
        try {{ print(call.call()); }} catch (Throwable e) {{ print(e, e.getCause()); }}
    }}
    static void attempt(Action action) {{
        try {{ action.run(); print("done"); }} catch (Throwable e) {{ print(e); }}
    }}
    static void kind(Action action) {{
        try {{ action.run(); print("done"); }} catch (Throwable e) {{ print(e.getClass()); }}
    }}
    {members}
    public static void main(String[] arguments) throws Throwable {{ {body} }}
}}"""


def test_what_classes_say_of_themselves(jdk):
    members = """
    sealed interface Shape permits Circle, Square {}
    record Circle(double radius, List<String> tags) implements Shape {}
    protected static non-sealed abstract class Square<T extends Comparable<T>> implements Shape, Cloneable {}
    private enum Suit { PLAIN, ODD { } }
    @interface Mark {}
    class Inner { private class Deep {} }
    static Class<?> made;
    Main() { class InConstructor {} made = InConstructor.class; }
    static final Object IN_INITIALIZER = new Object() {};
    """
    body = """
    class Local {}
    new Main();
    Class<?>[] all = {Main.class, Shape.class, Circle.class, Square.class, Suit.class, Suit.ODD.getClass(),
        Mark.class, Inner.Deep.class, Inner.Deep[][].class, Local.class, made, IN_INITIALIZER.getClass(),
        int.class, void.class, long[].class, Object.class, Map.Entry.class, Shape[].class};
    for (Class<?> c : all) {
        print(c, c.toGenericString(), c.getModifiers(), c.getSimpleName(), c.getCanonicalName(),
            c.descriptorString());
        print(c.getSuperclass(), c.getInterfaces(), c.getGenericInterfaces(), c.getComponentType(),
            c.getModule().getName());
        print(c.isInterface(), c.isArray(), c.isPrimitive(), c.isEnum(), c.isRecord(), c.isSealed(),
            c.isHidden(),
            c.isAnnotation(), c.isAnonymousClass(), c.isLocalClass(), c.isMemberClass(),
                c.desiredAssertionStatus());
        print(c.getDeclaringClass(), c.getEnclosingClass(), c.getEnclosingMethod(),
            c.getEnclosingConstructor());
        print(c.getDeclaredClasses(), c.getNestHost(), c.getNestMembers(), c.getPermittedSubclasses(),
            c.getSigners());
        print(c.getRecordComponents(), c.getEnumConstants(), c.getDeclaredFields(), c.getFields());
        print(sorted(c.getDeclaredMethods()), sorted(c.getMethods()), sorted(c.getDeclaredConstructors()));
        for (Class<?> other : all)
            System.out.print((c.isAssignableFrom(other) ? 1 : 0) + (c.isNestmateOf(other) ? 2 : 0));
        print(c.isInstance(null), c.isInstance(Suit.ODD), c.isInstance(new long[0]));
    }
    Runnable lambda = () -> {};
    print(lambda.getClass().isHidden(), lambda.getClass().getNestHost(), lambda.getClass().getModifiers());
    attempt(() -> Main.class.isAssignableFrom(null));
    """
    assert_same_output(jdk, program(members, body))


def test_annotations_signatures_and_parameters(jdk):
    members = """
    @Retention(RetentionPolicy.RUNTIME) @Inherited @interface All {
        byte b() default -1; char c() default '\\u20ac'; short s() default 3; int i() default 1 << 30;
        long j() default Long.MIN_VALUE; float f() default -0.5f; double d() default 1e300;
            boolean z() default true;
        String text() default "a\\0\\ud83d\\ude00"; Class<?> type() default int[].class;
        ElementType choice() default ElementType.FIELD; Tag[] tags() default {@Tag(1), @Tag(2)};
    }
    @Retention(RetentionPolicy.RUNTIME) @Repeatable(Tags.class) @interface Tag { int value(); }
    @Retention(RetentionPolicy.RUNTIME) @interface Tags { Tag[] value(); }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Use { int value(); }
    @interface Invisible {}
    @All(j = 7, text = "x") @Invisible static class Base<T extends @Use(1) Number> extends @Use(2) Object {
        @Tag(3) @Tag(4) volatile Map<@Use(3) String, ? super T[]> field;
        @Tag(5) Base(@Tag(6) final int first, T... rest) throws @Use(4) IOException {}
        @Tag(7) synchronized <E extends Exception> @Use(5) List<T> method(long a,
            @Tag(8) @Use(6) E b) throws E {
            return null;
        }
    }
    static class Derived extends Base<Long> { Derived() throws IOException { super(0); } }
    record Pair<A>(@Tag(9) A left, @Use(7) int[] right) {}
    """
    body = """
    All all = Derived.class.getAnnotation(All.class);
    for (Method m : new TreeSet<Method>(Comparator.comparing(Method::getName)) {{
            addAll(List.of(All.class.getDeclaredMethods())); }})
        print(m.getName(), m.getDefaultValue(), m.invoke(all));
    print(Base.class.getAnnotations().length, Base.class.getAnnotatedSuperclass(),
        Derived.class.getGenericSuperclass());
    print((Object) Base.class.getTypeParameters()[0].getAnnotatedBounds());
    Field field = Base.class.getDeclaredField("field");
    print(field.toGenericString(), field.getAnnotationsByType(Tag.class), field.getAnnotatedType());
    for (Executable e : List.of(Base.class.getDeclaredMethods()[0], Base.class.getDeclaredConstructors()[0],
            Pair.class.getDeclaredConstructors()[0], String.class.getMethod("charAt", int.class))) {
        print(e.toGenericString(), e.getModifiers(), e.getAnnotations(), e.getParameterAnnotations());
        print(e.getParameters(), e.getAnnotatedReturnType(), e.getAnnotatedParameterTypes(),
            e.getAnnotatedExceptionTypes());
    }
    for (RecordComponent c : Pair.class.getRecordComponents())
        print(c, c.getAccessor(), c.getGenericType(), c.getAnnotations(), c.getAnnotatedType(),
            c.getDeclaringRecord());
    """
    path = [compiled(program(members, body), options=("-parameters",))]
    expected = on_hotspot(jdk, path, "Main")
    assert "final int first" in expected
    assert on_ours(jdk, path, "Main") == expected


def test_calls(jdk):
    members = """
    interface Greeter { default String greet() { return "default"; } static int zero() { return 0; } }
    static class Base implements Greeter {
        String name() { return "base"; }
        private String secret() { return "base's"; }
        static double sum(byte b, short s, char c, int i, long j, float f, double d) {
            return b + s + c + i + j + f + d; }
        static long wide(long value) { return value; }
        static void text(String value) { throw new IllegalStateException(value); }
    }
    static class Derived extends Base {
        Derived() {}
        Derived(int fails) throws IOException { throw new IOException("constructor"); }
        String name() { return "derived"; }
        private String secret() { return "derived's"; }
        public String greet() { return "own"; }
    }
    static abstract class Abstract {}
    static class Broken { static int x = 1 / "".length(); static void run() {} }
    enum One { ONE }
    """
    body = """
    for (Object receiver : List.of(new Base(), new Derived(), "no Base"))
        for (Method m : List.of(Base.class.getDeclaredMethod("name"), Base.class.getDeclaredMethod("secret"),
                Greeter.class.getMethod("greet"), Greeter.class.getMethod("zero")))
            attempt(() -> print(m.invoke(receiver)));
    kind(() -> Base.class.getDeclaredMethod("name").invoke(null));
    Method sum = Base.class.getDeclaredMethod("sum", byte.class, short.class, char.class, int.class,
        long.class,
        float.class, double.class);
    show(() -> sum.invoke(null, (byte) -1, (byte) -2, 'a', 'b', 3, 4L, 0.5f));
    Method wide = Base.class.getDeclaredMethod("wide", long.class), text =
        Base.class.getDeclaredMethod("text", String.class);
    for (Object value : new Object[] {(byte) -1, 'c', 1 << 31, 1L << 40, 1f, true, "text", null}) {
        kind(() -> print(wide.invoke(null, value)));
        kind(() -> text.invoke(null, value));
    }
    show(() -> text.invoke(null, "thrown"));
    attempt(() -> text.invoke(null, 1));
    attempt(() -> wide.invoke(null));
    attempt(() -> wide.invoke(null, 1, 2));
    long total = 0;
    for (int i = 0; i < 100; i++) total += (Long) wide.invoke(null, i);
    print(total);
    show(() -> Derived.class.getDeclaredConstructor().newInstance().name());
    show(() -> Derived.class.getDeclaredConstructor(int.class).newInstance(1));
    show(() -> Abstract.class.getDeclaredConstructor().newInstance());
    show(() -> One.class.getDeclaredConstructors()[0].newInstance("TWO", 1));
    show(() -> Broken.class.getDeclaredMethod("run").invoke(null));
    attempt(() -> Broken.class.getDeclaredMethod("run").invoke(null));
    kind(() -> String.class.getDeclaredField("value").setAccessible(true));
    attempt(() -> String.class.getDeclaredMethod("isLatin1").invoke(""));
    show(() -> Class.class.getMethod("forName", String.class).invoke(null, "Main"));
    attempt(() -> Class.class.getMethod("forName", String.class).invoke(null));
    show(() -> Field.class.getMethod("get", Object.class).invoke(One.class.getField("ONE"), (Object) null));
    show(() -> Class.class.getMethod("getClassLoader").invoke(Object.class));
    show(() -> Method.class.getMethod("invoke", Object.class, Object[].class)
        .invoke(wide, null, new Object[] {7}));
    show(() -> java.lang.invoke.MethodHandles.class.getMethod("lookup").invoke(null));
    show(() -> java.lang.invoke.MethodHandle.class.getMethod("invokeExact", Object[].class)
        .invoke(java.lang.invoke.MethodHandles.zero(int.class), (Object) new Object[0]));
    """
    assert_same_output(jdk, program(members, body))


def test_fields_and_arrays(jdk):
    members = """
    static class Holder {
        boolean z; byte b; char c = 'c'; short s; int i; long j; float f; volatile double d; String text;
            int[] array;
        static long counter = 5; static final Integer CONSTANT = 6; final int fixed = "1234567".length();
        static final short SMALL = 2; final String name = null;
    }
    record Point(int x) {}
    static final Object[] VALUES = {true, (byte) -1, 'x', (short) -2, 1 << 20, 1L << 40, 1.5f, 2.5, "text",
        null};
    """
    body = """
    Holder holder = new Holder();
    for (Field field : Holder.class.getDeclaredFields()) {
        for (Object value : VALUES) attempt(() -> { field.set(holder, value); print(field.get(holder)); });
        attempt(() -> print(field.getInt(holder)));
        attempt(() -> print(field.getDouble(holder)));
        attempt(() -> field.setShort(holder, (short) 9));
        attempt(() -> field.setInt("no Holder", 1));
        attempt(() -> field.set("no Holder", null));
        attempt(() -> print(field.get("no Holder")));
        kind(() -> field.get(null));
        kind(() -> field.setByte(null, (byte) 1));
        field.setAccessible(true);
        attempt(() -> { field.set(holder, 8); print(field.get(holder)); });
    }
    Field x = Point.class.getDeclaredField("x");
    x.setAccessible(true);
    attempt(() -> x.setInt(new Point(1), 2));

    for (Class<?> type : List.of(boolean.class, byte.class, char.class, short.class, int.class, long.class,
            float.class, double.class, String.class, int[].class)) {
        Object array = Array.newInstance(type, 2);
        print(array.getClass(), Array.getLength(array));
        for (Object value : VALUES) attempt(() -> { Array.set(array, 1, value); print(Array.get(array, 1));
            });
        show(() -> Array.getBoolean(array, 1));
        show(() -> Array.getChar(array, 1));
        show(() -> Array.getLong(array, 1));
        show(() -> Array.getFloat(array, 1));
        attempt(() -> Array.setShort(array, 0, (short) -3));
        attempt(() -> Array.setDouble(array, 0, 0.25));
        for (int index : new int[] {-1, 2}) {
            show(() -> Array.get(array, index));
            show(() -> Array.getInt(array, index));
            attempt(() -> Array.setByte(array, index, (byte) 0));
            for (Object value : VALUES) attempt(() -> Array.set(array, index, value));
        }
    }
    for (Object other : new Object[] {null, "text"}) {
        show(() -> Array.getLength(other));
        show(() -> Array.get(other, 0));
        attempt(() -> Array.setInt(other, 0, 0));
    }
    for (Class<?> type : new Class<?>[] {null, void.class, int.class, String[].class}) {
        show(() -> Array.newInstance(type, -1));
        show(() -> Array.newInstance(type, 1));
        for (int[] lengths : new int[][] {null, {}, {2, 3}, {0, -4}, {2, 0, 1}, new int[255], new int[256]})
            show(() -> Array.newInstance(type, lengths));
    }
    """
    assert_same_output(jdk, program(members, body))


def test_relatives_that_are_missing_or_disagree(jdk, tmp_path):
    members = """
    sealed interface Shape permits Kept, Lost {}
    static final class Kept implements Shape {}
    static final class Lost extends Exception implements Shape {}
    @Retention(RetentionPolicy.RUNTIME) @interface Names { Class<?> value(); }
    static class Field { Lost lost; }
    static class Throws { public Throws() {} void run() throws Lost {} }
    @Names(Lost.class) static class Generic { List<Lost> all; }
    """
    body = """
    show(() -> Shape.class.getPermittedSubclasses());
    show(() -> Main.class.getNestMembers());
    show(() -> Main.class.getDeclaredClasses());
    show(() -> Field.class.getDeclaredFields());
    show(() -> Field.class.getFields());
    show(() -> Throws.class.getDeclaredMethods());
    show(() -> Throws.class.getConstructors());
    show(() -> Generic.class.getDeclaredField("all").getGenericType());
    show(() -> Generic.class.getAnnotation(Names.class).value());
    for (String name : List.of("Outer$Member", "Outer$1")) {
        show(() -> Class.forName(name).getDeclaringClass());
        show(() -> Class.forName(name).getEnclosingClass());
        show(() -> Class.forName(name).getNestHost());
    }
    """
    nested = "public class Outer { class Member {} Object anonymous = new Object() {}; }"
    for source in (program(members, body), nested, "public class Outer {}"):
        shutil.copytree(compiled(source), tmp_path, dirs_exist_ok=True)
    (tmp_path / "Main$Lost.class").unlink()
    expected = on_hotspot(jdk, [tmp_path], "Main")
    assert "disagree" in expected
    assert on_ours(jdk, [tmp_path], "Main") == expected


def test_proxies(jdk):
    members = """
    public interface Service { long add(int a, long b); void fail(Throwable t) throws IOException;
        default String name() { return "name"; } }
    interface Private { char[] letters(); }
    """
    body = """
    InvocationHandler handler = (proxy, method, given) -> switch (method.getName()) {
        case "add" -> (Integer) given[0] + (Long) given[1];
        case "fail" -> throw (Throwable) given[0];
        case "name" -> InvocationHandler.invokeDefault(proxy, method) + "!";
        case "letters" -> new char[] {'a'};
        default -> method.toString();
    };
    Service service = (Service) Proxy.newProxyInstance(Main.class.getClassLoader(),
        new Class<?>[] {Service.class}, handler);
    print(service.add(1, 1L << 40), service.name(), service, Proxy.isProxyClass(service.getClass()));
    print(service.getClass().getPackageName(), service.getClass().getModule(),
        service.getClass().getInterfaces());
    show(() -> { service.fail(new IOException("declared")); return null; });
    show(() -> { service.fail(new Exception("undeclared")); return null; });
    kind(() -> service.hashCode());
    Object both = Proxy.newProxyInstance(Main.class.getClassLoader(), new Class<?>[] {Private.class,
        Runnable.class}, handler);
    print(((Private) both).letters(), both.getClass().getPackageName(), both.getClass().getModifiers());
    """
    assert_same_output(jdk, program(members, body))


def test_serialization(jdk):
    members = """
    static class Plain { int base = 1; Plain() { print("Plain()"); } }
    static class Node extends Plain implements Serializable {
        static final List<String> INITIALIZED = new ArrayList<>();
        final String name; transient int skipped = 5; Node next; double[] data = {1.5};
        Node(String name) { this.name = name; base = 2; }
        private void readObject(ObjectInputStream in) throws Exception { in.defaultReadObject();
            print("read", name); }
    }
    static class Demanding { Demanding(int x) {} }
    static class Stuck extends Demanding implements Serializable { Stuck() { super(1); } }
    record Point(int x, List<String> names) implements Serializable {}
    static Object copy(Object value) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(value); }
        if (!(value instanceof Throwable)) print(HexFormat.of().formatHex(bytes.toByteArray()));
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }
    """
    body = """
    Node node = new Node("loop");
    node.next = node;
    Node twin = (Node) copy(node);
    print(twin.name, twin.base, twin.skipped, twin.next == twin, twin.data);
    show(() -> copy(new Point(3, List.of("a"))));
    show(() -> copy(new TreeMap<>(Map.of(1, Thread.State.NEW, 2, new java.math.BigDecimal("1.50")))));
    show(() -> copy(new Stuck()));
    show(() -> copy(new Object()));
    show(() -> ((Callable<?>) copy((Callable<String> & Serializable) () -> "lambda")).call());
    print((Object) ((Throwable) copy(new IOException("copied"))).getStackTrace());
    """
    assert_same_output(jdk, program(members, body))


def test_only_harmless_constructors_may_be_skipped(jdk):
    members = """
    static class Bean { int x = 1; }
    static Object bare(Class<?> type) throws Exception {
        return sun.reflect.ReflectionFactory.getReflectionFactory()
            .newConstructorForSerialization(type, Object.class.getConstructor()).newInstance();
    }
    """
    assert_same_output(jdk, program(members, "print(((Bean) bare(Bean.class)).x, bare(ArrayList.class));"))
    path = [compiled(program(members, "attempt(() -> bare(String.class));"))]
    assert "may not make a java.lang.String without its constructor" in on_ours(jdk, path, "Main")


def test_reflection_survives_constant_collection(jdk):
    members = "record Pair<A>(@Deprecated A left, int[] right) {}"
    body = """
    Object pair = Pair.class.getDeclaredConstructors()[0].newInstance("left", new int[] {1});
    for (RecordComponent c : Pair.class.getRecordComponents()) print(c, c.getAccessor().invoke(pair));
    print(Array.newInstance(String.class, 2, 3), new Throwable().getStackTrace(),
        Main.class.getNestMembers());
    """
    assert_same_output(jdk, program(members, body), _collect_every=50)
