"""The two papers' experiments, each run whole and reported beside the published figures."""

from importlib import import_module
from pathlib import Path
from typing import Any

from evolve.folder import Job, claimed
from evolve.many import run_many, seeded_jobs
from evolve.papers.report import Report
from evolve.settings import load_settings, resolve
from khepera.khc import SETTINGS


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
    options: dict[str, Any] = {"algorithm": "paper", "generations": generations, "seed": seed}
    arms = [Job(*resolve(paper, network=name, **options), folder) for name in networks]
    jobs = [job for arm in arms for job in seeded_jobs(arm, runs, arm.settings.network)]
    with claimed(arms[0], resume):
        outcomes = run_many(arms[0], jobs, threads, scheduler)
        by_network = {name: outcomes[i * runs : (i + 1) * runs] for i, name in enumerate(networks)}
        report = experiment.analyse(arms[0].task, by_network, threads)
        report.save(folder)
    return report
