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
from sim.world import Lamp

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
        walls = np.array(self.task.world.inner_walls, float).reshape(-1, 6)
        self._starts = np.append(np.zeros(4), walls[:, 0] + 1j * walls[:, 1])
        self._runs = np.append(np.zeros(4), walls[:, 2] + 1j * walls[:, 3]) - self._starts
        self._half_thickness = np.append(np.zeros(4), walls[:, 4] / 2)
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

    def _from_walls(self, place: complex, heading: complex) -> Array:
        width, height = float(self._block.width[0]), 1j * float(self._block.height[0])
        self._starts[:4] = 0, width, width + height, height
        self._runs[:4] = width, height, -width, -height
        reach = self.model.radius_mm + self._wall.range_mm + self._half_thickness
        near = np.abs(_to_segments(place, self._starts, self._runs)) < reach
        if not near.any():
            return np.zeros(self.model.ring_size)
        starts, runs, half = self._starts[near], self._runs[near], self._half_thickness[near]
        probes = place + heading * self._probes[:, None]
        seen = (np.abs(_to_segments(probes, starts, runs)) - half).argmin(axis=1)
        to_walls = _to_segments(place, starts[seen], runs[seen])
        gaps = np.abs(to_walls) - half[seen] - self.model.radius_mm
        return (self._wall(gaps, to_walls / heading) * self._sees).max(axis=0)

    def _from_discs(self, place: complex, heading: complex) -> Array | float:
        """Echoes add up, as in Evorobot."""
        block, count = self._block, len(self.task.world.discs)
        if not count:
            return 0.0
        to_discs = block.disc_x[:count, 0] + 1j * block.disc_y[:count, 0] - place
        gaps = np.abs(to_discs) - block.disc_radius[:count, 0] - self.model.radius_mm
        return self._cylinder(gaps, to_discs / heading).sum(axis=0)

    def _from_lamps(self, lookup: _Lookup, place: complex, heading: complex) -> Array:
        """A lamp is the recorded bulb, moved nearer or further until it is as bright."""
        block, lit = self._block, np.zeros(self.model.ring_size)
        for k in range(len(self.task.world.lamps)):
            if block.lamp_reach[k, 0] <= 0:
                continue
            ys = block.lamp_y[k, 0] + block.lamp_length[k, 0] * _BAR_POINTS
            to_lamp = block.lamp_x[k, 0] + 1j * ys - place
            gaps = np.abs(to_lamp) - self.model.radius_mm
            scaled = gaps * (_RECORDED_REACH_MM / block.lamp_reach[k, 0])
            gaps = np.maximum(scaled, np.minimum(gaps, _SATURATED_MM))
            lit += lookup(gaps, to_lamp / heading).max(axis=0)
        return lit


def _to_segments(points: Points | complex, starts: Points, runs: Points) -> Points:
    """From each point to the nearest point of each line segment."""
    along = ((points - starts) / (runs + 1e-9)).real
    return starts + np.minimum(np.maximum(along, 0), 1) * runs - points
