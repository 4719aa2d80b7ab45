"""Learn, with fixed weights, whether the goal is at the lit end (Tuci, Quinn and Harvey).

An episode is a season of 14 trials. The paper gives no geometry. This is a reconstruction: see
docs/landmark.md.
"""

from typing import Any

import numpy as np

from khepera.models import RobotModel
from sim.conditions import Conditions, Infrared
from sim.episode import HALF, ONE, ZERO, face, uniform
from sim.scores import Scores
from sim.task import Episode, Sensors, Task
from sim.tasks import scale_for
from sim.world import Lamp, Patch, World

# As printed.
TRIALS = 14
TIME_LIMIT = 90  # steps to reach the centre, and again after it
FULL_STAY = 25  # steps on the goal that end a trial
PROGRESS_WEIGHT = 3  # and a full stay adds 1
FULL_SCORE = PROGRESS_WEIGHT + 1
NEAR_WEIGHT, WRONG_WAY_FACTOR, CRASH_FACTOR = 3, 1 / 3, 1 / 5

# Reconstructed.
LENGTH_MM, BREADTH_MM, BAND_MM = (450, 550), (250, 350), (120, 180)
GOAL_MM, GOAL_TO_WALL_MM = 70, 45
START_GAP_MM = 10  # from the walls
REPLACEMENT_ODDS = 0.1  # after a success
PAPER = Conditions(
    "paper",
    Infrared.LINEAR,
    proximity_noise=0.05,
    wheel_noise=0.1,
    contact_lever=0,
    contact_tries=1,
)

EVERYWHERE_MM = 1e5  # a reach at which the lamp does not fade


def coin(e: Episode) -> int:
    return 1 if uniform(e, 0, 1) < 0.5 else -1


def place_in_new_arena(e: Episode) -> None:
    e.width = e.scale * uniform(e, LENGTH_MM[0], LENGTH_MM[1])
    e.height = e.scale * uniform(e, BREADTH_MM[0], BREADTH_MM[1])
    e.half_band = e.scale * uniform(e, BAND_MM[0], BAND_MM[1]) / 2
    margin = e.radius + START_GAP_MM
    e.x = e.width / 2 + coin(e) * uniform(e, e.half_band, e.width / 2 - margin)
    e.y = uniform(e, margin, e.height - margin)
    face(e, uniform(e, 0, 360))


def begin_trial(e: Episode) -> None:
    middle = e.width / 2
    e.start_side = 1 if e.x > middle else -1
    e.goal_side = coin(e)
    e.patch_x[0] = middle + e.goal_side * (middle - e.scale * (GOAL_TO_WALL_MM + GOAL_MM / 2))
    e.lamp_x[0] = middle + middle * (e.goal_side if e.near else -e.goal_side)
    e.patch_y[0] = e.lamp_y[0] = e.height / 2
    e.patch_height[0] = e.lamp_length[0] = e.height
    e.patch_width[0] = e.lamp_reach[0] = 0
    e.lit = e.wrong_way = e.clock = e.stay = e.longest_stay = e.furthest = e.nearest = 0


def start(e: Episode) -> None:
    place_in_new_arena(e)
    begin_trial(e)


def step(e: Episode) -> None:
    """Without branches and in float32, so that all lanes take it at once."""
    from_middle = e.x - e.width * HALF
    arrives = (e.lit == ZERO) & (from_middle * e.start_side <= ZERO)
    lit = (e.lit > ZERO) | arrives
    e.lit, e.clock = lit, (e.clock + ONE) * (not arrives)
    e.lamp_reach[0] = e.lit * np.float32(EVERYWHERE_MM)
    e.patch_width[0] = e.lit * np.float32(GOAL_MM) * e.scale

    from_patch = abs(e.x - e.patch_x[0])
    to_goal = max(from_patch - e.patch_width[0] * HALF, ZERO) * e.lit
    # This one is in float64, as rounding it first would break some ties the other way.
    further = lit & (from_patch - e.patch_width[0] / 2 > e.furthest)
    e.nearest = to_goal if further else min(e.nearest, to_goal)
    e.furthest = max(e.furthest, to_goal)
    e.stay = (e.stay + ONE) * (lit & (to_goal == ZERO))
    e.longest_stay = max(e.longest_stay, e.stay) + ZERO  # the sum avoids a slow masked store
    e.wrong_way = (e.wrong_way > ZERO) | lit & (from_middle * e.goal_side < -e.half_band)
    e.done = (e.bumped > ZERO) | (e.clock >= TIME_LIMIT) | (e.stay >= FULL_STAY)


def finish(e: Episode) -> None:
    """Score the trial that has ended, then go on to the next with the network as it is."""
    if e.lit and e.trial > 0:
        progress = PROGRESS_WEIGHT * (e.furthest - e.nearest) / e.furthest
        score = progress + e.longest_stay / FULL_STAY
        score *= NEAR_WEIGHT if e.near else 1
        score *= (WRONG_WAY_FACTOR if e.wrong_way else 1) * (CRASH_FACTOR if e.bumped else 1)
        e.fitness += score / (TRIALS - 1)
    succeeded = e.longest_stay > 0 and not e.wrong_way and not e.bumped
    e.success[int(e.trial)] = succeeded
    e.trial += 1
    if e.trial < TRIALS:
        e.done = 0
        in_band = abs(e.x - e.width / 2) < e.half_band
        if not succeeded or in_band or uniform(e, 0, 1) < REPLACEMENT_ODDS:
            place_in_new_arena(e)
        begin_trial(e)


def success_rates(scores: Scores) -> dict[str, Any]:
    by_season = scores.reports["success"][0]
    near, far = by_season[0::2].mean(axis=0), by_season[1::2].mean(axis=0)
    return {"success": {"near": near.tolist(), "far": far.tolist()}}


def task(model: RobotModel) -> Task:
    scale = scale_for(model)
    fields = (
        *("near", "scale", "half_band", "trial", "start_side", "goal_side", "lit", "clock"),
        *("wrong_way", "stay", "longest_stay", "furthest", "nearest"),
    )
    return Task(
        name="landmark",
        summary="Learn whether the goal is at the lit end or the dark one (Tuci et al.)",
        world=World(500 * scale, 300 * scale, lamps=(Lamp(0, 0),), patches=(Patch(0, 0),)),
        starts=[{"near": near, "scale": scale} for near in (1, 0, 1, 0)],
        steps=TRIALS * 2 * TIME_LIMIT,
        period_s=0.2,
        top_speed_mm_s=80 * scale,
        sensors=Sensors(
            proximity=(70, 45, 15, -15, -45, -70),
            light=(45, -45, -170),
            light_on_off=True,
            floor=True,
        ),
        start=start,
        step=step,
        finish=finish,
        memory={**dict.fromkeys(fields, 1), "success": TRIALS},
        reports=("success",),
        summarise=success_rates,
        model=model,
        paper=PAPER,
        network="ctrnn:9",
        algorithm="staged",
        algorithm_options={"full_near": NEAR_WEIGHT * FULL_SCORE, "full_far": FULL_SCORE},
    )
