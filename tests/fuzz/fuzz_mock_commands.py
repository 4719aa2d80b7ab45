"""Whatever a client sends, the mock stays sane and still answers. The first byte picks a model."""

import math
import sys
from contextlib import nullcontext
from functools import cache

if fuzzing := __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["hardware"]) if fuzzing else nullcontext():
    from hardware.mock.device import MockDevice
    from hardware.mock.options import MockOptions

SEEDS = (
    b"\0J,127,65535,0,0\nC,8388606,-8388606\nK\nG,2147483647,-2147483648\nD,127,-127\nH\nE\nlist\n",
    b"\1T,1,E,200\rT,1,H,1\rW,1,2\rR,2\rP,255,255\rN\rO\rI,3\rL,0,2\rrestart\rrun sloader\r",
    b"\2J,d65535,255\nF,l2147483647,l-2147483648\nD,l48000,l-48000\nL,l1023,l0\nR\nV,5\nN\nZ\n",
    b"\3J,1,1,1,1,65535\nF,2147483647,0\nL,2940,-2940\nI\nR\nE\nV,7\nO\nZ\n",
)


@cache
def mock(number):
    return MockDevice(MockOptions(model=f"khepera{number}", clock="virtual"))


def exchange(device, data, seconds):
    device.receive(data, device.now_s)
    end_s = device.now_s + device.backlog_s(device.now_s) + seconds
    answer = device.transmit(end_s)
    device.catch_up(end_s)
    return answer


def check(data: bytes):
    device = mock(int.from_bytes(data[:1]) % 4 + 1)
    device.firmware.reset()
    for line in data[1:].splitlines(keepends=True):
        exchange(device, line, 0.02)
    body = device.body
    assert all(map(math.isfinite, (*body.pose, *body.travel_mm)))
    assert max(map(abs, body.wheel_speeds)) <= 1.1 * body.model.max_speed
    exchange(device, b"\n", 0.1)
    exchange(device, b"restart\n", 1)  # out of the loader, if it is in it
    assert exchange(device, b"B\n", 0.1).splitlines()[-1].startswith(b"b,")


if fuzzing:
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
