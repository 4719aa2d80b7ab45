"""Builds the program image of a controller, and writes it as S-records."""

from collections.abc import Sequence
from dataclasses import dataclass

import bincopy

from hardware.onboard.m68k.assembler import Assembly, assemble
from hardware.onboard.m68k.bios import HEAP_END, LOAD_ADDRESS, seal
from hardware.onboard.m68k.proof import Proof, proofs_from_profile
from hardware.onboard.m68k.source import fixed_point_ms, program_source
from hardware.onboard.schedule import Schedule
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.network import pruned

CLOCK_HZ = 16e6  # a Khepera I's. A Khepera II is believed to be faster.
RECORD_BYTES = 21  # the most that K-Team's toolchain puts in a record
RECORD_HEADER = "st001000"  # its S0 record


@dataclass(frozen=True)
class Image:
    controller: Controller  # without the parts that cannot affect a wheel
    schedule: Schedule
    proofs: Sequence[Proof]
    source: str
    assembly: Assembly
    data: bytes  # loaded and entered at LOAD_ADDRESS
    step_cycles: int  # an estimate that counts both sides of every branch

    @property
    def step_s(self) -> float:
        return self.step_cycles / CLOCK_HZ

    def records(self) -> list[bytes]:
        return records_of(self.data)


def records_of(program: bytes) -> list[bytes]:
    """S0, S3s and S7, each ended by LF."""
    file = bincopy.BinFile()
    file.header, file.execution_start_address = RECORD_HEADER, LOAD_ADDRESS
    file.add_binary(program, LOAD_ADDRESS)
    lines = file.as_srec(RECORD_BYTES, 32).encode().splitlines(keepends=True)
    return [line for line in lines if not line.startswith(b"S5")]


def build_image(
    controller: Controller, schedule: Schedule | None = None, proofs: Sequence[Proof] | None = None
) -> Image:
    """The program for a Khepera I or II. Without `proofs`, it expects its profile's readings."""
    if controller.model.loader != "s-records":
        raise KheperaError(
            f"S-record images are for a Khepera I or II, but this controller is for the "
            f"{controller.model.layout}. `khepera export FILE --output controller.c` gives its C."
        )
    controller, schedule = pruned(controller), schedule or Schedule()
    proofs = proofs_from_profile(controller) if proofs is None else proofs
    source = program_source(controller, schedule, proofs)
    assembly = assemble(source, LOAD_ADDRESS)
    cycles = sum(map(assembly.cycles, ("sense", "think", "drive", "keep_period")))
    cycles += controller.link_count * assembly.cycles("add_link")
    _require_fit(controller, assembly, cycles)

    data = assembly.data[: assembly.symbols["seal"] - LOAD_ADDRESS]
    at = assembly.symbols["step_time"] - LOAD_ADDRESS
    data[at : at + 4] = fixed_point_ms(cycles / CLOCK_HZ).to_bytes(4)
    program = bytes(data)
    return Image(controller, schedule, proofs, source, assembly, program + seal(program), cycles)


def _require_fit(controller: Controller, assembly: Assembly, cycles: int) -> None:
    advice = "Evolve a smaller network, or drive the robot from this computer with `khepera run`."
    if len(assembly.data) > HEAP_END - LOAD_ADDRESS:
        raise KheperaError(
            f"The program needs {len(assembly.data):,} bytes, but the robot has "
            f"{HEAP_END - LOAD_ADDRESS:,}. {advice}"
        )
    if cycles / CLOCK_HZ > controller.period_s:
        raise KheperaError(
            f"A step would take about {cycles / CLOCK_HZ * 1000:.1f} ms on the robot, but the "
            f"controller's period is {controller.period_s * 1000:g} ms. {advice}"
        )
