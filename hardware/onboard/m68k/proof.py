"""The readings that prove the unverified BIOS calls for ambient light and the analog input.

A call that is not what we think would give another sensor's reading, or 0. So a reading proves
something only if it is far from those.
"""

from collections.abc import Sequence
from typing import NamedTuple

from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.robot import Readings, Sense

TOLERANCE = 40  # counts by which a reading may move between the host's look and the program's


class Proof(NamedTuple):
    """The program moves only if it finds this sensor's reading in this range."""

    sense: str
    sensor: int  # for the floor, the analog channel
    low: int
    high: int


def proofs_from_readings(controller: Controller, seen: Readings) -> list[Proof]:
    """The program must see what the host saw just before the upload."""
    channel = controller.profile.floor.channel
    remedies: dict[str, str] = {
        Sense.LIGHT: "Switch the lamp off or move it away",
        Sense.FLOOR: f"Check the sensor on analog channel {channel}, stand the robot on the "
        "floor's other colour, clear of walls",
    }
    proofs = []
    for sense in sorted(controller.senses & remedies.keys()):
        if not (found := _telling(sense, seen, channel, TOLERANCE)):
            raise KheperaError(
                f"What the {sense} sensing reads ({', '.join(map(str, getattr(seen, sense)))}) "
                "could be mistaken for another sensor's reading, so it cannot prove the BIOS "
                f"call. {remedies[sense]}, and flash again."
            )
        proofs += found
    return proofs


def proofs_from_profile(controller: Controller) -> list[Proof]:
    """For a program that starts with no host to compare with: no lamp, and a plain floor."""
    profile = controller.profile
    light, floor = profile.light, profile.floor
    idle = tuple(round(sensor.offset) for sensor in profile.proximity)
    on_white, on_black = (
        Readings(proximity=idle, light=(light.dark,) * len(idle), floor=(colour,))
        for colour in (floor.white, floor.black)
    )
    spans = {"light": light.dark - light.bright, "floor": floor.white - floor.black}
    proofs = []
    for sense in sorted(controller.senses & spans.keys()):
        margin = max(abs(spans[sense]) // 4, TOLERANCE)
        found = _telling(sense, on_white, floor.channel, margin)
        if not (found := found or _telling(sense, on_black, floor.channel, margin)):
            raise KheperaError(
                f"The profile's {sense} readings could be mistaken for another sensor's, so a "
                "program that starts alone cannot prove the BIOS call. Flash to RAM over --port, "
                "which compares with live readings."
            )
        proofs += found
    return proofs


def where_to_start(controller: Controller, proofs: Sequence[Proof]) -> str:
    """In words, what `proofs_from_profile` expects."""
    white, words = controller.profile.floor.white, {}
    for proof in proofs:
        colour = "white" if proof.low <= white <= proof.high else "black"
        words[proof.sense] = (
            "with the lamp off" if proof.sense == Sense.LIGHT else f"on {colour} floor"
        )
    return " ".join(words.values())


def _telling(sense: str, seen: Readings, channel: int, widest: int) -> list[Proof]:
    """Ranges around these readings that no rival's fit, or nothing if there are none."""
    values = getattr(seen, sense)
    sensors = range(len(values)) if sense == Sense.LIGHT else [channel]
    rivals = [seen.proximity, [0] * len(seen.proximity)] + [seen.light] * (sense == Sense.FLOOR)
    gap = min(
        max(abs(value - rival[sensor]) for sensor, value in zip(sensors, values, strict=True))
        for rival in rivals
    )
    if (margin := min(widest, gap * 2 // 3)) < TOLERANCE:
        return []
    return [
        Proof(sense, sensor, max(0, value - margin), value + margin)
        for sensor, value in zip(sensors, values, strict=True)
    ]
