"""The way back from a worn robot, which the second world plays through the serial mock.

python -m benchmarks.studies.way_back --seeds 601 602

Its wheels are 10% apart, its motors lag by 190 ms, one sensor is weak and one is askew. The seed
chooses which. True scores are the mock's own, which know of every touch.
"""

import time
from argparse import ArgumentParser
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evolve import evolve
from hardware.autopilot import Autopilot
from hardware.calibration.from_drive import fit_log
from hardware.connection import connect
from hardware.logs.reader import read_log
from hardware.logs.writer import LogWriter, header_for
from khepera.adapt import adapted
from khepera.cli import execute
from khepera.controller import Controller
from khepera.khc import load_controller
from sim import evaluate, load_task

SOUND = "mock://?engine=mujoco&clock=virtual&task=avoid"
LAG_S, EPISODES = 0.19, 48


def worn(seed: int) -> tuple[str, float]:
    weak, askew = np.random.default_rng(seed).choice(6, 2, replace=False)
    asymmetry = 0.1 * (-1) ** seed
    faults = f"asymmetry={asymmetry}&motor_lag_s={LAG_S}&weak_sensor={weak}&askew_sensor={askew}"
    return f"{SOUND}&{faults}&seed={seed}", asymmetry


@cache
def true_fitness(controller: Controller, port: str) -> float:
    scores = []
    for start in range(1, EPISODES + 1):
        with connect(f"{port}&start={start}") as robot:
            arena = robot.arena
            Autopilot(robot, controller).drive(steps=500, until=lambda a=arena: a.finished)
            scores.append(arena.outcome["fitness"])
    return float(np.mean(scores))


def study(seed: int, folder: Path) -> dict[str, float]:
    (port, asymmetry), parent, poses = worn(seed), load_controller("builtin:avoid"), []
    with connect(port) as robot:
        pilot = Autopilot(robot, parent, counters=True)
        with LogWriter(folder / "drive.mcap", header_for(pilot, "run")) as log:
            pilot.drive(
                seconds=180, observe=lambda s: (log.write(s), poses.append(robot.arena.pose))
            )
    began = time.process_time()
    profile, _, (track,), _ = fit_log(read_log(folder / "drive.mcap"), load_task("avoid"))
    errors_mm = np.hypot(*(track.poses - poses[-len(track.poses) :])[:, :2].T)
    figures = {
        "seconds to fit": time.process_time() - began,
        "error of the wheels' difference (points)": 100 * abs(profile.wheels.asymmetry - asymmetry),
        "error of the lag (ms)": 1000 * abs(profile.motor_lag_s - LAG_S),
        "RMS error of the path (mm)": np.sqrt(np.mean(errors_mm**2)),
    }
    options = {"profile": profile, "seed": seed, "threads": 1}
    afresh = evolve("avoid", **options)
    onward = evolve("avoid", parent=parent, steps=afresh.steps // 4, **options)
    figures["--from in a quarter of the steps, over afresh"] = onward.fitness / afresh.fitness
    general = adapted(evolve("avoid", seed=seed, threads=1).controller, profile)
    task = load_task("avoid", profile=profile, conditions="nominal")
    for name, each in (
        ("afresh", afresh.controller),
        ("--from", onward.controller),
        ("general", general),
    ):
        predicted = evaluate(each, task, threads=1).fitness[0]
        figures[f"prediction over truth, {name}"] = predicted / true_fitness(each, port)
    with redirect_stderr(StringIO()), redirect_stdout(StringIO()):
        on_robot = [
            "--port",
            port,
            "--minutes",
            "20",
            "--yes",
            "--threads",
            "1",
            "--seed",
            str(seed),
        ]
        execute(
            ["evolve", "avoid", "--from", "builtin:avoid", "--out", str(folder / "run"), *on_robot]
        )
    return figures | {
        "builtin:avoid on a sound robot": true_fitness(parent, SOUND),
        "builtin:avoid on the worn one": true_fitness(parent, port),
        "after 20 minutes on it": true_fitness(load_controller(folder / "run"), port),
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(601, 611))
    rows = []
    for seed in parser.parse_args().seeds:
        with TemporaryDirectory() as folder:
            rows.append(study(seed, Path(folder)))
        print(seed, *(f"{each:.4g}" for each in rows[-1].values()), flush=True)
    for name in rows[0]:
        least, median, most = np.quantile([row[name] for row in rows], [0, 0.5, 1])
        print(f"{name}: median {median:.3g}, from {least:.3g} to {most:.3g}")


if __name__ == "__main__":
    main()
