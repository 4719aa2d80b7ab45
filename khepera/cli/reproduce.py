from pathlib import Path
from typing import Literal

from evolve import papers
from evolve.papers.report import PAGE
from khepera.cli.evolve import resumable
from khepera.terminal import Count, Json, Seed, report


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
    with resumable(out):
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
    lines = [
        f"{'held' if held else 'NOT held':>8}  {claim}\n{'':10}{evidence}"
        for claim, held, evidence in findings.claims
    ]
    result = {"claims": [each._asdict() for each in findings.claims], "report": str(out / PAGE)}
    report(result, "\n".join([*lines, f"Report: {out / PAGE}"]), json)
