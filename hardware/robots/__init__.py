"""One file for each family of robots: its dialect, and what sets it apart on a cable."""

from hardware.robots.khepera1_2 import ClassicRobot
from hardware.robots.khepera3 import Khepera3Robot
from hardware.robots.khepera4 import Khepera4Robot
from hardware.serial_robot import SerialRobot

# Those whose `N` gives as many values as a robot's are asked their `version`, in this order.
DRIVERS: list[type[SerialRobot]] = [ClassicRobot, Khepera3Robot, Khepera4Robot]
