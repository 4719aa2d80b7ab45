"""Each family of robots as the mock plays it."""

from hardware.mock.firmware.base import Firmware
from hardware.mock.firmware.epuck import EpuckFirmware
from hardware.mock.firmware.kheperas import ClassicFirmware, Khepera3Firmware, Khepera4Firmware
from hardware.mock.motors import Motors
from khepera.errors import lookup

FIRMWARE: list[type[Firmware]] = [
    ClassicFirmware,
    Khepera3Firmware,
    Khepera4Firmware,
    EpuckFirmware,
]


def firmware_for(motors: Motors, old: bool) -> Firmware:
    by_layout = {each.dialect.model.layout: each for each in FIRMWARE}
    return lookup("mock for the", motors.body.model.layout, by_layout)(motors, old)
