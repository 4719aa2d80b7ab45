"""Everything that decides a run's result. The number of threads does not."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from evolve.algorithms import algorithm as find_algorithm
from evolve.parent import Parent
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.files import read_toml, text_name
from khepera.models import KHEPERA2
from khepera.profile import Profile
from sim.task import Task
from sim.tasks import as_task

MAX_POPULATION = 100_000
_REFINING_POPULATION = 16  # near a good controller, many small generations gain the soonest
ENDLESS = 2**31 - 1  # generations, for a run that only its budget ends


class Settings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    version: Literal[1]
    task: str
    model: str
    conditions: str
    network: str
    algorithm: str
    population: Annotated[int, Meta(ge=4, le=MAX_POPULATION)]
    generations: Annotated[int, Meta(ge=1, le=ENDLESS)]
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)]
    steps: Annotated[int, Meta(ge=1, le=2**63 - 1)] | None = None  # a budget
    minutes: Annotated[float, Meta(gt=0, le=1e5)] | None = None  # of a robot's time, if on one
    profile: Profile | None = None
    parent: Parent | None = None


def load_settings(path: Path) -> Settings:
    return read_toml(path, "settings file of a run", Settings)


def resolve(
    task: str | Path | Task,
    *,
    model: str | None = None,
    conditions: str | None = None,
    network: str | None = None,
    algorithm: str | None = None,
    population: int | None = None,
    generations: int | None = None,
    seed: int | None = None,
    profile: Profile | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    parent: Parent | Controller | str | Path | None = None,
) -> tuple[Settings, Task]:
    """Fill in what was left out, from the task, the algorithm and any parent."""
    if not isinstance(task, Task):
        if algorithm == "paper":
            find_algorithm(algorithm, str(task))
        own_experiment = algorithm == "paper" and not model and not profile
        conditions = conditions or ("paper" if own_experiment else None)
    named, task = task, as_task(task, model, profile, conditions)
    if parent is not None:
        parent = Parent.of(parent, task.model)
        its_own = parent.controller
        if not (isinstance(named, Task) or model or task.profile or task.model != KHEPERA2):
            task = as_task(named, its_own.model.name, its_own.origin.profile, conditions)
        network = network or parent.default_network(task)
        if not algorithm:
            algorithm, population = "es", _first(population, _REFINING_POPULATION)
    algorithm = algorithm or task.algorithm
    generations = _first(generations, ENDLESS) if steps else generations
    chosen = find_algorithm(algorithm, task.name)
    own = algorithm == task.algorithm
    if not own and not chosen.general:
        raise KheperaError(f"The {algorithm} search does not suit {task.name}. Try es.")
    fields: dict[str, Any] = {
        "version": 1,
        "task": text_name(task.name),
        "model": task.model.name,
        "conditions": task.conditions.name,
        "network": network or chosen.network or task.network,
        "algorithm": algorithm,
        "population": _first(population, task.population if own else None, chosen.population),
        "generations": _first(generations, task.generations if own else None, chosen.generations),
        "seed": seed or 0,
        "steps": steps,
        "minutes": minutes,
        "profile": task.profile,
        "parent": parent,
    }
    try:
        return msgspec.convert(fields, Settings), task
    except msgspec.ValidationError as error:
        raise KheperaError(f"A setting is out of range: {error}. Change it.") from None


def _first(*choices: int | None) -> int:
    return next(choice for choice in choices if choice is not None)
