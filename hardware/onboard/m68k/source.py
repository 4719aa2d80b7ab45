"""Writes the assembly source of a controller's program: the fixed routines, then its own part."""

import struct
from collections.abc import Iterable, Iterator
from importlib.resources import files

from hardware.onboard.m68k import bios
from hardware.onboard.m68k.messages import Message
from hardware.onboard.m68k.proof import Proof
from hardware.onboard.schedule import Schedule
from khepera.controller import LARGEST, SMALLEST, TANH_LIMIT, Controller, Kind
from khepera.robot import Sense

_FIXED_PARTS = ("main.s", "clock.s", "senses.s", "nodes.s", "float32.s")
_FIXED_VARIABLES = ("sensor_block", "clock_proven", "now", "deadline", "steps_done")


def program_source(controller: Controller, schedule: Schedule, proofs: Iterable[Proof]) -> str:
    """The whole program. `step_time` and `seal` are filled in once it has been assembled."""
    return "\n".join(
        [
            *(f".equ {name},{value:#x}" for name, value in _constants(controller).items()),
            *(files(__package__).joinpath(part).read_text() for part in _FIXED_PARTS),
            *_sense(controller),
            *_think(controller),
            *_numbers(controller),
            "proofs:",
            *(f".long read_{each.sense},{each.sensor},{each.low},{each.high}" for each in proofs),
            ".long 0",
            f"period:\n.long {fixed_point_ms(controller.period_s)}",
            f"delay_ms:\n.long {schedule.delay_ms}",
            f"step_limit:\n.long {schedule.steps(controller.period_s)}",
            "step_time:\n.long 0",
            *(f'say_{each.name}:\n.asciz "{each}\\r\\n"' for each in Message),
            ".balign 2\nseal:\n.long 0\nimage_end:",
            ".balign 4096",  # an emulator slows down when variables share a page with code
            *_variables(controller),
            "",
        ]
    )


def fixed_point_ms(seconds: float) -> int:
    return round(seconds * 1000 * 2**16)


def _bits(number: float) -> int:
    return int.from_bytes(struct.pack(">f", number + 0.0))  # the sum turns -0 into 0


def _constants(controller: Controller) -> dict[str, int]:
    floats = {
        "SMALLEST": SMALLEST,
        "LARGEST": LARGEST,
        "TANH_LIMIT": TANH_LIMIT,
        "HALF": 0.5,
        "TOP_SPEED": controller.top_speed,
        **{f"FLOAT_{number}": number for number in (15, 105, 420, 945)},
    }
    return {
        "RAM_END": bios.RAM_END,
        "HEAP_END": bios.HEAP_END,
        "COM_TRAP": bios.COM_TRAP,
        "INVERTED_MOTOR_CALL": bios.MOTOR_CALL ^ 0xFFFFFFFF,
        **{call.name: call.value for call in bios.Call},
        **{name: _bits(number) for name, number in floats.items()},
    }


def _sensors(controller: Controller) -> list[tuple[str, int]]:
    return sorted({(each.sense, each.sensor) for each in controller.inputs})


def _delayed(controller: Controller) -> list[int]:
    return sorted({link.source for node in controller.nodes for link in node.links if link.delayed})


def _sense(controller: Controller) -> Iterator[str]:
    """Reads each sensor once, however many inputs it feeds."""
    yield "sense:"
    for sense, sensor in _sensors(controller):
        yield f"moveq #{controller.profile.floor.channel if sense == Sense.FLOOR else sensor},d0"
        yield f"jsr read_{sense}"
        yield f"move.l d0,{sense}_{sensor}"
    yield "rts"


def _think(controller: Controller) -> Iterator[str]:
    """One step, from the readings to the left speed in d6 and the right in d7."""
    yield from ("think:", "lea numbers,a2", "lea add_link,a4")
    for row in _delayed(controller):
        yield f"move.l value_{row},before_{row}"
    for row, each in enumerate(controller.inputs):
        yield from (f"move.l {each.sense}_{each.sensor},d0", "jsr input", f"move.l d0,value_{row}")
    for row, node in enumerate(controller.nodes, len(controller.inputs)):
        if node.kind == Kind.THRESHOLD:
            yield f"lea value_{row},a3"
        yield from ("jsr sum", f"jsr {node.kind.name.lower()}_node", f"move.l d0,value_{row}")
    for row, register in zip(controller.outputs, ("d6", "d7"), strict=True):
        yield from (f"move.l value_{row},d0", "jsr wheel", f"move.l d0,{register}")
    yield "rts"


def _numbers(controller: Controller) -> Iterator[str]:
    """What the routines that `think` calls will take, in that order."""
    yield "numbers:"
    for each in controller.inputs:
        yield f".long {each.offset},{_bits(each.gain):#x}"
    for node in controller.nodes:
        yield f".long {_bits(node.bias):#x},{len(node.links)}"
        for link in node.links:
            source = f"{'before' if link.delayed else 'value'}_{link.source}"
            yield f".long {source},{_bits(link.weight):#x}"
        if node.kind == Kind.THRESHOLD:
            for number in (node.decay_off, node.decay_on, -node.threshold):
                yield f".long {_bits(number):#x}"


def _variables(controller: Controller) -> Iterator[str]:
    yield "variables:"
    readings = (f"{sense}_{sensor}" for sense, sensor in _sensors(controller))
    before = (f"before_{row}" for row in _delayed(controller))
    for name in (*_FIXED_VARIABLES, *readings, *before):
        yield f"{name}:\n.space 4"
    for row in range(len(controller.inputs) + len(controller.nodes)):
        yield f"value_{row}:\n.space 8"  # the value, then a threshold node's charge
    yield "variables_end:"
