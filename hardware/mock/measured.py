"""A mock's body whose sensors look up recordings, and share no formula with the simulator's."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hardware.calibration.sam import Table, read_sam, require_its_layout
from hardware.calibration.sensors import Sweep, idle_readings
from khepera.models import KHEPERA2
from khepera.robot import Sense
from sim.robot import SimulatedRobot
from sim.task import Task
from sim.world import Box, Lamp, Polygon, Wall

_RIPPLE = 0.05  # of an echo, each time it is read: a table holds only one reading of each place
_PROBES_MM = (10, 30)  # in front of each sensor; the walls nearest to these are the ones it sees
_RECORDED_REACH_MM = Lamp(0, 0).reach_mm
_SATURATED_MM = 90  # the recorded bulb looks no brighter from nearer than this
_BAR_POINTS = np.linspace(-0.5, 0.5, 15)

Array = NDArray[np.float64]
Points = NDArray[np.complex128]


class _Lookup:
    """A table less its idle level: interpolated between gaps, and 0 beyond the last."""

    def __init__(self, table: Table, idle: Array, noise: Array) -> None:
        signal = table.readings - idle
        signal[signal < 3 * noise] = 0
        signal[table.readings >= KHEPERA2.full_scale] *= 1 + 2 * _RIPPLE  # so as to stay so
        self.signal = np.concatenate([signal, np.zeros((2, *signal.shape[1:]))])
        self.first_mm, self.step_mm = table.gaps_mm[0], table.gaps_mm[1] - table.gaps_mm[0]
        self.range_mm = table.gaps_mm[-1] + self.step_mm

    def __call__(self, gaps_mm: Array, directions: Points) -> Array:
        """A row of all the sensors for each object."""
        rows, angles, _ = self.signal.shape
        places = np.minimum(np.maximum((gaps_mm - self.first_mm) / self.step_mm, 0), rows - 2)
        row = places.astype(int)
        column = np.rint(np.angle(directions) * (-angles / (2 * np.pi))).astype(int) % angles
        nearer, further = self.signal[row, column], self.signal[row + 1, column]
        return nearer + (further - nearer) * (places - row)[:, None]


class MeasuredRobot(SimulatedRobot):
    """`tables` is a wall's .sam table, or a folder with wall.sam and any of round.sam, light.sam.

    Without round.sam a cylinder reads as a wall. Without light.sam, light is simulated.
    The recorded surfaces count as a reflectance of 1, and no light bounces into a shadow.
    """

    def __init__(self, tables: Path, task: Task | str, *, seed: int = 0, **options: Any) -> None:
        super().__init__(task, seed=seed, **options)
        require_its_layout(self.model)
        self._random = np.random.default_rng(seed)
        self._load(tables)
        ring = np.exp(1j * np.radians(self.model.mounts_deg))
        self._probes = np.append(0, np.outer(np.add(_PROBES_MM, self.model.radius_mm), ring))
        # Each sensor sees the wall that is nearest to the robot, and those of its own probes.
        self._sees = np.vstack([np.ones(len(ring)), *[np.eye(len(ring))] * len(_PROBES_MM)])
        world = self.task.world
        self._round = [k for k, disc in enumerate(world.discs) if not isinstance(disc, Box)]
        self._round_reflectance = np.array([[world.discs[k].reflectance] for k in self._round])
        walls = np.array([*self._moving_walls(), *world.inner_walls], float)
        self._starts, self._runs = _segments(walls)
        self._half_thickness, self._reflectance = walls[:, 4] / 2, walls[:, 5]
        self._block.proximity_count[0] = 0
        if self._lamp:
            self._block.light_count[0] = 0
        # Hooks take this for what a sensor reads with nothing in view.
        self._block.offset[: len(ring), 0] = self._idle_level

    def _load(self, tables: Path) -> None:
        wall = read_sam(tables / "wall.sam" if tables.is_dir() else tables)
        sweep = Sweep.of(wall)
        idle = [idle_readings(self.model, i, sweep) for i in range(self.model.ring_size)]
        self._idle = np.column_stack([each[: min(map(len, idle))] for each in idle])
        self._idle_level, noise = self._idle.mean(axis=0), self._idle.std(axis=0)
        self._wall = self._cylinder = _Lookup(wall, self._idle_level, noise)
        self._lamp = None
        if (tables / "round.sam").is_file():
            self._cylinder = _Lookup(read_sam(tables / "round.sam"), self._idle_level, noise)
        if (tables / "light.sam").is_file():
            light = read_sam(tables / "light.sam")
            darkest = np.median(light.readings[-1], axis=0)
            self._lamp = _Lookup(light, darkest, np.zeros_like(darkest))
            self._lamp.signal /= max(np.median(self._lamp.signal.max(axis=(0, 1))), 1)

    def _sense(self, senses: Collection[str]) -> None:
        block, fields = self._block, self.simulation.fields
        super()._sense(senses)
        place, heading = complex(block.x[0], block.y[0]), complex(block.cos[0], block.sin[0])
        moving = np.array(self._moving_walls(), float)
        self._starts[: len(moving)], self._runs[: len(moving)] = _segments(moving)
        if Sense.PROXIMITY in senses:
            echoes = self._from_walls(place, heading) + self._from_discs(place, heading)
            readings = self._idle[self._random.integers(len(self._idle))] + self._rippled(echoes)
            step = self.model.reading_step
            readings = np.minimum(np.rint(readings / step) * step, self.model.full_scale)
            fields["proximity"][:, 0] = readings
        if Sense.LIGHT in senses and self._lamp:
            light = self.profile.light
            lit = np.minimum(self._from_lamps(self._lamp, place, heading), 1)
            readings = self._rippled(light.dark + (light.bright - light.dark) * lit)
            fields["light"][:, 0] = np.minimum(np.rint(readings), self.model.full_scale)

    def _rippled(self, values: Array) -> Array:
        return values * self._random.uniform(1 - _RIPPLE, 1 + _RIPPLE, len(values))

    def _moving_walls(self) -> list[Wall]:
        """The sides of the room, which a task may resize, and of each rectangular box."""
        scene = self.scene()
        x, y = scene.width_mm, scene.height_mm
        room = Polygon(((0, 0), (x, 0), (x, y), (0, y)), self.task.world.reflectance)
        boxes = (Polygon(b.corners, b.reflectance) for b in scene.discs if isinstance(b, Box))
        return [side for each in (room, *boxes) for side in each.sides]

    def _from_walls(self, place: complex, heading: complex) -> Array:
        reach = self.model.radius_mm + self._wall.range_mm + self._half_thickness
        near = np.abs(_to_segments(place, self._starts, self._runs)) < reach
        if not near.any():
            return np.zeros(self.model.ring_size)
        starts, runs, half = self._starts[near], self._runs[near], self._half_thickness[near]
        probes = place + heading * self._probes[:, None]
        seen = (np.abs(_to_segments(probes, starts, runs)) - half).argmin(axis=1)
        to_walls = _to_segments(place, starts[seen], runs[seen])
        gaps = np.abs(to_walls) - half[seen] - self.model.radius_mm
        echoes = self._wall(gaps, to_walls / heading) * self._reflectance[near][seen, None]
        return (echoes * self._sees).max(axis=0)

    def _from_discs(self, place: complex, heading: complex) -> Array | float:
        """Echoes add up, as in Evorobot."""
        block, rows = self._block, self._round
        if not rows:
            return 0.0
        to_discs = block.disc_x[rows, 0] + 1j * block.disc_y[rows, 0] - place
        gaps = np.abs(to_discs) - block.disc_radius[rows, 0] - self.model.radius_mm
        return (self._cylinder(gaps, to_discs / heading) * self._round_reflectance).sum(axis=0)

    def _from_lamps(self, lookup: _Lookup, place: complex, heading: complex) -> Array:
        """A lamp is the recorded bulb, moved nearer or further until it is as bright."""
        block, lit = self._block, np.zeros(self.model.ring_size)
        for k in range(len(self.task.world.lamps)):
            if block.lamp_reach[k, 0] <= 0:
                continue
            ys = block.lamp_y[k, 0] + block.lamp_length[k, 0] * _BAR_POINTS
            to_lamp = block.lamp_x[k, 0] + 1j * ys - place
            to_lamp = to_lamp[~self._shaded(place, to_lamp)]
            gaps = np.abs(to_lamp) - self.model.radius_mm
            scaled = gaps * (_RECORDED_REACH_MM / block.lamp_reach[k, 0])
            gaps = np.maximum(scaled, np.minimum(gaps, _SATURATED_MM))
            lit += lookup(gaps, to_lamp / heading).max(axis=0, initial=0)
        return lit

    def _shaded(self, place: complex, rays: Points) -> NDArray[np.bool_]:
        """Whether an inner wall, a box or a disc lies across each ray from the robot's centre."""
        block, rows, rays = self._block, self._round, rays[:, None] + 1e-9
        starts, runs, half = self._starts[4:], self._runs[4:], self._half_thickness[4:]
        # Measured along each ray, so that it runs from 0 to 1.
        first, way = (starts - place) / rays, runs / rays
        across = (first.imag > 0) != ((first + way).imag > 0)
        at = first.real - first.imag * way.real / np.where(across, way.imag, 1)
        # A thick wall's ends are discs too.
        discs = block.disc_x[rows, 0] + 1j * block.disc_y[rows, 0]
        centres = np.concatenate([discs, starts, starts + runs])
        radii = np.concatenate([block.disc_radius[rows, 0], half, half])
        grazed = np.abs(_to_segments(centres, np.array(place), rays)) < radii
        return (across & (at > 0) & (at < 1)).any(axis=1) | grazed.any(axis=1)


def _segments(walls: Array) -> tuple[Points, Points]:
    """Where each starts, and the way from there to its end."""
    starts = walls[:, 0] + 1j * walls[:, 1]
    return starts, walls[:, 2] + 1j * walls[:, 3] - starts


def _to_segments(points: Points | complex, starts: Points, runs: Points) -> Points:
    """From each point to the nearest point of each line segment."""
    along = ((points - starts) / (runs + 1e-9)).real
    return starts + np.minimum(np.maximum(along, 0), 1) * runs - points
