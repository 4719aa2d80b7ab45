"""A task: a world, where episodes start in it, what the robot senses, and how it is scored."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from khepera.controller import Controller, Input, Node, Origin
from khepera.errors import KheperaError, lookup
from khepera.files import text_name
from khepera.models import KHEPERA2, RobotModel
from khepera.profile import Profile, nominal_profile
from khepera.robot import Sense
from sim.conditions import NOMINAL, VARIED, WITH_A_PROFILE, Conditions
from sim.scores import Scores
from sim.view import Episode
from sim.world import World

Hook = Callable[[Episode], None]
Directions = Literal["all", "none"] | tuple[Annotated[float, Meta(ge=-360, le=360)], ...]

MAX_STEPS = 1_000_000
MAX_STARTS = 10_000

# Where an on/off light input switches: the reading of a bright lamp 30 degrees off its axis.
_LIGHT_SWITCH = 0.732


def nothing(e: Episode) -> None:
    pass


class Sensors(Struct, frozen=True, forbid_unknown_fields=True):
    """The controller's inputs. A direction, in degrees to the left, picks the nearest sensor."""

    proximity: Directions = "all"
    light: Directions = "none"
    light_on_off: bool = False
    floor: bool = False  # 1 over black, else 0
    others: tuple[str, ...] = ()  # of the model's `other_senses`


class Source(NamedTuple):
    """What `load_task` made a task from."""

    loaded: Task
    files: Mapping[str, bytes]  # by their names in a run's copy; none for a built-in task
    changed: bool = False  # a program has since varied the task, so its name no longer tells all


