"""Families of small methods that between them reach every rule of both verifiers.

Each generator takes a seeded `random.Random` and returns the signature and the code of one method.
"""

from support.opcodes import OPCODES

CLASSES = [
    *(
        "p/Test",
        "p/Child",
        "q/Base",
        "q/Middle",
        "q/Sibling",
        "q/Cousin",
        "q/Stranger",
        "q/Oops",
        "q/Missing",
    ),
    *(
        "q/Direct",
        "q/Inherited",
        "q/Foreign",
        "java/lang/Object",
        "java/lang/Cloneable",
        "java/io/Serializable",
    ),
]
WITH_OPERANDS = ("if", "goto", "jsr", "ldc", "get", "put", "invoke", "new", "multi", "anew", "check", "inst")
PLAIN_OPCODES = [
    name
    for name in OPCODES
    if not name.startswith(WITH_OPERANDS)
    and not name.endswith(("push", "switch"))
    and name[1:] not in ("load", "store", "et", "ide", "inc")
]
SHUFFLES = [name for name in OPCODES if name.startswith(("pop", "dup", "swap"))]
PRIMITIVES = ["iconst_0", "fconst_0", "lconst_0", "dconst_0"]


def descriptor_of(name):
    return name if name.startswith("[") else f"L{name};"


def reference_type(random):
    dimensions = random.choice((0, 0, 0, 1, 1, 2))
    if not dimensions:
        return random.choice(CLASSES)
    element = random.choice("IBZJ") if random.random() < 0.25 else descriptor_of(random.choice(CLASSES))
    return "[" * dimensions + element


def value_of(name):
    return f"aconst_null\ncheckcast {name}\n"


def any_value(random):
    arrays = [value_of(f"[{kind}") for kind in (*"IJFDBZCS", "[I", "Lq/Base;")]
    references = ["aconst_null", "aload_0", "new q/Base", value_of("q/Oops"), random.choice(arrays)]
    return random.choice(PRIMITIVES + references) + "\n"


def use_as(name):
    return f"putstatic p/Test sink {descriptor_of(name)}\n"


def operation(random):
    """One instruction on operands of any types, and a use of what it leaves."""
    name = random.choice(random.choice((PLAIN_OPCODES, PLAIN_OPCODES, SHUFFLES)))
    operands = [any_value(random) for _ in range(random.randrange(5))]
    natural = {"l": "lconst_0\n", "f": "fconst_0\n", "d": "dconst_0\n", "a": "aconst_null\n"}.get(
        name[0], "iconst_0\n"
    )
    if name[1:] in ("aload", "astore"):
        operands = [value_of("[" + random.choice([*"IJFDBZCS", "[I", "Lq/Base;"])), "iconst_0\n"]
        operands += [random.choice((natural, any_value(random)))] * (name[1:] == "astore")
    elif name not in SHUFFLES:
        operands = [random.choice((natural, natural, operand)) for operand in operands]
    uses = "".join(f"{random.choice('ilfda')}store 4\n" for _ in range(random.randrange(3)))
    signature = random.choice(("f (IJ)V", "f (DF)I", "<init> (Lq/Base;)V", "f (F)Lq/Base;"))
    return signature, f"{''.join(operands)}{name}\n{uses}aconst_null\nathrow"


def assignment(random):
    return "f ()V", value_of(reference_type(random)) + use_as(reference_type(random)) + "return"


def merge(random):
    """Two types meet, on the stack or in a local."""
    first, second, wanted = (reference_type(random) for _ in range(3))
    wanted = random.choice((wanted, first, "q/Base", "[Lq/Base;", "[Ljava/lang/Object;"))
    keep, fetch = random.choice((("", ""), ("astore_2\n", "aload_2\n")))
    frame = f"frame top top {wanted}" if keep else f"frame | {wanted}"
    return "f (I)V", (
        f"iload_1\nifeq other\n{value_of(first)}{keep}goto end\nother: frame\n{value_of(second)}{keep}"
        f"end: {frame}\n{fetch}{use_as(wanted)}return"
    )


def member_use(random):
    owner = random.choice([*CLASSES, *["q/Base", "q/Middle", "java/lang/Object"] * 3, "[I"])
    receiver = value_of(random.choice((owner, "p/Child", "q/Sibling", reference_type(random))))
    receiver = random.choice((receiver, receiver, receiver, "aconst_null\n", "aload_0\n", f"new {owner}\n"))
    name = random.choice(("open", "guarded", "guarded", "own"))
    method = random.choice((f"{name} ()V", "clone ()Ljava/lang/Object;", "finalize ()V"))
    invoke = random.choice(
        ("virtual", "virtual", "special", "special interface", "interface", "static interface")
    )
    use = random.choice(
        (
            f"{random.choice(('getfield', 'getfield', 'getstatic'))} {owner} {name} I",
            f"iconst_0\nputfield {owner} {name} I",
            f"invoke{invoke} {owner} {method}",
            f"invoke{invoke} {owner} {method}",
            f"iconst_0\ninvokespecial {owner} <init> (I)V",
        )
    )
    return random.choice(("f ()V", "f ()V", "<init> ()V")), f"{receiver}{use}\naconst_null\nathrow"


