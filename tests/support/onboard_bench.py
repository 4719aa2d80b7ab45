"""Runs 68k images on the bench, and counts their cycles."""

from hardware.onboard.m68k.bios import LOAD_ADDRESS
from khepera.khc import BUILTIN

SHIPPED = [f"builtin:{path.stem}" for path in sorted(BUILTIN.glob("*.khc"))]


def run_for(bench, seconds):
    while bench.emulator.time_ms < seconds * 1000 and bench.emulator.wake():
        pass
    return bench


def moved(bench):
    return any(any(speeds) for speeds in bench.speeds)


def word_at(bench, image, symbol):
    return int.from_bytes(bench.emulator.cpu.mem_read(image.assembly.symbols[symbol], 4))


def on_each_instruction(bench, action):
    import unicorn

    def hook(_cpu, address, _size, _data):
        action(address)

    bench.emulator.cpu.hook_add(unicorn.UC_HOOK_CODE, hook)


def cycles_by_address(image):
    table = {i.address: i.cycles for each in image.assembly.routines.values() for i in each}
    return table | {LOAD_ADDRESS: 14}  # the header's branch


def counted_cycles(bench, image, stream):
    """For each step, the cycles of the instructions that it really ran."""
    table, spent = cycles_by_address(image), []
    on_each_instruction(bench, lambda address: spent.append(table[address]))
    totals = []
    for _ in bench.steps(stream):
        totals.append(sum(spent))
        spent.clear()
    return totals[1:]  # the first includes the start-up
