import java.lang.invoke.*;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.*;

/** Bootstrap methods for the hand-assembled class Sites. Its main() calls each method of that class twice. */
public class Bootstraps extends Show {
    public static int number = 3;

    public static Object constant(Lookup lookup, String name, Class<?> type, Object... arguments) throws Throwable {
        show(() -> List.of(lookup, name, type, arguments.length));
        if (name.equals("raise"))
            throw (Throwable) ((Class<?>) arguments[0]).getConstructor(String.class).newInstance("on purpose");
        return name.equals("all") ? arguments : arguments.length == 0 ? null : arguments[0];
    }

    public static CallSite site(Lookup lookup, String name, MethodType type, Object... arguments) throws Throwable {
        Object value = constant(lookup, name, type.returnType(), arguments);
        MethodHandle target = MethodHandles.constant(Object.class, value);
        return switch (name) {
            case "none" -> null;
            case "mutable" -> new MutableCallSite(target.asType(type));
            default -> new ConstantCallSite(target);
        };
    }

    public static Object same(Object value) { return value; }

    public static void main(String[] arguments) throws Exception {
        var methods = new ArrayList<>(List.of(Class.forName("Sites").getDeclaredMethods()));
        methods.sort(Comparator.comparing(java.lang.reflect.Method::getName));
        for (var method : methods) {
            System.out.println(method.getName());
            MethodHandle handle = MethodHandles.lookup().unreflect(method);
            for (int i = 0; i < 2; i++)
                show(() -> {
                    Object result = handle.invoke();
                    return result instanceof java.util.function.Supplier<?> supplier ? supplier.get() : result;
                });
        }
    }
}
