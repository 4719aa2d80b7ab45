"""The mock's loader takes any bytes without an error, and a reset always brings the mock back.

A checksum would stop nearly every mutation, so the input is also sent in valid records: as a
program of its own, and as damage to a real one. That must never turn a wheel.
"""

import math
import sys
from functools import cache

import bincopy

from hardware.mock.device import MockDevice
from hardware.mock.loader import MockLoader
from hardware.mock.options import MockOptions
from hardware.onboard.m68k.bios import LOAD_ADDRESS
from hardware.onboard.m68k.emulator import Emulator
from hardware.onboard.m68k.image import RECORD_BYTES, build_image, records_of
from hardware.onboard.schedule import Schedule
from khepera.controller import Controller, Kind, Node
from khepera.models import KHEPERA2


@cache
def rig():
    ahead = Controller(KHEPERA2, 0.1, 10, (), (Node(Kind.LINEAR, bias=1),), (0, 0))
    return MockDevice(MockOptions(clock="virtual")), build_image(ahead, Schedule(delay_s=0)).data


def exchange(device, data, seconds):
    device.receive(data, device.now_s)
    end_s = device.now_s + device.backlog_s(device.now_s) + seconds
    answer = device.transmit(end_s)
    device.catch_up(end_s)
    return answer


def check(data: bytes):
    (device, sound), form, rest = rig(), int.from_bytes(data[:1]) % 4, data[1:]
    at = int.from_bytes(rest[:2]) % len(sound)
    patch = rest[2 : 2 + min(RECORD_BYTES, len(sound) - at)]
    damaged = sound[:at] + patch + sound[at + len(patch) :]
    one_record = bincopy.pack_srec("3", LOAD_ADDRESS - 8 + at * 150, len(patch), patch)
    text = (
        rest,
        one_record.encode() + b"\n" + rest[2 + len(patch) :],
        b"".join(records_of(rest + b"\0")),
        b"".join(records_of(damaged)),
    )[form]
    before_mm = device.body.travel_mm
    exchange(device, b"run sloader\n" + text, 0.3)
    if form == 3:
        assert (math.dist(device.body.travel_mm, before_mm) > 0.1) == (damaged == sound)
    exchange(device, b"\nrestart\n", 0.5)
    assert exchange(device, b"B\n", 0.1).endswith(b"b,5.02,5.01\r\n")


if __name__ == "__main__":
    import atheris

    for each in (bincopy.unpack_srec, *vars(MockLoader).values(), *vars(Emulator).values()):
        if callable(each):
            atheris.instrument_func(each)
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
