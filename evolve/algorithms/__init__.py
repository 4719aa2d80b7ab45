"""The search algorithms that `--algorithm` offers."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import NamedTuple

from evolve.algorithms.protocol import Search
from evolve.genomes import Encoding
from khepera.errors import KheperaError, lookup


class Algorithm(NamedTuple):
    function: str  # imported when it is used, since some libraries load slowly
    population: int
    generations: int
    network: str | None = None  # in place of the task's default
    options: Mapping[str, float] = {}
    general: bool = True  # or only for tasks that choose it

    def search(self, encoding: Encoding, population: int, seed: int, **named: float) -> Search:
        function = resolve_name(self.function)
        return function(encoding, population, seed, **{**self.options, **named})


ALGORITHMS = {
    "es": Algorithm("evolve.algorithms.es:evolution_strategy", 64, 300),
    "restarts": Algorithm("evolve.algorithms.restarts:restarts", 64, 4000),
    "staged": Algorithm("evolve.algorithms.staged:staged", 64, 8000, general=False),
    "cma": Algorithm("evolve.algorithms.cma:cma_es", 32, 300),
    "novelty": Algorithm("evolve.algorithms.novelty:novelty_search", 128, 550),
    "map-elites": Algorithm("evolve.algorithms.map_elites:map_elites", 128, 550),
    "steady-state": Algorithm("evolve.algorithms.steady_state:steady_state", 100, 35),
    "generational": Algorithm("evolve.algorithms.generational:generational", 200, 300),
}

PUBLISHED = {
    "box-pushing": ALGORITHMS["steady-state"]._replace(
        network="recurrent", options={"promising": 250}
    ),
    "landmark": ALGORITHMS["generational"]._replace(network="tagged", generations=5000),
}


def algorithm(name: str, task_name: str) -> Algorithm:
    if name != "paper":
        return lookup("algorithm", name, ALGORITHMS | {"paper": PUBLISHED["landmark"]})
    if task_name not in PUBLISHED:
        raise KheperaError(
            f"Only {' and '.join(PUBLISHED)} have a published algorithm. For {task_name}, the "
            "papers' two are called steady-state and generational."
        )
    return PUBLISHED[task_name]
