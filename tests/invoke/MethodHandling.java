import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.util.*;

public class MethodHandling extends Show {
    interface Named {
        String name();
        default String greet() { return "hello " + name(); }
        private String hidden() { return "hidden"; }
        static String make() { return "made"; }
    }
    static abstract class Base implements Named {
        static long total = 5;
        final int fixed = 1;
        byte small;
        String who() { return "base"; }
        abstract void missing();
    }
    static class Derived extends Base {
        static final Lookup LOOKUP = lookup();
        public String name() { return "derived"; }
        String who() { return "derived"; }
        void missing() {}
        public String toString() { return "a Derived"; }
    }
    static class Lazy {
        static int value = 4;
        static { System.out.println("Lazy initialized"); }
        static int get() { return value; }
    }

    static final Lookup HERE = lookup();
    static final MethodType TEXT = methodType(String.class);

    static String mix(byte b, long j, char c, double d, boolean z, float f) { return "" + b + j + c + d + z + f; }
    static int add(int a, int b) { return a + b; }
    static int fail(int a) { throw new IllegalStateException("at " + a); }
    static int step(int sum, int i) { return sum + i; }
    static boolean positive(int a) { return a > 0; }
    static List<String> callers() {
        return Arrays.stream(new Throwable().getStackTrace()).limit(2).map(StackTraceElement::getMethodName).toList();
    }

    static MethodHandle own(String name) throws Exception {
        for (var method : MethodHandling.class.getDeclaredMethods())
            if (method.getName().equals(name))
                return HERE.unreflect(method);
        throw new AssertionError(name);
    }

    static void call(Attempt finder, Object... arguments) {
        show(() -> {
            MethodHandle handle = (MethodHandle) finder.run();
            return new Object[] {handle, Derived.LOOKUP.revealDirect(handle), handle.invokeWithArguments(arguments)};
        });
    }