def checksum(files: Mapping[str, bytes]) -> str:
    """Blind to line endings, which git changes between systems."""
    return "{:08x}".format(zlib.crc32(b"".join(files.values()).replace(b"\r", b"")))


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str = "custom"  # `load_task` names a task after its file
    summary: str = ""
    world: World
    # One episode for each; together they are a trial. Each sets fields of the episode by name.
    starts: Sequence[Mapping[str, Any]] = ({},)
    steps: int  # an episode ends here at the latest
    period_s: float = 0.1
    top_speed_mm_s: float = 80.0
    sensors: Sensors = field(default_factory=Sensors)
    # Fixed nodes after the inputs, which every network also sees: a timer, say, or a battery.
    own_nodes: tuple[Node, ...] = ()

    start: Hook = nothing  # after the start's fields are set
    step: Hook = nothing  # after each move; may set `e.done`
    finish: Hook = nothing  # when done or out of steps; may clear `e.done` to go on
    memory: Mapping[str, int] = field(default_factory=dict)  # the task's own fields: name, length
    reports: tuple[str, ...] = ()  # fields whose final values are returned with the fitness
    summarise: Callable[[Scores], dict[str, Any]] | None = None  # for `khepera evaluate`

    model: RobotModel = KHEPERA2
    profile: Profile | None = None  # None is a typical robot of the model
    conditions: Conditions = VARIED
    paper: Conditions | None = None  # those of the published experiment, if there is one

    # What `khepera evolve` uses unless told otherwise.
    network: str = "ctrnn:4"
    algorithm: str = "novelty"
    algorithm_options: Mapping[str, float] = field(default_factory=dict)  # for that one only
    behaviour: tuple[str, ...] = ()  # fields that novelty and map-elites tell controllers apart by
    population: int | None = None
    generations: int | None = None

    source: Source | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        for wanted, holds in self._expectations():
            if not holds:
                raise KheperaError(f"A task's {wanted}.")
        if not 1 <= self.steps <= MAX_STEPS:
            raise KheperaError(f"A task's steps must be between 1 and {MAX_STEPS:,}.")
        if not 1 <= len(self.starts) <= MAX_STARTS:
            raise KheperaError(f"A task needs between 1 and {MAX_STARTS:,} starts.")
        if not 0.005 <= self.period_s <= 2:
            raise KheperaError("A task's period must be between 0.005 and 2 s.")
        unit, fastest = self.model.speed_unit_mm_s, self.model.max_speed
        if not 1 <= self.top_speed_mm_s / unit <= fastest:
            raise KheperaError(
                f"The {self.model.name}'s top speed must be between {unit:.3g} and "
                f"{unit * fastest:.0f} mm/s, not {self.top_speed_mm_s}."
            )

    def _expectations(self) -> Iterator[tuple[str, bool]]:
        """The slips that are easy to make in a Python task, caught at the line that makes them."""
        yield "world must be a World", isinstance(self.world, World)
        yield "sensors must be a Sensors", isinstance(self.sensors, Sensors)
        yield "model must be a RobotModel, such as KHEPERA2", isinstance(self.model, RobotModel)
        yield "conditions must be a Conditions", isinstance(self.conditions, Conditions)
        yield "steps must be a whole number", isinstance(self.steps, Integral)
        yield "starts must be a list of dicts", all(isinstance(s, Mapping) for s in self.starts)
        yield "reports must be a tuple of names: ('x',)", not isinstance(self.reports, str)
        yield "behaviour must be a tuple of names: ('x',)", not isinstance(self.behaviour, str)
        lengths = self.memory.values() if isinstance(self.memory, Mapping) else [None]
        yield "memory must give each name a length", all(isinstance(n, int) for n in lengths)
        hooks = self.start, self.step, self.finish
        yield "hooks must be plain functions", all(hasattr(hook, "__code__") for hook in hooks)

    def under(self, conditions: str | None = None) -> Task:
        """This task under `varied`, `nominal` or `paper` conditions, or else under its own."""
        known = {each.name: each for each in (VARIED, NOMINAL, self.paper, self.conditions) if each}
        chosen = lookup("set of conditions", conditions or self.conditions.name, known)
        for general, own in WITH_A_PROFILE if self.profile else ():
            if chosen.variation == general:
                chosen = replace(chosen, variation=own)
        return replace(self, conditions=chosen)

    def require_start(self, start: int) -> None:
        if not 0 <= start < len(self.starts):
            last = len(self.starts) - 1
            raise KheperaError(f"{self.name} has the starts 0 to {last}. Choose one.")

    @property
    def files(self) -> Mapping[str, bytes]:
        """The files that give exactly this task, if any do."""
        return self.source.files if self.source and not self.source.changed else {}

    @property
    def origin(self) -> Origin:
        name = text_name(self.name)
        is_data = self.files and not name.lower().endswith(".py")  # code is never looked for
        return Origin(
            task=f"{name} (changed)" if self.source and self.source.changed else name,
            task_checksum=checksum(self.files) if is_data else "",
            conditions=self.conditions.name,
            profile=self.profile,
        )

    @property
    def top_speed(self) -> int:
        """In the robot's own units."""
        return round(self.top_speed_mm_s / self.model.speed_unit_mm_s)

    @property
    def robot_profile(self) -> Profile:
        return self.profile or nominal_profile(self.model)

    @property
    def inputs(self) -> tuple[Input, ...]:
        """Each is scaled to 0..1, with 1 for near, bright or black."""
        sensors, light, floor = self.sensors, self.robot_profile.light, self.robot_profile.floor
        span = light.bright - light.dark
        scaling = (light.dark, 1 / span)
        if sensors.light_on_off:
            scaling = (round(light.dark + _LIGHT_SWITCH * span), span / abs(span))
        central = self.model.central_floor_sensor
        blackness = (floor.white + floor.black) // 2, 1.0 if floor.black > floor.white else -1.0
        gain = 1 / (self.model.very_near or self.model.full_scale)
        others = (lookup("sense", name, self.model.inputs) for name in sensors.others)
        return (
            *(Input(Sense.PROXIMITY, i, 0, gain) for i in self._ring(sensors.proximity)),
            *(Input(Sense.LIGHT, i, *scaling) for i in self._ring(sensors.light)),
            *([Input(Sense.FLOOR, central, *blackness)] if sensors.floor else []),
            *(
                Input(c.name, i, c.low, 1 / (c.high - c.low))
                for c in others
                for i in range(c.count)
            ),
        )

    def controller(self, nodes: Sequence[Node], outputs: Sequence[int]) -> Controller:
        """A controller with this task's robot, pace and inputs."""
        robot = self.model, self.period_s, self.top_speed, self.inputs
        return Controller(*robot, tuple(nodes), tuple(outputs), self.origin)

    def _ring(self, directions: Directions) -> list[int]:
        mounts = self.model.mounts_deg
        if isinstance(directions, str):
            return lookup(
                "choice of sensors", directions, {"all": [*range(len(mounts))], "none": []}
            )
        return sorted(set(map(self.model.nearest_sensor, directions)))
