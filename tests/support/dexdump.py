"""What dexdump lists for a file and what we do, as two lists of comparable facts."""

import re
import subprocess

from classloader.classfile import Constant, MemberRef
from support.dex import tool

FACT = re.compile(
    r"""^(?:\ \ (?:Class\ descriptor|Superclass)\ *:\ '(?P<type>.*)'
    |\ {4}\#\d+\ *:\ '(?P<interface>.*)'
    |\ {6}(?:name|type)\ *:\ '(?P<text>.*)'
    |\ +(?:Access\ flags|access)\ *:\ 0x(?P<flags>\w+)
    |\ {6}registers\ *:\ (?P<registers>\d+)
    |\ {8}0x(?P<line>\w+\ line=\d+)
    |\ {10}(?P<handler>\S+\ ->\ 0x\w+)
    |(?P<address>\w{6}):\ [\w .]+\|(?P<offset>\w{4,}):\ (?P<mnemonic>\S+)\ ?(?P<operands>.*))""",
    re.MULTILINE | re.VERBOSE,
)


def accepts(path):
    done = subprocess.run([tool("dexdump"), "-c", path], capture_output=True, check=False)
    return done.returncode == 0 and not done.stderr


def _their_operands(offset, mnemonic, text):
    if mnemonic == "nop" or text.startswith("("):
        return []
    registers = re.match(r"\{?((?:v\d+(?:, )?)*)\}?,? ?", text)
    found, rest = re.findall(r"v\d+", registers[1]), text[registers.end() :]
    if not rest or mnemonic.startswith("const-string") or mnemonic.endswith(("switch", "array-data")):
        return found
    if number := re.match(r"#(?:int|long) (-?\d+)", rest):
        return [*found, int(number[1])]
    if number := re.match(r"#(?:float .* #|double .* #|)(\w+)$", rest):
        bits = int.from_bytes(bytes.fromhex(number[1]), signed=True)
        return [*found, bits + (offset if mnemonic == "goto/32" else 0)]
    if mnemonic.startswith(("goto", "if-")):
        return [*found, int(rest.split()[0], 16)]
    return [*found, *rest.split(" // ")[0].split(", ")]


def theirs(path):
    text = subprocess.check_output([tool("dexdump"), "-d", path]).decode(errors="replace")
    start = 0
    for fact in FACT.finditer(text):
        if fact["mnemonic"]:
            offset = int(fact["offset"], 16)
            start = start if offset else int(fact["address"], 16)
            if int(fact["address"], 16) == start + 2 * offset:  # A string may hold what looks like a line.
                yield offset, fact["mnemonic"], _their_operands(offset, fact["mnemonic"], fact["operands"])
        else:
            yield fact[fact.lastgroup]


def _descriptor(name):
    return (name if name.startswith("[") else f"L{name};").replace(".", "/")


def _operand(operand):
    match operand:
        case Constant(value=MemberRef(owner, name, descriptor)):
            return f"{_descriptor(owner)}.{name}:{descriptor}"
        case Constant(index, "CallSite" | "MethodHandle" as kind):
            return f"{'call_site' if kind == 'CallSite' else 'method_handle'}@{index:04x}"
        case Constant(_, kind, value):
            return _descriptor(value) if kind == "Class" else value
    return operand


def ours(files):
    """dexdump prints strings raw and no payloads, so those operands are left out."""
    for item in (item for file in files for item in file.classes):
        yield from (_descriptor(item.name), f"{item.flags:04x}")
        yield from map(_descriptor, filter(None, [item.superclass, *item.interfaces]))
        for field in item.fields:
            yield from (field.name, field.descriptor, f"{field.flags:04x}")
        for method in item.methods:
            yield from (method.name, method.descriptor, f"{method.flags:04x}")
            if instructions := method.instructions:
                yield str(method.registers)
            for offset, _, mnemonic, operands in instructions:
                short = mnemonic.startswith("const-string") or mnemonic.endswith(("switch", "array-data"))
                yield offset, mnemonic, [_operand(each) for each in (operands[:1] if short else operands)]
            for _, _, target, caught in method.handlers:
                yield f"{_descriptor(caught) if caught else '<any>'} -> 0x{target:04x}"
            yield from (f"{offset:04x} line={line}" for offset, line in method.lines)
