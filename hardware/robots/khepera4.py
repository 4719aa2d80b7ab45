"""The Khepera IV on a cable, from its manual and K-Team's server."""

from hardware.protocol.codec import Command, between
from hardware.protocol.dialect import INT32, TEN_BITS, VERSION, WORD, Dialect, both
from hardware.serial_robot import SerialRobot
from khepera.models import KHEPERA4

# Left out on purpose: Z resets the robot, A drives by itself, and X answers in binary.
KHEPERA_IV = Dialect(
    model=KHEPERA4,
    version=r"[A-Za-z]+,\w+",
    within={"floor": ("proximity", 8)},
    bluetooth_must_stay_open=True,  # or its server crashes the robot's Linux
    bauds=(115200,),
    patience_s=0.2,  # polls of up to 109 ms have been recorded
    commands={
        "version": VERSION,
        "set_speeds": Command("D", both(1200)),
        "speeds": Command("E", gives=both(9999)),
        "move_to": Command("F", (INT32,) * 2),
        "ultrasound": Command("G", gives=(between(0, 1000),) * 5),
        "set_pid": Command("H", (WORD,) * 3),
        "zero_counters": Command("I"),
        "set_profile": Command("J", (WORD,) * 5),
        "set_colours": Command("K", (between(0, 63),) * 9),
        "set_pwm": Command("L", both(2940)),
        "reset_motors": Command("M"),
        "proximity": Command("N", gives=(TEN_BITS,) * 12),
        "light": Command("O", gives=(TEN_BITS,) * 12),
        "set_margin": Command("P", (WORD,)),
        "counters": Command("R", gives=(INT32,) * 2),
        "gyroscope": Command("S", gives=None),
        "accelerometer": Command("T", gives=None),
        "set_ultrasound": Command("U", (between(0, 31),)),
        "battery": Command("V", (between(0, 7),), None, also_answers="u"),
    },
)


class Khepera4Robot(SerialRobot):
    dialects = (KHEPERA_IV,)
