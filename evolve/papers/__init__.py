"""The two papers' experiments, each run whole and reported beside the published figures."""

from importlib import import_module
from pathlib import Path

from evolve.many import run_many, seeded_jobs
from evolve.papers.report import Report
from evolve.progress import progress
from evolve.run import SETTINGS, claim, keep_settings
from evolve.settings import load_settings, resolve


def reproduce(
    paper: str,
    folder: Path,
    *,
    runs: int | None = None,
    generations: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
) -> Report:
    """Run or resume each of the paper's networks in `folder/NETWORK/seed-N`, and save a report."""
    experiment = import_module(f"evolve.papers.{paper.replace('-', '_')}")
    networks = experiment.NETWORKS
    begun = len(list(folder.glob(f"{networks[0]}/seed-*")))
    if resume and (folder / SETTINGS).exists():
        stored = load_settings(folder / SETTINGS)
        generations, seed = generations or stored.generations, stored.seed if seed is None else seed
    runs = max(runs or 0, begun) or experiment.RUNS
    arms = [
        resolve(paper, algorithm="paper", network=network, generations=generations, seed=seed)
        for network in networks
    ]
    claim(folder, resume)
    keep_settings(folder, arms[0][0])
    jobs = [job for arm in arms for job in seeded_jobs(*arm, folder / arm[0].network, runs)]
    with progress("Run", len(jobs)) as advance:
        outcomes = run_many(
            jobs,
            threads,
            scheduler,
            lambda job, outcome: advance(f"{job.settings.network} scored {outcome.fitness:.4g}"),
        )
    by_network = {name: outcomes[i * runs : (i + 1) * runs] for i, name in enumerate(networks)}
    report = experiment.analyse(arms[0][1], by_network, threads)
    report.save(folder)
    return report
