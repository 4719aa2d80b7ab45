"""The program around the controller: its format, its checks and its timing."""

import random
import struct
from dataclasses import replace
from itertools import pairwise

import msgspec
import pytest
from onboard_bench import cycles_by_address, moved, on_each_instruction, run_for
from simple_controllers import INPUT_SENSES, cruiser

from hardware.onboard.m68k.emulator import Emulator
from hardware.onboard.m68k.image import build_image
from hardware.onboard.m68k.proof import proofs_from_readings, where_to_start
from hardware.onboard.m68k.rehearsal import Bench
from hardware.onboard.schedule import Schedule
from khepera.adapt import adapted
from khepera.controller import Kind, Link, Node
from khepera.errors import KheperaError
from khepera.khc import load_controller
from khepera.models import KHEPERA2
from khepera.profile import Floor, Light, nominal_profile
from khepera.robot import Readings, Sense

pytest.importorskip("unicorn")

AT_ONCE = Schedule(delay_s=0)
SEEN = Readings(proximity=(40,) * 8, light=(480,) * 8, floor=(900,))


def spy(bench, number, count):
    """Notes the time and arguments of each BIOS call of this number."""
    emulator, noted = bench.emulator, []
    original = emulator.calls[number]

    def call():
        noted.append((emulator.time_ms, emulator.arguments(count)))
        return original()

    emulator.calls[number] = call
    return noted


def heavy(links, period_s=0.0625):
    node = Node(Kind.TANH, (Link(0, 0.001),) * links, bias=1)
    return replace(cruiser(period_s=period_s), nodes=(node,))


def test_the_header_and_records_are_as_k_teams_toolchain_writes_them():
    image = build_image(cruiser())
    header = struct.unpack(">13I", image.data[:52])
    length = header[3]
    assert length >= len(image.data)
    assert header == (
        *(0x60000032, 0x46555541, 0x108000, length, 0x108000 + length, 0x138000),
        *(0, 0x01000000, 0, 1, 0x108004, 0, 0),
    )
    assert image.data[52:58] == bytes.fromhex("4FF900140000")  # lea 0x140000,sp
    first, *middle, last = image.records()
    assert (first, last) == (b"S00B00007374303031303030EC\n", b"S705001080006A\n")
    assert all(line.startswith(b"S3") and line == line.upper() for line in middle)
    assert b"".join(bytes.fromhex(line[12:-3].decode()) for line in middle) == image.data
    assert max(map(len, middle)) == 12 + 2 * 21 + 3


def test_the_bios_gets_the_usual_start_and_then_the_right_wheel_first():
    turning = replace(cruiser(), nodes=(Node(Kind.LINEAR, bias=0.3), Node(Kind.LINEAR, bias=-0.7)))
    bench = Bench(build_image(replace(turning, outputs=(1, 2)), AT_ONCE))
    resets = [spy(bench, number, 0) for number in (0x60, 0x40, 0x80, 0x30)]
    pids, speeds = spy(bench, 0x31, 4), spy(bench, 0x39, 2)
    run_for(bench, 0.25)
    assert list(map(len, resets)) == [1, 1, 1, 1]
    assert [arguments for _, arguments in pids] == [(0, 3800, 800, 100), (1, 3800, 800, 100)]
    assert [arguments for _, arguments in speeds] == [(0, 0), (-7, 3)]


def test_by_default_it_waits_three_seconds_and_stops_after_a_minute():
    bench = Bench(build_image(cruiser()))
    speeds = spy(bench, 0x39, 2)
    run_for(bench, 70)
    assert [arguments for _, arguments in speeds] == [(0, 0), *[(10, 10)] * 960, (0, 0)]
    assert (speeds[1][0], speeds[-1][0]) == (3200, 63200)
    assert bench.emulator.printed == b"khepera: ready\r\nkhepera: time is up\r\n"


def test_the_limit_can_be_lifted_and_the_clock_can_wrap():
    bench = Bench(build_image(cruiser(period_s=2), Schedule(seconds=None)))
    bench.emulator.calls[0x17] = lambda: int(bench.emulator.time_ms) + 2**32 - 100_000
    speeds = spy(bench, 0x39, 2)
    run_for(bench, 300)
    assert bench.speeds[-1] == (10, 10)
    assert {b - a for (a, _), (b, _) in pairwise(speeds[1:])} == {2000}


@pytest.mark.parametrize(("clock", "tolerance"), [("sound", 0.002), ("another call", 0.05)])
def test_it_keeps_its_period_though_computing_takes_time(clock, tolerance):
    image = build_image(heavy(200), AT_ONCE)
    bench, cycles = Bench(image), cycles_by_address(image)
    bench.readings = SEEN
    emulator = bench.emulator

    def spend(address):
        emulator.time_ms += cycles[address] / 16e3

    on_each_instruction(bench, spend)
    if clock == "another call":
        emulator.calls[0x17] = lambda: 7
    speeds = spy(bench, 0x39, 2)
    run_for(bench, 1.5)
    assert image.step_s > 0.15 * 0.0625
    period_ms = (speeds[-1][0] - speeds[1][0]) / (len(speeds) - 2)
    assert period_ms == pytest.approx(62.5, rel=tolerance)
    assert (b"by estimate" in emulator.printed) == (clock == "another call")


def test_a_busy_bios_is_asked_again_and_a_dead_serial_line_holds_nothing_up():
    bench = Bench(build_image(cruiser(), Schedule(0, 0.1)))
    calls, refusals = bench.emulator.calls, iter([True, True, False] * 9)
    drive = calls[0x39]
    calls[0x39] = lambda: -1 if next(refusals) else drive()
    calls[0x74] = lambda: -1
    assert run_for(bench, 3).speeds == [(0, 0), (10, 10), (0, 0)]


