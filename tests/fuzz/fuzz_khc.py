"""Any body, under a valid checksum, is refused with a KheperaError or gives legal wheel speeds."""

import struct
import sys
import zlib
from contextlib import suppress

from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.khc import BUILTIN, _parse, decode, encode
from khepera.network import Runner
from khepera.robot import Readings

SEEDS = [zlib.decompress(path.read_bytes()[10:-4]) for path in sorted(BUILTIN.glob("*/*.khc"))]


def sealed(body: bytes, version=1):
    deflated = zlib.compress(body, 1)
    data = struct.pack("<4sHI", b"\x89KHC", version, len(deflated)) + deflated
    return data + struct.pack("<I", zlib.crc32(data))


def check(data: bytes):
    with suppress(KheperaError):
        decode(data)
    try:
        controller = decode(sealed(data))
    except KheperaError:
        return
    assert decode(encode(controller)) == controller
    runner, model = Runner(controller), controller.model
    for level in 0, model.full_scale, 7:
        readings = Readings({each.name: (level,) * each.count for each in model.inputs.values()})
        assert max(map(abs, runner.step(readings))) <= controller.top_speed


if __name__ == "__main__":
    import atheris

    for function in decode, _parse, Controller._problems:  # numba cannot compile instrumented code
        atheris.instrument_func(function)
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
