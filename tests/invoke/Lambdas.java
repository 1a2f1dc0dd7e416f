import java.io.*;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Method;
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

public class Lambdas extends Show {
    interface Marker {}
    interface General<T> { T apply(T value); }
    interface Special { String apply(String value); }
    interface Both extends General<String>, Special {}
    interface Kept<T, R> extends Function<T, R>, Serializable {}
    interface Wide { double mix(byte b, long j, char c, double d, boolean z, float f, short s, int[] a); }
    interface Greeter {
        Object NOTE = note("Greeter initialized");
        String name();
        private String secret() { return "secret " + name(); }
        default Supplier<String> later() { return () -> secret() + "!"; }
        default Supplier<String> reference() { return this::secret; }
        static String fixed() { return "fixed"; }
    }
    static class Base { protected String who() { return "base"; } }
    static class Derived extends Base implements Greeter {
        private int count;
        private Derived() {}
        private Derived(long count) { this.count = (int) count; }
        public String name() { return "derived"; }
        protected String who() { return "derived"; }
        Supplier<String> above() { return super::who; }
        Supplier<Object> copier() { return this::toString; }
        IntSupplier counter() { return () -> ++count; }
        public String toString() { return "Derived " + count; }
    }
    static class Lazy {
        static { note("Lazy initialized"); }
        static int get() { return 3; }
    }

    static Object note(String text) { System.out.println(text); return text; }
    static long twice(long value) { return 2 * value; }
    static double half(double value) { return value / 2; }
    static <T> T same(T value) { return value; }
    static String all(Object... values) { return Arrays.toString(values); }
    static Runnable constant() { return () -> {}; }
    static IntSupplier capturing(int value) { return () -> value; }

    static void shapes() {
        byte b = -1; long j = 1L << 40; char c = 'x'; double d = .5; boolean z = true; float f = 2; short s = 9;
        show(() -> "" + b + j + c + d + z + f + s);
        Wide wide = (b2, j2, c2, d2, z2, f2, s2, a) -> j + b2 + j2 + c2 + d2 + (z2 ? f2 : d) + s2 + a.length;
        show(() -> wide.mix(b, j, c, d, z, f, s, new int[2]));
        show(() -> constant() == constant());
        show(() -> capturing(1) == capturing(1));
        show(() -> ((Supplier<Derived>) Derived::new).get());
        show(() -> ((Function<Integer, Derived>) Derived::new).apply(4));
        show(() -> ((IntFunction<int[][]>) int[][]::new).apply(2));
        show(() -> ((UnaryOperator<int[]>) int[]::clone).apply(new int[] {1}));
        show(() -> ((BiFunction<String, Integer, String>) Lambdas::all).apply("a", 1));
        Derived derived = new Derived();
        IntSupplier counter = derived.counter();
        show(() -> counter.getAsInt() + counter.getAsInt());
        show(() -> derived.above().get() + ((Function<Base, String>) Base::who).apply(derived));
        show(() -> derived.later().get() + derived.reference().get() + derived.copier().get());
        show(() -> ((Supplier<String>) Greeter::fixed).get());
        show(() -> ((Function<Greeter, String>) Greeter::toString).apply(derived));
        show(() -> ((Function<Derived, Supplier<String>>) Derived::later).apply(derived).get());
        show(() -> ((Function<String, Class<?>>) String::getClass).apply(""));
        show(() -> ((Function<Class<?>, ClassLoader>) Class::getClassLoader).apply(String.class));
        IntSupplier lazy = Lazy::get;
        note("linked");
        show(lazy::getAsInt);
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void conversions() {
        show(() -> ((IntToLongFunction) Lambdas::twice).applyAsLong(Integer.MAX_VALUE));
        show(() -> ((LongToDoubleFunction) Lambdas::twice).applyAsDouble(Long.MAX_VALUE / 3));
        show(() -> ((Function<Character, Object>) Lambdas::twice).apply('a'));
        show(() -> ((Function<Float, Double>) Lambdas::half).apply(.1f));
        show(() -> ((Function<Byte, Double>) Lambdas::half).apply((byte) -3));
        show(() -> ((IntFunction<Object>) Lambdas::same).apply(7));
        show(() -> ((IntToLongFunction) Lambdas::same).applyAsLong(7));
        show(() -> ((Predicate<Boolean>) Lambdas::same).test(true));
        show(() -> ((ToIntFunction<Character>) Lambdas::same).applyAsInt('a'));
        show(() -> ((ToDoubleFunction<String>) Integer::valueOf).applyAsDouble("12"));
        act(() -> ((LongConsumer) Lambdas::twice).accept(1));
        show(() -> ((Function) (Function<String, Integer>) String::length).apply(1));
        show(() -> ((Function<String, Integer>) String::length).apply(null));
        show(() -> ((Function<Long, Long>) Lambdas::twice).apply(null));
        Both both = value -> value + value;
        show(() -> ((General<String>) both).apply("a") + ((Special) both).apply("b"));
        show(() -> ((General) both).apply(1));
    }

    static void classes() {
        Object[] lambdas = {constant(), capturing(1), (Runnable & Marker) () -> {}, (Runnable & Serializable) () -> {}};
        for (Object lambda : lambdas) {
            Class<?> type = lambda.getClass();
            show(() -> List.of(type.getName().replaceAll("(\\$\\d+)?/.*", ""), type.isHidden(), type.isSynthetic(),
                    type.getModifiers(), type.getNestHost(), List.of(type.getInterfaces()),
                    Stream.of(type.getDeclaredFields()).map(field -> field.getName() + field.getModifiers()).toList()));
        }
        Runnable thrower = () -> { throw new IllegalStateException(); };
        try {
            thrower.run();
        } catch (IllegalStateException e) {
            show(() -> Stream.of(e.getStackTrace()).limit(2).map(StackTraceElement::toString).toList());
        }
    }

    @SuppressWarnings("unchecked")
    static <T, R> void roundTrip(T argument, Kept<T, R> function) throws Exception {
        Method replace = function.getClass().getDeclaredMethod("writeReplace");
        replace.setAccessible(true);
        SerializedLambda form = (SerializedLambda) replace.invoke(function);
        show(() -> form);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(function);
        show(() -> ((Kept<T, R>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject())
                .apply(argument));
    }

    public static void main(String[] arguments) throws Exception {
        shapes();
        conversions();
        classes();
        long offset = arguments.length + 5;
        String prefix = "p" + offset;
        roundTrip(1, value -> prefix + (value + offset));
        roundTrip("abc", String::length);
        roundTrip("abc", prefix::concat);
        roundTrip("abc", StringBuilder::new);
        roundTrip(4L, Lambdas::twice);
        Lambdas.<List<Integer>, Integer>roundTrip(List.of(1), List::size);
        Lambdas.<Derived, String>roundTrip(new Derived(), Derived::name);
        Lambdas.<ArrayList<Integer>, Boolean>roundTrip(new ArrayList<>(), ArrayList::isEmpty);
        show(() -> Stream.of("bb", "a", "ccc", "dd").sorted(Comparator.comparing(String::length).reversed())
                .collect(Collectors.groupingBy(String::length, TreeMap::new, Collectors.joining("+"))));
    }
}
