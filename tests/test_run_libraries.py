"""Programs that use real libraries print what they print on HotSpot."""

import os
import subprocess

import pytest

from support import jdks
from support.running import OLDEST, _cached, assert_same_output, on_hotspot, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)

JACKSON = """
import com.fasterxml.jackson.annotation.*;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.*;
import java.math.BigDecimal;
import java.util.*;
public class Jackson {
    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
    @JsonSubTypes({@JsonSubTypes.Type(Circle.class), @JsonSubTypes.Type(Square.class)})
    interface Shape { }
    record Circle(double radius) implements Shape { }
    record Square(@JsonProperty("s") int side) implements Shape { }
    @JsonPropertyOrder(alphabetic = true)
    static class Drawing {
        public List<Shape> shapes = List.of(new Circle(1e-7), new Square(2));
        public Map<Thread.State, BigDecimal> prices = Map.of(Thread.State.NEW, new BigDecimal("1.50"));
        @JsonFormat(shape = JsonFormat.Shape.STRING) public Date made = new Date(1234567890123L);
        public byte[] title = "né".getBytes();
    }
    public static void main(String[] args) throws Exception {
        ObjectMapper mapper = new ObjectMapper().enable(SerializationFeature.INDENT_OUTPUT);
        byte[] json = mapper.writeValueAsBytes(List.of(new Drawing()));
        Drawing back = mapper.readValue(json, new TypeReference<List<Drawing>>() { }).get(0);
        System.out.println(new String(json) + back.shapes + back.prices + back.made.getTime());
        System.out.println(mapper.readTree(json).at("/0/shapes/1"));
        try { mapper.readValue("{\\"radio\\": 1}", Drawing.class); }
        catch (JsonMappingException e) { System.out.println(e.getOriginalMessage()); }
    }
}"""

GSON = """
import com.google.gson.*;
import com.google.gson.annotations.SerializedName;
import com.google.gson.reflect.TypeToken;
import java.util.*;
public class Json {
    enum Size { @SerializedName("s") SMALL, LARGE }
    record Line(String item, Size size, long[] counts) { }
    static class Order {
        private final int id;
        transient String secret = "kept";
        List<Line> lines = List.of(new Line("tea <é>", Size.SMALL, new long[] {1, Long.MIN_VALUE}));
        Order(int id) { this.id = id; }
    }
    public static void main(String[] args) {
        Gson gson = new GsonBuilder().setPrettyPrinting().serializeNulls().create();
        String json = gson.toJson(Map.of("first", new Order(7)));
        Map<String, Order> back = gson.fromJson(json, new TypeToken<Map<String, Order>>() { });
        System.out.println(json + gson.toJson(back).equals(json) + back.get("first").secret);
        try { gson.fromJson("{id: [}", Order.class); } catch (JsonParseException e) { System.out.println(e); }
    }
}"""

GUAVA = """
import com.google.common.base.*;
import com.google.common.cache.*;
import com.google.common.collect.*;
import com.google.common.hash.Hashing;
import java.util.concurrent.TimeUnit;
public class Guava {
    static long now;
    public static void main(String[] args) throws Exception {
        var words = Splitter.on(' ').splitToList("the quick brown fox jumps over the lazy dog");
        System.out.println(Multimaps.index(words, String::length) + " " + TreeMultiset.create(words));
        System.out.println(Sets.cartesianProduct(ImmutableSet.of(1, 2), ImmutableSortedSet.copyOf(words)));
        RangeSet<Integer> ranges = TreeRangeSet.create(ImmutableList.of(Range.closed(1, 10)));
        ranges.remove(Range.open(3, 5));
        System.out.println(ranges.complement() + " " + ImmutableBiMap.of(1, "a").inverse());
        for (var hash : ImmutableList.of(Hashing.sha256(), Hashing.murmur3_128(), Hashing.crc32c()))
            System.out.println(hash.hashUnencodedChars(words.toString()));
        LoadingCache<String, Integer> cache = CacheBuilder.newBuilder().maximumSize(4).recordStats()
            .expireAfterWrite(5, TimeUnit.NANOSECONDS)
            .ticker(new Ticker() { public long read() { return now; } })
            .removalListener(gone -> System.out.println(gone + " " + gone.getCause()))
            .build(CacheLoader.from(String::length));
        for (String word : Iterables.concat(words, Lists.reverse(words))) now += cache.get(word) / 3;
        System.out.println(cache.stats().hitRate() + " " + cache.stats().evictionCount());
        Cache<String, Object> weak = CacheBuilder.newBuilder().weakValues().build();
        weak.put("held", words);
        weak.put("dropped", new Object());
        System.gc();
        System.out.println(weak.getIfPresent("held") + " " + weak.getIfPresent("dropped"));
    }
}"""

