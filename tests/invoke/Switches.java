public class Switches extends Show {
    sealed interface Shape {}
    enum Colour implements Shape { RED, GREEN, BLUE {} }
    record Circle(double radius) implements Shape {}
    record Group(Shape left, Shape right) implements Shape {}

    static String describe(Object value) {
        return switch (value) {
            case null -> "nothing";
            case Integer i when i > 9 -> "large";
            case Integer i -> "small";
            case Colour c when c == Colour.RED -> "red";
            case Group(Circle(double r), Shape other) when r > 1 -> "big circle and " + describe(other);
            case Shape shape -> switch (shape) {
                case Colour.GREEN -> "green";
                case Colour c -> "colour";
                case Circle c -> "circle";
                case Group g -> "group";
            };
            case int[] array -> "ints";
            case String text -> switch (text) {
                case "a", "b" -> "early";
                case String other when other.isEmpty() -> "empty";
                default -> "text";
            };
            default -> throw new IllegalArgumentException(value.toString());
        };
    }

    static int rank(Colour colour) {
        return switch (colour) {
            case RED -> 1;
            case Colour c when c.ordinal() == 2 -> 2;
            case Colour c -> 3;
        };
    }

    public static void main(String[] arguments) {
        for (Object value : new Object[] {null, 1, 10, Colour.RED, Colour.GREEN, Colour.BLUE, new Circle(1), "a", "", "z",
                new Group(new Circle(2), Colour.GREEN), new Group(null, null), new int[0], 2L})
            show(() -> describe(value));
        for (Colour colour : new Colour[] {Colour.RED, Colour.GREEN, Colour.BLUE, null})
            show(() -> colour == null ? describe(colour) : rank(colour));
    }
}
