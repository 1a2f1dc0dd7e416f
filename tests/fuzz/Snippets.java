import java.lang.invoke.*;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.nio.*;
import java.util.*;
import java.util.function.*;
import java.util.zip.*;

// Seeds of the `run` target. Each class stands alone, and is small, so that a change often leaves it valid.

class Elements {
    static long primitives(int n, long j, float f, double d) {
        boolean[] z = {true, false}; byte[] b = {1, -2}; char[] c = {'a', '\uffff'}; short[] s = {3, -4};
        int[] i = {n, 5, 6, 7}; long[] l = {j, 8}; float[] g = {f, 9}; double[] e = {d, 10};
        for (int k = 0; k < 2; k++) { z[k] ^= true; b[k] += c[k]; s[k] -= i[k]; l[k] *= g[k]; e[k] /= l[k]; }
        return b[1] + c[1] + s[1] + i[3] + l[1] + (long) e[0];
    }
    static Object references(int n, String text) {
        Object[][] grid = new Object[2][3]; int[][][] cube = new int[n & 3][2][];
        grid[1] = new String[] {text, null}; grid[0][2] = cube; grid[1][1] = grid[0].clone();
        return grid;
    }
    static Object copies(int n, int[] given) {
        long[] l = new long[9]; Object[] o = {"a", given, l}; byte[] b = new byte[20];
        System.arraycopy(given, 1, given, 0, 2); System.arraycopy(o, 0, new String[3], 0, n & 1);
        Arrays.fill(l, 2, 7, n); Arrays.fill(b, (byte) 3); Arrays.fill(o, 0, 1, null);
        return Arrays.copyOfRange(b, 3, 30).length + Arrays.copyOf(l, 4)[3] + Arrays.copyOf(o, 5).length;
    }
}

class Fields implements Cloneable {
    boolean z; byte b; char c; short s; int i; long j; float f; double d; Object o = "o"; Fields next;
    static byte sb = 1; static long sj = 2; static double sd = 3; static Object so = new int[1];
    static final String CONSTANT = "constant";
    int getI() { return i; } long getJ() { return j; } Object getO() { return o; } byte getB() { return b; }
    boolean narrow(int n) { return n > 1; } char letter(int n) { return (char) n; }
    Object link(int n, Object given) throws Exception {
        for (int k = 0; k < 3; k++) {
            Fields made = (Fields) clone();
            made.next = next; next = made; made.o = k == n ? given : so; so = made.getO();
            z = narrow(k); b += sb++; c = letter(n); s -= getB(); i = getI() + 1; j = getJ() + sj--; f += d += sd;
        }
        return next.next.o.toString();
    }
}

class Handlers extends RuntimeException {
    static int depth;
    static int deep(Object held, long pad) { return depth++ > 20 ? 1 / (depth - 22) : deep(held, pad) + held.hashCode(); }
    static Object nested(int n, String text) {
        Object kept = new int[2];
        try {
            try { kept = text; deep(kept, n); } catch (ArithmeticException e) { kept = e; throw new Handlers(); }
            finally { text = kept.getClass().getName(); }
        } catch (Handlers | NullPointerException e) { return e.getStackTrace()[0].getMethodName().concat(text); }
        return kept;
    }
    static String messages(int[] numbers, Handlers self) {
        Object[][] none = {null}; Handlers nobody = null;
        try { none[0][numbers[0]] = self; } catch (NullPointerException e) { e.getMessage(); }
        try { nobody.getCause().toString(); } catch (NullPointerException e) { e.getMessage(); }
        try { return (String) (Object) self; } catch (ClassCastException e) { return e.getMessage(); }
    }
}

class Locks {
    int count;
    synchronized long own(long a, Object b) { synchronized (b) { notifyAll(); return a + count++; } }
    static synchronized void shared(int n) { if (n > 2) throw new IllegalStateException(); shared(n + 1); }
    boolean both(Object other) {
        for (int i = 0; i < 3; i++) synchronized (this) { synchronized (other) { own(i, new Object()); } }
        return Thread.holdsLock(this);
    }
}

class Branches {
    static int choose(int n, long j, double d, Object o) {
        for (int i = -2; i < 6; i++) {
            switch (i + n) { case 0: n++; case 1: j <<= i; break; case 2: continue; case 3: o = null; default: d /= i; }
            switch (i * 1000) { case -1000: n ^= 5; break; case 4000: o = "x"; }
            if (j > n && d <= j || o instanceof String) n -= (int) d % 7; else if (o == null) j = -j >>> n;
        }
        do n >>= 1; while (n > 0);
        return o != null ? n : (int) j;
    }
}

class Calls implements Comparable<Calls>, IntSupplier {
    public int compareTo(Calls other) { return other == this ? 0 : 1; }
    public int getAsInt() { return 4; }
    private static Object many(int a, long b, Object c, double d, String e, float f, Object g, long h) { return h > b ? c : g; }
    private native void absent();
    @SuppressWarnings("unchecked")
    Object all(Object given, String text) {
        Object[] receivers = {this, text, 7};
        int sum = ((IntSupplier) receivers[0]).getAsInt() + super.hashCode();
        for (Object each : receivers) sum += ((Comparable<Object>) each).compareTo(each) + each.hashCode();
        return many(sum, 2, many(1, 3, given, 4, text, 5, this, 6), 7, text, 8, receivers, 9).toString();
    }
}

