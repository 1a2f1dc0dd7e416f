"""Programs turned into DEX by D8 and by dx print what their class files print on HotSpot."""

import contextlib
import io
import os
from pathlib import Path

import pytest

from classloader import android
from support import java_generator as generator
from support.dex import d8
from support.dx import WITHOUT_NESTS, dx
from support.running import compiled, main_class, on_hotspot

pytestmark = pytest.mark.jdks(25)

GSON = """
import com.google.gson.*;
import com.google.gson.annotations.*;
import com.google.gson.reflect.TypeToken;
import java.util.*;
public class Json {
    enum Size { @SerializedName(value = "s", alternate = {"small"}) SMALL, LARGE }
    static class Line { long[] counts = {1, Long.MIN_VALUE}; String item = "<é>"; Size size = Size.SMALL; }
    static class Order { // DEX sorts fields by name.
        private int id = 7;
        List<Line> lines = Arrays.asList(new Line(), null);
        @Since(2.5) float ratio = .1f;
        transient String secret = "kept";
    }
    public static void main(String[] args) {
        Gson gson = new GsonBuilder().setPrettyPrinting().serializeNulls().create();
        String json = gson.toJson(Collections.singletonMap("first", new Order()));
        Map<String, Order> back = gson.fromJson(json, new TypeToken<Map<String, Order>>() { });
        System.out.println(json + gson.toJson(back).equals(json) + back.get("first").secret);
        System.out.println(new GsonBuilder().setVersion(2).create().toJson(back));
        System.out.println(gson.fromJson("small", Size.class) + " " + JsonParser.parseString("[1e3,{a:b}]"));
        try { gson.fromJson("{id: [}", Order.class); } catch (JsonParseException e) { System.out.println(e); }
    }
}"""

LANG = """
import java.util.*;
import org.apache.commons.lang3.*;
import org.apache.commons.lang3.builder.*;
import org.apache.commons.lang3.math.*;
import org.apache.commons.lang3.reflect.*;
import org.apache.commons.lang3.time.*;
public class Lang {
    double[] amounts = {1.5, -0.0};
    Map<String, ? extends List<int[]>> table;
    static void show(Object... values) { System.out.println(Arrays.deepToString(values)); }
    public static void main(String[] args) throws Exception {
        show(StringUtils.abbreviateMiddle("the quick fox", "..", 9), StringUtils.stripAccents("éclair"));
        show(StringUtils.splitByCharacterTypeCamelCase("toHTML5Page"), StringEscapeUtils.escapeHtml4("<é>"));
        for (String text : "0x1F 1e400 12345678901234567890 1.5f".split(" "))
            show(NumberUtils.createNumber(text));
        show(Fraction.getFraction(0.3125).pow(-3), ArrayUtils.removeAll(new long[] {1, 2, 3, 4}, 0, 2));
        show(DurationFormatUtils.formatDurationWords(123456789L, true, true));
        show(FastDateFormat.getInstance("yyyy-MM-dd HH:mm", TimeZone.getTimeZone("UTC"), Locale.ROOT)
            .format(1L << 40));
        show(ToStringBuilder.reflectionToString(new Lang(), ToStringStyle.JSON_STYLE));
        show(HashCodeBuilder.reflectionHashCode(new Lang()));
        show(EqualsBuilder.reflectionEquals(new Lang(), new Lang()));
        show(TypeUtils.toString(Lang.class.getDeclaredField("table").getGenericType()));
        show(MethodUtils.invokeStaticMethod(NumberUtils.class, "max", 1, 5, 3), Range.of(1, 5).fit(9));
        show(SerializationUtils.clone(org.apache.commons.lang3.tuple.Pair.of("a", 1)));
        try { Validate.inclusiveBetween(1, 2, 3); } catch (IllegalArgumentException e) { show(e); }
    }
}"""

