"""`khepera evolve` and `khepera reproduce`."""

import time
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from evolve.evolution import Evolution
from evolve.progress import progress
from evolve.run import CHECKPOINT, SETTINGS, Outcome, as_csv, claim, keep_settings, run
from evolve.settings import Settings, load_settings, resolve
from khepera.errors import KheperaError
from khepera.files import write_atomically
from khepera.khc import BEST, save_controller
from khepera.profile import load_profile
from khepera.terminal import Json, Positive, Seed, report, say
from sim.task import Task

MAX_RUNS = 10_000
RUNS = "runs.csv"

Count = Annotated[int | None, Positive]


def evolve(
    task: str,
    /,
    *,
    out: Path,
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
    json: Json = False,
) -> None:
    """Evolve a controller, and save it as best.khc in a new folder.

    Args:
        task: A built-in task (see `khepera tasks`), or a .toml or .py task file.
        out: The run's folder.
        seed: The same seed gives the same controller. Default: 0.
        threads: Default: all cores.
        algorithm: paper, es, restarts, cma, steady-state or generational. Default: the task's.
        network: layered, ctrnn, mirrored, feedforward, recurrent, leaky or tagged, with an
            optional size, as in layered:10,6. Default: the task's.
        generations: Default: the task's or the algorithm's.
        population: Default: the task's or the algorithm's.
        model: khepera1 to khepera4. Default: khepera2.
        profile: Simulate the one robot that `khepera calibrate` measured.
        conditions: varied (a different robot each episode), nominal or paper. Default: paper
            with --algorithm paper, else varied.
        runs: Make this many runs with consecutive seeds, and keep the best.
        scheduler: Send the runs to the Dask scheduler at this address.
        resume: Continue the run in the folder, with its own settings.
    """
    given: dict[str, Any] = {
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
        runs = _runs_to_resume(out, runs)
    settings, loaded = resolve(task, **given)
    began = time.perf_counter()
    try:
        if (runs or 1) > 1 or scheduler or (out / f"seed-{settings.seed}").is_dir():
            outcomes = _evolve_many(settings, loaded, out, threads, resume, runs or 1, scheduler)
        else:
            outcomes = [_evolve_one(settings, loaded, out, threads, resume)]
    except KeyboardInterrupt:
        if (out / BEST).exists() or any(out.glob(f"*/{BEST}")):
            say(f"The best so far is saved in {out}. Add --resume to go on.")
        raise
    seconds, steps = time.perf_counter() - began, sum(each.steps for each in outcomes)
    fitness = max(each.fitness for each in outcomes)
    result = {"fitness": fitness, "steps": steps, "controller": str(out / BEST), "seconds": seconds}
    result["runs"] = [{"seed": o.controller.origin.seed, "fitness": o.fitness} for o in outcomes]
    text = f"Saved {out / BEST}: fitness {fitness:.4g} on fresh noise, after {steps:,} steps."
    report(result, text, json)


def _runs_to_resume(folder: Path, runs: int | None) -> int:
    if (folder / CHECKPOINT).exists() and (runs or 1) > 1:
        raise KheperaError(f"{folder} holds a single run. For --runs, give --out a new folder.")
    return max(runs or 1, len(list(folder.glob("seed-*"))))


def _evolve_one(
    settings: Settings, task: Task, folder: Path, threads: int | None, resume: bool
) -> Outcome:
    with progress("Generation", settings.generations) as advance:
        return run(
            settings,
            task,
            folder,
            threads,
            resume,
            lambda record: advance(f"best {record.best:.4g}, mean {record.mean:.4g}"),
        )


def _evolve_many(
    settings: Settings,
    task: Task,
    folder: Path,
    threads: int | None,
    resume: bool,
    runs: int,
    scheduler: str | None,
) -> list[Outcome]:
    from evolve.many import run_many, seeded_jobs

    _limit_runs(runs)
    Evolution(settings, task, 1)  # refuse bad settings before the folder is made
    claim(folder, resume)
    keep_settings(folder, settings)
    with progress("Run", runs) as advance:
        outcomes = run_many(
            seeded_jobs(settings, task, folder, runs),
            threads,
            scheduler,
            lambda job, outcome: advance(f"{job.folder.name} scored {outcome.fitness:.4g}"),
        )
    rows = [(each.controller.origin.seed, each.fitness, each.steps) for each in outcomes]
    write_atomically(folder / RUNS, as_csv(("seed", "fitness", "steps"), rows))
    save_controller(max(outcomes, key=lambda each: each.fitness).controller, folder / BEST)
    return outcomes


def _limit_runs(runs: int | None) -> None:
    if runs and runs > MAX_RUNS:
        raise KheperaError(f"At most {MAX_RUNS:,} runs fit in one folder. Ask for fewer.")


def reproduce(
    paper: Literal["box-pushing", "landmark"],
    /,
    *,
    out: Path,
    runs: Count = None,
    generations: Count = None,
    seed: Seed | None = None,
    threads: Count = None,
    scheduler: str | None = None,
    resume: bool = False,
    json: Json = False,
) -> None:
    """Run a paper's whole experiment, and report it beside the published figures.

    Args:
        paper: Which paper.
        out: A new folder for the runs, report.html and the CSV tables.
        runs: For each network. Default: the paper's, 7 for box-pushing and 10 for landmark.
        generations: Default: the paper's.
        seed: Of the first run; the others count up from it. Default: 0.
        threads: Default: all cores.
        scheduler: Send the runs to the Dask scheduler at this address.
        resume: Continue the experiment in the folder, or add runs to it.
    """
    from evolve import papers
    from evolve.papers.report import PAGE

    _limit_runs(runs)
    try:
        findings = papers.reproduce(
            paper,
            out,
            runs=runs,
            generations=generations,
            seed=seed,
            threads=threads,
            scheduler=scheduler,
            resume=resume,
        )
    except KeyboardInterrupt:
        say(f"The runs so far are saved in {out}. Add --resume to go on.")
        raise
    lines = [
        f"{'held' if held else 'NOT held':>8}  {claim}\n{'':10}{evidence}"
        for claim, held, evidence in findings.claims
    ]
    result = {"claims": [each._asdict() for each in findings.claims], "report": str(out / PAGE)}
    report(result, "\n".join([*lines, f"Report: {out / PAGE}"]), json)
