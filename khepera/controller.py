"""The one form that every controller takes. docs/controller.md specifies its arithmetic."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs
from numpy.typing import ArrayLike, NDArray

from khepera.errors import KheperaError, an
from khepera.models import RobotModel
from khepera.profile import Floor, Light, Profile, nominal_profile

# Every number and every node's sum is 0 or lies between these in size. No product or sum of
# such numbers can be infinite, NaN or denormal, so no target needs code for those.
SMALLEST = 2.0**-40
LARGEST = 2.0**40

MAX_INPUTS = 255
MAX_NODES = 1024
MAX_LINKS = 65535

# tanh(x) = x (945 + 105 x^2 + x^4) / (945 + 420 x^2 + 15 x^4), which passes 1 just before this.
TANH_LIMIT = 3.75

NODE_NUMBERS = 4  # bias, threshold, decay_off, decay_on: a node's parameters before its weights


class Kind(IntEnum):
    LINEAR = 0
    SIGMOID = 1
    TANH = 2
    THRESHOLD = 3  # a leaky integrator that outputs 0 or 1
    RAMP = 4  # linear, clamped to 0..1


class Input(NamedTuple):
    """value = (reading - offset) * gain, clamped to 0..1."""

    sense: str
    sensor: int
    offset: int
    gain: float


class Link(NamedTuple):
    source: int  # inputs are numbered first, then nodes
    weight: float = 0.0
    delayed: bool = False  # reads a node's value of the step before


class Node(NamedTuple):
    kind: Kind
    links: tuple[Link, ...] = ()
    bias: float = 0.0
    threshold: float = 0.0  # this and the decays serve THRESHOLD nodes only
    decay_off: float = 0.0
    decay_on: float = 0.0


class Origin(Struct, frozen=True, omit_defaults=True):
    """Where a controller came from. None of it changes the wheel speeds."""

    task: str = ""  # a built-in task, or a file's name. Release 0.1 gave the file's whole path
    task_checksum: str = ""  # tells that file from its namesakes, and from itself after an edit
    conditions: str = ""
    algorithm: str = ""
    network: str = ""
    generations: int = 0
    seed: int | None = None
    parent: str = ""  # the controller that its search started from, by name and checksum
    fitness: float | None = None
    revision: int = 1  # of the simulator that gave the fitness
    profile: Profile | None = None  # the robot that it was evolved for, if not a typical one


@dataclass(frozen=True)
class Controller:
    model: RobotModel
    period_s: float
    top_speed: int  # in the model's units
    inputs: tuple[Input, ...]
    nodes: tuple[Node, ...]  # updated in this order
    outputs: tuple[int, ...]  # the nodes that drive the wheels, then the model's other outputs
    origin: Origin = field(default_factory=Origin)
    folder: Path = field(default=Path(), compare=False)  # where it was read from; never stored

    def __post_init__(self) -> None:
        for problem in self._problems():
            raise KheperaError(f"The controller is not valid: {problem}.")
        # Hold exactly the numbers that will run, so that saving changes nothing.
        gains = storable([each.gain for each in self.inputs]).tolist()
        inputs = (each._replace(gain=gain) for each, gain in zip(self.inputs, gains, strict=True))
        object.__setattr__(self, "inputs", tuple(inputs))
        object.__setattr__(self, "nodes", _filled(self.nodes, self.parameters()))

    @property
    def senses(self) -> frozenset[str]:
        return frozenset(each.sense for each in self.inputs)

    @property
    def output_scaling(self) -> list[tuple[float, float]]:
        """For each output: a node's value, clamped to -1..1, times the first, plus the second."""
        others = (each for each in self.model.other_outputs for _ in range(each.count))
        wheel = self.top_speed, 0
        return [wheel, wheel, *(((c.high - c.low) / 2, (c.high + c.low) / 2) for c in others)]

    @property
    def link_count(self) -> int:
        return sum(len(node.links) for node in self.nodes)

    @property
    def profile(self) -> Profile:
        """The robot whose readings this controller expects."""
        if self.origin.profile:
            return self.origin.profile
        # Release 0.1 scaled every model's light and floor inputs as a Khepera I's.
        typical, offsets = nominal_profile(self.model), {(i.sense, i.offset) for i in self.inputs}
        return structs.replace(
            typical,
            light=Light() if offsets & {("light", 500), ("light", 171)} else typical.light,
            floor=Floor() if ("floor", 500) in offsets else typical.floor,
        )

    def parameters(self) -> NDArray[np.float32]:
        """Node by node: bias, threshold, decay_off, decay_on, then each link's weight."""
        numbers: list[float] = []
        for node in self.nodes:
            numbers += [node.bias, node.threshold, node.decay_off, node.decay_on]
            numbers += [link.weight for link in node.links]
        return storable(numbers)

    def with_parameters(self, parameters: ArrayLike) -> Controller:
        return replace(self, nodes=_filled(self.nodes, storable(parameters)))

    def _problems(self) -> Iterator[str]:
        first_node, end = len(self.inputs), len(self.inputs) + len(self.nodes)
        if first_node > MAX_INPUTS or len(self.nodes) > MAX_NODES or self.link_count > MAX_LINKS:
            yield f"the limits are {MAX_INPUTS} inputs, {MAX_NODES} nodes and {MAX_LINKS} links"
        if not 0.005 <= self.period_s <= 2:
            yield f"its period of {self.period_s} s is outside 0.005 to 2 s"
        if not 1 <= self.top_speed <= self.model.max_speed:
            yield f"its top speed of {self.top_speed} is outside 1 to {self.model.max_speed}"
        if len(self.outputs) != self.model.output_count:
            yield f"{an(self.model.name)} has {self.model.output_count} outputs to drive"
        if not all(first_node <= row < end for row in self.outputs):
            yield "a wheel or other output is driven by a node that does not exist"
        if self.origin.profile and self.origin.profile.model != self.model.name:
            yield f"it is for {an(self.model.name)} but its profile is for another model"
        for each in self.inputs:
            channel = self.model.inputs.get(each.sense)
            if not (channel and 0 <= each.sensor < channel.count):
                yield f"{an(self.model.name)} has no {each.sense} input {each.sensor}"
            if not isinstance(each.offset, int) or abs(each.offset) >= 2**15:
                yield f"the input offset {each.offset} is not a 16-bit integer"
        for index, node in enumerate(self.nodes, first_node):
            for link in node.links:
                if link.source not in (range(first_node, end) if link.delayed else range(index)):
                    yield (
                        f"source {index} reads {link.source}, but a link must come from an input "
                        "or an earlier node, or be delayed and come from a node"
                    )


def storable(numbers: ArrayLike) -> NDArray[np.float32]:
    """As float32 within the controller's range: too small becomes 0, too large is clamped."""
    array = np.asarray(numbers)
    size = np.abs(array)
    largest = size.max(initial=0)
    if not math.isfinite(largest):
        raise KheperaError("A controller's numbers must be finite, but one is NaN or infinite.")
    if largest > LARGEST:
        array = array.clip(-LARGEST, LARGEST)
    return np.where(size < SMALLEST, 0, array).astype(np.float32, order="C", copy=False)


def _filled(nodes: tuple[Node, ...], parameters: NDArray[np.float32]) -> tuple[Node, ...]:
    needed = sum(NODE_NUMBERS + len(node.links) for node in nodes)
    if parameters.shape != (needed,):
        raise KheperaError(f"This controller takes {needed} parameters, not {parameters.shape}.")
    numbers = iter(parameters.tolist())
    filled = []
    for node in nodes:
        own = [next(numbers) for _ in range(NODE_NUMBERS)]
        links = tuple(Link(link.source, next(numbers), link.delayed) for link in node.links)
        filled.append(Node(node.kind, links, *own))
    return tuple(filled)
