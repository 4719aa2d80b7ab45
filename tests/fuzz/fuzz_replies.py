"""Whatever a port sends, the host gives a KheperaError or values in range, and never hangs.

The input is cut at each `|` into the replies to successive commands. Its first byte chooses a
dialect, or that the robot must be identified first.
"""

import sys
from contextlib import suppress

from hardware.identify import identify
from hardware.link import Link
from hardware.robots.khepera1_2 import KHEPERA_I_II, ClassicRobot
from hardware.robots.khepera3 import KHEPERA_III
from hardware.robots.khepera4 import KHEPERA_IV
from khepera.clock import VirtualClock
from khepera.errors import KheperaError

SEEDS = (
    b"\0"
    + b"n,1,2,3,4,5,6,7,8\r\n|" * 3
    + b"v,Version 2.0\r\nHW version: 1\r\n|" * 3
    + b"m,0,0,0\r\n",
    b"\0"
    + b"n,1,2,3,4,5,6,7,8\r\n|" * 3
    + b"b,5.02,5.01\r\n|" * 4
    + b"n,1,2,3,4,5,6,7,8\r\n|i,3\r\n",
    b"\0" + b"n,1,2,3,4,5,6,7,8,9,10,11,12\n\r|" * 3 + b"b,3,0\n\r|b,3,0\n\r|Khepera3 OS\n\r",
    b"\1n,1,2,3,4,5,6,7,1023\r\n|i,3\r\n|h,1,-2\r\n|h,1,-2\r\n|d\r\n|t,1,h,-9\r\n|k,1,0,0,1,0,0\r\n",
    b"\2n,1,2,3,4,5,6,7,8,9,10,11,12\r\n|r,2147483647,0\r\n|r,-2147483648,0\r\n|d\r\n",
    b"\3n,1,2,3,4,5,6,7,8,9,10,11,12\r\n|ROM of minirobot\r\n|b,B,5\r\n|r,1,1\r\n|r,1,1\r\n",
)


class ScriptedPort:
    port, baudrate = "script", 38400

    def __init__(self, replies):
        self.clock, self._replies, self._waiting = VirtualClock(), iter(replies), b""

    @property
    def in_waiting(self):
        return min(len(self._waiting), 16)

    def write(self, _):
        assert self.clock.now() < 120, "it hangs"
        self._waiting += next(self._replies, b"")

    def read(self, count):
        data, self._waiting = self._waiting[:count], self._waiting[count:]
        self.clock.sleep_until(self.clock.now() + (0.001 if data else 0.2))
        return data


def check(data: bytes):
    link = Link(ScriptedPort(data[1:].split(b"|")))
    dialect = (None, KHEPERA_I_II, KHEPERA_III, KHEPERA_IV)[int.from_bytes(data[:1]) % 4]
    with suppress(KheperaError):
        robot = ClassicRobot(link, dialect or identify(link).dialect, "")
        proximity, floor, counters = robot.read({"proximity", "floor", "counters"}).values()
        model = robot.model
        sizes = model.ring_size, len(model.floor_sensors_mm), 2
        assert (len(proximity), len(floor), len(counters)) == sizes
        assert all(0 <= value <= model.full_scale | 3 for value in proximity + floor)
        robot.stop()
        robot.turret(1, "H", 1)
        robot.motion_status()


if __name__ == "__main__":
    import atheris

    atheris.instrument_all()
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
