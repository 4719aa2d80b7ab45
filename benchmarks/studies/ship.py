"""Evolves the shipped controllers: for each task and model, the best of some default runs.

python -m benchmarks.studies.ship --tasks maze avoid --models khepera2 epuck --runs 5 --seed 0

Runs are kept in --out, so the same command goes on where it stopped. Empty that folder after a
change to the simulator or a task, or its old runs are resumed.
"""

import shutil
from argparse import ArgumentParser
from itertools import product
from pathlib import Path

from khepera.cli import execute
from khepera.khc import BEST, BUILTIN, SETTINGS, shipped_tasks
from khepera.models import MODELS


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=shipped_tasks())
    parser.add_argument("--models", nargs="+", default=list(MODELS))
    parser.add_argument("--runs", default="5")
    parser.add_argument("--seed", default="0", help="of the first run; the others count on")
    parser.add_argument("--threads")
    parser.add_argument("--out", type=Path, default=Path("shipped-runs"))
    given = parser.parse_args()
    options = ["--runs", given.runs, "--seed", given.seed]
    options += ["--threads", given.threads] if given.threads else []
    given.out.mkdir(parents=True, exist_ok=True)
    for task, model in product(given.tasks, given.models):
        folder = given.out / f"{model}-{task}"
        resume = ["--resume"] if (folder / SETTINGS).exists() else []
        execute(["evolve", task, "--model", model, "--out", str(folder), *options, *resume])
        (BUILTIN / model).mkdir(exist_ok=True)
        shutil.copyfile(folder / BEST, BUILTIN / model / f"{task}.khc")


if __name__ == "__main__":
    main()
