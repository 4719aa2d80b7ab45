"""Drives a robot from the host with a controller."""

from collections.abc import Callable, Collection

from hardware.loop import ControlLoop, Sample
from khepera.adapt import require_layout, suited
from khepera.controller import Controller
from khepera.robot import Robot, Sense


def fitted(controller: Controller, robot: Robot) -> Controller:
    """Adapt a controller to what has been stated or seen of the robot, and never to a guess.

    Where nothing has, the robot is taken to be the one that the controller was evolved for.
    """
    require_layout(controller, robot.model)
    if robot.model_known:
        controller = suited(controller, robot.model, robot.profile if robot.profile_known else None)
    robot.model, robot.profile = controller.model, controller.profile
    if Sense.FLOOR in controller.senses:
        robot.require_floor_sensor()
    return controller


class Autopilot(ControlLoop):
    """A controller that suits the robot and its link, ready to `drive`. Others are refused.

    The gate opens to the controller's own top speed, or to `max_speed`. With `counters`, each
    step also reads the wheel counters, as a log needs, and it reads any further `senses`.
    """

    def __init__(
        self,
        robot: Robot,
        controller: Controller,
        *,
        max_speed: int | None = None,
        counters: bool = False,
        senses: Collection[str] = (),
    ) -> None:
        self.controller = controller = fitted(controller, robot)
        senses = {*controller.senses, *senses, *[Sense.COUNTERS] * counters}
        super().__init__(robot, senses, controller.period_s)
        robot.limit_speed(controller.top_speed if max_speed is None else max_speed)
        robot.require_period(senses, controller.top_speed, controller.period_s)

        from khepera.network import Runner  # numba is slow to load, so refusals come first

        self.runner = Runner(controller)

    def drive(
        self,
        *,
        steps: int | None = None,
        seconds: float | None = None,
        until: Callable[[], bool] | None = None,
        observe: Callable[[Sample], None] | None = None,
    ) -> None:
        """The network keeps its state from one call to the next, until `runner.reset()`."""
        self.run(self.runner.step, steps=steps, seconds=seconds, until=until, observe=observe)
