"""Whatever a client sends, the mock stays sane and still answers. The first byte picks a model."""

import math
import sys
from contextlib import nullcontext
from functools import cache

if fuzzing := __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["hardware"]) if fuzzing else nullcontext():
    from hardware.mock.protocol_mock import Serial

SEEDS = (
    b"\0J,127,65535,0,0\nC,8388606,-8388606\nK\nG,2147483647,-2147483648\nD,127,-127\nH\nE\nlist\n",
    b"\1T,1,E,200\rT,1,H,1\rW,1,2\rR,2\rP,255,255\rN\rO\rI,3\rL,0,2\rrestart\rrun sloader\r",
    b"\2J,d65535,255\nF,l2147483647,l-2147483648\nD,l48000,l-48000\nL,l1023,l0\nR\nV,5\nN\nZ\n",
    b"\3J,1,1,1,1,65535\nF,2147483647,0\nL,2940,-2940\nI\nR\nE\nV,7\nO\nZ\n",
)


@cache
def mock(number):
    return Serial(f"mock://?clock=virtual&model=khepera{number}", 115200, timeout=0.1)


def answer_to(port, line):
    port.write(line)
    return b"".join(iter(lambda: port.read(1000), b""))


def check(data: bytes):
    port = mock(int.from_bytes(data[:1]) % 4 + 1)
    port.device.firmware.reset()
    for line in data[1:].splitlines(keepends=True):
        port.write(line)
        port.read_until(b"\n")
    body = port.device.body
    assert all(map(math.isfinite, (*body.pose, *body.travel_mm)))
    assert max(map(abs, body.wheel_speeds)) <= 1.1 * body.model.max_speed
    answer_to(port, b"\n")
    answer_to(port, b"restart\n")  # out of the loader, if it is in it
    assert answer_to(port, b"B\n").startswith(b"b,")


if fuzzing:
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
