"""Commands and replies as lines: a letter, then values, all separated by commas."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from khepera.errors import KheperaError

BITS_PER_BYTE = 11  # a start bit, eight data bits and two stop bits
MAX_LINE_BYTES = 1024  # the longest reply, a camera turret's, is under 300

_NUMBER = rb"(?!-0)-?[0-9]{1,10}"


def wire_time_s(byte_count: int, baud: int) -> float:
    return byte_count * BITS_PER_BYTE / baud if baud else 0.0


def between(low: int, high: int) -> range:
    return range(low, high + 1)


@dataclass(frozen=True)
class Command:
    """One command of one dialect. `None` in place of ranges stands for free text."""

    letter: str
    takes: tuple[range, ...] | None = ()
    gives: tuple[range, ...] | None = ()
    prefixes: str = ""  # the Khepera III marks each argument's width; "-" is no mark
    also_answers: str = ""  # a second letter that the reply may start with
    repeatable: bool = True  # sending it twice does no more than sending it once
    text_bytes: int = 300  # the most that a reply of free text has
    optional: int = 0  # so many of the reply's last values may be left out

    @cached_property
    def reply_letters(self) -> frozenset[str]:
        return frozenset(self.letter.lower() + self.also_answers)

    @cached_property
    def longest_reply_bytes(self) -> int:
        if self.gives is None:
            return self.text_bytes
        return len(self.encode_reply([max(r[0], r[-1], key=_width) for r in self.gives]))

    def encode(self, arguments: Sequence[object] = ()) -> bytes:
        if self.takes is None:
            text = ",".join([self.letter, *map(str, arguments)])
            if not (text.isascii() and text.isprintable()):
                raise KheperaError(f"A command must be one line of plain text, not {text!r}.")
            return f"{text}\n".encode()
        values = [self._checked(*each) for each in zip(arguments, self.takes, strict=True)]
        fields = map("{}{}".format, self._marks, values, strict=False)
        return f"{','.join([self.letter, *fields])}\n".encode()

    def decode(self, line: bytes) -> tuple | None:
        """The arguments in a line that the robot received, or None if they are not right."""
        fields = line.rstrip(b" ").split(b",")[1:]
        if self.takes is None:
            return tuple(field.decode("latin-1") for field in fields)
        if len(fields) != len(self.takes):
            return None
        marked = zip(self._marks, fields, strict=True)
        found = [re.fullmatch(rb" *%b([-+]?[0-9]{1,10})" % m.encode(), f) for m, f in marked]
        return _within([each[1] for each in found if each], self.takes)

    def encode_reply(self, values: Sequence[object] = ()) -> bytes:
        return f"{','.join([self.letter.lower(), *map(str, values)])}\r\n".encode("latin-1")

    def decode_reply(self, line: bytes) -> tuple | None:
        """The values in a line, or None unless its letter, form, count and ranges are right."""
        if not self._reply_pattern.fullmatch(line):
            return None
        fields = line.split(b",")[1:]
        if self.gives is None:
            return tuple(field.decode() for field in fields)
        return _within(fields, self.gives[: max(len(fields), len(self.gives) - self.optional)])

    @cached_property
    def _marks(self) -> list[str]:
        return [mark.strip("-") for mark in self.prefixes.ljust(len(self.takes or ()), "-")]

    @cached_property
    def _reply_pattern(self) -> re.Pattern[bytes]:
        value = rb"[-. 0-9A-Za-z]{1,60}" if self.gives is None else _NUMBER
        return re.compile(rb"[%b](?:,%b)*" % ("".join(self.reply_letters).encode(), value))

    def _checked(self, argument: object, allowed: range) -> int:
        if hasattr(argument, "__index__") and operator.index(argument) in allowed:
            return operator.index(argument)
        raise KheperaError(
            f"The robot's {self.letter} command takes a whole number from {allowed[0]} to "
            f"{allowed[-1]} here, not {argument!r}."
        )


def _width(value: int) -> int:
    return len(str(value))


def _within(fields: Sequence[bytes], ranges: Sequence[range]) -> tuple[int, ...] | None:
    values = tuple(map(int, fields))
    fits = len(values) == len(ranges) and all(map(operator.contains, ranges, values, strict=True))
    return values if fits else None


class Lines:
    """Joins bytes that come in pieces into whole lines. Empty lines are left out."""

    def __init__(self, ending: bytes) -> None:
        self._ending = re.compile(ending)
        self.unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        *lines, rest = self._ending.split(self.unfinished + data)
        # The tail of an endless line must not pass for a line, so spoil what is kept.
        self.unfinished = rest if len(rest) <= MAX_LINE_BYTES else b"\0" + rest[-1:]
        return [line for line in (each.lstrip(b"\r\n") for each in lines) if line]
