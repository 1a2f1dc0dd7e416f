"""Seeded Java programs, and methods that javac would not write. Each prints all that it computes."""

import random

from support.builder import PUBLIC, STATIC, ClassBuilder

INTEGRAL = ("byte", "short", "char", "int", "long")
NUMERIC = (*INTEGRAL, "float", "double")
EDGES = {
    "int": "0 1 -1 2 7 31 32 33 127 128 255 -129 32767 32768 65535 65536 0x7fffffff 0x80000000",
    "long": "0L 1L -1L 63L 64L 0x7fffffffL 0x80000000L 0x100000000L 0x20000000000001L"
    " Long.MAX_VALUE Long.MIN_VALUE",
    "float": "0f -0f 1f -1.5f .1f 16777216f 2.1474836e9f -1e19f Float.MIN_VALUE Float.MAX_VALUE Float.NaN"
    " Float.NEGATIVE_INFINITY",
    "double": "0d -0d 1d -2.5 .1 2147483647.5 -2147483649d 9.223372036854775807e18 1e-46 Double.MIN_VALUE"
    " Double.MAX_VALUE Double.NaN Double.POSITIVE_INFINITY",
}
CAUGHT = ("ArithmeticException", "IndexOutOfBoundsException", "IllegalStateException", "RuntimeException")
HAZARDS = (
    "throw new IllegalStateException();",
    "throw new Error();",
    "p((String) things[{index}]);",
    "p(things[{index}].toString());",
    "things[{index}] = things[0];",
    "((Object[]) new String[1])[0] = things[{index}];",
    "p(new long[{index}][({index}) - 1].length);",
    "synchronized (things[{index}]) {{ p(1 / ({index})); }}",
)
PRELUDE = """
    static final StringBuilder out = new StringBuilder();
    static void p(long value) { out.append(value).append(' '); }
    static void p(float value) { out.append('f').append(Float.floatToIntBits(value)).append(' '); }
    static void p(double value) { out.append('d').append(Double.doubleToLongBits(value)).append(' '); }
    static void p(String value) { out.append(value).append(' '); }
    static void p(Throwable e) { p(e.getClass().getName()); p(e.getStackTrace()[0].getLineNumber()); }
"""