@pytest.mark.parametrize("name", ["builtin:box-pushing", "builtin:landmark"])
def test_no_dropped_or_altered_record_turns_a_wheel(name):
    """The loader is taken to check nothing, and memory to hold anything, even an older program."""
    image, rng = build_image(load_controller(name), AT_ONCE), random.Random(0)
    sound = run_for(Bench(image), 1)
    assert moved(sound)
    older = run_for(Bench(build_image(heavy(40), AT_ONCE)), 1).emulator.cpu.mem_read(0x108000, 8192)

    def replaced(at, data):
        return image.data[:at] + bytes(data) + image.data[at + len(data) :]

    damaged = []
    for at in range(0, len(image.data), 21):
        damaged += [replaced(at, old) for old in (bytes(21), older[at : at + 21])]
        place = rng.randrange(at, min(at + 21, len(image.data)))
        damaged.append(replaced(place, [image.data[place] ^ rng.randint(1, 255)]))
    check = range(52, image.assembly.symbols[".clear"] - 0x108000)  # each bit of the check itself
    damaged += [replaced(at, [image.data[at] ^ 1 << bit]) for at in check for bit in range(8)]
    for program in damaged:
        if not program.startswith(image.data):
            assert not moved(run_for(Bench(image, program), 1))


def test_an_altered_entry_address_cannot_skip_the_check():
    image = build_image(cruiser(), AT_ONCE)
    assert bytes.fromhex("4E400039") not in image.data
    for name in (".clear", ".step", "drive", "finish"):
        bench = Bench(image)
        bench.emulator = Emulator(image.data, image.assembly.symbols[name], bench, 3)
        assert not run_for(bench, 1).speeds


def proving(senses=INPUT_SENSES):
    controller = cruiser(senses=senses)
    bench = Bench(build_image(controller, AT_ONCE, proofs_from_readings(controller, SEEN)))
    bench.readings = SEEN
    return bench


@pytest.mark.parametrize(
    ("number", "really", "word"),
    [
        (0x42, Sense.PROXIMITY, b"light"),
        (0x44, Sense.PROXIMITY, b"floor"),
        (0x44, Sense.LIGHT, b"floor"),
        (0x42, -1, b"light"),
        (0x44, 0, b"floor"),
    ],
)
@pytest.mark.parametrize("compared_with", ["the host", "the profile"])
def test_a_call_that_is_not_what_we_think_keeps_it_still(number, really, word, compared_with):
    bench = proving()
    if compared_with == "the profile":
        bench = Bench(build_image(cruiser(senses=INPUT_SENSES), AT_ONCE))
        bench.readings = SEEN
    emulator = bench.emulator
    emulator.calls[number] = lambda: emulator.reading(really) if really in INPUT_SENSES else really
    assert not moved(run_for(bench, 5))
    assert word in emulator.printed and b"staying still" in emulator.printed


def with_profile(**changes):
    profile = msgspec.structs.replace(nominal_profile(KHEPERA2), **changes)
    return adapted(cruiser(senses=INPUT_SENSES), profile)


@pytest.mark.parametrize(
    ("white", "black", "colour"), [(900, 100, "white"), (200, 800, "white"), (30, 800, "black")]
)
def test_no_floor_sensor_lets_a_wrong_call_pass(white, black, colour):
    image = build_image(with_profile(floor=Floor(white, black)), AT_ONCE)
    assert f"on {colour} floor" in where_to_start(image.controller, image.proofs)
    right = white if colour == "white" else black
    for reading in (right, 0, SEEN.proximity[3], SEEN.light[3]):
        bench = Bench(image)
        bench.readings = Readings(SEEN, floor=(reading,))
        assert moved(run_for(bench, 1)) == (reading == right)


@pytest.mark.parametrize("change", [{"light": Light(30, 500)}, {"floor": Floor(20, 500)}])
def test_a_profile_whose_readings_prove_nothing_is_refused(change):
    with pytest.raises(KheperaError, match="Flash to RAM"):
        build_image(with_profile(**change))


def test_a_flickering_lamp_does_not_fail_the_proof():
    bench = proving()
    bench.emulator.calls[0x42] = lambda: 480 if bench.emulator.time_ms % 10 < 3 else 300
    bench.emulator.time_ms = 5
    assert moved(run_for(bench, 1))


def test_a_sensor_call_that_fails_later_stops_the_wheels():
    bench = run_for(proving(), 1)
    assert bench.speeds[-1] == (10, 10)
    bench.emulator.calls[0x44] = lambda: -1
    assert run_for(bench, 2).speeds[-1] == (0, 0)


def test_a_controller_that_needs_neither_never_makes_the_unverified_sensor_calls():
    bench = proving([Sense.PROXIMITY])
    del bench.emulator.calls[0x42], bench.emulator.calls[0x44]
    assert moved(run_for(bench, 1))


@pytest.mark.parametrize("seen", [Readings(SEEN, light=(60,) * 8), Readings(SEEN, floor=(470,))])
def test_readings_that_could_be_another_sensors_prove_nothing(seen):
    with pytest.raises(KheperaError, match="cannot prove the BIOS call"):
        proofs_from_readings(cruiser(senses=INPUT_SENSES), seen)


@pytest.mark.parametrize(
    ("controller", "cause"),
    [(heavy(2000), "A step would take about"), (heavy(25_000, 2), "but the robot has 196,608")],
)
def test_a_controller_too_large_for_the_robot_is_refused(controller, cause):
    with pytest.raises(KheperaError, match=cause):
        build_image(controller)
