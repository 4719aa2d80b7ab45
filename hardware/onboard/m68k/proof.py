"""The readings that prove the unverified BIOS calls for ambient light and the analog input."""

from typing import NamedTuple

from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.robot import Readings, Sense

UNVERIFIED_SENSES = frozenset({Sense.LIGHT, Sense.FLOOR})
TOLERANCE = 40  # counts by which a reading may move between the host's look and the program's


class Proof(NamedTuple):
    """The program moves only if it finds this sensor's reading in this range."""

    sense: Sense
    sensor: int  # for the floor, the analog channel
    low: int
    high: int


def proofs_from_readings(controller: Controller, seen: Readings) -> list[Proof]:
    """The program must see what the host saw just before the upload."""
    channel = controller.profile.floor.channel
    proofs = []
    if Sense.LIGHT in controller.senses:
        if _alike(seen.light, seen.proximity) or _alike(seen.light, [0] * len(seen.light)):
            raise KheperaError(
                f"The light readings {seen.light} could be mistaken for another sensor's, so they "
                "cannot prove the BIOS call. Switch the lamp off or move it away, and flash again."
            )
        proofs += [_around(Sense.LIGHT, i, value, TOLERANCE) for i, value in enumerate(seen.light)]
    if Sense.FLOOR in controller.senses:
        rivals = (seen.proximity[channel], seen.light[channel], 0)
        if any(_alike(seen.floor, [rival]) for rival in rivals):
            raise KheperaError(
                f"The floor reading {seen.floor[0]} could be mistaken for another sensor's, so it "
                f"cannot prove the BIOS call. Check the sensor on analog channel {channel}, stand "
                "the robot on the floor's other colour, clear of walls, and flash again."
            )
        proofs.append(_around(Sense.FLOOR, channel, seen.floor[0], TOLERANCE))
    return proofs


def proofs_from_profile(controller: Controller) -> list[Proof]:
    """For a program that starts with no host to compare with: no lamp, and a white floor."""
    light, floor = controller.profile.light, controller.profile.floor
    proofs = []
    if Sense.LIGHT in controller.senses:
        margin = abs(light.dark - light.bright) // 4
        ring = range(controller.model.ring_size)
        proofs += [_around(Sense.LIGHT, sensor, light.dark, margin) for sensor in ring]
    if Sense.FLOOR in controller.senses:
        margin = abs(floor.white - floor.black) // 4
        proofs.append(_around(Sense.FLOOR, floor.channel, floor.white, margin))
    return proofs


def _around(sense: Sense, sensor: int, value: int, margin: int) -> Proof:
    return Proof(sense, sensor, max(0, value - margin), value + margin)


def _alike(first: tuple[int, ...], second: tuple[int, ...] | list[int]) -> bool:
    return all(abs(a - b) <= 1.5 * TOLERANCE for a, b in zip(first, second, strict=True))
