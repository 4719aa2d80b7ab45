"""How much of its simulated fitness a controller keeps on mocks driven by real recordings.

    python -m benchmarks.studies.transfer DATA WORK [box-pushing landmark avoid calibration roaming]

DATA holds khepera1-ir/ and khepera2-ir/. Controllers are kept in WORK, and evolved only if they
are not there. docs/transfer.md gives the method and the results.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.studies.recordings import write_khepera2_tables
from evolve.api import evolve
from hardware.autopilot import Autopilot
from hardware.calibration.guided import lend_a_hand, measure_floor, measure_light
from hardware.calibration.wall import measure_wall
from hardware.connection import connect
from hardware.serial_robot import SerialRobot
from khepera.cli.cable import verdict
from khepera.controller import Controller
from khepera.khc import load_controller, save_controller
from khepera.models import robot_model
from khepera.profile import Floor, Light, Profile, nominal_profile
from sim.evaluator import evaluate
from sim.tasks import task_for

MODELS = ("khepera1", "khepera2")
EPISODES = {"box-pushing": 18, "landmark": 6, "avoid": 4}  # for each controller on each mock
ROAM_S = 300
_SCORING_SEED = 987_654


class Mock:
    """One robot: recorded sensors, and a body that the seed draws and nobody is told of."""

    def __init__(self, data: Path, scratch: Path, model: str, seed: int) -> None:
        self.model, self.seed, random = model, seed, np.random.default_rng(seed)
        self.wheel_base_mm = random.uniform(51.6, 53.8)
        truth = scratch / f"{model}.toml"
        hidden = {"light": Light(450, 75), "floor": Floor(800, 250)}
        truth.write_bytes(replace(nominal_profile(robot_model(model)), **hidden).to_toml())
        self.url = (
            f"mock://?clock=virtual&profile={truth}&wheel_base_mm={self.wheel_base_mm}"
            f"&asymmetry={random.uniform(-0.03, 0.03)}&motor_lag_s={random.uniform(0.01, 0.06)}"
            f"&latency_s={random.uniform(0.001, 0.008)}"
        )
        self.tables = self.tables_before = data / "khepera1-ir"
        if model == "khepera2":  # it is calibrated on one recorded day, and driven on another
            days = (_day(data, scratch, day % 3) for day in (seed, seed + 1 + seed // 3 % 2))
            self.tables_before, self.tables = days

    @contextmanager
    def connected(
        self, task: str, episode: int, tables: Path, profile: Profile | None = None
    ) -> Iterator[SerialRobot]:
        url = f"{self.url}&sensors={tables}&task={task}&start={episode}&seed={self.seed}"
        with connect(url, profile=profile) as robot:
            yield robot

    @cached_property
    def calibration(self) -> tuple[Profile, float, float]:
        """The profile, the worst error of an offset, and the seconds taken at the wall."""
        with self.connected("wall", self.seed, self.tables_before) as robot:
            body, began_s = robot.arena, robot.clock.now()
            profile, seconds = measure_wall(robot).profile, robot.clock.now() - began_s
            hand = partial(lend_a_hand, body)
            light, floor = measure_light(robot, hand), measure_floor(robot, hand)
            idle = body.simulation.block.offset[:8, 0]
        worst = np.abs([sensor.offset for sensor in profile.proximity] - idle).max()
        return replace(profile, light=light, floor=floor), float(worst), seconds

    def fitness(self, controller: Controller, calibrated: bool, told: bool) -> float:
        task, scores = controller.origin.task, []
        profile = self.calibration[0] if calibrated else None
        for episode in range(EPISODES[task]):
            with self.connected(task, episode, self.tables, profile) as robot:
                robot.model_known, body = told, robot.arena
                Autopilot(robot, controller).drive(
                    seconds=body.task.steps * body.task.period_s, until=lambda b=body: b.finished
                )
                scores.append(verdict(robot)[0]["outcome"]["fitness"])
        return float(np.mean(scores))

    def roam(self, controller: Controller, calibrated: bool, told: bool) -> tuple[int, float]:
        """Contacts with walls, and the metres between its places at each second."""
        profile = self.calibration[0] if calibrated else None
        with self.connected("avoid", 0, self.tables, profile) as robot:
            robot.model_known, body, poses = told, robot.arena, []
            pilot = Autopilot(robot, controller)
            pilot.drive(seconds=ROAM_S, observe=lambda _: poses.append(body.pose[:2]))
        places = poses[:: round(1 / controller.period_s)]
        return body.bumps, sum(map(math.dist, places[:-1], places[1:], strict=True)) / 1000


def _day(data: Path, scratch: Path, day: int) -> Path:
    folder = scratch / f"day-{day}"
    return folder if folder.is_dir() else write_khepera2_tables(data, day, folder)


class Treatment(NamedTuple):
    conditions: str  # that the controller was evolved under
    evolved_for: str
    calibrated: bool = False
    told: bool = True  # whether the controller is adapted to the model


def treatments(model: str) -> dict[str, Treatment]:
    """A borrowed controller was evolved for the other model."""
    (other,) = set(MODELS) - {model}
    return {
        "naive": Treatment("nominal", model),
        "randomised": Treatment("varied", model),
        "calibrated": Treatment("varied", model, calibrated=True),
        "borrowed-naive": Treatment("nominal", other),
        "borrowed-unadapted": Treatment("varied", other, told=False),
        "borrowed": Treatment("varied", other),
        "borrowed-calibrated": Treatment("varied", other, calibrated=True),
    }


def evolved(work: Path, task: str, how: Treatment, seed: int) -> Controller:
    path = work / f"{task}-{how.evolved_for}-{how.conditions}-{seed}.khc"
    if not path.exists():
        run = evolve(task, model=how.evolved_for, conditions=how.conditions, seed=seed, threads=1)
        save_controller(run.controller, path)
    return load_controller(path)


def transfer(task: str, mocks: list[Mock], work: Path, rows: list[str] | None) -> None:
    for name, how in treatments(mocks[0].model).items():
        if rows and name not in rows:
            continue
        pairs = [(mock, evolved(work, task, how, mock.seed)) for mock in mocks]
        simulated = [evaluate(c, task_for(c), 100, _SCORING_SEED, 1).fitness[0] for _, c in pairs]
        real = [mock.fitness(each, how.calibrated, how.told) for mock, each in pairs]
        kept = 100 * np.divide(real, simulated)
        means = f"{np.mean(simulated):.3g} | {np.mean(real):.3g}"
        shares = f"{kept.mean():.0f} ± {kept.std(ddof=1):.0f} | {kept.min():.0f}-{kept.max():.0f}"
        print(f"| {task} | {mocks[0].model} | {name} | {means} | {shares} |", flush=True)


def calibration(mocks: list[Mock]) -> None:
    profiles, offsets, seconds = zip(*(mock.calibration for mock in mocks), strict=True)
    bases = [abs(p.wheel_base_mm - m.wheel_base_mm) for p, m in zip(profiles, mocks, strict=True)]
    print(
        f"{mocks[0].model}: wheel base off by {np.mean(bases):.2f} mm, at worst {max(bases):.2f}; "
        f"worst offset off by {np.mean(offsets):.1f} counts, at worst {max(offsets):.1f}; "
        f"{max(seconds):.0f} s at most"
    )


def roaming(mocks: list[Mock]) -> None:
    controller = load_controller("builtin:avoid")
    for name, how in treatments(mocks[0].model).items():
        if how[:2] == ("varied", controller.model.name):
            runs = (mock.roam(controller, how.calibrated, how.told) for mock in mocks)
            bumps, metres = zip(*runs, strict=True)
            print(
                f"{mocks[0].model}, {name}: {sum(bumps)} contacts in {len(mocks)} runs of "
                f"{ROAM_S} s, covering {min(metres):.1f} to {max(metres):.1f} m"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=["calibration", "roaming", *EPISODES])
    parser.add_argument("--seeds", type=int, nargs="+", default=range(11, 21))
    parser.add_argument("--models", nargs="+", default=MODELS, choices=MODELS)
    parser.add_argument("--rows", nargs="+", choices=treatments(MODELS[0]), help="default: all")
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        labs = [
            [Mock(arguments.data, Path(scratch), m, s) for s in arguments.seeds]
            for m in arguments.models
        ]
        for part in arguments.parts:
            study = {"calibration": calibration, "roaming": roaming}.get(part)
            for mocks in labs:
                study(mocks) if study else transfer(part, mocks, arguments.work, arguments.rows)


if __name__ == "__main__":
    main()
