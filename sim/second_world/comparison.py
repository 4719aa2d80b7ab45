"""The same episodes in both worlds: how much of the fitness is kept, and where they part."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from khepera.controller import Controller
from sim.second_world.episodes import Episodes, at_home, in_mujoco
from sim.second_world.shapes import Array
from sim.task import Task

# A difference is worth naming if it is beyond both chance and a share of the figure.
_CONFIDENCE = 0.95
_SHARE = 0.1
_STARTS_SHOWN = 8


@dataclass(frozen=True)
class Comparison:
    task: Task
    mujoco: Episodes
    home: Episodes
    # What shares are counted from: 0, or the fitness of standing still if home's is not above 0.
    baseline: float

    @property
    def trials(self) -> int:
        return len(self.mujoco.fitness)

    @property
    def kept(self) -> float | None:
        """The share of the simulator's fitness. None if the controller earns nothing there."""
        earned = self.home.fitness.mean() - self.baseline
        return float((self.mujoco.fitness.mean() - self.baseline) / earned) if earned > 0 else None

    @property
    def kept_error(self) -> float | None:
        """One standard error of that ratio, over the pairs of episodes."""
        if self.kept is None or self.home.fitness.size < 2:
            return None
        earned = self.home.fitness.mean() - self.baseline
        return _error(self.mujoco.fitness - self.kept * self.home.fitness) / float(earned)

    def behaviour(self, episodes: Episodes) -> dict[str, float]:
        """Means over the episodes."""
        return {name: float(each.mean()) for name, each in self._behaviour(episodes).items()}

    def differences(self) -> dict[str, tuple[float, float]]:
        """The figures on which the worlds disagree, each in MuJoCo and at home."""
        return {
            name: (float(there.mean()), float(here.mean()))
            for name, there, here in self._pairs()
            if _differ(there, here, _SHARE * max(abs(there.mean()), abs(here.mean())))
        }

    def differing_starts(self) -> list[int]:
        """The starts from which the fitness differs, counting from 0, the worst first."""
        there, here = self.mujoco.fitness, self.home.fitness
        least = _SHARE * abs(here.mean() - self.baseline)
        order = (there - here).mean(axis=0).argsort(kind="stable").tolist()
        return [i for i in order if _differ(there[:, i], here[:, i], least)]

    def facts(self) -> dict[str, Any]:
        return {
            "trials": self.trials,
            "kept": self.kept,
            "kept_error": self.kept_error,
            "baseline": self.baseline,
            "differences": {
                name: {"mujoco": there, "home": here}
                for name, (there, here) in self.differences().items()
            },
            "differing_starts": self.differing_starts(),
        }

    def words(self) -> str:
        lines = [self._verdict()]
        there, here = self.mujoco.fitness.mean(axis=0), self.home.fitness.mean(axis=0)
        worst = self.differing_starts()[:_STARTS_SHOWN]
        starts = {f"fitness from start {i}": (there[i], here[i]) for i in worst}
        if rows := self.differences() | starts:
            width = max(map(len, ["Where they differ", *rows])) + 2
            lines.append(f"{'Where they differ':<{width + 2}}{'MuJoCo':>10}{'simulator':>11}")
            lines += [f"  {name:<{width}}{a:>10.4g}{b:>11.4g}" for name, (a, b) in rows.items()]
        else:
            lines.append("These trials show no clear difference in touching, travel or reports.")
        return "\n".join(lines)

    def _verdict(self) -> str:
        home = f"the simulator's {self.home.fitness.mean():.4g} for the same starts and seeds"
        if self.kept is None:
            return f"There is no share to keep: {home} is no better than standing still."
        error = "" if self.kept_error is None else f" (standard error {self.kept_error:.0%})"
        counted = f", counted from the {self.baseline:.4g} of standing still" * bool(self.baseline)
        return f"It keeps {self.kept:.0%}{error} of {home}{counted}."

    def _behaviour(self, episodes: Episodes) -> dict[str, Array]:
        seconds = episodes.steps * self.task.period_s
        return {
            "touching_s": episodes.touching_steps * self.task.period_s,
            "travel_mm": episodes.travel_mm,
            "speed_mm_s": episodes.travel_mm / seconds,
            "episode_s": seconds,
        }

    def _pairs(self) -> Iterator[tuple[str, Array, Array]]:
        there, here = self._behaviour(self.mujoco), self._behaviour(self.home)
        for name in there:
            yield name, there[name], here[name]
        for name in self.task.reports:  # one with several numbers goes by their mean
            both = (each.outcomes[name] for each in (self.mujoco, self.home))
            a, b = (each.reshape(self.home.fitness.size, -1).mean(axis=1) for each in both)
            yield name, a, b


def compare(
    controller: Controller,
    task: Task,
    trials: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Comparison:
    """Each episode has the same start and the same drawn robot in both worlds."""
    mujoco = in_mujoco(controller, task, trials, seed, threads)
    home, baseline = at_home(controller, task, trials, seed), 0.0
    if home.fitness.mean() <= 0:
        baseline = float(at_home(None, task, trials, seed).fitness.mean())
    return Comparison(task, mujoco, home, baseline)


def _error(values: Array) -> float:
    return float(np.std(values, ddof=1)) / math.sqrt(values.size)


def _differ(there: Array, here: Array, least: float) -> bool:
    """By a paired t-test. One episode shows nothing."""
    if there.size < 2:
        return False
    chance = stdtrit(there.size - 1, (1 + _CONFIDENCE) / 2) * _error(there - here)
    return bool(abs((there - here).mean()) > max(least, chance))
