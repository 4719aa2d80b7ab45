"""A particle filter on the simulator's own `move` and `sense`.

Each particle is a guess at the robot's pose, at its wheels, and at where the movable things are.
They take turns in the lanes of one block.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from khepera.compute.block import State, block_at, call, one_lane
from khepera.compute.jit import Kernel
from khepera.compute.lanes import LANES, positive, splat
from khepera.profile import Profile, Wheels
from khepera.robot import Sense
from sim.conditions import ANY_ROBOT, Conditions, Variation
from sim.engine.motors import keep_pace
from sim.engine.noise import noise
from sim.engine.setup import set_pace, use_sensors
from sim.engine.shapes import ROBOT, gap, turned
from sim.engine.state import SIM
from sim.simulation import Pose, Simulation
from sim.task import Task
from sim.tracking.drive import Array

FEW = 4096  # particles, once the robot has been found

_FAINT, _FAINT_NOISES = 0.06, 10  # of full scale, and times a sensor's noise
_TRUST = 3.0  # the log-likelihood that a wholly wrong sensor costs, for each _STRIDE of travel
_STRIDE = 0.25  # of the robot's radius. Readings from nearer places repeat each other's errors
_AT_REST = 0.05  # of a stride, which a step counts for at the least
_CELL = 0.6  # of the radius, by 22.5 degrees: each that holds a particle gets _A_CELL of them
_A_CELL = 12
_KEEP = 0.985  # Liu and West's shrinkage, which keeps guesses at the wheels from dying out
_JITTER = 0.02  # of the radius and in radians, at each resampling
_SLEW = 0.15  # radians for each radius that a wheel rolls while it touches: contact is little known
_SLIP = Conditions(
    "tracking",
    proximity_noise=0,
    wheel_noise=0.07,
    travel_noise=0.05,
    variation=Variation(friction=ANY_ROBOT.friction, stall=ANY_ROBOT.stall),
)
_UNMEASURED, _MEASURED = (0.02, 0.07, 0.03), (0.01, 0.012, 0.012)  # a `Wheelwork`'s, as shares
_OWN_ROWS = "x", "y", "cos", "sin", "bumped", "left_gain", "right_gain", "wheel_base"
_POSE, _WHEELS = slice(4), slice(5, 8)


class Wheelwork(NamedTuple):
    """A belief about the travel for each counted mm, the asymmetry and the wheel base."""

    mean: Array
    spread: Array  # standard deviations

    @classmethod
    def of(cls, profile: Profile) -> Wheelwork:
        """Wheels that no drive has measured may be far from the profile's."""
        spread = _UNMEASURED if profile.wheels == Wheels() else _MEASURED
        wheels, base_mm = profile.wheels, profile.wheel_base_mm
        mean = (wheels.left + wheels.right) / 2, wheels.asymmetry, base_mm
        return cls(np.array(mean), np.multiply(spread, (1, 1, base_mm)))

    @property
    def are_vague(self) -> bool:
        return bool(self.spread[1] > 2 * _MEASURED[1])

    @property
    def loosened(self) -> Wheelwork:
        """For another pass over the same drive: particles end too sure of themselves."""
        least = np.multiply(_MEASURED, (1, 1, self.mean[2]))
        return self._replace(spread=np.maximum(self.spread, least))


def faint_levels(task: Task) -> NDArray[np.float32]:
    """For each sensor: echoes below this say little about a distance."""
    noises = np.array([sensor.noise for sensor in task.robot_profile.proximity], np.float32)
    return np.maximum(_FAINT * task.model.full_scale, _FAINT_NOISES * noises)


def quiet_simulation(task: Task) -> Simulation:
    """Its wheels turn at once, and its proximity sensors read without noise."""
    profile = structs.replace(task.robot_profile, latency_s=0.0, motor_lag_s=0.0)
    simulation = Simulation(replace(task, profile=profile, conditions=_SLIP))
    use_sensors(simulation.block, [(Sense.PROXIMITY, i) for i in range(task.model.ring_size)])
    simulation.block.idle_noise[:] = 0
    return simulation


