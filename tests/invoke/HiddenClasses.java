import java.lang.invoke.*;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.function.*;

public class HiddenClasses extends Show {
    private static String secret() { return "secret"; }

    public static void main(String[] arguments) throws Throwable {
        byte[] bytes = HiddenClasses.class.getResourceAsStream("Template.class").readAllBytes();
        Lookup here = MethodHandles.lookup();
        for (Lookup hidden : new Lookup[] {here.defineHiddenClass(bytes, false),
                here.defineHiddenClassWithClassData(bytes, "data", true, Lookup.ClassOption.NESTMATE)}) {
            Class<?> type = hidden.lookupClass();
            show(() -> type.isHidden() + " " + (type.getNestHost() == HiddenClasses.class) + " " + type.getCanonicalName());
            show(() -> MethodHandles.classData(hidden, "_", String.class));
            show(() -> ((Supplier<?>) hidden.findConstructor(type, MethodType.methodType(void.class)).invoke()).get());
            show(() -> hidden.findStaticGetter(type, "count", int.class).invoke());
            show(() -> hidden.findStatic(HiddenClasses.class, "secret", MethodType.methodType(String.class)).invoke());
            show(() -> Class.forName(type.getName()));
        }
        Supplier<?> spun = (Supplier<?>) LambdaMetafactory.metafactory(here, "get", MethodType.methodType(Supplier.class),
                MethodType.methodType(Object.class), here.findStatic(HiddenClasses.class, "secret", MethodType.methodType(String.class)),
                MethodType.methodType(String.class)).getTarget().invoke();
        show(spun::get);
    }
}

class Template implements Supplier<String> {
    static int count = 10;
    static { System.out.println("initialized"); }

    public String get() {
        Function<String, Integer> length = String::length;
        return "count " + ++count + length.apply("abc");
    }
}
