"""Many runs at once, on this machine's cores or on a Dask cluster, with the same results."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from evolve.cluster import on_cluster
from evolve.evolution import Noises, Outcome, scored
from evolve.folder import Job, claimed, read_files, require_free, write_files
from evolve.history import as_csv
from evolve.processes import in_processes
from evolve.progress import progress
from evolve.resume import resumed
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.khc import BEST, SETTINGS, encode, load_controller
from khepera.signals import holding_signals
from sim.evaluator import all_cores, evaluate, trials_to_report

MAX_RUNS = 10_000
RUNS = "runs.csv"


def seeded_jobs(job: Job, runs: int, inside: str = "") -> list[Job]:
    """Run n takes the settings' seed plus n, so it can be repeated alone."""
    if runs > MAX_RUNS:
        raise KheperaError(f"At most {MAX_RUNS:,} runs fit in one folder. Ask for fewer.")
    settings, task, folder = job
    seeds = ((settings.seed + n) % 2**63 for n in range(runs))
    return [
        Job(
            msgspec.structs.replace(settings, seed=seed), task, Path(folder, inside, f"seed-{seed}")
        )
        for seed in seeds
    ]


def run_many(
    whole: Job, jobs: Sequence[Job], threads: int | None, scheduler: str | None
) -> list[Outcome]:
    """Run or resume every job in its own folder, inside that of the `whole`, which we hold."""
    for job in jobs:
        require_free(job, resume=True)
    # Find mistakes before anything is written, and fill numba's cache once for all the workers.
    resumed(jobs[0], read_files(jobs[0]), threads).advance()
    news = on_cluster(jobs, scheduler) if scheduler else in_processes(jobs, threads or all_cores())
    next(news)  # the cluster may not answer
    outcomes = {}
    with holding_signals() as check_signals, closing(news), progress("Run", len(jobs)) as show:
        write_files(whole.folder, whole.settings_file)
        for job in jobs:
            if not (job.folder / SETTINGS).exists():  # resuming counts these folders
                with claimed(job, resume=True):
                    write_files(job.folder, job.settings_file | job.task_copy)
        for finished in news:
            for index, outcome in finished.items():
                outcomes[index] = outcome
                name = jobs[index].folder.relative_to(whole.folder)
                show(len(outcomes), f"{name} scored {outcome.fitness:.4g}")
            check_signals()
    return [outcomes[index] for index in range(len(jobs))]


def keep_best(whole: Job, jobs: Sequence[Job], threads: int | None) -> None:
    """Save the best run's controller. It may be the luckiest too, so it is scored once more."""
    task, noise = whole.task, Noises.of(whole.settings.seed).best_of_runs
    with holding_signals():
        if best := max(_champions(jobs), key=lambda each: each.origin.fitness or 0, default=None):
            (fitness,) = evaluate(best, task, trials_to_report(task), noise, threads).fitness
            write_files(whole.folder, whole.task_copy | {BEST: encode(scored(best, fitness))})


def list_runs(folder: Path, outcomes: Sequence[Outcome]) -> None:
    rows = [(each.controller.origin.seed, each.fitness, each.steps) for each in outcomes]
    write_files(folder, {RUNS: as_csv(("seed", "fitness", "steps"), rows)})


def _champions(jobs: Sequence[Job]) -> Iterator[Controller]:
    for job in jobs:
        with suppress(KheperaError):  # that run has not begun
            yield load_controller(job.folder / BEST)
