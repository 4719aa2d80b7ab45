"""`evaluate` and `evolve` with a port, and `evaluate` of a log."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from evolve import on_robot
from evolve.folder import Job, claimed, require_free, write_files
from evolve.settings import resolve
from hardware.autopilot import fitted
from hardware.logs.reader import read_log
from hardware.trials.desk import Desk
from hardware.trials.helper import Helper
from hardware.trials.scoring import Score, score_log
from khepera.cli.cable import Cable
from khepera.cli.logged import Whereabouts, logged_controller, logged_task
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.khc import BEST, is_shipped, load_controller
from khepera.profile import load_profile
from khepera.terminal import say
from sim.evaluator import Evaluator
from sim.task import Task
from sim.tasks import task_for
from sim.tracking.needs import needs_of

type Report = tuple[dict[str, Any], str]

_PREDICTED_EPISODES = 512


def evaluate_on_robot(
    file: str,
    cable: Cable,
    task: str | None,
    trials: int | None,
    seed: int,
    yes: bool,
    logs: Path | None,
) -> Report:
    controller = load_controller(file, cable.stated_model())
    task_for(controller, task)  # a missing task is refused before the port is opened
    if logs and logs.exists() and not logs.is_dir():
        raise KheperaError(f"{logs} is a file. Give --logs a folder.")
    hints: dict[str, Any] = {"controller": controller, "clock": "virtual"} | (
        {"task": task} if task else {}
    )
    with (
        cable.connect(**hints) as robot,
        nullcontext(logs) if logs else TemporaryDirectory() as folder,
    ):
        if is_shipped(file):  # only now is the robot known
            controller = load_controller(file, robot.model)
        controller = fitted(controller, robot)
        loaded = task_for(controller, task, "varied")
        desk = Desk(robot, loaded, Helper(loaded, robot.arena, not yes), Path(folder), seed)
        Path(folder).mkdir(parents=True, exist_ok=True)
        scores, count = list[Score](), trials or len(loaded.starts)
        for number in range(count):
            scores.append(desk.trial(controller, number))
            say(f"Trial {number + 1} of {count}: fitness {scores[-1].fitness:.4g}.")
    each = [score.fitness for score in scores]
    spread = stdev(each) if count > 1 else 0.0
    facts = {"fitness": fmean(each), "std": spread, "trials": each, "seconds": desk.seconds}
    facts["steps"] = sum(score.steps for score in scores)
    words = f"Fitness {fmean(each):.4g} (s.d. {spread:.3g}) over {count} trials on the robot."
    return _beside_prediction(facts, words, controller, loaded, scores)


def evaluate_log(
    path: Path, task: str | None, profile: Path | None, where: Whereabouts, yes: bool
) -> Report:
    log = read_log(path)
    loaded = logged_task(log, task, load_profile(profile) if profile else None)
    helper = Helper(loaded, asks=not yes)
    score = score_log(log, loaded, helper, where.start_in(loaded), where.tracker)
    facts = {"fitness": score.fitness, "steps": score.steps, "complete": score.ended}
    words = f"Fitness {score.fitness:.4g} in {score.steps} steps of {Path(loaded.name).name}."
    if not score.ended:
        words += f" The log ends before the episode would have, which has {loaded.steps} steps."
    controller = logged_controller(path, log, loaded) if score.ended else None
    return _beside_prediction(facts, words, controller, loaded, [score])


def _beside_prediction(
    facts: dict[str, Any],
    words: str,
    controller: Controller | None,
    task: Task,
    scores: list[Score],
) -> Report:
    if spreads := [score.spread_mm for score in scores if score.spread_mm]:
        facts["place_spread_mm"] = fmean(spreads)
        words += f" Its place was known to about {2 * fmean(spreads):.0f} mm."
    if needs_of(task).touch:
        words += "\nThe robot has no bumper, so a light graze may not have counted as a touch."
    if not controller:
        return facts, words
    rows = np.tile(controller.parameters(), (-(-_PREDICTED_EPISODES // len(task.starts)), 1))
    task = task.under("nominal" if task.profile else "varied")  # as `evaluate --profile` does
    simulated = Evaluator(task, controller)(rows).by_start[:, [score.start for score in scores]]
    facts["predicted"] = {"fitness": simulated.mean(), "std": simulated.std()}
    robots = "this robot" if task.profile else "robots of this model"
    return facts, (
        f"{words}\nThe simulator predicts {simulated.mean():.4g} (s.d. {simulated.std():.3g}) for "
        f"{robots}."
    )


def evolve_on_robot(
    task: str,
    out: Path,
    cable: Cable,
    given: dict[str, Any],
    threads: int | None,
    resume: bool,
    yes: bool,
) -> Report:
    planned = Job(*resolve(task, **given), out)  # mistakes are found before the port is opened
    require_free(planned, resume)
    with cable.connect(task=task, clock="virtual", model=planned.settings.model) as robot:
        model = robot.model.name if robot.model_known else planned.settings.model
        given["model"] = model
        job = Job(*resolve(task, **given), out)
        robot.model, robot.profile_known = job.task.model, False  # candidates suit it as they are
        loaded, folder = job.task, out / on_robot.LOGS
        if resume and (out / on_robot.PROFILE).exists():
            loaded = replace(loaded, profile=load_profile(out / on_robot.PROFILE))
        desk = Desk(robot, loaded, Helper(loaded, robot.arena, not yes), folder, job.settings.seed)
        with claimed(job, resume):
            write_files(out, job.settings_file | job.task_copy)
            folder.mkdir(exist_ok=True)
            search = on_robot.OnRobot(job, desk, threads)

            def watch(trial: on_robot.Trial) -> None:
                say(
                    f"Trial {trial.trial}: candidate {trial.candidate} scored {trial.fitness:.4g}. "
                    f"{search.seconds / 60:.1f} of {job.settings.minutes:g} minutes are used."
                )

            try:
                result = search.run(watch)
            except KheperaError as error:
                kept = f"{len(search.trials)} trials are saved in {out}. Add --resume to go on."
                raise KheperaError(f"{error} {kept}") from None
    first = fmean(each.fitness for each in result.trials if not each.candidate)
    facts: dict[str, Any] = {
        "fitness": result.fitness,
        "first_fitness": first,
        "steps": result.steps,
    }
    facts |= {"controller": str(out / BEST), "trials": len(result.trials)}
    return facts | {"minutes": search.seconds / 60}, (
        f"Saved {out / BEST}: candidate {result.candidate}, which scored "
        f"{result.fitness:.4g} on the robot. The first candidate scored {first:.4g}."
    )
