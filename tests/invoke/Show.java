import java.util.Arrays;

/** Prints a result, or the exception and its causes. */
public class Show {
    interface Attempt { Object run() throws Throwable; }
    interface Action { void run() throws Throwable; }

    static void show(Attempt attempt) {
        try {
            System.out.println(Arrays.deepToString(new Object[] {attempt.run()}));
        } catch (Throwable thrown) {
            StringBuilder line = new StringBuilder("! ").append(thrown);
            for (Throwable cause = thrown.getCause(); cause != null; cause = cause.getCause())
                line.append(" <- ").append(cause.getClass().getName());
            System.out.println(line.toString().replaceAll("(@|/0x)[0-9a-f]+", ""));
        }
    }

    static void act(Action action) {
        show(() -> { action.run(); return "done"; });
    }
}
