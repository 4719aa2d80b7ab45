"""One file for each family of robots: its dialect, and what sets it apart on a cable."""

from hardware.robots.epuck import EpuckRobot
from hardware.robots.khepera1_2 import ClassicRobot
from hardware.robots.khepera3 import Khepera3Robot
from hardware.robots.khepera4 import Khepera4Robot
from hardware.serial_robot import SerialRobot

__all__ = ["DRIVERS", "SerialRobot"]

# Those whose `N` gives as many values as a robot's are asked their `version`, in this order.
# A Khepera does not know the e-puck's V, but the Khepera's B would set an e-puck's LED.
DRIVERS: list[type[SerialRobot]] = [EpuckRobot, ClassicRobot, Khepera3Robot, Khepera4Robot]
