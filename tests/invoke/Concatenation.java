public class Concatenation extends Show {
    record Noisy(String text) {
        public String toString() {
            System.out.println("toString of " + text);
            if ("fail".equals(text))
                throw new IllegalStateException(text);
            return text;
        }
    }
    record Chain(Chain next) {
        public String toString() { return "(" + next + ")"; }
    }

    /** Equality also tells whether the string has the coder that its contents call for. */
    static void units(String text) {
        show(() -> new Object[] {text.chars().toArray(), text.equals(new String(text.toCharArray()))});
    }

    public static void main(String[] arguments) {
        for (long j : new long[] {0, -1, 9, 10, 255, 256, 0xD800, Integer.MIN_VALUE, Long.MIN_VALUE, Long.MAX_VALUE}) {
            show(() -> j + " " + (int) j + " " + (short) j + " " + (byte) j + " " + (j > 0));
            units("<" + (char) j + j);
        }
        for (double d : new double[] {0, -0.0, .1, 1e7, 1e-4, Double.NaN, -1 / 0.0, Double.MIN_VALUE})
            show(() -> d + "|" + (float) d + 1L + d);
        String none = null, empty = "", latin = "\u00e9", wide = "\u20ac\ud83d\ude00";
        Object nothing = null;
        Integer boxed = 5;
        for (String a : new String[] {none, empty, latin, wide}) {
            units(a + latin);
            units(a + "\u0001" + a + "\u0002\0" + boxed);
            units("\u4e16" + a + nothing + '\u00ff');
            show(() -> (a + empty) == a);
        }
        show(() -> new Noisy("a") + "," + new Noisy(null) + new Noisy("b"));
        show(() -> "" + new Noisy("fail") + new Noisy("never"));
        Chain chain = null;
        for (int i = 0; i < 300; i++)
            chain = new Chain(chain);
        System.out.println(chain.toString().length());
        String grown = "";
        for (int i = 0; i < 500; i++)
            grown += i % 7 == 0 ? i : (char) ('a' + i % 26);
        System.out.println(grown.hashCode());
    }
}
