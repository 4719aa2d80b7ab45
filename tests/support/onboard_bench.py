"""Runs 68k images on the bench, and counts their cycles."""

import math

import numpy as np

from hardware.onboard.m68k.bios import LOAD_ADDRESS
from khepera.controller import Controller, Input, Kind, Link, Node
from khepera.khc import shipped_tasks

SHIPPED = [f"builtin:{name}" for name in shipped_tasks()]


def lively(model, period_s, top_speed):
    """Each sensor has its own weight on each wheel, so that any two that are mixed up show."""
    sensors = [(each.name, i) for each in model.inputs.values() for i in range(each.count)]
    inputs, count = tuple(Input(*each, 0, 1 / 1023) for each in sensors), len(sensors)
    nodes = tuple(
        Node(Kind.TANH, tuple(Link(i, math.sin(i * turn + 1) / 2) for i in range(count)))
        for turn in (1, 2)
    )
    return Controller(model, period_s, top_speed, inputs, nodes, (count, count + 1))


def run_for(bench, seconds):
    while bench.emulator.time_ms < seconds * 1000 and bench.emulator.wake():
        pass
    return bench


def moved(bench):
    return any(any(speeds) for speeds in bench.speeds)


def value_bits(bench, image):
    """Each input's and node's float, as the program holds it."""
    start, end = (image.assembly.symbols[name] for name in ("value_0", "variables_end"))
    return np.frombuffer(bench.emulator.cpu.mem_read(start, end - start), ">u4")[::2].tolist()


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