class _Method:
    """A method body over two locals, a static, a field and an array of each numeric type."""

    def __init__(self, rng):
        self.rng = rng
        self.names = 0

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def literal(self, kind):
        if kind not in EDGES:
            return f"(({kind}) {self.literal('int')})"
        if self.rng.random() < 0.3:
            return f"(({kind}) {self.rng.randint(-(10**6), 10**6)})"
        return f"({self.rng.choice(EDGES[kind].split())})"

    def place(self, kind, depth):
        if depth > 0 and self.rng.random() < 0.2:
            mask = 7 if self.rng.random() < 0.05 else 3
            return f"{kind}s[{self.expression('int', depth - 1)} & {mask}]"
        return self.rng.choice([f"{kind}0", f"{kind}0", f"{kind}1", f"{kind}Static", f"{kind}Field"])

    def operation(self, kind, depth):
        """An operator, and a right operand for it."""
        rng = self.rng
        operator = rng.choice(
            ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>"][: 11 if kind in INTEGRAL else 5]
        )
        right = self.expression(rng.choice(INTEGRAL if kind in INTEGRAL else NUMERIC), depth - 1)
        return operator, right

    def assignment(self, kind, depth):
        place = self.place(kind, depth)
        match self.rng.randrange(4):
            case 0:
                return f"{place} = {self.expression(kind, depth - 1)}"
            case 1:
                return self.rng.choice(["{}++", "{}--", "++{}", "--{}"]).format(place)
        return "{} {}= {}".format(place, *self.operation(kind, depth))

    def expression(self, kind, depth):
        rng = self.rng
        if depth <= 0:
            return self.literal(kind) if rng.random() < 0.3 else self.place(kind, 0)

        def inner(kind=kind):
            return self.expression(kind, depth - 1)

        match rng.randrange(11):
            case 0 | 1:
                text = inner(rng.choice(NUMERIC))
            case 2:
                text = rng.choice("-~" if kind in INTEGRAL else "-") + inner()
            case 3:
                text = f"{self.condition(depth - 1)} ? {inner()} : {inner()}"
            case 4 | 5:
                text = self.assignment(kind, depth)
            case 6:
                other = rng.choice(NUMERIC)
                text = f"pick({inner('long')}, {inner(other)}, {inner('int')})"
            case 7:
                text = self.place(kind, depth)
            case _:
                text = "{} {} {}".format(inner(), *self.operation(kind, depth))
        return f"(({kind}) ({text}))"

    def condition(self, depth):
        rng = self.rng
        if depth > 0 and rng.random() < 0.3:
            operator = rng.choice(["&&", "||", "^", "&& !"])
            return f"({self.condition(depth - 1)} {operator} {self.condition(depth - 1)})"
        kind = rng.choice(NUMERIC)
        right = "0" if rng.random() < 0.2 else self.expression(kind, depth)
        return f"({self.expression(kind, depth)} {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {right})"

    def block(self, depth, loops):
        return "{\n" + "\n".join(self.statement(depth, loops) for _ in range(self.rng.randint(1, 3))) + "\n}"

    def switch(self, depth, loops):
        rng = self.rng
        value = f"({self.expression('int', 1)} % 4)"
        keys = rng.sample(range(-3, 4), 4)
        match rng.randrange(3):
            case 0:
                value, keys = f"{value} * 1000", [key * 1000 for key in keys]
            case 1:
                value, keys = f"String.valueOf({value})", [f'"{key}"' for key in keys]
        labels = [*(f"case {key}" for key in keys), "default"]
        rng.shuffle(labels)
        cases = (f"{label}: {self.statement(depth, loops)} {rng.choice(['', 'break;'])}" for label in labels)
        return f"switch ({value}) {{\n" + "\n".join(cases) + "\n}"

    def simple_statement(self, loops):
        rng = self.rng
        kind = rng.choice(NUMERIC)
        match rng.randrange(10):
            case 0:
                index = f"{self.expression('int', 1)} & 3"
                return f"if {self.condition(1)} {rng.choice(HAZARDS).format(index=index)}"
            case 1 if loops:
                return f"if {self.condition(1)} {rng.choice(['break', 'continue'])} {rng.choice(loops)};"
            case 2 if rng.random() < 0.3:
                return f"if {self.condition(1)} return {self.expression('long', 2)};"
            case 3 | 4 | 5:
                return f"{self.assignment(kind, 3)};"
        return f"p({self.expression(kind, 3)});"

    def statement(self, depth, loops):
        rng = self.rng
        match rng.randrange(8) if depth else None:
            case 0:
                then, otherwise = self.block(depth - 1, loops), self.block(depth - 1, loops)
                return f"if {self.condition(2)} {then} else {otherwise}"
            case 1 | 2:
                label, i = self.fresh("loop"), self.fresh("i")
                body = self.block(depth - 1, [*loops, label])
                return f"{label}: for (int {i} = 0; {i} < {rng.randint(1, 4)}; int0 += ++{i}) {body}"
            case 3:
                return self.switch(depth - 1, loops)
            case 4 | 5:
                e = self.fresh("e")
                handler = f"catch ({rng.choice(CAUGHT)} {e}) {{ p({e}); {self.statement(depth - 1, loops)} }}"
                last = f"finally {{ {self.statement(0, loops)} }}"
                return f"try {self.block(depth - 1, loops)} {rng.choice([handler, last, handler + last])}"
        return self.simple_statement(loops)

    def text(self, name):
        variables = [(kind, f"{kind}{n}") for kind in NUMERIC for n in (0, 1)]
        return "\n".join(
            [
                f"long {name}() {{",
                *(f"{kind} {variable} = {self.literal(kind)};" for kind, variable in variables),
                *(f"try {self.block(2, [])} catch (Throwable e) {{ p(e); }}" for _ in range(4)),
                *(f"p({variable});" for _, variable in variables),
                "return 0;\n}",
            ]
        )


def computation(seed, methods=6):
    """The class Computation<seed>, whose run() goes through arithmetic, control flow and exceptions."""
    rng = random.Random(seed)
    name, literal = f"Computation{seed}", _Method(rng).literal
    lines = [f"class {name} {{", PRELUDE, 'Object[] things = {"text", 1, null, "more"};']
    for kind in NUMERIC:
        lines += [
            f"static {kind} {kind}Static = {literal(kind)}; {kind} {kind}Field = {literal(kind)};",
            f"{kind}[] {kind}s = {{{', '.join(literal(kind) for _ in range(4))}}};",
            f"{rng.choice(['static', 'private', '', 'synchronized'])} {kind} pick(long a, {kind} b, int c)"
            f" {{ p(a); p(c); return b; }}",
        ]
    lines += [_Method(rng).text(f"m{n}") for n in range(methods)]
    lines.append(f"static void run() {{ {name} self = new {name}();")
    for n in range(methods):
        lines.append(
            f'p("{name}.m{n}"); p(self.m{n}()); p(self.m{n}()); System.out.println(out); out.setLength(0);'
        )
    return "\n".join([*lines, "}}"])