def _statement(random, label):
    local, other = random.randrange(1, 5), random.randrange(1, 5)
    kind = random.choice("ilaa")
    constant = value_of(random.choice(CLASSES[:7])) if kind == "a" else f"{kind}const_0\n"
    choices = {
        f"{constant}{kind}store {local}": 8,
        f"{kind}load {local}\n{kind}store {other}": 1,
        f"aload {local}\n{use_as('q/Base')}": 1,
        f"iconst_0\nifeq {label()}": 4,
        f"goto {label()}": 1,
        f"iconst_0\ntableswitch 0 {label()} {label()} {label()}": 1,
        f"new q/Base\nastore {local}": 1,
        f"aload {local}\ninvokespecial q/Base <init> ()V": 0.5,
        "aload_0\ninvokespecial q/Middle <init> ()V": 0.3,
        f"jsr sub{random.randrange(2)}": 3,
        f"ret {random.randrange(5, 7)}": 0.3,
        "return": 0.5,
    }
    return random.choices([*choices], [*choices.values()])[0]


def control_flow(random):
    """Branches, handlers and two subroutines, without stack maps."""
    sizes = {"main": random.randint(2, 8), "first": random.randint(1, 3), "second": random.randint(1, 3)}
    labels = [f"{part}{i}" for part, size in sizes.items() for i in range(size + 1)]

    def block(part):
        def label():
            return (
                random.choice(labels) if random.random() < 0.1 else f"{part}{random.randint(0, sizes[part])}"
            )

        lines = [f"{part}{i}: {_statement(random, label)}\n" for i in range(sizes[part])]
        return "".join(lines) + f"{part}{sizes[part]}: "

    constructor = random.random() < 0.3
    code = "early: aload_0\ninvokespecial q/Middle <init> ()V\n" if constructor else "early: nop\n"
    code += f"{block('main')}return\nsub0: astore 5\n{block('first')}ret 5\n"
    code += f"sub1: astore 6\n{block('second')}ret 6\nhandler: astore_1\ngoto {random.choice(labels)}\n"
    for _ in range(random.choice((0, 0, 1, 2))):
        start, end = sorted(random.sample(range(len(labels) + 1), 2))
        code += (
            f"catch {['early', *labels][start]} {labels[end - 1]} handler {random.choice(('', 'q/Oops'))}\n"
        )
    return f"{'<init>' if constructor else 'f'} (Lq/Base;Lq/Cousin;Lq/Sibling;Lp/Test;)V", code


def typed_flow(random):
    """Stores, constructions and branches, under frames and a handler that may or may not fit them."""
    stores = ("iconst_0\nistore", "lconst_0\nlstore", value_of("q/Cousin") + "astore")
    constructor = random.random() < 0.3

    def frame(stack=""):
        this = random.choices(("top", "p/Test", "uninitializedThis"), (1, 0, 6) if constructor else (1, 1, 0))
        first = random.choices(("top", "int", "long", "q/Base"), (9, 3, 1, 1))
        second = random.choices(("top", "uninitialized:made", "q/Base", "int"), (12, 3, 1, 1))
        return f"frame {' '.join(this + first + second)} | {stack}"

    def statement():
        choices = {
            f"{random.choice(stores)} {random.randint(1, 3)}": 4,
            f"{random.choice(('iload 1', 'lload 1', 'aload 2'))}\npop": 1,
            f"iconst_0\nifeq {random.choice(('back', 'end'))}": 3,
            "aload_2\ninvokespecial q/Base <init> ()V": 1,
            "aload_0\ninvokespecial q/Middle <init> ()V": constructor,
        }
        return random.choices([*choices], [*choices.values()])[0]

    start, end = sorted(random.sample(range(4), 2))
    lines = [
        "made: new q/Base\nastore_2",
        *(f"at{i}: {statement()}" for i in range(3)),
        f"at3: goto end\nback: {frame()}\n{statement()}\nend: {frame()}",
        random.choice(("return", "aconst_null\nathrow")),
        f"handler: {frame('java/lang/Throwable')}\nathrow\ncatch at{start} at{end} handler",
    ]
    return f"{'<init>' if constructor else 'f'} (II)V", "\n".join(lines)


FAMILIES = [operation, assignment, merge, member_use, control_flow, typed_flow]
