"""A second world, on MuJoCo, that judges what was evolved in the simulator.

It shares a task's geometry, starts and hooks, and the robot that each episode draws. It shares
none of the simulator's physics or sensor formulas, so a controller that leans on something false
there fails here. That holds only while nothing is trained in it, and while its constants come
from recordings and published figures, never from the simulator. See docs/second-world.md.
"""

from importlib.util import find_spec

from khepera.errors import KheperaError

if find_spec("mujoco") is None:
    raise KheperaError(
        'The second world needs MuJoCo. In the khepera checkout, run: pip install ".[mujoco]"'
    )

from sim.second_world.comparison import Comparison, compare
from sim.second_world.episodes import default_trials, evaluate
from sim.second_world.robot import MujocoRobot
from sim.second_world.simulation import MujocoSimulation

__all__ = ["Comparison", "MujocoRobot", "MujocoSimulation", "compare", "default_trials", "evaluate"]