YAML = r'''
import java.util.*;
import org.yaml.snakeyaml.Yaml;
public class Settings {
    public String name;
    public List<Integer> ports;
    public static void main(String[] args) {
        Yaml yaml = new Yaml();
        Object tree = yaml.load("""
            base: &base {when: 2001-12-14T21:59:43.10-05:00, big: 123456789012345678901, ratio: .5e3}
            copy: {<<: *base, bytes: !!binary AQID, flags: [yes, ~, 0x1F]}
            text: >
              folded
              lines
            """);
        System.out.println(yaml.dump(tree));
        System.out.println(yaml.dumpAsMap(yaml.loadAs("{name: web, ports: [80, 443]}", Settings.class)));
        try { yaml.load("a: [1\nb: 2"); } catch (RuntimeException e) { System.out.println(e); }
    }
}'''

RHINO = r'''
import org.mozilla.javascript.*;
public class Scripts {
    public static void main(String[] args) {
        for (int level : new int[] {-1, 9}) { // Interpreted, then compiled to classes.
            try (Context context = Context.enter()) {
                context.setOptimizationLevel(level);
                context.setLanguageVersion(Context.VERSION_ES6);
                System.out.println(context.evaluateString(context.initStandardObjects(), """
                    function* fib() { let a = 0, b = 1; for (;;) { yield a; [a, b] = [b, a + b]; } }
                    var out = [], list = new java.util.ArrayList();
                    for (let n of fib()) { if (n > 99) break; list.add(String(n)); }
                    list.sort(new java.util.Comparator({compare: (a, b) => b.length - a.length}));
                    try { null.x; } catch (e) { out.push(e.message, e.lineNumber); }
                    out.push(String(list), 'a-b'.replace(/(.)-(.)/, '$2$1'), Math.sqrt(2), new Date(0));
                    JSON.stringify(out)""", "script", 1, null));
            }
        }
    }
}'''

H2 = r'''
import java.sql.*;
public class Database {
    public static void main(String[] args) throws Exception {
        try (Connection db = DriverManager.getConnection("jdbc:h2:mem:")) {
            Statement sql = db.createStatement();
            sql.execute("create table sale(id int primary key, shop varchar, price dec(9,2), sold date)");
            sql.execute("create index on sale(shop)");
            PreparedStatement insert = db.prepareStatement("insert into sale values(?1, ?2, ?1 * 1.25, ?3)");
            for (int i = 0; i < 200; i++) {
                insert.setInt(1, i);
                insert.setString(2, "shop" + i % 3);
                insert.setObject(3, java.time.LocalDate.ofEpochDay(19000 + i));
                insert.addBatch();
            }
            insert.executeBatch();
            db.setAutoCommit(false);
            System.out.println(sql.executeUpdate("delete from sale where id > 9"));
            db.rollback();
            ResultSet rows = sql.executeQuery("""
                select a.shop, sum(b.price), max(a.sold), rank() over (order by sum(b.price))
                from sale a join sale b on b.id = a.id + 1 group by a.shop order by 1""");
            while (rows.next())
                for (int i = 1; i <= 4; i++) System.out.println(rows.getObject(i));
            try { insert.execute(); } catch (SQLException e) { System.out.println(e); }
        }
    }
}'''

