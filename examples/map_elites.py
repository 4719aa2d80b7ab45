"""MAP-Elites, through pyribs, on the maze whose fitness leads a plain search into a dead end.

python examples/map_elites.py maze.khc [ROUNDS]

This shows how to join an optimiser of your own to a `Problem`. For a ready-made search, use
`khepera evolve maze --algorithm map-elites --out DIR`.
"""

import sys

import numpy as np
from ribs.archives import GridArchive
from ribs.emitters import IsoLineEmitter
from ribs.schedulers import Scheduler

from evolve import Problem
from khepera.khc import save_controller


def main(output: str, rounds: int = 120) -> None:
    problem = Problem("maze")
    archive = GridArchive(
        solution_dim=problem.size, dims=[20, 20], ranges=[(0, 1000), (0, 1000)], seed=0
    )
    emitter = IsoLineEmitter(
        archive, x0=np.zeros(problem.size), iso_sigma=0.5, batch_size=256, seed=0
    )
    scheduler = Scheduler(archive, [emitter])
    for round_ in range(rounds):
        scores = problem.evaluate(scheduler.ask(), seed=round_)
        scheduler.tell(scores.fitness, scores.descriptors)  # the maze reports its final x and y

    elites = archive.data("solution")
    fitness = problem.evaluate(elites, trials=10, seed=rounds).fitness  # on fresh noise
    save_controller(problem.controller(elites[fitness.argmax()]), output)
    print(f"{len(elites)} cells filled. The best ends {-fitness.max():.0f} mm from the goal.")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
