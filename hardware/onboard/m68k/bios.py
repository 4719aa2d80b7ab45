"""The Khepera II's memory and BIOS, as read from two programs built with K-Team's toolchain.

A call is a TRAP, then its number in the code stream. Arguments are 32 bits each, the first on top
of the stack. The result is in D0, and negative means failure.
"""

import zlib
from enum import IntEnum

RAM_START, RAM_END = 0x100000, 0x140000  # the stack grows down from the end
LOAD_ADDRESS = 0x108000
HEAP_END = 0x138000

TRAP = 0x4E40  # the opcode of TRAP #0
COM_TRAP = 6  # com_reset alone goes through TRAP #6, as call 0


class Call(IntEnum):
    # Name and number are both confirmed.
    TIM_SUSPEND_TASK = 0x13  # milliseconds
    MOT_RESET = 0x30
    MOT_CONFIG_SPEED_1M = 0x31  # motor, Kp, Ki, Kd
    MOT_NEW_SPEED_2M = 0x39  # right, left
    SENS_RESET = 0x40
    SENS_GET_POINTER = 0x43
    VAR_RESET = 0x60
    STR_RESET = 0x80
    # Inferred from how the C library prints. No wheel depends on them.
    SER_TAKE = 0x71
    SER_RELEASE = 0x72
    SER_SEND = 0x74  # buffer, length
    # Unverified: the program proves each on the robot before it relies on it.
    TIM_GET_TICCOUNT = 0x17
    SENS_GET_AMBIENT_VALUE = 0x42  # sensor
    SENS_GET_ANA_VALUE = 0x44  # channel


MOTOR_CALL = TRAP << 16 | Call.MOT_NEW_SPEED_2M


def seal(program: bytes) -> bytes:
    """What follows a program. From the two, `start` in main.s makes the call that turns a wheel."""
    return (zlib.crc32(program) ^ MOTOR_CALL).to_bytes(4)
