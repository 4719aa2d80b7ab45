"""The machine code against the host, bit for bit."""

import random
import struct

import numpy as np
import pytest
from hypothesis import given
from onboard_bench import (
    SHIPPED,
    counted_cycles,
    cycles_by_address,
    on_each_instruction,
    value_bits,
)
from random_controllers import controllers, random_controller, random_stream, seeds
from simple_controllers import cruiser

from hardware.onboard.m68k.assembler import assemble
from hardware.onboard.m68k.image import build_image
from hardware.onboard.m68k.rehearsal import Bench, rehearse
from hardware.onboard.schedule import Schedule
from khepera.adapt import adapted
from khepera.errors import KheperaError
from khepera.khc import load_controller
from khepera.models import KHEPERA1
from khepera.network import Runner
from khepera.profile import nominal_profile

unicorn = pytest.importorskip("unicorn")

FOREVER = Schedule(seconds=None)


def require_same_as_host(controller, stream):
    image = build_image(controller, FOREVER)
    bench, whole, pruned = Bench(image), Runner(controller), Runner(image.controller)
    for readings, speeds in zip(stream, bench.steps(stream), strict=True):
        assert speeds == whole.step(readings)
        # An error in the last place seldom reaches a wheel, so compare the values too.
        pruned.step(readings)
        assert value_bits(bench, image) == (pruned.activity + np.float32(0)).view("u4").tolist()


@given(controllers, seeds)
def test_random_controllers_give_the_hosts_wheel_speeds(controller, seed):
    require_same_as_host(controller, list(random_stream(seed, 300)))


@pytest.mark.parametrize("name", [2, 17, *SHIPPED])
def test_they_stay_the_same_over_a_long_run_on_another_robot(name):
    controller = load_controller(name) if name in SHIPPED else random_controller(name)
    controller = adapted(controller, nominal_profile(KHEPERA1))
    require_same_as_host(controller, list(random_stream(1, 1000)))


def hard_floats(rng, count):
    """Significands made of runs of equal bits, which is what brings ties and carries."""
    for _ in range(count):
        significand = rng.getrandbits(23) if rng.random() < 0.3 else 0
        for _ in range(rng.randrange(4)):
            significand ^= (1 << rng.randrange(24)) - 1
        exponent = rng.choice([127, 128, rng.randint(112, 142), rng.randint(87, 167)])
        yield 0 if rng.random() < 0.02 else rng.getrandbits(1) << 31 | exponent << 23 | significand


@pytest.mark.parametrize("name", ["add", "multiply", "divide"])
def test_the_software_floats_round_as_ieee_does(name):
    count, table, rng = 15_000, 0x110000, random.Random(name)
    pairs = np.array(list(hard_floats(rng, 2 * count)), ">u4").reshape(-1, 2)
    if name == "divide":
        pairs[pairs[:, 1] == 0, 1] = 0x3F800000
    image = build_image(cruiser())
    loop = f"""
        lea {table},a2
        lea {table},a3
        move.w #{count - 1},d7
        next:
        move.l (a2)+,d0
        move.l (a2)+,d1
        jsr {image.assembly.symbols[name]}
        move.l d0,(a3)+
        dbra d7,next
    """
    cpu, code = Bench(image).emulator.cpu, bytes(assemble(loop, 0x10F000).data)
    cpu.mem_write(0x10F000, code)
    cpu.mem_write(table, pairs.tobytes())
    cpu.emu_start(0x10F000, 0x10F000 + len(code))
    expected = getattr(np, name)(*pairs.view(">f4").T) + np.float32(0)
    assert struct.unpack(f">{count}I", cpu.mem_read(table, 4 * count)) == tuple(expected.view("u4"))


@pytest.mark.parametrize("name", [2, 5, *SHIPPED])
def test_it_runs_only_its_own_instructions_and_every_access_is_aligned(name):
    controller = load_controller(name) if name in SHIPPED else random_controller(name)
    image = build_image(controller, Schedule(0, 3 * controller.period_s))
    bench, ran, accesses = Bench(image), set(), set()
    on_each_instruction(bench, ran.add)
    bench.emulator.cpu.hook_add(
        unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE,
        lambda _cpu, _kind, address, size, *_: accesses.add((address, size)),
    )
    list(bench.steps(random_stream(0, 5)))
    assert bench.emulator.printed.endswith(b"time is up\r\n")
    assert ran <= cycles_by_address(image).keys()
    assert not any(address % 2 for address in cycles_by_address(image))
    assert {size for _, size in accesses} == {1, 2, 4}
    assert not [address for address, size in accesses if size > 1 and address % 2]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_controller_is_small_and_quick(name):
    controller = load_controller(name)
    image = build_image(controller)
    assert len(image.data) < 8 * 1024
    assert image.step_cycles / 16e6 < controller.period_s / 4
    assert max(counted_cycles(Bench(image), image, random_stream(0, 6))) < image.step_cycles


def test_the_rehearsal_refuses_an_image_that_drives_differently():
    image = build_image(random_controller(0))
    rehearse(image, random_controller(0))
    with pytest.raises(KheperaError, match="does not drive as the controller does"):
        rehearse(image, random_controller(2))
