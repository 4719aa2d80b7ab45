"""An agent learns light seeking through Gymnasium, and is saved as a controller for the robot.

python examples/gym_agent.py agent.khc [ROUNDS]

The method is the cross-entropy one, on a policy of one tanh layer.
"""

import sys

import gymnasium
import numpy as np

import sim.gym  # noqa: F401  (registers the environments)
from khepera.controller import Kind, Link, Node
from khepera.khc import save_controller

POLICIES, EPISODES, ELITES = 128, 4, 16


def returns(envs: gymnasium.vector.VectorEnv, policies: np.ndarray, seed: int) -> np.ndarray:
    """The first episode of each environment, each under its own policy. Column 0 is the bias."""
    observations, _ = envs.reset(seed=[seed + n % EPISODES for n in range(len(policies))])
    totals, running = np.zeros(len(policies)), np.ones(len(policies), bool)
    while running.any():
        sums = policies[:, :, 0] + np.einsum("nwi,ni->nw", policies[:, :, 1:], observations)
        observations, rewards, terminated, truncated, _ = envs.step(np.tanh(sums))
        totals += rewards * running
        running &= ~(terminated | truncated)
    return totals


def main(output: str, rounds: int = 40) -> None:
    envs = gymnasium.make_vec("Khepera/light-seeking-v0", POLICIES * EPISODES)
    task, rng = envs.unwrapped.task, np.random.default_rng(0)
    inputs = len(task.inputs)
    mean, spread = np.zeros((2, 1 + inputs)), 2.0
    for round_ in range(rounds):
        policies = rng.normal(mean, spread, (POLICIES, *mean.shape))
        totals = returns(envs, policies.repeat(EPISODES, axis=0), round_ * EPISODES)
        scores = totals.reshape(POLICIES, EPISODES).mean(axis=1)
        elites = policies[scores.argsort()[-ELITES:]]
        mean, spread = elites.mean(axis=0), elites.std(axis=0) + 0.1

    # A controller's inputs are the observation, and its wheel nodes are the action.
    wheels = [
        Node(Kind.TANH, tuple(Link(*link) for link in enumerate(weights)), bias)
        for bias, *weights in mean.tolist()
    ]
    save_controller(task.controller(wheels, (inputs, inputs + 1)), output)
    print(f"The last round's mean return was {scores.mean():.2f}.")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
