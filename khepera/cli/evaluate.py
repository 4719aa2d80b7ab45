import time
from pathlib import Path
from typing import Any, Literal

from khepera.adapt import adapted
from khepera.cli.kinds import Kind, kind_of, require_shipped
from khepera.cli.logged import UNKNOWN, Whereabouts
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.khc import load_controller
from khepera.profile import load_profile, stated_model
from khepera.terminal import Count, Json, Seed, as_lines, report, say
from sim import evaluator
from sim.scores import Scores
from sim.task import Task
from sim.tasks import task_for

_TRIALS = 100


def evaluate(
    file: str,
    /,
    *,
    task: str | None = None,
    trials: Count = None,
    seed: Seed = 0,
    threads: Count = None,
    conditions: str | None = None,
    model: str | None = None,
    profile: Path | None = None,
    engine: Literal["sim", "mujoco"] = "sim",
    port: str | None = None,
    baud: Count = None,
    yes: bool = False,
    logs: Path | None = None,
    where: Whereabouts = UNKNOWN,
    json: Json = False,
) -> None:
    """Score a controller on fresh noise, or on a robot. Or score the drive in a log.

    Args:
        file: A .khc file, builtin:TASK, or an MCAP log.
        task: A built-in task or a task file. Default: the one that it was evolved for.
        trials: One trial is the task's whole set of starts or seasons. Default: 100, or in
            MuJoCo as many as take up to 10 s. On a robot a trial is one episode, and the default is
            one from each start.
        seed: Chooses the noise.
        threads: Default: all cores, or one in MuJoCo.
        conditions: varied, nominal or paper. Default: those that it was evolved under.
        model: For builtin:TASK, the robot whose controller to take.
        profile: Simulate this robot, with its readings mapped as `khepera run --profile` does.
        engine: mujoco is a second world, with other physics and sensors. Try it before a robot.
        port: Score it on the robot at this port, beside the simulator's prediction.
        baud: The robot's baud rate. By default it is found by trying.
        yes: Ask nothing. A task that needs a person is then refused.
        logs: Keep the log of each trial on the robot in this folder.
    """
    is_log = not port and Path(file).is_file() and kind_of(file) == Kind.LOG
    _require_fitting_options(is_log, port, engine, conditions, where, logs)
    if is_log or port:
        from khepera.cli import on_robot
        from khepera.cli.cable import Cable

        if port:
            cable = Cable(port=port, baud=baud, model=model, profile=profile)
            report(*on_robot.evaluate_on_robot(file, cable, task, trials, seed, yes, logs), json)
        else:
            report(*on_robot.evaluate_log(Path(file), task, profile, where, yes), json)
        return
    require_shipped(file, model)
    own = load_profile(profile) if profile else None
    controller = load_controller(file, stated_model(model, own))
    if own:
        controller = adapted(controller, own)
        conditions = conditions or "nominal"
    loaded = task_for(controller, task, conditions)
    if engine == "sim":
        report(*_in_simulator(controller, loaded, trials or _TRIALS, seed, threads), json)
        return
    if loaded.conditions.name == "paper" and not conditions:
        say("The second world has no paper conditions, so both worlds use varied ones.")
        loaded = task_for(controller, task, "varied")
    report(*_in_both_worlds(controller, loaded, trials, seed, threads), json)


def _require_fitting_options(
    is_log: bool,
    port: str | None,
    engine: str,
    conditions: str | None,
    where: Whereabouts,
    logs: Path | None,
) -> None:
    if (is_log or port) and (engine != "sim" or conditions):
        raise KheperaError(
            "--engine and --conditions choose a simulator, and a robot is scored as it is. For a "
            "mock in the second world, use --port 'mock://?engine=mujoco'."
        )
    if where != UNKNOWN and not is_log:
        raise KheperaError("--pose and --tracker go with a log. Leave them out.")
    if logs and not port:
        raise KheperaError("--logs keeps the trials on a robot. Add --port, or leave it out.")


def _in_simulator(
    controller: Controller, task: Task, trials: int, seed: int, threads: int | None
) -> tuple[dict[str, Any], str]:
    began = time.perf_counter()
    scores = evaluator.evaluate(controller, task, trials, seed, threads)
    result = _figures(task, scores) | {"seconds": time.perf_counter() - began}
    return result, _words(task, scores, trials)


def _in_both_worlds(
    controller: Controller, task: Task, trials: int | None, seed: int, threads: int | None
) -> tuple[dict[str, Any], str]:
    from sim.second_world import compare

    began = time.perf_counter()
    both = compare(controller, task, trials, seed, threads)
    result, home = (
        _figures(task, each.scores(task)) | {"behaviour": both.behaviour(each)}
        for each in (both.mujoco, both.home)
    )
    result |= {"seconds": time.perf_counter() - began, "home": home, **both.facts()}
    words = _words(task, both.mujoco.scores(task), both.trials, " in MuJoCo")
    return result, f"{words}\n{both.words()}"


def _figures(task: Task, scores: Scores) -> dict[str, Any]:
    return {
        "fitness": scores.fitness[0],
        "std": scores.std[0],
        "steps": scores.steps,
        "by_start": scores.by_start[0].tolist(),
        "reports": _reports(scores),
        **_summary(task, scores),
    }


def _words(task: Task, scores: Scores, trials: int, where: str = "") -> str:
    details = _summary(task, scores) or _reports(scores)
    return (
        f"Fitness {scores.fitness[0]:.4g} (s.d. {scores.std[0]:.3g}) over {trials:,} trials of "
        f"{task.name}{where}, {task.conditions.name} conditions.\n"
        + as_lines({"by start": scores.by_start[0].tolist(), **details})
    )


def _reports(scores: Scores) -> dict[str, Any]:
    return {name: each[0].mean(axis=0).tolist() for name, each in scores.reports.items()}


def _summary(task: Task, scores: Scores) -> dict[str, Any]:
    return task.summarise(scores) if task.summarise else {}
