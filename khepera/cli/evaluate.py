import time
from pathlib import Path
from typing import Annotated

from khepera.adapt import adapted
from khepera.khc import load_controller
from khepera.profile import load_profile
from khepera.terminal import Count, Json, Positive, Seed, as_lines, report
from sim import evaluator
from sim.tasks import task_for


def evaluate(
    file: str,
    /,
    *,
    task: str | None = None,
    trials: Annotated[int, Positive] = 100,
    seed: Seed = 0,
    threads: Count = None,
    conditions: str | None = None,
    profile: Path | None = None,
    json: Json = False,
) -> None:
    """Score a controller on fresh noise.

    Args:
        file: A .khc file, or builtin:TASK.
        task: A built-in task or a task file. Default: the one that it was evolved for.
        trials: One trial is the task's whole set of starts or seasons.
        seed: Chooses the noise.
        threads: Default: all cores.
        conditions: varied, nominal or paper. Default: those that it was evolved under.
        profile: Simulate this robot, with its readings mapped as `khepera run --profile` does.
    """
    controller = load_controller(file)
    if profile:
        controller = adapted(controller, load_profile(profile))
        conditions = conditions or "nominal"
    loaded = task_for(controller, task, conditions)
    began = time.perf_counter()
    scores = evaluator.evaluate(controller, loaded, trials, seed, threads)
    result = {
        "fitness": scores.fitness[0],
        "std": scores.std[0],
        "steps": scores.steps,
        "seconds": time.perf_counter() - began,
        "by_start": scores.by_start[0].tolist(),
        "reports": {name: each[0].mean(axis=0).tolist() for name, each in scores.reports.items()},
    }
    extra = loaded.summarise(scores) if loaded.summarise else {}
    lines = [
        f"Fitness {scores.fitness[0]:.4g} (s.d. {scores.std[0]:.3g}) over {trials:,} trials of "
        f"{loaded.name}, {loaded.conditions.name} conditions.",
        as_lines({"by start": result["by_start"], **(extra or result["reports"])}),
    ]
    report(result | extra, "\n".join(lines), json)
