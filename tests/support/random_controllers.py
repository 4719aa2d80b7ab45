"""Random controllers of every form, and sensor streams for them."""

import random

from hypothesis import strategies as st

from khepera.controller import Controller, Input, Kind, Link, Node
from khepera.models import KHEPERA2
from khepera.robot import Readings


def random_controller(seed, model=KHEPERA2):
    rng = random.Random(seed)
    extreme = rng.choice([0, 0, 0.1, 0.5])

    def number(size=2.0):
        if rng.random() < extreme:
            return rng.choice([-1, 1]) * 2 ** rng.uniform(-45, 45)
        return 0.0 if rng.random() < 0.1 else rng.uniform(-size, size)

    def random_input():
        sense = rng.choice([*model.inputs])
        sensor = rng.randrange(model.inputs[sense].count)
        if rng.random() < 0.5:
            return Input(sense, sensor, 0, 1 / model.full_scale)
        return Input(sense, sensor, rng.randrange(-100, 1100), number(0.01))

    inputs = tuple(random_input() for _ in range(rng.randint(1, 12)))
    first, end = len(inputs), len(inputs) + rng.randint(1, 10)

    def link(row):
        if rng.random() < 0.3:
            return Link(rng.randrange(first, end), number(), delayed=True)
        return Link(rng.randrange(row), number())

    def node(row):
        kind = rng.choice(list(Kind))
        leak = (number(), rng.random(), number(1)) if kind == Kind.THRESHOLD else ()
        return Node(kind, tuple(link(row) for _ in range(rng.randint(0, 8))), number(0.5), *leak)

    return Controller(
        model,
        period_s=0.1,
        top_speed=rng.choice([10, 10, rng.randint(1, model.max_speed)]),
        inputs=inputs,
        nodes=tuple(node(row) for row in range(first, end)),
        outputs=(end - 1, *(rng.randrange(first, end) for _ in range(model.output_count - 1))),
    )


def random_stream(seed, steps, model=KHEPERA2):
    """Readings with spells of silence, in which leaky nodes decay towards zero."""
    rng = random.Random(seed)
    quiet = False
    for _ in range(steps):
        quiet ^= rng.random() < 0.02
        top = 0 if quiet else model.full_scale
        sizes = {name: channel.count for name, channel in model.inputs.items()}
        yield Readings({s: tuple(rng.randint(0, top) for _ in range(n)) for s, n in sizes.items()})


seeds = st.integers(0, 2**32)
controllers = seeds.map(random_controller)
