"""What controllers from the default search keep in the second world.

python -m benchmarks.studies.second_world maze examples/desk/*.toml --seeds 401 402 403

Where a task has an arrival, the share kept is that of the arrivals, and else of the fitness.
"""

import math
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from evolve import evolve
from sim import load_task
from sim.second_world import compare

_STEPS, _MOST_TRIALS = 80_000, 12


def kept(name: str, seed: int) -> tuple[float, float]:
    """The fitness at home, and the share of it that is kept."""
    task, outcome = load_task(name), evolve(name, seed=seed, threads=1)
    trials = min(math.ceil(_STEPS / (task.steps * len(task.starts))), _MOST_TRIALS)
    both = compare(outcome.controller, task, trials, seed)
    home, share = outcome.fitness, both.kept
    if name == "maze" or "arrived" in task.reports:
        home, there = (
            np.mean(each.fitness == 0 if name == "maze" else each.scores(task).reports["arrived"])
            for each in (both.home, both.mujoco)
        )
        share = there / home if home else None
    print(f"  {name}, seed {seed}: {home:.4g} at home, keeps {share}", flush=True)
    return home, share or 0.0


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(401, 411))
    given = parser.parse_args()
    for name in given.tasks:
        home, shares = np.transpose([kept(name, seed) for seed in given.seeds])
        print(
            f"{Path(name).stem}: at home {np.median(home):.4g} ({home.min():.4g} to "
            f"{home.max():.4g}); keeps {np.median(shares):.0%}, at worst {shares.min():.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
