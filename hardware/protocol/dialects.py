"""What each letter means on each robot. `L` sets a LED on one and drives the motors on another.

I and II: K-Team's MATLAB toolbox and FAQ. III and IV: their manuals and K-Team's servers.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hardware.protocol.codec import Command, between
from khepera.errors import KheperaError
from khepera.models import KHEPERA2, KHEPERA3, KHEPERA4, RobotModel

INT32 = between(-(2**31), 2**31 - 1)
_BYTE, _WORD, _TEN_BITS = between(0, 255), between(0, 65535), between(0, 1023)

# These two mean the same on every model and change nothing, so they identify a robot.
VERSION = Command("B", gives=None)
ANY_PROXIMITY = Command("N", gives=None)

BANNER = re.compile(rb"ROM of minirobot|Khepera3 OS|Serial Communication Protocol")


@dataclass(frozen=True)
class Dialect:
    model: RobotModel  # a Khepera I answers as a II does
    bauds: tuple[int, ...]  # the usual one first
    commands: Mapping[str, Command]
    patience_s: float = 0.1  # how long a reply may take, beyond its time on the wire
    # The wire's units for one of the model's. They differ on old Khepera III firmware.
    speed_scale: float = 1.0
    count_scale: float = 1.0

    def __getitem__(self, name: str) -> Command:
        if name not in self.commands:
            raise KheperaError(f"A {self.model.layout} has no {name} command.")
        return self.commands[name]

    @property
    def stop_line(self) -> str:
        return self["set_speeds"].encode((0, 0)).decode()


def _both(limit: int) -> tuple[range, range]:
    return between(-limit, limit), between(-limit, limit)


KHEPERA_I_II = Dialect(
    KHEPERA2,
    bauds=(38400, 9600, 19200, 57600, 115200),
    commands={
        "set_speed_pid": Command("A", (_WORD,) * 3),
        "version": VERSION,
        "move_to": Command("C", _both(2**23 - 2)),
        "set_speeds": Command("D", _both(127)),
        "speeds": Command("E", gives=_both(255)),
        "set_position_pid": Command("F", (_WORD,) * 3),
        "set_counters": Command("G", (INT32,) * 2),
        "counters": Command("H", gives=(INT32,) * 2),
        "analog": Command("I", (between(0, 5),), (_TEN_BITS,)),
        "set_profile": Command("J", (between(0, 127), _WORD) * 2),
        "motion_status": Command("K", gives=(between(0, 1), between(0, 2), INT32) * 2),
        "set_led": Command("L", (between(0, 1), between(0, 2))),
        "proximity": Command("N", gives=(_TEN_BITS,) * 8),
        "light": Command("O", gives=(_TEN_BITS,) * 8),
        "set_pwm": Command("P", _both(255)),
        "read_bus": Command("R", (between(0, 63),), (_BYTE,), repeatable=False),
        "turret": Command("T", None, None, repeatable=False),
        "write_bus": Command("W", (_BYTE, between(0, 63)), repeatable=False),
    },
)

# The sensors, then a time stamp, which the manual leaves out in two places.
_III_RING = (*(between(0, 4095),) * 11, between(-(2**31), 2**32 - 1))

# Left out on purpose: U enters the boot loader, A drives by itself, and X answers in binary.
KHEPERA_III = Dialect(
    KHEPERA3,
    bauds=(115200,),
    patience_s=0.2,  # it may be on Bluetooth
    commands={
        "version": VERSION,
        "configure": Command("C", (_BYTE, _WORD), prefixes="-d"),
        "set_speeds": Command("D", _both(48000), prefixes="ll"),
        "speeds": Command("E", gives=_both(99999)),
        "move_to": Command("F", (INT32,) * 2, prefixes="ll"),
        "ultrasound": Command("G", (between(1, 5),), None),
        "set_pid": Command("H", (between(0, 1), *(_WORD,) * 3), prefixes="dddd"),
        "set_counters": Command("I", (INT32,) * 2, prefixes="ll"),
        "set_profile": Command("J", (_WORD, _BYTE), prefixes="d-"),
        "set_led": Command("K", (between(0, 1), between(0, 2))),
        "set_pwm": Command("L", _both(1023), prefixes="ll"),
        "reset_motors": Command("M"),
        "proximity": Command("N", gives=_III_RING, optional=1),
        "light": Command("O", gives=_III_RING, optional=1, also_answers="n"),  # as the manual has
        "jump_to": Command("P", (INT32,) * 2, prefixes="ll"),
        "counters": Command("R", gives=(INT32,) * 2),
        "battery": Command("V", (between(0, 5),), None),
        "zero_time_stamp": Command("Z"),
    },
)

KHEPERA_III_BEFORE_3 = replace(KHEPERA_III, speed_scale=144.01 / 218.72, count_scale=2764 / 4198)

# Left out on purpose: Z resets the robot, A drives by itself, and X answers in binary.
KHEPERA_IV = Dialect(
    KHEPERA4,
    bauds=(115200,),
    patience_s=0.2,  # polls of up to 109 ms have been recorded
    commands={
        "version": VERSION,
        "set_speeds": Command("D", _both(1200)),
        "speeds": Command("E", gives=_both(9999)),
        "move_to": Command("F", (INT32,) * 2),
        "ultrasound": Command("G", gives=(between(0, 1000),) * 5),
        "set_pid": Command("H", (_WORD,) * 3),
        "zero_counters": Command("I"),
        "set_profile": Command("J", (_WORD,) * 5),
        "set_colours": Command("K", (between(0, 63),) * 9),
        "set_pwm": Command("L", _both(2940)),
        "reset_motors": Command("M"),
        "proximity": Command("N", gives=(_TEN_BITS,) * 12),
        "light": Command("O", gives=(_TEN_BITS,) * 12),
        "set_margin": Command("P", (_WORD,)),
        "counters": Command("R", gives=(INT32,) * 2),
        "gyroscope": Command("S", gives=None),
        "accelerometer": Command("T", gives=None),
        "set_ultrasound": Command("U", (between(0, 31),)),
        "battery": Command("V", (between(0, 7),), None, also_answers="u"),
    },
)

UNIDENTIFIED = Dialect(
    KHEPERA2,
    bauds=(38400, 115200, 9600, 19200, 57600),
    commands={"version": VERSION, "proximity": ANY_PROXIMITY},
    patience_s=0.3,
)


def recognise(version: Sequence[str], proximity_count: int) -> Dialect | None:
    """The dialect of a robot, from its replies to B and N."""
    if len(version) != 2:  # an e-puck answers B with a bare letter
        return None
    if proximity_count == 8:
        return KHEPERA_I_II
    if version[0].isdigit() and proximity_count in (11, 12):
        dialect = KHEPERA_III if int(version[0]) >= 3 else KHEPERA_III_BEFORE_3
        if proximity_count == 12:
            return dialect
        unstamped = {"proximity": Command("N", gives=_III_RING[:11])}  # a twelfth would be noise
        return replace(dialect, commands={**dialect.commands, **unstamped})
    return KHEPERA_IV if version[0].isalpha() and proximity_count == 12 else None


def wrapped(count: int) -> int:
    """A count as a signed 32-bit counter holds it."""
    return (count + 2**31) % 2**32 - 2**31
