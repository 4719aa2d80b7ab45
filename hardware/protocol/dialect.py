"""What each letter means on one robot. `L` sets a LED on one and drives the motors on another."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hardware.protocol.codec import Command, between
from khepera.errors import KheperaError
from khepera.models import RobotModel

INT32 = between(-(2**31), 2**31 - 1)
BYTE, WORD, TEN_BITS = between(0, 255), between(0, 65535), between(0, 1023)

ANY_PROXIMITY = Command("N", gives=None, text_bytes=72)  # harmless on every robot, so asked first
VERSION = Command("B", gives=None, text_bytes=16)  # every Khepera's
BAUDS = 38400, 115200, 9600, 19200, 57600  # in the order that they are tried


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """Its commands include `version`, one named after each sense, and `set_` and each output."""

    model: RobotModel  # any of its layout
    version: str  # a pattern for that command's reply, without its letter
    bauds: tuple[int, ...]  # the usual one first
    commands: Mapping[str, Command]
    # For a sense with no command of its own: another command, and its place in that one's reply.
    within: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    sync: str = "version"  # a command with a one-line reply, which is used for nothing else
    preamble: bytes = b""  # goes before every line
    banner: bytes = rb"(?!)"  # a pattern for what it prints when it reboots
    patience_s: float = 0.1  # how long a reply may take, beyond its time on the wire
    counter_bits: int = 32
    speed_scale: float = 1.0  # the wire's units for one of the model's
    count_scale: float = 1.0
    bluetooth_must_stay_open: bool = False

    def __getitem__(self, name: str) -> Command:
        if name not in self.commands:
            raise KheperaError(f"This {self.model.layout} has no {name} command.")
        return self.commands[name]

    def source(self, sense: str) -> tuple[str, int]:
        return self.within.get(sense, (sense, 0))

    def wrapped(self, count: int) -> int:
        """A count as its signed counters hold it."""
        half = 1 << self.counter_bits - 1
        return (count + half) % (2 * half) - half


def both(limit: int) -> tuple[range, range]:
    return between(-limit, limit), between(-limit, limit)
