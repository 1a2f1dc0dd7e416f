import java.lang.invoke.*;
import java.nio.*;

public class VariableHandling extends Show {
    boolean z; byte b; char c; short s; int i; long j; float f; double d; String text;
    static boolean sz; static byte sb; static char sc; static short ss; static int si; static long sj;
    static float sf; static double sd; static String stext;
    final int fixed = 1;

    static void exercise(VarHandle handle, Object value, Object... place) {
        for (String name : "set get getAndAdd getAndBitwiseXor getAndSet getVolatile compareAndExchange getAcquire".split(" ")) {
            MethodHandle access = MethodHandles.insertArguments(handle.toMethodHandle(VarHandle.AccessMode.valueFromMethodName(name)), 0, place);
            show(() -> access.invokeWithArguments(java.util.Collections.nCopies(access.type().parameterCount(), value)));
        }
    }

    public static void main(String[] arguments) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        Class<?> here = VariableHandling.class;
        VariableHandling holder = new VariableHandling();
        String[] names = {"z", "b", "c", "s", "i", "j", "f", "d", "text"};
        Object[] values = {true, (byte) -100, '!', (short) -30000, 1 << 30, 1L << 62, 1.5f, -2.5, "t"};
        for (int n = 0; n < names.length; n++) {
            Class<?> type = here.getDeclaredField(names[n]).getType();
            exercise(lookup.findVarHandle(here, names[n], type), values[n], holder);
            exercise(lookup.unreflectVarHandle(here.getDeclaredField("s" + names[n])), values[n]);
            Object array = java.lang.reflect.Array.newInstance(type, 3);
            exercise(MethodHandles.arrayElementVarHandle(array.getClass()), values[n], array, 1);
        }
        VarHandle i = lookup.findVarHandle(here, "i", int.class), elements = MethodHandles.arrayElementVarHandle(Object[].class);
        show(() -> i.compareAndSet(holder, holder.i, 7) + " " + (long) i.getAndAdd(holder, (byte) 1) + " " + holder.i);
        show(() -> (String) i.get(holder));
        show(() -> (int) i.get("no holder"));
        show(() -> (long) i.withInvokeExactBehavior().get(holder));
        act(() -> lookup.findVarHandle(here, "fixed", int.class).set(holder, 2));
        act(() -> elements.set(new String[1], 0, 1));
        act(() -> elements.set(new String[1], 1, ""));
        byte[] bytes = {1, 2, 3, 4, 5, 6, 7, 8, 9};
        show(() -> (long) MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN).get(bytes, 1));
        show(() -> (int) MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN).get(ByteBuffer.wrap(bytes), 2));
    }
}
