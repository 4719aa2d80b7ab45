import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter

from evolve.evolution import Outcome
from evolve.folder import CHECKPOINT, Job, claimed
from evolve.history import Record
from evolve.progress import progress
from evolve.resume import resumed
from evolve.run import run
from evolve.settings import load_settings, resolve
from khepera.errors import KheperaError
from khepera.khc import BEST, SETTINGS, load_controller
from khepera.profile import load_profile
from khepera.signals import Interrupted
from khepera.terminal import Count, Json, Seed, report, say


def evolve(
    task: str,
    /,
    *,
    out: Path,
    parent: Annotated[str | None, Parameter(name="--from")] = None,
    steps: Count = None,
    seed: Seed | None = None,
    threads: Count = None,
    algorithm: str | None = None,
    network: str | None = None,
    generations: Count = None,
    population: Count = None,
    model: str | None = None,
    profile: Path | None = None,
    conditions: str | None = None,
    runs: Count = None,
    scheduler: str | None = None,
    resume: bool = False,
    port: str | None = None,
    minutes: float | None = None,
    baud: Count = None,
    yes: bool = False,
    json: Json = False,
) -> None:
    """Evolve a controller, and save it as best.khc in a new folder.

    Args:
        task: A built-in task (see `khepera tasks`), or a .toml or .py task file.
        out: The run's folder.
        parent: Start from this controller, run or builtin:TASK, whatever it was evolved for.
        steps: Stop within this many robot steps.
        seed: The same seed gives the same controller. Default: 0.
        threads: Default: all cores.
        algorithm: paper, es, restarts, cma, novelty, map-elites, steady-state or generational.
            Default: the task's.
        network: layered, ctrnn, mirrored, feedforward, recurrent, leaky or tagged, with an
            optional size, as in layered:10,6. Default: the task's.
        generations: Default: the task's or the algorithm's.
        population: Default: the task's or the algorithm's.
        model: Such as khepera4 or epuck. Default: khepera2.
        profile: Simulate the one robot that `khepera calibrate` measured.
        conditions: varied (a different robot each episode), nominal or paper. Default: paper
            with --algorithm paper, else varied.
        runs: Make this many runs with consecutive seeds, and keep the best.
        scheduler: Send the runs to the Dask scheduler at this address.
        resume: Continue the run in the folder, with its own settings.
        port: Evolve on the robot at this port, for --minutes.
        minutes: How long the robot may drive.
        baud: The robot's baud rate. By default it is found by trying.
        yes: Ask nothing. A task that needs a person is then refused.
    """
    given: dict[str, Any] = {
        "parent": parent,
        "steps": steps,
        "minutes": minutes,
        "seed": seed,
        "algorithm": algorithm,
        "network": network,
        "generations": generations,
        "population": population,
        "model": model,
        "conditions": conditions,
        "profile": load_profile(profile) if profile else None,
    }
    if resume and (out / SETTINGS).exists():
        stored = msgspec.structs.asdict(load_settings(out / SETTINGS))
        given = {name: stored[name] if value is None else value for name, value in given.items()}
        runs = _runs_to_resume(out, runs, scheduler)
    if bool(port) != (given["minutes"] is not None) or (port and ((runs or 1) > 1 or scheduler)):
        raise KheperaError(
            "A run on a robot needs both --port and --minutes, and takes no --runs or --scheduler. "
            "To resume one, give --port again."
        )
    if port:
        from khepera.cli.cable import Cable
        from khepera.cli.on_robot import evolve_on_robot

        cable = Cable(port=port, baud=baud, model=model, profile=profile)
        with resumable(out):
            report(*evolve_on_robot(task, out, cable, given, threads, resume, yes), json)
        return
    job = Job(*resolve(task, **given), out)
    began = time.perf_counter()
    with resumable(out):
        if (runs or 1) > 1 or scheduler or (out / f"seed-{job.settings.seed}").is_dir():
            outcomes = _evolve_many(job, threads, resume, runs or 1, scheduler)
        else:
            outcomes = [_evolve_one(job, threads, resume)]
    seconds, spent = time.perf_counter() - began, sum(each.steps for each in outcomes)
    fitness = load_controller(out).origin.fitness
    each_run = [
        {"seed": o.controller.origin.seed, "fitness": o.fitness, "note": o.note} for o in outcomes
    ]
    result = {"fitness": fitness, "steps": spent, "controller": str(out / BEST), "seconds": seconds}
    text = f"Saved {out / BEST}: fitness {fitness:.4g} on fresh noise, after {spent:,} steps."
    report(result | {"runs": each_run}, text, json)


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interruption:
        if (folder / SETTINGS).exists():
            saved = "The best so far is" if any(folder.rglob(BEST)) else "No controller is yet"
            say(f"{saved} saved in {folder}. Add --resume to go on.")
        if isinstance(interruption, Interrupted):
            sys.exit(128 + interruption.number)
        raise


def _runs_to_resume(folder: Path, runs: int | None, scheduler: str | None) -> int:
    if (folder / CHECKPOINT).exists() and ((runs or 1) > 1 or scheduler):
        raise KheperaError(
            f"{folder} holds a single run. For --runs or --scheduler, give --out a new folder."
        )
    return max(runs or 1, len(list(folder.glob("seed-*"))))


def _evolve_one(job: Job, threads: int | None, resume: bool) -> Outcome:
    budget = job.settings.steps
    with progress("Step" if budget else "Generation", budget or job.settings.generations) as show:

        def watch(record: Record | None) -> None:
            if record:
                done = record.steps if budget else record.generation
                show(done, f"best {record.best:.4g}, mean {record.mean:.4g}")

        return run(job, threads, resume, watch)


def _evolve_many(
    whole: Job, threads: int | None, resume: bool, runs: int, scheduler: str | None
) -> list[Outcome]:
    from evolve.many import keep_best, list_runs, run_many, seeded_jobs

    jobs = seeded_jobs(whole, runs)
    resumed(whole, {}, 1)  # refuse bad settings before the folder is made
    with claimed(whole, resume):
        try:
            outcomes = run_many(whole, jobs, threads, scheduler)
        except Interrupted:
            keep_best(whole, jobs, threads)
            raise
        list_runs(whole.folder, outcomes)
        keep_best(whole, jobs, threads)
    return outcomes