REFLECTION = """
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
public class Mirrors<T extends Comparable<T>> {
    @Retention(RetentionPolicy.RUNTIME) @interface Note {
        byte b() default -1; char c() default 'é'; short s() default -300; int i() default 1 << 20;
        long j() default -1L << 40; float f() default 1.5f; double d() default -2.5; boolean z() default true;
        String text() default "x"; Class<?>[] types() default {int.class, void.class, String[].class};
        ElementType where() default ElementType.FIELD;
        Retention inner() default @Retention(RetentionPolicy.CLASS);
    }
    @interface Unseen { }
    static final long BIG = Long.MIN_VALUE;
    static final String TEXT = "constant";
    static final char LETTER = '\\uffff';
    static double zero, half = .5;
    protected static final class Member { }
    static Object anonymous = new Object() { };
    @Note(i = 2, types = {}) @Unseen List<? super T> field;
    @Note(text = "m")
    synchronized <E extends Exception> Object run(@Note(z = false) final int first, T second)
            throws E, java.io.IOException {
        class Local { }
        show(Thread.holdsLock(this), new Throwable().getStackTrace()[0].getLineNumber());
        return new Local();
    }
    static void show(Object... values) { System.out.println(Arrays.deepToString(values)); }
    static void note(Annotation[] notes) throws Exception {
        show(notes.length);
        for (String name : "b c s i j f d z text types where inner".split(" "))
            show(name, Note.class.getMethod(name).invoke(notes[0]));
    }
    public static void main(String[] args) throws Exception {
        Method run = Mirrors.class.getDeclaredMethod("run", int.class, Comparable.class);
        Field field = Mirrors.class.getDeclaredField("field");
        show(run.toGenericString(), run.getExceptionTypes(), field.toGenericString());
        note(run.getAnnotations());
        note(run.getParameterAnnotations()[0]);
        note(field.getAnnotations());
        for (String name : "BIG TEXT LETTER zero half".split(" "))
            show(Mirrors.class.getDeclaredField(name).get(null));
        for (Object object : new Object[] {new Mirrors<String>().run(1, ""), anonymous, new Member()}) {
            Class<?> c = object.getClass();
            show(c.getSimpleName(), c.getModifiers(), c.getDeclaringClass(), c.getEnclosingClass(),
                c.getEnclosingMethod(), c.isAnonymousClass(), c.isLocalClass(), c.isMemberClass());
        }
        show(Mirrors.class.toGenericString(), Arrays.stream(Mirrors.class.getDeclaredClasses())
            .map(Class::getName).sorted().toArray());
    }
}"""


DEXERS = {
    "d8": lambda path: d8(path, 21, release=True),
    "d8 for API 28": lambda path: d8(path, 28),
    "d8 without desugaring": lambda path: d8(path, 28, desugar=False),
    "dx": dx,
}


def compare(jdk, path, main, dexer, **options):
    expected = on_hotspot(jdk, path, main).splitlines()
    assert expected
    with android.VM(java_home=jdk.home, **options) as vm, contextlib.redirect_stdout(io.StringIO()) as out:
        android.PathClassLoader(DEXERS[dexer](path), vm.boot).loadClass(main)._run_main([])
    assert out.getvalue().splitlines() == expected


@pytest.mark.parametrize(
    ("source", "library"), [(GSON, "gson"), (LANG, "commons-lang3")], ids=["gson", "lang3"]
)
@pytest.mark.parametrize("dexer", ["d8", "d8 without desugaring"])
def test_a_library(jdk, corpus, source, library, dexer):
    jar = next(jar for jar in corpus if jar.name.startswith(f"{library}-"))
    compare(jdk, [compiled(source, classpath=(jar,), options=WITHOUT_NESTS), jar], main_class(source), dexer)


@pytest.mark.parametrize("dexer", ["d8", "dx"])
def test_reflection_sees_what_the_class_file_had(jdk, dexer):
    compare(jdk, [compiled(REFLECTION, options=WITHOUT_NESTS)], "Mirrors", dexer)


@pytest.mark.parametrize("dexer", ["d8", "d8 for API 28", "dx"])
def test_arithmetic_control_flow_and_exceptions(jdk, dexer):
    source = generator.program([generator.computation(seed) for seed in range(20)])
    # DEX code makes a nested array by reflection, which puts the JDK's frames on top.
    own = "java.util.Arrays.stream(e.getStackTrace()).filter(f -> f.getModuleName() == null).findFirst()"
    source = source.replace("e.getStackTrace()[0]", f"{own}.get()")
    compare(jdk, [compiled(source, options=WITHOUT_NESTS)], main_class(source), dexer)


def test_initialization_order(jdk):
    source = generator.program([generator.initialization(seed) for seed in [*range(80), 521]])
    compare(jdk, [compiled(source, options=WITHOUT_NESTS)], main_class(source), "d8 for API 28")


def test_stack_shuffles_wide_locals_and_subroutines(jdk, tmp_path):
    (tmp_path / "Main.class").write_bytes(bytes(generator.shuffles(range(300))))
    compare(jdk, [tmp_path], "Main", "d8")


@pytest.mark.parametrize(
    ("name", "collect_every"), [("Lambdas", 97), ("MethodHandling", 0), ("VariableHandling", 0)]
)
def test_call_sites_and_handles(jdk, name, collect_every):
    """Not desugared: D8 rewrites lambdas and private methods so that HotSpot too prints something else."""
    sources = [(Path(__file__).with_name("invoke") / f"{file}.java").read_text() for file in (name, "Show")]
    compare(
        jdk,
        [compiled(*sources, options=WITHOUT_NESTS)],
        name,
        "d8 without desugaring",
        _collect_every=collect_every,
    )


def test_every_class_of_a_real_app_verifies(jdk, fetch):
    apps = sorted(Path(os.environ.get("DEX_SAMPLES") or pytest.skip("DEX_SAMPLES is not set")).glob("*.apk"))
    assert apps
    with android.VM(fetch(["org.robolectric:android-all:15-robolectric-13954326"]), java_home=jdk.home) as vm:
        for app in apps:
            loader = android.PathClassLoader(app, vm.boot)
            for name in (each.name for file in android.parse(app) for each in file.classes):
                loader.loadClass(name).link()