class Texts {
    static Object strings(String text, int n) {
        String wide = text.concat("\u20ac");
        int sum = text.indexOf('x', n) + text.lastIndexOf(101) + text.indexOf("xt") + text.compareTo(wide);
        char[] letters = new char[12];
        text.getChars(0, 3, letters, 2);
        return new StringBuilder(2).append(text.substring(1, 3)).append(wide.charAt(4)).append(sum).append(1L << 40)
            .append(new String(letters, 1, 5).intern()).append(text.startsWith("ex", 1)).toString().getBytes();
    }
    static String joined(String text, int n, long j, char c, Object o, double d, boolean z, byte b) {
        return text + n + "\1" + j + c + o + '\u20ac' + d + z + b + null;
    }
}

class Functions {
    int base = 3;
    static long twice(long n) { return 2 * n; }
    Object lambdas(int n, long j, String text) {
        IntFunction<Object> capturing = k -> text.length() + k + j + base;
        Function<Integer, Long> widening = Functions::twice;
        ToLongFunction<String> unbound = String::length;
        Supplier<Functions> making = Functions::new;
        Runnable marked = (Runnable & java.io.Serializable) text::length;
        marked.run();
        return capturing.apply(making.get().base).hashCode() + widening.apply(n) + unbound.applyAsLong(text);
    }
}

record Pair(int left, Object right) {
    static Object use(int n, String text) { return new Pair(n, text).equals(new Pair(1, Pair.class.getRecordComponents())); }
}

class Handles {
    int number; static Object shared;
    long add(int a, long b) { return a + b + number; }
    Object call(int n) throws Throwable {
        MethodHandle add = MethodHandles.lookup().findVirtual(Handles.class, "add", MethodType.methodType(long.class, int.class, long.class));
        return (long) add.invokeExact(this, n, 2L) + (Long) add.invoke(this, (byte) 1, n);
    }
    Object vary(int n, int[] numbers) throws Throwable {
        VarHandle field = MethodHandles.lookup().findVarHandle(Handles.class, "number", int.class);
        MethodHandles.arrayElementVarHandle(int[].class).setVolatile(numbers, 1, n);
        return field.compareAndSet(this, 0, n) ? field.getAndAdd(this, 2) : null;
    }
}

@Deprecated(since = "1")
class Mirrors<T> {
    long wide; static String name = "n"; List<T> generic;
    @Deprecated static double half(int n, Object o) throws IllegalStateException { return n / 2.0; }
    Object members(int n) throws Exception {
        Class<?> c = getClass();
        c.getDeclaredField("wide").setInt(this, n);
        Method half = c.getDeclaredMethod("half", int.class, Object.class);
        return new Object[] {half.invoke(null, 'a', c.getDeclaredConstructor().newInstance()), half.getParameters(),
            half.getExceptionTypes(), c.getDeclaredField("name").get(null), c.getDeclaredField("generic").getGenericType()};
    }
    Object classes() {
        Class<?> c = Mirrors.class;
        return new Object[] {c.getNestMembers(), c.getDeclaredClasses(), c.getEnclosingMethod(), c.getSimpleName(),
            c.getPermittedSubclasses(), c.getInterfaces(), c.getModifiers(), c.getAnnotations(), c.getDeclaringClass()};
    }
    static Object arrays(int n) {
        Object made = Array.newInstance(long.class, 2, 3), row = Array.get(made, 1);
        Array.setInt(row, 2, n); Array.set(row, 0, 'c');
        return Array.getDouble(row, Array.getLength(made));
    }
    static Object walk() { return StackWalker.getInstance().walk(frames -> frames.findFirst()).get().toString(); }
}

class Memory {
    int number; Object held = "held";
    Object unsafely(int n, long j, int[] numbers) throws Exception {
        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        sun.misc.Unsafe u = (sun.misc.Unsafe) field.get(null);
        long block = u.reallocateMemory(u.allocateMemory(16), 40);
        u.setMemory(block + 8, 16, (byte) n); u.putLong(block + 32, j); u.copyMemory(null, block, numbers, 16, 12);
        u.putInt(this, 12, u.getByte(block + 9)); u.compareAndSwapObject(this, 16, held, numbers);
        u.freeMemory(block);
        return u.getObject(new Object[] {u.allocateInstance(Memory.class), u.getLong(numbers, 16L)}, 20L);
    }
    static long buffers(int n) {
        ByteBuffer direct = ByteBuffer.allocateDirect(32).putInt(n).put(new byte[9], 1, 8).putLong(20, n);
        direct.flip().asCharBuffer().get(new char[6], 0, 5);
        return ByteBuffer.wrap(new byte[16]).put(direct).getLong(3);
    }
    static Object weakly(Object given) { return new WeakReference<>(new SoftReference<>(given)).get(); }
}

class Packing {
    static long both(String text) throws Exception {
        byte[] plain = text.getBytes(), packed = new byte[40], back = new byte[10];
        Deflater deflater = new Deflater(1, false);
        deflater.setDictionary(plain, 0, 2); deflater.setInput(plain, 0, 4); deflater.setLevel(6); deflater.finish();
        int length = deflater.deflate(packed, 0, 30, 2);
        length += deflater.deflate(packed, length, 10);
        deflater.end();
        Inflater inflater = new Inflater(false);
        inflater.setInput(packed, 0, length); inflater.inflate(back); inflater.setDictionary(plain, 0, 2);
        CRC32 sum = new CRC32();
        sum.update(back, 1, inflater.inflate(back, 1, 8));
        inflater.end();
        return sum.getValue();
    }
    static double mathematics(double d, int n) {
        return StrictMath.pow(d, n) + StrictMath.sin(d * 1e22) + StrictMath.log1p(d) + StrictMath.atan2(d, -n)
            + Math.sqrt(d) + StrictMath.IEEEremainder(n, d) + StrictMath.tan(d) + StrictMath.sinh(n) + Long.bitCount(n);
    }
}
