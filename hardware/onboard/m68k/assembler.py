"""A small assembler for the part of the CPU32 that the program uses.

The syntax is the GNU assembler's, so that it can check every byte. A label that starts with a dot
belongs to the routine above it. Each instruction also gets an estimate of its clock cycles.
"""

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

# No robot was timed. These are meant to err on the slow side: every word that crosses the 16-bit
# bus costs what it does on a plain 68000, and slow instructions pay extra.
CYCLES_PER_WORD = 4
BRANCH_CYCLES = 6
SHIFT_CYCLES = 12
MULTIPLY_CYCLES = 60

_SIZES = {"b": 0, "w": 1, "l": 2}
_MOVES = {"b": 0x1000, "w": 0x3000, "l": 0x2000}
_CONDITIONS = {"ra": 0, "hi": 2, "ls": 3, "cc": 4, "cs": 5, "ne": 6, "eq": 7, "pl": 10, "mi": 11}
_UNARY = {"clr": 0x4200, "neg": 0x4400, "not": 0x4600, "tst": 0x4A00}
_BINARY = {"or": 0x8000, "sub": 0x9000, "cmp": 0xB000, "and": 0xC000, "add": 0xD000}
_IMMEDIATE = {"ori": 0, "andi": 0x200, "subi": 0x400, "addi": 0x600, "eori": 0xA00, "cmpi": 0xC00}
_QUICK = {"addq": 0x5000, "subq": 0x5100}
_SHIFTS = {"lsr": 0xE008, "lsl": 0xE108, "rol": 0xE118}
_BITS = {"btst": 0x800, "bclr": 0x880, "bset": 0x8C0}
_JUMPS = {"pea": 0x4840, "jsr": 0x4E80, "jmp": 0x4EC0}
_WIDE = {"mulu": 0x4C00, "divu": 0x4C40}
_PLAIN = {"nop": 0x4E71, "rts": 0x4E75}

_REGISTER_FORMS = ("d{}", "a{}", "(a{})", "(a{})+", "-(a{})")
_REGISTERS = {
    form.format(number): mode << 3 | number
    for mode, form in enumerate(_REGISTER_FORMS)
    for number in range(8)
}
_ABSOLUTE, _LITERAL = 0x39, 0x3C


class Instruction(NamedTuple):
    address: int
    cycles: int
    target: str | None  # the routine that it calls or jumps to


@dataclass
class Assembly:
    data: bytearray = field(default_factory=bytearray)
    symbols: dict[str, int] = field(default_factory=dict)
    routines: dict[str, list[Instruction]] = field(default_factory=dict)

    def cycles(self, routine: str) -> int:
        """The cost of running each of its instructions once, with all that they call."""
        return sum(
            each.cycles + (self.cycles(each.target) if each.target else 0)
            for each in self.routines[routine]
        )


def assemble(source: str, origin: int) -> Assembly:
    lines = [
        line.replace("(sp)", "(a7)").replace(",sp", ",a7")
        for text in source.splitlines()
        if (line := text.partition("|")[0].strip())
    ]
    # No instruction's length depends on a symbol's value, so one pass finds every address.
    return _pass(lines, origin, _pass(lines, origin, None).symbols)


def _pass(lines: list[str], origin: int, symbols: Mapping[str, int] | None) -> Assembly:
    result, routine = Assembly(), list[Instruction]()
    for line in lines:
        encoder = _Encoder(origin + len(result.data), symbols)
        name, _, rest = (part.strip() for part in line.partition(" "))
        if name.endswith(":"):
            if name[:-1] in result.symbols:
                raise ValueError(f"{name} is defined twice")
            result.symbols[name[:-1]] = encoder.address
            if not name.startswith("."):
                routine = result.routines[name[:-1]] = []
        elif name == ".equ":
            symbol, expression = rest.split(",")
            result.symbols[symbol] = encoder.value(expression)
        elif name.startswith("."):
            result.data += encoder.directive(name, rest)
        else:
            words = encoder.instruction(name, rest.split(",") if rest else [])
            result.data += struct.pack(f">{len(words)}H", *words)
            cycles = CYCLES_PER_WORD * (len(words) + encoder.data_words) + encoder.extra_cycles
            calls = name in ("jsr", "jmp") and rest.isidentifier()
            routine.append(Instruction(encoder.address, cycles, rest if calls else None))
    return result


