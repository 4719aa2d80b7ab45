"""Gymnasium environments. Importing this registers each built-in task as `Khepera/<task>-v0`."""

try:
    import gymnasium
except ImportError as error:
    raise ImportError('sim.gym needs Gymnasium. In the checkout: pip install ".[gym]"') from error

from sim.gym.environments import KheperaEnv, KheperaVectorEnv
from sim.tasks import BUILTIN

__all__ = ["KheperaEnv", "KheperaVectorEnv"]

for _name in BUILTIN:
    gymnasium.register(
        f"Khepera/{_name}-v0",
        entry_point="sim.gym:KheperaEnv",
        vector_entry_point="sim.gym:KheperaVectorEnv",
        kwargs={"task": _name},
    )
