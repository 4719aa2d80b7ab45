"""The second world's robot behind the interface of a real one. It can be the mock's body."""

from sim.robot import SimulatedRobot
from sim.second_world.simulation import MujocoSimulation

_SETTLING_S = 0.5  # and several of the motors' lags


class MujocoRobot(SimulatedRobot):
    simulation_type = MujocoSimulation
    simulation: MujocoSimulation

    def _move(self, dt_s: float) -> bool:
        moved = super()._move(dt_s)
        self.travel_mm = self.simulation.physics.rolled_mm
        return moved

    def roll(self, left_mm: float, right_mm: float) -> None:
        """Real wheels take time to start and stop, so this waits for them, off the clock."""
        block = self.simulation.block
        if seconds := max(abs(left_mm), abs(right_mm)) / self.task.top_speed_mm_s:
            unit_mm = self.model.speed_unit_mm_s * seconds
            block.left[0], block.right[0] = left_mm / unit_mm, right_mm / unit_mm
            self._move(seconds)
            block.left[0] = block.right[0] = 0
            self._move(_SETTLING_S + 8 * float(block.motor_lag[0]))
