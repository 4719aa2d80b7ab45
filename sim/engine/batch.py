"""Runs a queue of episodes through one block, refilling each lane when its episode ends."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from khepera.compute.block import block_at, call, one_lane
from khepera.compute.jit import Kernel
from khepera.compute.lanes import ALL_LANES, LANES, lowest_lane
from khepera.network import plan
from sim.engine.state import SIM


@intrinsic
def _take(_: Any, counter: Any) -> Any:
    """The next number from a counter that several threads share."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), lower


@Kernel
def run_episodes(
    address: int,
    kinds: NDArray,
    first_links: NDArray,
    sources: NDArray,
    batch: NDArray,
    seed: int,
    shared_noise: bool,
    first_episode: int,
    queue: NDArray,
    results: NDArray,
) -> int:
    """Fill `results[individual, episode]` with the reported fields. Returns the block's fault."""
    s = block_at(address, SIM)
    plan(s, kinds, first_links, sources, batch)
    s.seed = seed
    each, lanes_differ = results.shape[1], len(batch) > 1
    individuals, episodes = np.full(LANES, -1), np.zeros(LANES, np.int64)
    live, free = 0, ALL_LANES
    while not s.fault:
        fresh = 0
        while free:
            lane, free = lowest_lane(free)
            if live >> lane & 1:
                for i in range(s.report_size):
                    results[individuals[lane], episodes[lane], i] = s.numbers[
                        s.report_places[i] + lane
                    ]
                live ^= 1 << lane
            individual, episodes[lane] = divmod(_take(queue), each)
            if individual >= len(batch):
                continue
            e = one_lane(s, lane)
            if individual != individuals[lane]:
                individuals[lane] = individual
                for row in range(s.weight_count if lanes_differ else 0):
                    e.weights[row] = batch[individual, s.columns[row]]
            e.key, e.episode = 0 if shared_noise else individual, first_episode + episodes[lane]
            fresh |= 1 << lane
        if fresh:
            call(s.begin, s, fresh)
            live |= fresh
        if not live:
            break
        call(s.sense, s, 0)
        call(s.think, s, lanes_differ)
        call(s.move, s, 0)
        call(s.judge, s, live)
        free = s.ended
    return s.fault
