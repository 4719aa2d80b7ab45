"""Where a robot was throughout a drive, from its counters, its proximity readings and the walls.

A first pass with many particles finds the robot, and so where it began. A second follows it from
there, and judges each moment by the particles that are still alive some way further on.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.simulation import Pose, Simulation
from sim.tracking.drive import Array, Drive
from sim.tracking.particles import (
    FEW,
    Particles,
    Wheelwork,
    contrast,
    expected_readings,
    faint_levels,
)
from sim.world import World

MANY = 2**17
_HINDSIGHT = 100  # steps
_SEARCH_HINDSIGHT = 400  # steps after the particles have gathered, to be sure of the start
_BY_HAND = np.array([0.25, 0.25, 0.1])  # how well a robot is set down, in radii and radians

# The misfit, averaged over so many steps, above which the robot is not where we think.
LOST_STEPS, LOST_MISFIT = 50, 0.8
_JOLT_MISFIT, _JOLT_TIMES, _GRAZING = 0.3, 6, 0.2
_TRIES = 3
_AS_GOOD = 1.15  # times the best misfit: another path then explains the readings as well


class Track(NamedTuple):
    poses: Array  # x and y in mm and the heading in radians, at each step's readings
    spread_mm: Array  # the RMS distance of the particles from each place
    misfit: Array  # the sum over the sensors of their squared contrast with the simulator's
    touching: Array  # the chance that the move to each pose ended against a wall or a cylinder
    wheels: Wheelwork
    things: Array  # by step and disc: x, y, and the heading's cosine and sine

    @property
    def lost_at(self) -> int | None:
        """The step at which the readings first stop fitting."""
        return _first(running_mean(self.misfit) > LOST_MISFIT)

    @property
    def jolted_at(self) -> int | None:
        """With fitted sensors, a smaller shift shows too: a misfit that no touch explains."""
        misfit = running_mean(self.misfit)
        unusual = misfit > max(_JOLT_MISFIT, _JOLT_TIMES * np.median(misfit))
        return _first((misfit > LOST_MISFIT) | unusual & (running_mean(self.touching) < _GRAZING))

    def part(self, steps: slice) -> Track:
        by_step = self.poses, self.spread_mm, self.misfit, self.touching
        poses, spread_mm, misfit, touching = (each[steps] for each in by_step)
        return Track(poses, spread_mm, misfit, touching, self.wheels, self.things[steps])

    def pose(self, step: int) -> Pose:
        x, y, heading = self.poses[step].tolist()
        return Pose(x, y, float(np.degrees(heading)))


def _first(steps: NDArray) -> int | None:
    return int(steps.argmax()) if steps.any() else None


def running_mean(misfit: Array) -> Array:
    return np.convolve(misfit, np.full(LOST_STEPS, 1 / LOST_STEPS))[: len(misfit)]


def set_down_at(pose: Pose, radius_mm: float) -> Array:
    """Poses that a hand might give a robot that was meant for this one."""
    meant = pose.x_mm, pose.y_mm, np.radians(pose.heading_deg)
    return np.random.default_rng(0).normal(meant, _BY_HAND * (radius_mm, radius_mm, 1), (FEW, 3))


def locate(
    simulation: Simulation,
    drive: Drive,
    wheels: Wheelwork,
    start: Pose | None = None,
    things: Array | None = None,
) -> Track:
    """With no `start`, the robot is looked for everywhere."""
    radius_mm = simulation.task.model.radius_mm
    if start:
        return follow(simulation, drive, wheels, set_down_at(start, radius_mm), things)
    if wheels.are_vague:
        wheels = _learn_wheels(simulation, drive, wheels).loosened
    tracks: list[Track] = []
    while len(tracks) < 2 * _TRIES and all(each.lost_at is not None for each in tracks):
        starts = _find_start(simulation, drive, wheels, things, len(tracks))
        # Rooms are often much the same when turned about, and a few particles cannot hold both.
        for guess in starts, _turned_about(starts, simulation.task.world):
            tracks.append(follow(simulation, drive, wheels, guess, things))
    best, *others = sorted(tracks, key=lambda each: (-(each.lost_at or np.inf), each.misfit.mean()))
    rivals = (each for each in others if each.misfit.mean() < _AS_GOOD * best.misfit.mean())
    for rival in rivals:
        apart_mm = np.hypot(*(rival.poses - best.poses).T[:2])
        best = best._replace(spread_mm=np.maximum(best.spread_mm, apart_mm / 2))
    return best


def _turned_about(poses: Array, world: World) -> Array:
    return (world.width_mm, world.height_mm, np.pi) + poses * (-1, -1, 1)


def _learn_wheels(simulation: Simulation, drive: Drive, wheels: Wheelwork) -> Wheelwork:
    """From the longest stretch that can be followed. Whenever it is lost, it looks everywhere."""
    particles, step, best = Particles(simulation), 0, (0, wheels)
    while drive.steps - step > best[0]:
        particles.scatter(MANY, wheels, None)
        recent, found = deque[float](maxlen=LOST_STEPS), 0
        while step < drive.steps and sum(recent) < LOST_MISFIT * LOST_STEPS:
            recent.append(particles.step(drive.rolled_mm[step], drive.proximity[step])[0])
            step, found = step + 1, found + (len(particles.log_weights) == FEW)
            if found > best[0] and found % LOST_STEPS == 0:
                best = found, particles.wheels
            if found > 2 * _SEARCH_HINDSIGHT:
                return particles.wheels
    return best[1]


def _find_start(
    simulation: Simulation, drive: Drive, wheels: Wheelwork, things: Array | None, seed: int
) -> Array:
    """Poses at which the drive may have begun."""
    particles, found = Particles(simulation, seed), 0
    particles.scatter(MANY, wheels, None, things)
    for rolled_mm, proximity in zip(drive.rolled_mm, drive.proximity, strict=True):
        particles.step(rolled_mm, proximity)
        if (found := found + (len(particles.log_weights) == FEW)) > _SEARCH_HINDSIGHT:
            break
    random, radius_mm = np.random.default_rng(seed), simulation.task.model.radius_mm
    chosen = random.choice(len(particles.log_weights), FEW, p=particles.weights)
    x, y, cos, sin = particles.first_poses[:, chosen]
    poses = np.column_stack([x, y, np.arctan2(sin, cos)])
    return random.normal(poses, 2 * _BY_HAND * (radius_mm, radius_mm, 1))


def follow(
    simulation: Simulation,
    drive: Drive,
    wheels: Wheelwork,
    starts: Array,
    things: Array | None = None,
) -> Track:
    particles = Particles(simulation)
    particles.scatter(FEW * (8 if wheels.are_vague else 1), wheels, starts, things)
    misfit, estimates = np.empty(drive.steps), list[Array]()
    history = list[tuple[NDArray, NDArray | None]]()  # places, and their parents in the step before
    for step in range(drive.steps):
        misfit[step], parents = particles.step(drive.rolled_mm[step], drive.proximity[step])
        history.append((particles.places, parents))
        if len(history) == 2 * _HINDSIGHT:
            estimates += _in_hindsight(history, particles.weights)[:_HINDSIGHT]
            del history[:_HINDSIGHT]
    table = np.array(estimates + _in_hindsight(history, particles.weights))
    table[:, 2] = np.unwrap(table[:, 2])
    places = table[:, 5:].reshape(len(table), -1, 4)
    return Track(table[:, :3], table[:, 3], misfit, table[:, 4], particles.wheels, places)


def with_misfit(track: Track, simulation: Simulation, drive: Drive) -> Track:
    """For a path that the readings had no part in finding."""
    offsets = [sensor.offset for sensor in simulation.task.robot_profile.proximity]
    both = drive.proximity, expected_readings(simulation, track.poses, track.things)
    seen, expected = (np.maximum(each - offsets, 0) for each in both)
    faint = faint_levels(simulation.task)
    return track._replace(misfit=(contrast(seen, expected, faint) ** 2).sum(axis=1))


def _in_hindsight(history: list[tuple[NDArray, NDArray | None]], weights: Array) -> list[Array]:
    """For each step: the pose and the spread of today's particles' ancestors."""
    estimates = []
    for step in reversed(range(len(history))):
        places, parents = history[step]
        x, y, cos, sin, *rest = places @ weights
        spread_mm = np.sqrt(((places[0] - x) ** 2 + (places[1] - y) ** 2) @ weights)
        estimates.append(np.array([x, y, np.arctan2(sin, cos), spread_mm, *rest]))
        if step and parents is not None:
            weights = np.bincount(parents, weights, history[step - 1][0].shape[1])
    return estimates[::-1]
