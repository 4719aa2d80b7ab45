"""A search that starts from a controller: `evolve --from`."""

import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from evolve.algorithms.protocol import fixed_shape
from evolve.genomes.around import around
from evolve.genomes.connections import Connections
from evolve.genomes.embedding import embedded
from evolve.genomes.graft import grafted
from evolve.genomes.networks import network
from khepera.adapt import transplanted
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.files import text_name
from khepera.khc import decode, encode, is_shipped, load_controller
from khepera.models import RobotModel
from sim.task import Task

OWN_NETWORK = "parent"  # in place of a network's name: the parent's nodes, and no others


class Parent(Struct, frozen=True, forbid_unknown_fields=True):
    """A run keeps the whole file, so that it can resume when the original has gone."""

    name: str
    file: bytes

    @classmethod
    def of(cls, given: Parent | Controller | str | Path, model: RobotModel | None) -> Parent:
        if isinstance(given, Parent):
            return given
        if isinstance(given, Controller):
            return cls("a controller", encode(given))
        name = str(given) if is_shipped(given) else text_name(Path(given).resolve().name)
        return cls(name, encode(load_controller(given, model)))

    @property
    def controller(self) -> Controller:
        return decode(self.file, "The parent in this run's settings")

    @property
    def record(self) -> str:
        return f"{self.name} (checksum {zlib.crc32(self.file[:-4]):08x})"

    def heir(self, task: Task) -> Controller:
        """The parent, fitted to the task's robot and pace."""
        fitted = transplanted(self.controller, task.robot_profile)
        return replace(fitted, period_s=task.period_s, top_speed=task.top_speed, origin=task.origin)

    def default_network(self, task: Task) -> str:
        own = self.controller.origin.network
        with suppress(KheperaError):  # it names none, or one that has no fixed shape
            if self._around_own_weights(own, task):
                return own
        senses = {each[:2] for each in self.heir(task).inputs}
        if all(each[:2] in senses for each in task.inputs):
            return OWN_NETWORK
        return task.network.replace("tagged", "leaky")

    def encoding(self, name: str, task: Task) -> Connections:
        """The genome of zeros is the parent."""
        if name.startswith("tagged"):
            raise KheperaError("A tagged network cannot start from a parent. Use --network leaky.")
        if name != OWN_NETWORK and (inside := self._around_own_weights(name, task)):
            return inside
        alone = around(self.heir(task), task.own_nodes)
        return alone if name == OWN_NETWORK else grafted(alone, fixed_shape(network(name, task)))

    def _around_own_weights(self, name: str, task: Task) -> Connections | None:
        """Another robot of the same model is near enough for the weights to serve as they are."""
        parent, wanted = self.controller, fixed_shape(network(name, task))
        if parent.model != task.model:
            return None
        now = {each[:2]: each for each in task.inputs}
        as_evolved = set(replace(task, profile=parent.profile).inputs)
        inputs = tuple(now[each[:2]] if each in as_evolved else each for each in parent.inputs)
        vector = embedded(replace(parent, inputs=inputs), wanted)
        return None if vector is None else wanted.centred_on(vector)
