"""A task on a real robot, as a Gymnasium environment with the simulated one's spaces."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from hardware.autopilot import Autopilot
from hardware.connection import connect
from hardware.loop import FREEZE_S
from hardware.trials import roaming
from hardware.trials.desk import Desk
from hardware.trials.helper import Helper
from hardware.trials.live import Live
from khepera.errors import KheperaError
from khepera.profile import Profile
from sim.gym.environments import spaces, start_option
from sim.gym.fleet import checked_actions, observer
from sim.tasks import BUILTIN, load_task
from sim.tracking.particles import FEW, Particles, quiet_simulation
from sim.tracking.smoother import set_down_at

type Info = dict[str, Any]


class RobotEnv(gymnasium.Env):
    """The wheels stop at each episode's end, on `close`, and if the agent is half a second late."""

    def __init__(
        self,
        task: str | Path,
        port: str,
        *,
        model: str | None = None,
        profile: Profile | None = None,
        baud: int | None = None,
        ask: bool = True,
    ) -> None:
        """Without `ask`, a task that needs someone to set the robot down is refused."""
        with ExitStack() as stack:
            hints = {"task": str(task), "clock": "virtual"}
            opened = connect(port, baud=baud, model=model, profile=profile, hints=hints)
            self.robot = robot = stack.enter_context(opened)
            self.task = loaded = load_task(task, robot.model, profile)
            folder = Path(stack.enter_context(TemporaryDirectory()))
            self._desk = Desk(robot, loaded, Helper(loaded, robot.arena, ask), folder)
            if self._desk.needs.boxes_at_end:
                raise KheperaError(
                    "This task's rewards need the place of a box, which the robot cannot know. "
                    "Use one that scores its own readings, such as box-pushing-local-internal."
                )
            self._pilot = Autopilot(robot, observer(loaded), senses=roaming.SENSES)
            self._open = stack.pop_all()
        self.observation_space, self.action_space = spaces(loaded)
        self._live: Live | None = None

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[NDArray, Info]:
        super().reset(seed=seed)
        desk, task, start, self._live = self._desk, self.task, start_option(options), None
        self.robot.stop()
        number = int(self.np_random.integers(2**20))
        if start is not None:
            task.require_start(start)
            number = number // len(task.starts) * len(task.starts) + start
        desk.forget()
        setup, _ = desk.prepare(number)
        particles = None
        if desk.needs.place:
            particles, starts = (
                Particles(quiet_simulation(task)),
                set_down_at(setup.pose, task.model.radius_mm),
            )
            particles.scatter(4 * FEW, desk.wheels, starts, setup.places[: len(task.world.discs)])
        self._live = Live(task, desk.setups.seed, setup.episode, True, particles)
        self._pilot.runner.reset()
        self._paid = 0.0
        return self._observe(self._live), {}

    def step(self, action: ArrayLike) -> tuple[NDArray, float, bool, bool, Info]:
        if not (live := self._live):
            raise ResetNeeded("No episode is under way. Call reset() first.")
        robot, period_s, self._live = self.robot, self.task.period_s, None
        try:
            (outputs,) = checked_actions(np.asarray(action)[None], 1, self.task).clip(-1, 1)
            scale, middle = np.transpose(self._pilot.controller.output_scaling)
            robot.expect_within(period_s + FREEZE_S)
            live.order(robot.drive(tuple(np.rint(outputs * scale + middle).astype(int).tolist())))
            late = robot.clock.now() > self._read_at_s + period_s
            robot.clock.sleep_until((robot.clock.now() if late else self._read_at_s) + period_s)
            observation = self._observe(live)
            self._live = None if live.is_over else live
        finally:
            if not self._live:
                robot.stop()
                robot.expect_within(np.inf)
        reward, self._paid = live.referee.fitness - self._paid, live.referee.fitness
        terminated = live.referee.ended and not live.is_out_of_steps
        info = {"fitness": self._paid, "stuck": live.is_stuck} if live.is_over else {}
        return observation, reward, terminated, live.is_over and not terminated, info

    def close(self) -> None:
        self._live = None
        self._open.close()

    def _observe(self, live: Live) -> NDArray:
        self._read_at_s = self.robot.clock.now()
        readings = self.robot.read(self._pilot.senses)
        live.see(readings)
        self._pilot.runner.step(readings)
        return self._pilot.runner.activity[
            : len(self.task.inputs) + len(self.task.own_nodes)
        ].copy()


for _name in BUILTIN:
    gymnasium.register(f"KheperaRobot/{_name}-v0", f"{__name__}:RobotEnv", kwargs={"task": _name})
