"""The e-puck 1 and 2 on a cable or Bluetooth, from the source of both stock firmwares."""

from hardware.protocol.codec import Command, between
from hardware.protocol.dialect import INT32, Dialect, both
from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError
from khepera.models.epuck import EPUCK
from khepera.robot import Sense

_RING = (between(0, 4095),) * 8

# Left out on purpose: R resets it, K recalibrates its sensors, and H prints many lines.
EPUCK_DIALECT = Dialect(
    model=EPUCK,
    version=r"Version .*",
    bauds=(115200,),
    sync="selector",  # the 2 answers V with two lines
    preamble=b"\0",  # a byte of noise can start its binary mode, which is deaf until a zero
    banner=rb"WELCOME to the SerCom protocol",
    patience_s=0.2,  # it is usually on Bluetooth
    counter_bits=16,  # the 2 has more, and their lower 16 serve as well
    commands={
        "selector": Command("C", gives=(between(0, 15),)),
        "set_speeds": Command("D", both(1000)),
        "speeds": Command("E", gives=(INT32,) * 2),  # the last order, not a measurement
        "set_led": Command("L", (between(0, 7), between(0, 2))),
        # Some firmware adds two cliff sensors. With no module fitted, the values mean nothing.
        "floor": Command("M", gives=(between(-(2**15), 2**16),) * 5, optional=2),
        "proximity": Command("N", gives=_RING),
        "light": Command("O", gives=_RING),
        "set_counters": Command("P", both(2**15 - 1)),
        "counters": Command("Q", gives=(INT32,) * 2),
        "version": Command("V", gives=None, text_bytes=64),
    },
)


class EpuckRobot(SerialRobot):
    dialects = (EPUCK_DIALECT,)

    def require_floor_sensor(self) -> None:
        readings = self.read({Sense.FLOOR}).floor
        if not any(0 < each <= self.model.full_scale for each in readings):
            raise KheperaError(
                f"The controller needs a floor sensor, and this e-puck's read {readings}. Fit the "
                "ground sensor module, and use a firmware that was built for it."
            )
