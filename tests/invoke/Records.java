import java.util.List;

public class Records extends Show {
    record Empty() {}
    record Every(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text) {}
    record Pair<A, B>(A first, B second) {}

    static Every every(double d, String text) { return new Every(true, (byte) -1, 'c', (short) 2, 3, 4, 5, d, text); }

    public static void main(String[] arguments) {
        List<Object> values = List.of(new Empty(), every(0, "a"), every(-0.0, "a"), every(Double.NaN, null),
                every(Double.NaN, null), new Pair<>(1, new Pair<>(null, List.of("x"))));
        for (Object value : values)
            show(() -> new Object[] {value, value.hashCode(), values.stream().map(value::equals).toList(), value.equals(null)});
    }
}