@dataclass
class _Encoder:
    """Encodes one line."""

    address: int
    symbols: Mapping[str, int] | None
    data_words: int = 0
    extra_cycles: int = 0

    def value(self, expression: str) -> int:
        """A sum of numbers and symbols."""
        total = 0
        for sign, term in re.findall(r"([+-]?)([\w.]+)", expression):
            if term[0].isdigit():
                total += int(sign + term, 0)
            elif self.symbols is not None:
                total += self.symbols[term] * (-1 if sign == "-" else 1)
        return total

    def directive(self, name: str, rest: str) -> bytes:
        match name:
            case ".word" | ".long":
                size = 2 if name == ".word" else 4
                return b"".join((self.value(x) % 256**size).to_bytes(size) for x in rest.split(","))
            case ".asciz":
                return rest.strip('"').encode().decode("unicode_escape").encode() + b"\0"
            case ".space":
                return bytes(int(rest))
            case ".balign":
                return bytes(-self.address % int(rest))
        raise ValueError(f"unknown directive {name}")

    def ranged(self, number: int, low: int, high: int) -> int:
        if self.symbols is not None and not low <= number <= high:
            raise ValueError(f"{number} does not fit the instruction at {self.address:#x}")
        return number

    def operand(self, text: str, size: str) -> tuple[int, list[int]]:
        """The six mode and register bits of an effective address, and its extension words."""
        if text.startswith("#"):
            number = self.value(text)
            return _LITERAL, _long(number) if size == "l" else [number & 0xFFFF]
        mode = _REGISTERS.get(text, _ABSOLUTE)
        if mode >> 3 >= 2:
            self.data_words += 2 if size == "l" else 1
        if mode != _ABSOLUTE:
            return mode, []
        if not re.fullmatch(r"[\w.+-]+", text):
            raise ValueError(f"unknown addressing mode {text}")
        return mode, _long(self.value(text))

    def instruction(self, mnemonic: str, operands: list[str]) -> list[int]:
        name, _, size = mnemonic.partition(".")
        bits = _SIZES.get(size, 0) << 6

        def on(operand: str, opcode: int, *words: int) -> list[int]:
            mode, extension = self.operand(operand, size)
            return [opcode | mode, *words, *extension]

        def quick(operand: str) -> int:
            return self.ranged(self.value(operand), 1, 8) % 8 << 9

        match name, *operands:
            case "move", source, target:
                mode, extension = self.operand(target, size)
                return on(source, _MOVES[size] | mode % 8 << 9 | mode >> 3 << 6) + extension
            case "moveq", number, target:
                return [0x7000 | _data(target) << 9 | self.ranged(self.value(number), 0, 127)]
            case "lea", source, target:
                return on(source, 0x41C0 | _REGISTERS[target] % 8 << 9)
            case "exg", first, second:
                return [0xC140 | _data(first) << 9 | _data(second)]
            case "swap", target:
                return [0x4840 | _data(target)]
            case "trap", number:
                return [0x4E40 | self.value(number)]
            case "eor", source, target:
                return on(target, 0xB100 | _data(source) << 9 | bits)
            case "dbra", counter, label:
                self.extra_cycles = BRANCH_CYCLES
                return [0x51C8 | _data(counter), (self.value(label) - self.address - 2) & 0xFFFF]
            case _, label if size == "s":
                self.extra_cycles = BRANCH_CYCLES
                distance = self.ranged(self.value(label) - self.address - 2, -128, 126)
                return [0x6000 | _CONDITIONS[name[1:]] << 8 | distance & 0xFF]
            case (_,) if name in _PLAIN:
                self.data_words, self.extra_cycles = (2, BRANCH_CYCLES) if name == "rts" else (0, 0)
                return [_PLAIN[name]]
            case _, target if name in _JUMPS:
                self.data_words, self.extra_cycles = 1, BRANCH_CYCLES
                return on(target, _JUMPS[name])
            case _, target if name in _UNARY:
                return on(target, _UNARY[name] | bits)
            case _, source, target if name in _BINARY:
                return on(source, _BINARY[name] | _data(target) << 9 | bits)
            case _, number, target if name in _IMMEDIATE:
                return on(target, _IMMEDIATE[name] | bits, *self.operand(number, size)[1])
            case _, number, target if name in _QUICK:
                return on(target, _QUICK[name] | quick(number) | bits)
            case _, number, target if name in _BITS:
                return on(target, _BITS[name], self.value(number))
            case _, count, target if name in _SHIFTS:
                self.extra_cycles = SHIFT_CYCLES
                by = quick(count) if count.startswith("#") else _data(count) << 9 | 0x20
                return [_SHIFTS[name] | by | bits | _data(target)]
            case _, source, pair if name in _WIDE:  # the 64-bit forms
                self.extra_cycles = MULTIPLY_CYCLES
                high, low = map(_data, pair.split(":"))
                return on(source, _WIDE[name], low << 12 | 0x400 | high)
        raise ValueError(f"unknown instruction {mnemonic} {','.join(operands)}")


def _data(register: str) -> int:
    if not re.fullmatch("d[0-7]", register):
        raise ValueError(f"{register} is not a data register")
    return int(register[1])


def _long(number: int) -> list[int]:
    return [number >> 16 & 0xFFFF, number & 0xFFFF]
