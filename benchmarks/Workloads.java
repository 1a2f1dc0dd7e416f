import com.google.gson.Gson;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.regex.*;
import java.util.stream.*;

/** Prints a JSON object: each workload's best time in milliseconds, and a checksum of all results. */
public class Workloads {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    interface Shape {
        double area();
    }

    record Circle(double radius) implements Shape {
        public double area() {
            return Math.PI * radius() * radius();
        }
    }

    record Rectangle(double width, double height) implements Shape {
        public double area() {
            return width() * height();
        }
    }

    static long calls() {
        Shape[] shapes = new Shape[1000];
        Arrays.setAll(shapes, i -> i % 3 == 0 ? new Circle(i) : new Rectangle(i, 2));
        double total = 0;
        for (int round = 0; round < 500; round++) for (Shape shape : shapes) total += shape.area();
        return fib(29) + (long) total;
    }

    static long loops() {
        boolean[] composite = new boolean[1_000_000];
        long sum = 0;
        for (int i = 2; i < composite.length; i++) {
            if (composite[i]) continue;
            sum += i;
            for (int j = 2 * i; j < composite.length; j += i) composite[j] = true;
        }
        int size = 100;
        double[][] a = new double[size][size], product = new double[size][size];
        for (int i = 0; i < size * size; i++) a[i / size][i % size] = i % 7 - 2.5;
        for (int i = 0; i < size; i++)
            for (int j = 0; j < size; j++) for (int k = 0; k < size; k++) product[i][j] += a[i][k] * a[k][j];
        return sum + (long) product[3][5];
    }

    static final class Tree {
        final Tree left, right;

        Tree(int depth) {
            left = depth == 0 ? null : new Tree(depth - 1);
            right = depth == 0 ? null : new Tree(depth - 1);
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    static long allocation() {
        long total = 0;
        for (int i = 0; i < 100; i++) total += new Tree(12).size();
        return total;
    }

    static long maps() {
        long total = 0;
        for (Map<Integer, Integer> map :
                List.<Map<Integer, Integer>>of(new HashMap<>(), new TreeMap<>(), new ConcurrentHashMap<>())) {
            for (int i = 0; i < 40_000; i++) map.merge(i * 7919 % 10_007, i, Integer::sum);
            for (var entry : map.entrySet()) total += map.get(entry.getKey());
        }
        return total;
    }

    static long sorting() {
        Random random = new Random(1);
        List<String> words = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) words.add(Integer.toString(random.nextInt(), 36));
        words.sort(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()));
        int[] numbers = random.ints(50_000).toArray();
        Arrays.sort(numbers);
        return words.get(5000).hashCode() + numbers[777];
    }

    static long strings() {
        long total = 0;
        for (int i = 0; i < 10_000; i++) {
            String line = new StringBuilder("item ").append(i).append(", price ").append(i * 37L).toString();
            for (String part : line.split(",")) total += (part.trim().toUpperCase(Locale.ROOT) + i).hashCode();
            total += line.replace("price", "cost").indexOf("cost");
        }
        return total;
    }

    static long streams() {
        return IntStream.range(0, 60_000).boxed().filter(n -> n % 3 != 0).map(n -> n * 2)
                .collect(Collectors.groupingBy(n -> n % 100, Collectors.summingLong(n -> n)))
                .values().stream().sorted().skip(10).mapToLong(n -> n).sum();
    }

    static long regex() {
        String text = "Write to ann.lee@example.org or call 555-0100 before 2031-05-17. ".repeat(500);
        long total = 0;
        for (String pattern : List.of("[\\w.]+@\\w+\\.[a-z]{2,}", "(\\d{4})-(\\d\\d)-(\\d\\d)", "\\b(call|write)\\b"))
            for (Matcher matcher = Pattern.compile(pattern).matcher(text); matcher.find(); )
                total += matcher.group().length();
        return total;
    }

    static class Order {
        int id;
        String customer;
        List<String> items = List.of("tea", "milk", "bread");
        Map<String, Long> totals = Map.of("net", 1200L);
    }

    static final Gson GSON = new Gson();

    static long json() {
        Order[] orders = new Order[1000];
        for (int i = 0; i < orders.length; i++) {
            orders[i] = new Order();
            orders[i].id = i;
            orders[i].customer = "customer " + i;
        }
        String text = GSON.toJson(orders);
        return text.length() + GSON.fromJson(text, Order[].class)[999].id;
    }

    static long exceptions() {
        long total = 0;
        for (int i = 0; i < 20_000; i++) {
            try {
                total += Integer.parseInt(i % 2 == 0 ? "12x" : "12");
            } catch (NumberFormatException e) {
                total += e.getMessage().length();
            }
        }
        return total;
    }

    public static void main(String[] args) {
        Map<String, LongSupplier> workloads = new LinkedHashMap<>();
        workloads.put("calls", Workloads::calls);
        workloads.put("loops", Workloads::loops);
        workloads.put("allocation", Workloads::allocation);
        workloads.put("maps", Workloads::maps);
        workloads.put("sorting", Workloads::sorting);
        workloads.put("strings", Workloads::strings);
        workloads.put("streams", Workloads::streams);
        workloads.put("regex", Workloads::regex);
        workloads.put("JSON", Workloads::json);
        workloads.put("exceptions", Workloads::exceptions);
        if (args.length > 0) workloads.keySet().retainAll(List.of(args));
        int checksum = 0;
        StringBuilder out = new StringBuilder("{");
        for (var workload : workloads.entrySet()) {
            long best = Long.MAX_VALUE;
            for (int round = 0; round < 5; round++) {
                long start = System.nanoTime();
                checksum = 31 * checksum + Long.hashCode(workload.getValue().getAsLong());
                best = Math.min(best, System.nanoTime() - start);
            }
            out.append('"').append(workload.getKey()).append("\": ").append(best / 1e6).append(", ");
        }
        System.out.println(out + "\"checksum\": " + checksum + "}");
    }
}
