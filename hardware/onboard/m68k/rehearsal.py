"""Checks an image against the host's controller in the emulator, before a robot gets it."""

import random
from collections.abc import Collection, Iterable, Iterator

from hardware.onboard.m68k.bios import LOAD_ADDRESS
from hardware.onboard.m68k.emulator import Emulator
from hardware.onboard.m68k.image import Image
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.network import Runner
from khepera.robot import Orders, Readings, Robot, Sense

REHEARSAL_STEPS = 200


class Bench(Robot):
    """A robot on blocks. Its readings are planted, and at first they are what the image expects."""

    def __init__(self, image: Image, program: bytes | None = None) -> None:
        """`program` stands in for the image's own bytes."""
        self.model = image.controller.model
        self.limit_speed(self.model.max_speed)
        self.speeds: list[Orders] = []
        values = {sense: [0] * channel.count for sense, channel in self.model.inputs.items()}
        for proof in image.proofs:
            values[proof.sense][proof.sensor if proof.sense == Sense.LIGHT else 0] = proof.low
        self.readings = Readings({sense: tuple(each) for sense, each in values.items()})
        channel = image.controller.profile.floor.channel
        self.emulator = Emulator(program or image.data, LOAD_ADDRESS, self, channel)

    def read(self, senses: Collection[str]) -> Readings:
        return self.readings

    def apply(self, output: str, values: Orders) -> None:
        self.speeds.append(values)

    def steps(self, stream: Iterable[Readings]) -> Iterator[Orders]:
        """The wheel speeds that the machine code gives, one step for each of the readings."""
        while not self.emulator.printed and self.emulator.wake():
            pass
        for self.readings in stream:
            self.speeds.clear()
            self.emulator.wake()
            yield from self.speeds


def rehearse(image: Image, controller: Controller) -> None:
    """Refuse an image that does not drive as `controller` does."""
    rng, model = random.Random(0), controller.model

    def readings() -> Readings:
        top = rng.choice([model.full_scale // 8, model.full_scale])
        inputs = model.inputs.values()
        return Readings(
            {c.name: tuple(rng.randint(0, top) for _ in range(c.count)) for c in inputs}
        )

    steps = min(image.schedule.steps(controller.period_s) or REHEARSAL_STEPS, REHEARSAL_STEPS)
    stream = [readings() for _ in range(steps)]
    if list(Bench(image).steps(stream)) != list(map(Runner(controller).step, stream)):
        raise KheperaError(
            "In the emulator the program does not drive as the controller does, so it was not "
            "sent. This is a fault in khepera: please report it, with the controller file."
        )
