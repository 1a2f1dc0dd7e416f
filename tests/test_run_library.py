"""The parts of the class library that lean on natives or on the JDK's data files give HotSpot's output."""

import math

import pytest

from support.running import assert_same_output, compiled, on_hotspot, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)


def program(body, imports=""):
    """`imports` are packages. In `body`, `show` prints its arguments on one line."""
    return (
        "".join(f"import {name}.*;" for name in ["java.io", "java.util", *imports.split()])
        + """
    public class Main {
        static void show(Object... values) { System.out.println(Arrays.deepToString(values)); }
        public static void main(String[] args) throws Exception { BODY }
    }""".replace("BODY", body)
    )


PROGRAMS = {
    "time": program(
        """
        Instant instant = Instant.parse("2021-03-28T00:30:00Z");
        for (String id : List.of("Europe/Berlin", "America/Sao_Paulo", "Asia/Kathmandu",
            "Australia/Lord_Howe")) {
            ZonedDateTime time = instant.atZone(ZoneId.of(id));
            show(time, time.plusHours(1), time.minusYears(60), TimeZone.getTimeZone(id).getOffset(0));
            show(time.format(DateTimeFormatter.ofLocalizedDateTime(FormatStyle.FULL).withLocale(Locale.US)));
        }
        show(ZoneId.getAvailableZoneIds().size(), java.time.chrono.JapaneseDate.of(2020, 1, 1));
        show(java.time.chrono.HijrahDate.from(LocalDate.of(2020, 1, 1)));
    """,
        "java.time java.time.format",
    ),
    "locales": program(
        """
        for (String tag : List.of("en-US", "de-DE", "ja-JP", "ar-EG")) {
            Locale locale = Locale.forLanguageTag(tag);
            show(locale.getDisplayName(locale), NumberFormat.getCurrencyInstance(locale)
                .format(-1234567.891));
            DateFormat format = DateFormat.getDateInstance(DateFormat.FULL, locale);
            format.setTimeZone(TimeZone.getTimeZone("UTC"));
            show(format.format(new Date(1_000_000_000_000L)));
        }
        show("title".toUpperCase(Locale.forLanguageTag("tr")), Collator.getInstance(Locale.GERMAN)
            .compare("ä", "b"));
        show(Normalizer.normalize("ﬁÅ", Normalizer.Form.NFKD).chars().toArray(), Character.getName(0x1F600));
        BreakIterator words = BreakIterator.getWordInstance(Locale.US);
        words.setText("It's two words.");
        show(words.next(), words.next(), words.next());
    """,
        "java.text",
    ),
    "charsets": program("""
        String names = "UTF-8 UTF-16 UTF-32LE ISO-8859-15 windows-1251 Shift_JIS GB18030 EUC-KR IBM037";
        for (String name : names.split(" ")) {
            byte[] bytes = "aé€я語😀\\ud800".getBytes(name);
            show(name, bytes, new String(bytes, name), new String(new byte[] {-1, -128, 65}, name));
        }
    """),
    "cryptography": program(
        """
        byte[] data = "The quick brown fox".repeat(20).getBytes();
        for (String name : List.of("MD5", "SHA-1", "SHA-256", "SHA-512", "SHA3-256"))
            show(HexFormat.of().formatHex(MessageDigest.getInstance(name).digest(data)));
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(data, "HmacSHA256"));
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(data, 0, 32, "AES"),
            new GCMParameterSpec(128, data, 0, 12));
        show(mac.doFinal(data), Base64.getEncoder().encodeToString(cipher.doFinal(data)));
        for (var random : List.of(new SecureRandom(), SecureRandom.getInstanceStrong(),
            SecureRandom.getInstance("DRBG")))
            show(random.getAlgorithm(), random.nextLong() != random.nextLong(), random.generateSeed(300)
                .length);
    """,
        "java.security javax.crypto javax.crypto.spec",
    ),
    "zip": program(
        """
        byte[] data = new Random(1).ints(3000, 0, 50).boxed().toList().toString().getBytes();
        for (Checksum sum : List.of(new CRC32(), new Adler32(), new CRC32C())) {
            sum.update(200);
            sum.update(data, 3, 1000);
            sum.update(ByteBuffer.allocateDirect(100).put(data, 0, 100).position(7));
            sum.update(data, 0, 0);
            show(sum.getValue());
        }
        for (int kinds = 0; kinds < 4; kinds++) {
            var plain = (kinds & 1) == 0 ? ByteBuffer.allocate(20000) : ByteBuffer.allocateDirect(20000);
            var packed = (kinds & 2) == 0 ? ByteBuffer.allocate(20000) : ByteBuffer.allocateDirect(20000);
            Deflater deflater = new Deflater(kinds);
            deflater.setDictionary(plain.put(data).flip().slice(0, 100));
            deflater.setInput(plain.limit(5000));
            deflater.deflate(packed, Deflater.SYNC_FLUSH);
            deflater.setLevel(9);
            deflater.setStrategy(Deflater.FILTERED);
            deflater.setInput(plain.limit(data.length));
            deflater.finish();
            while (!deflater.finished()) deflater.deflate(packed);
            show(deflater.getBytesRead(), deflater.getAdler(),
                deflater.getBytesWritten() == packed.position());
            deflater.end();

            Inflater inflater = new Inflater();
            inflater.setInput(packed.flip());
            show(inflater.inflate(plain.clear()), inflater.needsDictionary(), inflater.getAdler());
            try { inflater.setDictionary(data, 1, 100); } catch (IllegalArgumentException e) { show(e); }
            inflater.setDictionary(data, 0, 100);
            show(inflater.inflate(plain), inflater.finished(), plain.flip().equals(ByteBuffer.wrap(data)));
            inflater.reset();
            inflater.setInput(data);
            try { inflater.inflate(plain.clear()); } catch (DataFormatException e) { show(e,
                inflater.getBytesRead()); }
            inflater.end();
            try { inflater.getAdler(); } catch (RuntimeException e) { show(e); }
        }
        try { new Deflater(77); } catch (IllegalArgumentException e) { show(e); }
        var sink = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(sink)) { out.write(data); }
        show(Arrays.equals(data, new GZIPInputStream(new ByteArrayInputStream(sink.toByteArray()))
            .readAllBytes()));
    """,
        "java.nio java.util.zip",
    ),
    "zip in one long call": program(
        """
        byte[] data = new byte[300_000], packed = new byte[400_000], back = new byte[data.length + 1];
        for (int i = 0, x = 1; i < data.length; i++) data[i] = (byte) ((x = x * 69069 + 1) >>> 27);
        for (int level : new int[] {0, 1, 6}) {
            Deflater deflater = new Deflater(level);
            deflater.setInput(data, 0, 1 << 17);
            int length = deflater.deflate(packed, 0, packed.length, Deflater.SYNC_FLUSH);
            deflater.setInput(data, 1 << 17, data.length - (1 << 17));
            deflater.finish();
            length += deflater.deflate(packed, length, packed.length - length);
            show(deflater.finished(), length, Arrays.hashCode(Arrays.copyOf(packed, length)));
            Inflater inflater = new Inflater();
            inflater.setInput(packed, 0, length + 5);
            show(inflater.inflate(back, 0, 1 << 16), inflater.getBytesRead());
            show(inflater.inflate(back, 1 << 16, back.length - (1 << 16)), inflater.getRemaining());
            show(inflater.finished(), Arrays.mismatch(data, back));
        }
    """,
        "java.util.zip",
    ),
    "formatting": program(
        """
        show(String.format(Locale.US, "%,d %08.3f %e %a %-6s| %x %b %c", 1234567, Math.PI, 1e-300, 0.1,
            "é", -1L, null, 955));
        show(0.1 + 0.2, 1e23, Double.MIN_VALUE, 1.1f * 3, Double.parseDouble("0x1.8p-3"),
            Float.parseFloat("1e-46"));
        show(new DecimalFormat("#,##0.00;(#)", DecimalFormatSymbols.getInstance(Locale.US))
            .format(-12345.675));
        show(new MessageFormat("{0,choice,0#none|1<{0} files} in {1}", Locale.US)
            .format(new Object[] {3000, "x"}));
        Scanner scanner = new Scanner("12 3.5 word").useLocale(Locale.US);
        show(scanner.nextInt(), scanner.nextDouble(), scanner.next());
    """,
        "java.text",
    ),
    "regex": program(
        r"""
        Matcher matcher = Pattern.compile("(?<word>\\p{L}+)\\s+\\k<word>(?!\\d)", Pattern.CASE_INSENSITIVE)
            .matcher("a été éTé b B1");
        while (matcher.find()) show(matcher.start(), matcher.group("word"));
        show("a1b22c".split("\\d+"), "αβ😀x".replaceAll("\\p{IsGreek}|\\X$", "<$0>"));
        try { Pattern.compile("(a"); } catch (PatternSyntaxException e) { show(e); }
    """,
        "java.util.regex",
    ),
    "big numbers": program(
        """
        BigInteger big = BigInteger.valueOf(3).pow(3000), prime = BigInteger.TWO.pow(127).nextProbablePrime();
        show(big.multiply(big).mod(prime), big.modPow(prime, prime.pow(3)), big.sqrt().toString(36),
            big.doubleValue());
        show(BigDecimal.valueOf(2).sqrt(new MathContext(60)), new BigDecimal(0.1), new BigDecimal("1E+3")
            .toPlainString());
        try { BigDecimal.ONE.divide(new BigDecimal(3)); } catch (ArithmeticException e) { show(e); }
    """,
        "java.math",
    ),
    "logging": program(
        """
        Logger logger = Logger.getLogger("a.b");
        show(Logger.getLogger("").getLevel(), Logger.getLogger("").getHandlers()[0].getClass());
        logger.setUseParentHandlers(false);
        logger.addHandler(new StreamHandler() {
            public void publish(LogRecord record) {
                show(record.getLevel(), record.getSourceMethodName(), getFormatter().formatMessage(record));
            }
        });
        logger.fine("hidden");
        logger.log(Level.WARNING, "{0} left", 3);
        System.getLogger("a.b").log(System.Logger.Level.ERROR, "through the platform");
    """,
        "java.util.logging",
    ),
    "xml": program(
        """
        var builder = DocumentBuilderFactory.newInstance().newDocumentBuilder();
        String source = "<a x='1'><b>2</b><b>3&amp;</b></a>";
        var document = builder.parse(new ByteArrayInputStream(source.getBytes()));
        show(javax.xml.xpath.XPathFactory.newInstance().newXPath()
            .evaluate("concat(/a/@x + //b[1], //b[2])", document));
        var text = new StringWriter();
        TransformerFactory.newInstance().newTransformer()
            .transform(new DOMSource(document), new StreamResult(text));
        show(text);
        builder.setErrorHandler(new org.xml.sax.helpers.DefaultHandler());
        var broken = new ByteArrayInputStream("<a><b></a>".getBytes());
        try { builder.parse(broken); } catch (Exception e) { show(e); }
    """,
        "javax.xml.parsers javax.xml.transform javax.xml.transform.dom javax.xml.transform.stream",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_output_equals_hotspots(jdk, name):
    assert_same_output(jdk, PROGRAMS[name])


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo", ":Europe/Paris", "ABC-3:30"])
def test_the_default_time_zone_is_the_hosts(jdk, zone, monkeypatch):
    monkeypatch.delenv("TZ", raising=False)
    if zone:
        monkeypatch.setenv("TZ", zone)
    assert_same_output(
        jdk, program("show(TimeZone.getDefault().getID(), TimeZone.getDefault().getRawOffset());")
    )


def test_random_bytes_differ_between_vms(jdk):
    path = [compiled(program("show(UUID.randomUUID());"))]
    assert on_ours(jdk, path, "Main") != on_ours(jdk, path, "Main")


def test_zlib_streams_count_against_the_heap_until_they_are_dropped(jdk):
    source = program(
        """
        for (int i = 0; i < 500; i++) new Deflater().deflate(new byte[10]);
        List<Deflater> kept = new ArrayList<>();
        try {
            while (kept.size() < 500) kept.add(new Deflater());
        } catch (OutOfMemoryError e) {
            kept.forEach(Deflater::end);
        }
        System.out.print(kept.size());
    """,
        "java.util.zip",
    )
    assert 64 < int(on_ours(jdk, [compiled(source)], "Main", max_heap=32 << 20)) < 128


def math_program(calls, count, line):
    """Evaluates each call on special values, around the algorithms' bounds, and on seeded numbers."""
    return program(
        f"""
        List<Double> numbers = new ArrayList<>();
        for (double x : new double[] {{0, 0.3, 7 / 16.0, 0.5, 0.6744, 0.78125, 0.975, 1, 2, 22, 1000,
            Math.PI / 4,
                Math.PI / 2, Math.PI * 0x1p19, Math.sqrt(2), 0.34657359027997264, 709.782712893384,
                    710.4758600739439,
                745.1332191019411, 0x1p-27, 0x1p-54, 0x1p53, 6381956970095103.0 * 0x1p797, Double.MIN_NORMAL,
                Double.MAX_VALUE, Double.NaN}})
            numbers.addAll(List.of(x, -x, Math.nextUp(x), Math.nextDown(x), -Math.nextUp(x)));
        int special = numbers.size();
        var random = new SplittableRandom(1);
        for (int i = 0; i < {count}; i++)
            numbers.addAll(List.of(Double.longBitsToDouble(random.nextLong()), random.nextDouble() * 100 - 50,
                Math.scalb(random.nextDouble() - 0.5, random.nextInt(-30, 30)), i * Math.PI / 2));
        List<DoubleBinaryOperator> calls = List.of({", ".join(f"(x, y) -> {call}" for call in calls)});
        for (DoubleBinaryOperator call : calls) {{
            var results = DoubleStream.builder();
            for (int i = 0; i < numbers.size(); i++)
                results.add(call.applyAsDouble(numbers.get(i), numbers.get(numbers.size() - 1 - i)));
            for (double x : new double[] {{0, -0.0, 1, -1, 1 / 0.0, -1 / 0.0,
                    Double.longBitsToDouble(0x7FF0000000000001L)}})
                for (double y : numbers.subList(0, special)) results.add(call.applyAsDouble(x, y));
            show({line});
        }}
    """,
        "java.util.function java.util.stream",
    )


def test_exact_mathematics_has_hotspots_bits(jdk):
    names = "sin cos tan asin acos atan exp expm1 log log10 log1p sinh cosh tanh sqrt floor ceil rint"
    calls = [f"StrictMath.{name}(x)" for name in names.split()]
    calls += [f"Math.{name}(x)" for name in ("sqrt", "floor", "ceil", "rint", "asin", "sinh")]
    calls += ["StrictMath.atan2(x, y)", "StrictMath.IEEEremainder(x, y)", "Math.fma(x, y, -x * y)"]
    calls += ["Math.fma((float) x, (float) y, 1f)"]
    assert_same_output(jdk, math_program(calls, 3000, "Arrays.hashCode(results.build().toArray())"))


def test_other_mathematics_is_within_an_ulp_of_hotspots(jdk):
    calls = [f"Math.{name}(x)" for name in ("sin", "cos", "tan", "exp", "log", "log10")] + ["Math.pow(x, y)"]
    line = 'results.build().mapToObj(Double::toHexString).collect(Collectors.joining(" "))'
    path = [compiled(math_program(calls, 200, line))]
    ours, theirs = (
        [float.fromhex(word.strip("[]")) for word in run(jdk, path, "Main").split()]
        for run in (on_ours, on_hotspot)
    )
    different = [(a, b) for a, b in zip(ours, theirs, strict=True) if a.hex() != b.hex()]
    assert [(a, b) for a, b in different if a == b or math.nextafter(a, b) != b] == []
    assert len(different) < len(ours) / 100