FUTURES = """
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;
public class Futures {
    public static void main(String[] args) throws Exception {
        ScheduledExecutorService pool = Executors.newScheduledThreadPool(4);
        List<Callable<Long>> sums = new ArrayList<>();
        for (int n : new int[] {10, 1000, 100000}) sums.add(() -> LongStream.range(0, n).parallel().sum());
        for (Future<Long> sum : pool.invokeAll(sums)) System.out.println(sum.get());
        System.out.println(CompletableFuture.supplyAsync(() -> 6, pool)
            .thenCombineAsync(CompletableFuture.supplyAsync(() -> 0), (a, b) -> a / b)
            .handle((value, error) -> error.getCause().toString()).join());
        System.out.println(pool.schedule(() -> "later", 20, TimeUnit.MILLISECONDS).get());
        Future<?> stuck = pool.submit(() -> new SynchronousQueue<>().take());
        try { stuck.get(20, TimeUnit.MILLISECONDS); } catch (TimeoutException e) { System.out.println(e); }
        System.out.println(stuck.cancel(true));
        pool.shutdown();
        System.out.println(pool.awaitTermination(30, TimeUnit.SECONDS));
    }
}"""

JUNIT = """
import java.util.*;
import java.util.zip.*;
import org.junit.runner.*;
public class Suite {
    public static void main(String[] args) throws Exception {
        List<Class<?>> classes = new ArrayList<>();
        try (ZipFile jar = new ZipFile(args[0])) {
            for (String file : jar.stream().map(ZipEntry::getName).sorted().toList())
                if (file.endsWith("Test.class"))
                    classes.add(Class.forName(file.replace(".class", "").replace('/', '.')));
        }
        classes.removeIf(c -> java.lang.reflect.Modifier.isAbstract(c.getModifiers()));
        Result result = new JUnitCore().run(classes.toArray(Class<?>[]::new));
        result.getFailures().forEach(failure -> System.out.println(failure.getTestHeader()));
        System.out.println(result.getIgnoreCount() + " ignored");
        System.out.println(result.getRunCount() - result.getFailureCount() + " passed");
    }
}"""

KOTLIN = """
import kotlin.properties.Delegates
import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
sealed interface Term
data class Number(val value: Int) : Term
data class Sum(val left: Term, val right: Term = Number(1)) : Term
fun Term.value(): Int = when (this) { is Number -> value; is Sum -> left.value() + right.value() }
val squares by lazy { sequence { var n = 0; while (true) yield(++n * n) } }
var watched by Delegates.observable(0) { property, old, new -> println("${property.name}: $old to $new") }
fun main() = runBlocking {
    val term = Sum(Sum(Number(2))).copy(right = Number(4))
    watched = term.value()
    println("$term ${squares.take(9).groupBy { it % 3 }} ${Regex("[a-z]+").findAll("a1bc").count()}")
    println(runCatching { "x".toInt() })
    println((1..4).map { async(Dispatchers.Default) { delay(5L * it); it * it } }.awaitAll())
    println(flowOf(1, 2, 3).buffer().map { it * 1.5 }.toList())
    println(withTimeoutOrNull(10) { awaitCancellation() })
}"""

SCALA = """
import scala.concurrent._, duration._, ExecutionContext.Implicits.global
import scala.util.Try
sealed trait Term
case class Number(value: BigInt) extends Term
case class Product(terms: Term*) extends Term
object Main extends App {
  def value(term: Term): BigInt = term match {
    case Number(n) => n
    case Product(terms @ _*) => terms.map(value).product
  }
  lazy val primes: LazyList[Int] =
    2 #:: LazyList.from(3).filter(n => primes.takeWhile(p => p * p <= n).forall(n % _ > 0))
  println(value(Product(primes.take(30).map(Number(_)): _*)))
  println((for (a <- 1 to 20; b <- a to 20 if a * b % 35 == 0) yield a -> b).groupMap(_._1)(_._2))
  println(f"${math.Pi}%.3f ${Try("x".toInt)} ${Product(Number(1)).##}")
  println(("text": AnyRef).asInstanceOf[{ def length(): Int }].length())
  println(Await.result(Future.traverse(List(1, 2, 3))(n => Future(n * n)), 30.seconds))
}"""


def chosen(corpus, *artifacts):
    return [next(jar for jar in corpus if jar.name.startswith(f"{artifact}-")) for artifact in artifacts]


