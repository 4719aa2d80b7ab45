"""The default search for box pushing against the paper's, on seeds that it was not tuned on."""

import numpy as np

from evolve import evolve

SEEDS = range(201, 221)
_STEPS_A_GENERATION = 32 * 900  # in the default search's first 500


def main() -> None:
    for conditions in "paper", "varied":
        published = [
            evolve("box-pushing", algorithm="paper", conditions=conditions, seed=seed, threads=1)
            for seed in SEEDS
        ]
        goal = np.median([run.fitness for run in published])
        steps = np.median([run.history[-1].steps for run in published])
        generations = int(steps / 4 / _STEPS_A_GENERATION)
        fitness = [
            evolve(
                "box-pushing", conditions=conditions, generations=generations, seed=seed, threads=1
            ).fitness
            for seed in SEEDS
        ]
        print(
            f"{conditions} conditions: the paper's median is {goal:.1f} after {steps:.3g} steps. "
            f"After a quarter of those ({generations} generations) the default's is "
            f"{np.median(fitness):.1f}, and {np.sum(fitness >= goal)} of {len(SEEDS)} reach it.",
            flush=True,
        )


if __name__ == "__main__":
    main()
