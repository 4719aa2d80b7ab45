import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from khepera.errors import KheperaError
from khepera.khc import load_controller
from sim import evaluate, load_task
from sim.gym import KheperaEnv, KheperaVectorEnv
from sim.tasks import BUILTIN

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("name", BUILTIN)
def test_gymnasiums_checker_passes(name):
    check_env(gymnasium.make(f"Khepera/{name}-v0").unwrapped)


@pytest.mark.parametrize(
    ("name", "count", "steps"),
    [("box-pushing", 3, 210), ("discriminate", 35, 200), ("homing", 2, 320), ("landmark", 2, 900)],
)
def test_a_vector_agrees_with_single_environments_through_resets(name, count, steps):
    native = gymnasium.make_vec(f"Khepera/{name}-v0", count)
    singles = gymnasium.make_vec(f"Khepera/{name}-v0", count, vectorization_mode="sync")
    assert isinstance(native, KheperaVectorEnv)
    assert native.observation_space == singles.observation_space
    np.testing.assert_equal(native.reset(seed=5), singles.reset(seed=5))
    rng, ends = np.random.default_rng(0), 0
    for _ in range(steps):
        actions = rng.uniform(0.3, 1.2, (count, 2)).astype(np.float32)
        result = native.step(actions)
        np.testing.assert_equal(result, singles.step(actions))
        assert result[0] in native.observation_space
        ends += (result[2] | result[3]).sum()
    assert ends >= count


def play(env, policy, seed):
    """An episode's return, its last observation, whether it was terminated, and its last info."""
    (observation, _), total = env.reset(seed=seed), 0
    while True:
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        total += reward
        if terminated or truncated:
            return total, observation, terminated, info


def test_rewards_add_up_to_the_fitness_even_if_a_start_sets_it():
    total, _, terminated, info = play(KheperaEnv("maze"), lambda _: (1, 1), seed=0)
    assert total == pytest.approx(info["fitness"], abs=1e-3)
    assert -300 < total < -90 and not terminated  # it slides into the dead end below the goal


def test_an_agent_sees_the_battery_run_out():
    _, observation, terminated, info = play(KheperaEnv("homing"), lambda _: (0, 0), seed=0)
    assert terminated and info["steps"] == 100
    assert observation[-1] == pytest.approx(1, abs=1e-4)


def test_a_controller_scores_alike_as_an_agent_and_in_the_evaluator():
    controller = load_controller("builtin:avoid")

    def policy(observation):
        values = list(observation)
        for node in controller.nodes:
            values.append(np.tanh(node.bias + sum(k.weight * values[k.source] for k in node.links)))
        return [values[wheel] for wheel in controller.outputs]

    env = KheperaEnv("avoid")
    returns = [play(env, policy, seed)[0] for seed in range(12)]
    expected = evaluate(controller, load_task("avoid"), threads=1).fitness[0]
    assert np.median(returns) == pytest.approx(expected, abs=0.05)


def test_a_start_can_be_chosen():
    env = KheperaEnv("box-pushing", render_mode="rgb_array")

    def picture(start, seed):
        env.reset(seed=seed, options={"start": start})
        return env.render()

    assert np.array_equal(picture(2, seed=0), picture(2, seed=1))
    assert not np.array_equal(picture(2, seed=0), picture(6, seed=0))


def test_misuse_is_refused():
    env = KheperaEnv("box-pushing")
    with pytest.raises(ResetNeeded):
        env.step((0, 0))
    env.reset()
    for call, message in [
        (lambda: env.step((np.nan, 0)), "NaN"),
        (lambda: env.step((1, 1, 1)), "two wheel speeds"),
        (lambda: env.reset(options={"start": 9}), "starts 0 to 8"),
        (lambda: env.reset(options={"strat": 1}), "Did you mean 'start'"),
        (lambda: KheperaEnv("maze", render_mode="human"), "rgb_array"),
        (lambda: KheperaVectorEnv("maze", 0), "from 1 to"),
        (lambda: KheperaVectorEnv("maze", 2).reset(seed=[1]), "one seed, or 2"),
    ]:
        with pytest.raises(KheperaError, match=message):
            call()