@pytest.mark.parametrize(
    ("source", "artifacts"),
    [
        pytest.param(JACKSON, "jackson-annotations jackson-core jackson-databind", id="jackson"),
        pytest.param(GSON, "gson", id="gson"),
        pytest.param(GUAVA, "guava failureaccess", id="guava"),
        pytest.param(YAML, "snakeyaml", id="snakeyaml"),
        pytest.param(H2, "h2", id="h2"),
        pytest.param(FUTURES, "", id="futures"),
    ],
)
def test_a_library(jdk, corpus, source, artifacts):
    assert_same_output(jdk, source, classpath=chosen(corpus, *artifacts.split()))


def test_a_scripting_engine(jdk, fetch):
    assert_same_output(jdk, RHINO, classpath=fetch(["org.mozilla:rhino:1.7.15"]))


def test_junit_runs_a_published_test_jar(jdk, fetch):
    library = "commons-cli:commons-cli:1.5.0"
    jars = fetch([f"{library}:jar:tests", library, "junit:junit:4.13.2", "org.hamcrest:hamcrest-core:1.3"])
    lines = assert_same_output(jdk, JUNIT, classpath=jars, arguments=[str(jars[0])])
    assert int(lines[-1].removesuffix(" passed")) > 300


def assert_same_when_compiled(jdk, file, source, main, *, compiler, jars, libraries):
    """`compiler` is its main class and options. It runs once, on HotSpot."""

    def make(work):
        (work / file).write_text(source)
        (work / "result").mkdir()
        command = [jdks.find(OLDEST).java, "-XX:TieredStopAtLevel=1", "-cp", joined(jars + libraries)]
        command += [*compiler, "-nowarn", "-classpath", joined(libraries), "-d", "result", file]
        subprocess.run(command, cwd=work, check=True)

    path = [_cached("programs", (source, compiler, [jar.name for jar in jars]), make), *libraries]
    expected = on_hotspot(jdk, path, main)
    assert expected
    assert on_ours(jdk, path, main) == expected


def joined(jars):
    return os.pathsep.join(map(str, jars))


def test_a_kotlin_program(jdk, corpus, fetch):
    parts = ("compiler-embeddable", "daemon-embeddable", "script-runtime")
    jars = fetch(
        ["org.jetbrains:annotations:13.0", *(f"org.jetbrains.kotlin:kotlin-{p}:2.2.21" for p in parts)]
    )
    assert_same_when_compiled(
        jdk,
        "Main.kt",
        KOTLIN,
        "MainKt",
        compiler=["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect"],
        jars=jars + chosen(corpus, "kotlin-reflect"),
        libraries=chosen(corpus, "kotlin-stdlib", "kotlinx-coroutines"),
    )


def test_a_scala_program(jdk, corpus, fetch):
    assert_same_when_compiled(
        jdk,
        "Main.scala",
        SCALA,
        "Main",
        compiler=["scala.tools.nsc.Main"],
        jars=fetch(["org.scala-lang:scala-compiler:2.13.18"]) + chosen(corpus, "scala-reflect"),
        libraries=chosen(corpus, "scala-library"),
    )


def test_libraries_that_read_a_direct_buffers_address(jdk, corpus):
    source = """
    import com.google.protobuf.CodedOutputStream;
    import io.netty.buffer.*;
    public class Direct {
        public static void main(String[] args) throws Exception {
            ByteBuf pooled = PooledByteBufAllocator.DEFAULT.directBuffer(16).writeLong(42).writeShort(7);
            System.out.println(pooled.readLong() + " " + ByteBufUtil.hexDump(pooled));
            java.nio.ByteBuffer buffer = java.nio.ByteBuffer.allocateDirect(64);
            CodedOutputStream out = CodedOutputStream.newInstance(buffer);
            out.writeString(1, "h\\u00e9llo");
            out.flush();
            System.out.println(buffer.flip().getLong());
        }
    }"""
    assert_same_output(jdk, source, classpath=chosen(corpus, "netty-buffer", "netty-common", "protobuf-java"))
