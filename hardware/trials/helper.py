"""Whoever sets things in place, and says where they ended: a person, or a mock's own hand."""

import math
import re
import sys
from collections.abc import Sequence

from khepera.errors import KheperaError
from khepera.robot import Arena
from khepera.terminal import say
from sim.task import Task
from sim.tracking.setups import Setup, Thing, things_of

_NUMBER = r"[-+]?\d+(?:\.\d+)?"


class Helper:
    """With an `arena`, what the person is asked to do is done to it. `asks` is False for --yes."""

    def __init__(self, task: Task, arena: Arena | None = None, asks: bool = True) -> None:
        self._task, self._arena, self._asks = task, arena, asks

    def require_presence(self, job: str) -> None:
        if not (self._asks or self._arena):
            raise KheperaError(f"Someone must {job}. Leave out --yes, and you will be asked.")

    def confirm(self, request: str) -> None:
        if self._asks:
            self._answer(f"{request}. Then press Enter.")

    def set_up(self, setup: Setup, loose: Sequence[int]) -> None:
        self.require_presence("set the robot down for a trial")
        (x, y, heading_deg), things = setup.pose, things_of(self._task)
        wishes = [f"the robot at x {x:.0f}, y {y:.0f} mm, heading {heading_deg % 360:.0f}°"]
        wishes += [
            "the {} at x {:.0f}, y {:.0f}".format(things[n].name, *setup.places[n]) for n in loose
        ]
        self.confirm(f"Put {', and '.join(wishes)}")
        if self._arena:
            self._arena.put(*setup.pose)
            for n in loose:
                self._arena.put_thing(things[n].field, things[n].number, *setup.places[n])

    def place_of(self, thing: Thing, verb: str) -> tuple[float, float]:
        if self._arena:
            return self._arena.place_of(thing.field, thing.number)
        self.require_presence(f"measure where the {thing.name} {verb}s, or a tracker must")
        world = self._task.world
        while True:
            answer = self._answer(
                f"Where did the {thing.name} {verb}? Type its centre's x and y in mm."
            )
            numbers = [float(each) for each in re.findall(_NUMBER, answer)]
            x, y = numbers if len(numbers) == 2 else (math.nan, math.nan)
            if 0 <= x <= world.width_mm and 0 <= y <= world.height_mm:
                return x, y
            say(
                f"Give two numbers, such as 120 455, from the lower left corner of the room of "
                f"{world.width_mm:g} by {world.height_mm:g} mm."
            )

    def _answer(self, question: str) -> str:
        say(question)
        if not (answer := sys.stdin.readline()):
            raise KheperaError(
                "There is nobody to answer: the input has ended. Run this in a terminal. --yes "
                "goes on where no answer is needed, and --tracker gives the places for a log."
            )
        return answer