def initialization(seed, count=7):
    """The class Initialization<seed>, whose run() uses classes that use each other as they initialize."""
    rng = random.Random(seed)
    name = f"Initialization{seed}"
    is_interface = [rng.random() < 0.4 for _ in range(count)]
    ancestors, headers = [], []
    for n in range(count):
        interfaces = [m for m in range(n) if is_interface[m] and rng.random() < 0.4]
        bases = [m for m in range(n) if not is_interface[m] and not is_interface[n] and rng.random() < 0.5][
            -1:
        ]
        ancestors.append(sorted({n}.union(*(ancestors[m] for m in interfaces + bases))))
        header = f"interface T{n}" if is_interface[n] else f"static class T{n}"
        header += "".join(f" extends T{m}" for m in bases)
        if interfaces:
            header += " extends " if is_interface[n] else " implements "
        headers.append(header + ", ".join(f"T{m}" for m in interfaces))

    def use():
        n = rng.randrange(count)
        m = rng.choice(ancestors[n])
        uses = [f"T{n}.value{m}", f"T{n}.CONSTANT{m}", f"T{n}.call{n}()", f"new T{n}[1].length"]
        uses += [
            f"(T{n}.class.isInstance(null) ? 1 : 0)",
            f'forName("{name}$T{n}", {rng.choice(["true", "false"])})',
        ]
        if not is_interface[n]:
            uses += [f"(new T{n}() == null ? 0 : 1)"] * 2
        if not is_interface[m]:
            uses += [f"(T{n}.value{m} = {rng.randrange(99)})", f"T{n}.call{m}()"]
        return rng.choice(uses)

    lines = [f"class {name} {{"]
    for n, header in enumerate(headers):
        static = "" if is_interface[n] else "static "
        steps = [f'note("T{n} begins", 0)', *(f'note("T{n} sees", {use()})' for _ in range(rng.randrange(3)))]
        if rng.random() < 0.15:
            steps.append(f"fail(new {rng.choice(['IllegalStateException', 'AssertionError'])}())")
        lines += [
            f"{header} {{ static final int CONSTANT{n} = {n};",
            f'{static}int value{n} = {" + ".join(steps)} + note("T{n} ends", {n + 1});',
            f"static int call{n}() {{ return value{n}; }}",
            f"default void method{n}() {{}} }}" if is_interface[n] and rng.random() < 0.5 else "}",
        ]
    lines.append(f"""
        static int note(String text, int value) {{ System.out.println(text + " " + value); return value; }}
        static int fail(RuntimeException e) {{ throw e; }}
        static int fail(Error e) {{ throw e; }}
        static int forName(String name, boolean initialize) {{
            try {{ return Class.forName(name, initialize, {name}.class.getClassLoader()).getModifiers(); }}
            catch (ClassNotFoundException e) {{ return -1; }}
        }}
        static void run() {{""")
    for step in range(10):
        lines.append(
            f'try {{ note("{name} step {step}", {use()}); }}'
            f' catch (Error e) {{ note(e + " <- " + e.getCause(), 0); }}'
        )
    return "\n".join([*lines, "}}"])


def program(classes):
    """The source of a class Main that runs each of these classes."""
    calls = "".join(f"{text.split()[1]}.run();" for text in classes)
    return "\n".join([f"public class Main {{ public static void main(String[] a) {{ {calls} }} }}", *classes])


# What each instruction takes from the top of the stack, and the order in which it puts those slots back.
SHUFFLES = {
    "pop": ((1,), ()),
    "pop2": ((2,), ()),
    "swap": ((1, 1), (1, 0)),
    "dup": ((1,), (0, 0)),
    "dup2": ((2,), (0, 0)),
    "dup_x1": ((1, 1), (1, 0, 1)),
    "dup_x2": ((2, 1), (1, 0, 1)),
    "dup2_x1": ((1, 2), (1, 0, 1)),
    "dup2_x2": ((2, 2), (1, 0, 1)),
}
DESCRIPTORS = {"i": "I", "l": "J", "f": "F", "d": "D", "a": "Ljava/lang/Object;"}
LOCALS = {kind: (2 * n, 10 + 2 * n, 300 + 2 * n) for n, kind in enumerate(DESCRIPTORS)}
RETURN_ADDRESSES = (20, 320)


