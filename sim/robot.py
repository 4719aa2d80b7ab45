"""One simulated robot behind the same interface as a real one."""

import math
from collections.abc import Collection
from typing import Any

from khepera.errors import KheperaError
from khepera.models import RobotModel
from khepera.profile import Profile
from khepera.robot import Readings, Robot, Sense
from sim.engine.setup import point_sensor, set_pace, use_sensors
from sim.simulation import Pose, Scene, Simulation
from sim.task import Task
from sim.tasks import load_task

WEAK_GAIN, ASKEW_DEG = 0.45, 20

_INSTANT_S = 1e-9
_AT_REST = dict.fromkeys(("left_speed", "right_speed", "left_motor", "right_motor"), 0)
_JITTER_S = 0.003  # by which a host may read sooner in one step than in another


class SimulatedRobot(Robot):
    """It is its own clock and its own arena. Time passes only while someone sleeps on it.

    The task's clock starts with the readings that first set a wheel turning. So, as in the
    simulator, its hooks act just before each step's readings and not between those and the order.
    """

    simulation_type = Simulation

    def __init__(
        self,
        task: Task | str = "avoid",
        *,
        model: RobotModel | None = None,
        profile: Profile | None = None,
        conditions: str = "nominal",
        start: int = 0,
        seed: int = 0,
        motor_lag_s: float | None = None,
        asymmetry: float | None = None,
        wheel_base_mm: float | None = None,
        weak_sensor: int | None = None,
        askew_sensor: int | None = None,
    ) -> None:
        """`model`, `profile` and `conditions` apply to a task that is given by name.

        `asymmetry` is how much further the right wheel rolls than the left, as a share.
        `motor_lag_s` is the least lag that the conditions can draw. Both replace the profile's.
        """
        self.task = task if isinstance(task, Task) else load_task(task, model, profile, conditions)
        self.model, self.profile = self.task.model, self.task.robot_profile
        self.simulation = self.simulation_type(self.task)
        self._block = block = self.simulation.block
        self.clock, self._now_s, self.profile_known = self, 0.0, bool(self.task.profile)
        self.limit_speed(self.model.max_speed)
        use_sensors(
            block, [(c.name, i) for c in self.model.inputs.values() for i in range(c.count)]
        )
        self.simulation.begin(seed, [start])
        block.latency[0] = 0  # whoever calls `drive` supplies the real one
        lag_s = self.profile.motor_lag_s if motor_lag_s is None else motor_lag_s
        block.motor_lag[0] = lag_s + (block.motor_lag[0] - block.vary_motor_lag_s[0])
        if asymmetry is not None:
            block.left_gain[0] *= (1 - asymmetry / 2) / self.profile.wheels.left
            block.right_gain[0] *= (1 + asymmetry / 2) / self.profile.wheels.right
        self._damage(weak_sensor, askew_sensor)
        block.wheel_base[0] = wheel_base_mm or block.wheel_base[0]
        self.travel_mm = (0.0, 0.0)
        self.bumps = 0  # separate contacts with walls and cylinders
        self.touching = False
        self._started = False
        self._deciding_s: float | None = None  # since the first reading after the last order
        self._unread = set(self.model.inputs)  # in this step of the task
        self._until_step_s = self.task.period_s
        self._final_outcome: dict[str, Any] | None = None

    def _damage(self, weak: int | None, askew: int | None) -> None:
        block, count = self._block, self.model.ring_size
        if max(weak or 0, askew or 0) >= count:
            raise KheperaError(f"The {self.model.name}'s sensors are 0 to {count - 1}. Name one.")
        if weak is not None:
            block.gain[weak, 0] *= WEAK_GAIN
        if askew is not None:
            was_deg = math.degrees(math.atan2(block.axis_sin[askew, 0], block.axis_cos[askew, 0]))
            point_sensor(block, askew, was_deg + ASKEW_DEG)

    @property
    def arena(self) -> SimulatedRobot:
        return self

    def now(self) -> float:
        return self._now_s

    def sleep_until(self, moment_s: float) -> None:
        self.advance(max(moment_s - self._now_s, 0))

    def read(self, senses: Collection[str]) -> Readings:
        if self._deciding_s is None or self._deciding_s > self.task.period_s:
            self._deciding_s = 0.0
        self._sense(senses)
        self._unread.difference_update(senses)
        fields, wanted = self.simulation.fields, (s for s in self.model.inputs if s in senses)
        readings = Readings({s: tuple(map(int, fields[s][:, 0].tolist())) for s in wanted})
        if Sense.COUNTERS in senses:
            readings["counters"] = tuple(round(mm / self.model.count_mm) for mm in self.travel_mm)
        return readings

    def _sense(self, senses: Collection[str]) -> None:
        """Bring at least these senses up to date in the block."""
        self.simulation.sense()

    def put(self, x_mm: float, y_mm: float, heading_deg: float) -> None:
        """Lift the robot, and set it down here."""
        block, heading = self._block, math.radians(heading_deg)
        block.x[0], block.y[0] = block.from_x[0], block.from_y[0] = x_mm, y_mm
        block.cos[0], block.sin[0] = math.cos(heading), math.sin(heading)

    def put_thing(self, field: str, index: int, x_mm: float, y_mm: float) -> None:
        """Move a `disc`, a `lamp` or a `patch`."""
        fields = self.simulation.fields
        fields[f"{field}_x"][index, 0], fields[f"{field}_y"][index, 0] = x_mm, y_mm

    def place_of(self, field: str, index: int) -> tuple[float, float]:
        x, y = (self.simulation.fields[f"{field}_{axis}"].item(index, 0) for axis in "xy")
        return x, y

    def apply(self, output: str, values: tuple[int, ...]) -> None:
        if output == "speeds":
            self.turn_wheels(*values)
        else:
            self.simulation.fields[output][:, 0] = values

    def turn_wheels(self, left: float, right: float) -> None:
        self._block.left[0], self._block.right[0] = left, right
        if (left or right) and self._deciding_s and not self._started:
            self._until_step_s -= min(self._deciding_s + _JITTER_S, self.task.period_s / 2)
        self.may_be_moving = bool(left or right)
        self._started |= self.may_be_moving
        self._deciding_s = None

    def advance(self, seconds: float) -> None:
        self._now_s += seconds
        if self._deciding_s is not None:
            self._deciding_s += seconds
        while seconds > _INSTANT_S:
            scoring = self._started and not self.finished
            dt_s = min(seconds, self.task.period_s, self._until_step_s if scoring else seconds)
            if not self._move(dt_s) and not scoring:
                return
            seconds -= dt_s
            if scoring:
                self._until_step_s -= dt_s
                if self._until_step_s <= _INSTANT_S:
                    self._until_step_s += self.task.period_s
                    self._sense(self._unread)  # the hooks may look at any sensor
                    self._unread = set(self.model.inputs)
                    if self.simulation.judge(live=1):
                        self._final_outcome = self.outcome

    def roll(self, left_mm: float, right_mm: float) -> None:
        """Turn the wheels this far. No time passes, and the task's hooks do not run."""
        seconds = max(abs(left_mm), abs(right_mm)) / self.task.top_speed_mm_s
        if seconds > _INSTANT_S:
            block, unit_mm = self._block, self.model.speed_unit_mm_s * seconds
            block.left[0] = block.left_motor[0] = left_mm / unit_mm
            block.right[0] = block.right_motor[0] = right_mm / unit_mm
            self._move(seconds)
            block.set(left=0, right=0, **_AT_REST)

    def _move(self, dt_s: float) -> bool:
        """Returns whether there was anything to move."""
        block = self._block
        fastest = max(map(abs, (block.left[0], block.right[0], *self.wheel_speeds)))
        if fastest < 1e-3:
            block.set(**_AT_REST)
            return False
        set_pace(block, self.task, dt_s, fastest)
        bumped_earlier, block.bumped[0] = block.bumped[0], 0
        self.simulation.move()
        touching = bool(block.bumped[0])
        self.bumps += touching and not self.touching
        self.touching, block.bumped[0] = touching, touching or bumped_earlier
        (left, right), unit_mm = self.wheel_speeds, self.model.speed_unit_mm_s * dt_s
        self.travel_mm = self.travel_mm[0] + left * unit_mm, self.travel_mm[1] + right * unit_mm
        return True

    @property
    def wheel_speeds(self) -> tuple[float, float]:
        """How fast the wheels really turn, after the motors' lag."""
        return float(self._block.left_speed[0]), float(self._block.right_speed[0])

    @property
    def pose(self) -> Pose:
        return self.simulation.pose()

    def scene(self) -> Scene:
        return self.simulation.scene()

    @property
    def finished(self) -> bool:
        """Whether the task's episode is over. The robot can still be driven."""
        return self._final_outcome is not None

    @property
    def outcome(self) -> dict[str, Any]:
        """The fitness and the task's reports: so far, or as they stood when the episode ended."""
        return self._final_outcome or {n: v.tolist() for n, v in self.simulation.outcome().items()}

    def verdict(self) -> tuple[dict[str, Any], str]:
        """The task's own, as figures and as a sentence."""
        figures = (
            f"{name} {' '.join(f'{v:.4g}' for v in (each if isinstance(each, list) else [each]))}"
            for name, each in self.outcome.items()
        )
        facts = {"outcome": self.outcome, "bumps": self.bumps, "pose": self.pose._asdict()}
        words = f"The mock robot, at {self.task.name}: {', '.join(figures)}."
        return {"task": self.task.name, **facts}, words