class Particles:
    """`rows` has a column for each. Boxes and cylinders begin where the task's start puts them."""

    def __init__(self, simulation: Simulation, seed: int = 0) -> None:
        self._simulation, self._random = simulation, np.random.default_rng(seed)
        self._model, discs = simulation.task.model, range(len(simulation.task.world.discs))
        rows = [(name, 0) for name in _OWN_ROWS]
        rows += [(f"disc_{part}", k) for k in discs for part in ("x", "y", "cos", "sin")]
        self._faint = faint_levels(simulation.task)
        self._places = np.array([SIM.offsets[name] // 4 + k * LANES for name, k in rows])

    def scatter(
        self, count: int, wheels: Wheelwork, poses: Array | None, things: Array | None = None
    ) -> None:
        """Round these poses, or anywhere. `things` are the discs' places, if those are known."""
        block, random, world = self._simulation.block, self._random, self._simulation.task.world
        drawn = []
        for first in range(0, FEW if world.discs and things is None else LANES, LANES):
            self._simulation.begin(0, range(first, first + LANES))
            drawn.append(block.numbers[self._places[:, None] + np.arange(LANES)])
        rows = np.hstack(drawn)[:, random.integers(LANES * len(drawn), size=3 * count)]
        if things is not None:
            rows[len(_OWN_ROWS) :: 4], rows[len(_OWN_ROWS) + 1 :: 4] = things.T[:2, :, None]
        if poses is None:
            sizes = world.width_mm, world.height_mm, 2 * np.pi
            poses = random.uniform(0, sizes, (3 * count, 3))
        x, y, heading = poses[random.integers(len(poses), size=3 * count)].T
        rows[_POSE] = x, y, np.cos(heading), np.sin(heading)
        rows[_WHEELS] = _as_gains(random.normal(*wheels, (3 * count, 3)).T)
        rows, room_mm = np.ascontiguousarray(rows), np.empty(3 * count, np.float32)
        _measure_room(block.address, self._places, rows, room_mm)
        # Those that are inside something go last.
        self.rows = np.ascontiguousarray(rows[:, np.argsort(room_mm < 0, kind="stable")[:count]])
        self.first_poses = self.poses.copy()
        self.log_weights, self._most = np.zeros(count), count

    @property
    def poses(self) -> NDArray[np.float32]:
        """x, y, and the heading's cosine and sine, as rows."""
        return self.rows[_POSE]

    @property
    def weights(self) -> Array:
        weights = np.exp(self.log_weights - self.log_weights.max())
        return weights / weights.sum()

    @property
    def wheels(self) -> Wheelwork:
        figures, weights = _as_figures(self.rows[_WHEELS]), self.weights
        mean = figures @ weights
        return Wheelwork(mean, np.sqrt((figures - mean[:, None]) ** 2 @ weights))

    @property
    def places(self) -> NDArray[np.float32]:
        """A copy of the poses, then whether each has just touched, then each disc's pose."""
        return np.delete(self.rows, _WHEELS, axis=0)

    @property
    def pose(self) -> Pose:
        x, y, cos, sin = self.poses @ self.weights
        return Pose(x, y, np.degrees(np.arctan2(sin, cos)))

    def step(self, rolled_mm: Array, proximity: NDArray) -> tuple[float, NDArray | None]:
        """Returns the misfit and, if they were resampled, each new particle's parent."""
        simulation, furthest_mm = self._simulation, np.abs(rolled_mm).max()
        speeds = rolled_mm / self._model.speed_unit_mm_s
        set_pace(simulation.block, simulation.task, 1.0, np.abs(speeds).max())
        misfits, seen = np.empty(self.rows.shape[1], np.float32), np.asarray(proximity, np.float32)
        _advance(
            simulation.block.address, self._places, self.rows, *speeds, seen, self._faint, misfits
        )
        strides = np.clip(furthest_mm / (_STRIDE * self._model.radius_mm), _AT_REST, 2)
        self.log_weights -= _TRUST * strides * misfits
        weights = self.weights
        misfit, is_diverse = float(misfits @ weights), weights @ weights * len(weights) < 2
        return misfit, None if is_diverse else self._resample(weights)

    def _resample(self, weights: Array) -> NDArray:
        random, radius_mm, count = self._random, self._model.radius_mm, len(weights)
        if count > FEW:
            x, y, cos, sin = self.poses[:, weights > 0.1 / count]
            column, row = (np.int64(mm / (_CELL * radius_mm)) for mm in (x, y))
            cells = (column * 4096 + row) * 32 + np.int64(np.arctan2(sin, cos) * 8 / np.pi + 8)
            count = min(max(_A_CELL * len(np.unique(cells)) // LANES * LANES, FEW), self._most)
        evenly = (np.arange(count) + random.random()) / count
        parents = weights.cumsum().searchsorted(evenly).clip(max=len(weights) - 1)
        random.shuffle(parents)  # each lane has a friction of its own
        rows, self.first_poses = self.rows.take(parents, 1), self.first_poses.take(parents, 1)
        noise = random.standard_normal((6, count), np.float32)
        rows[:2] += _JITTER * radius_mm * noise[:2]
        heading = np.arctan2(rows[3], rows[2]) + _JITTER / 2 * noise[2]
        rows[2:4] = np.cos(heading), np.sin(heading)
        figures = _as_figures(rows[_WHEELS])
        mean, spread = figures.mean(1, keepdims=True), figures.std(1, keepdims=True)
        figures = mean + _KEEP * (figures - mean) + np.sqrt(1 - _KEEP**2) * spread * noise[3:]
        rows[_WHEELS] = _as_gains(figures)
        self.rows, self.log_weights = rows, np.zeros(count)
        return parents


def _as_gains(figures: NDArray) -> NDArray:
    travel, asymmetry, base_mm = figures
    return np.array([travel * (1 - asymmetry / 2), travel * (1 + asymmetry / 2), base_mm])


def _as_figures(gains: NDArray) -> NDArray:
    left, right, base_mm = gains
    return np.array([(left + right) / 2, 2 * (right - left) / (left + right), base_mm])


def _load(s: State, places: NDArray, rows: NDArray, first: int) -> None:
    for row in range(len(places)):
        for lane in range(LANES):
            s.numbers[places[row] + lane] = rows[row, first + lane]


def contrast(seen: Any, expected: Any, faint: Any) -> Any:
    """How unlike two echoes are, from -1 to 1. It is bounded, so one wrong sensor is outvoted."""
    return (seen - expected) / (seen + expected + faint)


@Kernel
def _advance(
    address: int,
    places: NDArray,
    rows: NDArray,
    left: float,
    right: float,
    seen: NDArray,
    faint: NDArray,
    misfits: NDArray,
) -> None:
    s = block_at(address, SIM)
    for first in range(0, rows.shape[1], LANES):
        _load(s, places, rows, first)
        s.left = s.left_motor = splat(left)
        s.right = s.right_motor = splat(right)
        s.bumped = 0
        keep_pace(s)
        call(s.move, s, 0)
        slewed = noise(s, _SLEW * (abs(left) + abs(right)) * s.speed_unit / s.radius) * s.bumped
        s.cos, s.sin = turned(s.cos, s.sin, slewed)
        call(s.sense, s, 0)
        total = splat(0)
        for i in range(len(seen)):
            expected = positive(s.channels[s.proximity_row + i] - s.offset[i])
            each = contrast(positive(seen[i] - s.offset[i]), expected, faint[i])
            total += each * each
        s.scratch = total
        for lane in range(LANES):
            misfits[first + lane] = one_lane(s, lane).scratch
        for row in range(len(places)):
            for lane in range(LANES):
                rows[row, first + lane] = s.numbers[places[row] + lane]


@Kernel
def _measure_room(address: int, places: NDArray, rows: NDArray, room_mm: NDArray) -> None:
    s = block_at(address, SIM)
    for first in range(0, rows.shape[1], LANES):
        _load(s, places, rows, first)
        s.scratch = gap(s, s.x, s.y, s.radius, ROBOT)
        for lane in range(LANES):
            room_mm[first + lane] = one_lane(s, lane).scratch


def expected_readings(simulation: Simulation, poses: Array, things: Array) -> Array:
    """The proximity readings at each step of a `Track`."""
    readings = np.empty((len(poses), simulation.task.model.ring_size))
    _read_at(simulation.block.address, *map(np.ascontiguousarray, (poses, things)), readings)
    return readings


@Kernel
def _read_at(address: int, poses: NDArray, things: NDArray, readings: NDArray) -> None:
    s = block_at(address, SIM)
    for first in range(0, len(poses), LANES):
        lanes = min(LANES, len(poses) - first)
        for lane in range(lanes):
            e, (x, y, heading) = one_lane(s, lane), poses[first + lane]
            e.x, e.y, e.cos, e.sin = x, y, np.cos(heading), np.sin(heading)
            for k in range(things.shape[1]):
                e.disc_x[k], e.disc_y[k], e.disc_cos[k], e.disc_sin[k] = things[first + lane, k]
        call(s.sense, s, 0)
        for lane in range(lanes):
            for i in range(readings.shape[1]):
                readings[first + lane, i] = one_lane(s, lane).channels[s.proximity_row + i]