class _Shuffler:
    """Code that keeps loaded locals on the stack across shuffles, stores, branches and subroutines."""

    def __init__(self, rng, name):
        self.rng, self.name = rng, name
        self.stack, self.lines = [], []

    def constant(self, kind):
        n = self.rng.randint(-999, 999)
        return {"i": f"sipush {n}", "l": f"ldc2_w {n << 33}", "f": f"ldc_w {n}.5", "d": f"ldc2_w {n}.25"}.get(
            kind, f'ldc_w "s{n}"'
        )

    def local(self, kind, action, slot=None):
        slot = self.rng.choice(LOCALS[kind]) if slot is None else slot
        return f"{'wide ' if slot > 255 or self.rng.random() < 0.1 else ''}{kind}{action} {slot}"

    def show(self, kind):
        return f"invokestatic {self.name} show ({DESCRIPTORS[kind]})V"

    def overwrite(self):
        kind = self.rng.choice("ilfda")
        if kind == "i" and self.rng.random() < 0.7:
            slot = self.rng.choice(LOCALS["i"])
            return [f"wide iinc {slot} -3000" if slot > 255 else f"iinc {slot} 7"]
        return [self.constant(kind), self.local(kind, "store")]

    def shuffle(self):
        mnemonic = self.rng.choice(list(SHUFFLES))
        sizes, order = SHUFFLES[mnemonic]
        rest, groups = list(self.stack), []
        for size in reversed(sizes):
            groups.insert(0, [])
            while size > 0 and rest:
                groups[0].insert(0, rest.pop())
                size -= 2 if groups[0][0] in "ld" else 1
            if size:
                return
        self.stack = rest + [kind for n in order for kind in groups[n]]
        self.lines.append(mnemonic)

    def step(self, number):
        rng, stack, lines = self.rng, self.stack, self.lines
        match rng.randrange(14):
            case 0 | 1 | 2 | 3:
                stack.append(rng.choice("iilfdaa"))
                lines.append(
                    self.local(stack[-1], "load") if rng.random() < 0.7 else self.constant(stack[-1])
                )
            case 4 if stack:
                kind = stack.pop()
                lines.append(rng.choice([self.local(kind, "store"), self.show(kind)]))
            case 5:
                lines += self.overwrite()
            case 6:
                lines += [self.local("i", "load"), f"ifle skip{number}", *self.overwrite(), f"skip{number}:"]
            case 7:
                lines.append(rng.choice([f"goto_w next{number}", "nop"]) + f"\nnext{number}:")
            case 8:
                lines += self.subroutine(number)
            case _:
                self.shuffle()

    def subroutine(self, number):
        """One that is called twice, and calls another."""
        outer, inner = self.rng.sample(RETURN_ADDRESSES, 2)
        return [
            *(f"jsr outer{number}", *self.overwrite(), f"jsr_w outer{number}", f"goto after{number}"),
            *(f"inner{number}:", self.local("a", "store", inner), *self.overwrite(), f"wide ret {inner}"),
            *(f"outer{number}:", "dup", "pop", self.local("a", "store", outer), f"jsr inner{number}"),
            *(*self.overwrite(), f"{'wide ' * (outer > 255)}ret {outer}", f"after{number}:"),
        ]

    def code(self):
        slots = [(kind, slot) for kind in LOCALS for slot in LOCALS[kind]]
        for kind, slot in slots:
            self.lines += [self.constant(kind), self.local(kind, "store", slot)]
        for number in range(60):
            self.step(number)
        self.lines += map(self.show, reversed(self.stack))
        for kind, slot in slots:
            self.lines += [self.local(kind, "load", slot), self.show(kind)]
        return "\n".join([*self.lines, "return"])


def printing_class(name, **options):
    """A class with a static show() for each kind of value."""
    builder = ClassBuilder(name, **options)
    for kind, descriptor in DESCRIPTORS.items():
        code = f"""
            getstatic java/lang/System out Ljava/io/PrintStream;
            {kind}load_0
            invokevirtual java/io/PrintStream println ({descriptor})V
            return
        """
        builder.method("show", f"({descriptor})V", STATIC, code)
    return builder


def shuffles(seeds):
    """A class Main, from before stack maps, that runs one method for each seed."""
    builder = printing_class("Main", version=49)
    calls = []
    for seed in seeds:
        code = _Shuffler(random.Random(seed), "Main").code()
        builder.method(f"seed{seed}", "()V", STATIC, code, max_stack=130, max_locals=330)
        calls += [f'ldc_w "seed {seed}"', "invokestatic Main show (Ljava/lang/Object;)V"]
        calls.append(f"invokestatic Main seed{seed} ()V")
    return builder.method("main", "([Ljava/lang/String;)V", PUBLIC | STATIC, "\n".join([*calls, "return"]))