    static void direct() throws Throwable {
        Derived derived = new Derived();
        call(() -> HERE.findVirtual(Base.class, "who", TEXT), derived);
        call(() -> HERE.findVirtual(Base.class, "name", TEXT), derived);
        call(() -> HERE.findVirtual(Derived.class, "greet", TEXT), derived);
        call(() -> HERE.findVirtual(Named.class, "greet", TEXT), derived);
        call(() -> HERE.findVirtual(Named.class, "hidden", TEXT), derived);
        call(() -> HERE.findVirtual(Named.class, "toString", TEXT), derived);
        call(() -> HERE.findVirtual(Named.class, "getClass", methodType(Class.class)), derived);
        call(() -> HERE.findVirtual(Named.class, "name", TEXT), "no Named");
        call(() -> HERE.findStatic(Named.class, "make", TEXT));
        call(() -> HERE.findVirtual(String.class, "length", methodType(int.class)), "abc");
        call(() -> HERE.findConstructor(Derived.class, methodType(void.class)));
        call(() -> HERE.unreflectConstructor(StringBuilder.class.getConstructor(String.class)), "built");
        call(() -> HERE.unreflect(Named.class.getMethod("greet")), derived);
        call(() -> Derived.LOOKUP.findSpecial(Base.class, "who", TEXT, Derived.class), derived);
        call(() -> Derived.LOOKUP.findSpecial(Base.class, "greet", TEXT, Derived.class), derived);
        call(() -> HERE.findSetter(Derived.class, "small", byte.class), derived, (byte) -2);
        call(() -> HERE.unreflectGetter(Base.class.getDeclaredField("small")), derived);
        call(() -> HERE.findStaticSetter(Derived.class, "total", long.class), 1L << 40);
        call(() -> HERE.findStaticGetter(Base.class, "total", long.class));
        show(() -> HERE.findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[] {1}));
        show(() -> (String) HERE.findVirtual(Base.class, "who", TEXT).invokeExact((Base) null));
        show(() -> (String) own("mix").invokeExact((byte) -1, 2L, 'c', .5, true, 3f));
        show(() -> (long) own("add").invokeExact(1, 2));
        show(() -> (long) own("add").invoke((short) 1, (Object) 2));
        show(() -> own("callers").invoke());
        show(() -> HERE.findStatic(Class.class, "forName", methodType(Class.class, String.class)).invoke("Show"));
        show(() -> ((Lookup) HERE.findStatic(MethodHandles.class, "lookup", methodType(Lookup.class)).invoke()).lookupClass().getNestHost().getPackageName());
        MethodHandle lazy = HERE.findStatic(Lazy.class, "get", methodType(int.class));
        System.out.println("found");
        show(() -> (int) lazy.invokeExact());
    }

    static void refusals() {
        show(() -> HERE.findVirtual(Base.class, "neverSpelledAnywhere".concat("Else"), TEXT));
        show(() -> HERE.findVirtual(Base.class, "who", methodType(int.class)));
        show(() -> HERE.findStatic(Base.class, "who", TEXT));
        show(() -> HERE.findVirtual(Named.class, "make", TEXT));
        show(() -> HERE.findStatic(Derived.class, "make", TEXT));
        show(() -> HERE.findStatic(Lazy.class, "<clinit>", methodType(void.class)));
        show(() -> HERE.findVirtual(int.class, "toString", TEXT));
        show(() -> HERE.findVirtual(Named.class, "clone", methodType(Object.class)));
        show(() -> HERE.findConstructor(Integer.class, methodType(void.class)));
        show(() -> HERE.findConstructor(Math.class, methodType(void.class)));
        show(() -> HERE.findConstructor(Base.class, methodType(void.class)).invoke());
        show(() -> HERE.findGetter(Base.class, "small", int.class));
        show(() -> HERE.findGetter(Base.class, "total", long.class));
        show(() -> HERE.findSetter(Base.class, "fixed", int.class));
        show(() -> HERE.findGetter(String.class, "value", byte[].class));
        show(() -> HERE.findVirtual(String.class, "isLatin1", methodType(boolean.class)));
        show(() -> HERE.findVirtual(MethodHandle.class, "invokeBasic", TEXT));
        show(() -> HERE.findStatic(MethodHandle.class, "linkToStatic", TEXT));
        show(() -> publicLookup().findVirtual(Base.class, "who", TEXT));
        show(() -> Derived.LOOKUP.findSpecial(Base.class, "missing", methodType(void.class), Derived.class));
        show(() -> Derived.LOOKUP.findSpecial(Named.class, "greet", TEXT, Derived.class));
        show(() -> MethodHandle.class.getMethod("invokeExact", Object[].class).invoke(own("add"), (Object) new Object[2]));
    }

    static void combinators() throws Throwable {
        MethodHandle add = own("add"), fail = own("fail"), same = identity(int.class);
        show(() -> insertArguments(add, 0, 4).invoke(5));
        show(() -> filterArguments(add, 1, insertArguments(add, 1, 100)).invoke(1, 2));
        show(() -> foldArguments(add, same).invoke(21));
        show(() -> permuteArguments(add, methodType(int.class, long.class, int.class), 1, 1).invoke(0L, 4));
        show(() -> add.asSpreader(int[].class, 2).invoke(new int[] {1, 2}));
        show(() -> add.asSpreader(int[].class, 2).invoke(new int[] {1}));
        show(() -> HERE.findStatic(Arrays.class, "asList", methodType(List.class, Object[].class)).invoke(1, "b", 3.0));
        show(() -> guardWithTest(own("positive"), same, fail).invoke(-1));
        show(() -> catchException(fail, IllegalStateException.class, dropArguments(same, 0, Exception.class)).invoke(6));
        show(() -> tryFinally(fail, dropArguments(same, 0, Throwable.class, int.class)).invoke(7));
        show(() -> countedLoop(constant(int.class, 300), constant(int.class, 0), own("step")).invoke());
        show(() -> tableSwitch(fail, same, insertArguments(add, 0, 1)).invoke(1));
        show(() -> explicitCastArguments(same, methodType(boolean.class, double.class)).invoke(3.9));
        show(() -> arrayElementGetter(long[].class).invoke(new long[1], 1));
        show(() -> exactInvoker(add.type()).invoke(add, 1, 2));
        show(() -> HERE.findVirtual(MethodHandle.class, "invoke", add.type()).invoke(add, 1, 2));
        show(() -> MethodHandleProxies.asInterfaceInstance(java.util.function.IntBinaryOperator.class, add).applyAsInt(2, 3));
        int sum = 0;
        for (int i = 0; i < 300; i++) // Enough for the JDK to customize the handle's form.
            sum = (int) add.invokeExact(sum, i);
        System.out.println(sum);
        for (CallSite site : List.of(new MutableCallSite(same), new VolatileCallSite(same))) {
            MethodHandle invoker = site.dynamicInvoker();
            show(() -> invoker.invoke(1));
            site.setTarget(fail);
            show(() -> invoker.invoke(1));
        }
        SwitchPoint point = new SwitchPoint();
        MethodHandle guarded = point.guardWithTest(same, fail);
        show(() -> guarded.invoke(2));
        SwitchPoint.invalidateAll(new SwitchPoint[] {point});
        show(() -> guarded.invoke(2));
    }

    public static void main(String[] arguments) throws Throwable {
        direct();
        refusals();
        combinators();
    }
}
