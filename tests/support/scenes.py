"""A noiseless robot, put down in a world."""

from khepera.compute.lanes import LANES
from khepera.models import KHEPERA2
from sim.conditions import Conditions
from sim.simulation import Simulation
from sim.task import Task

EXACT = Conditions("exact", proximity_noise=0, light_noise=0, floor_noise=0, wheel_noise=0)
RADIUS = KHEPERA2.radius_mm


def placed(world, x, y, heading_deg=0, conditions=EXACT, **more):
    start = {"x": x, "y": y, "heading_deg": heading_deg}
    task = Task(world=world, starts=[start], steps=1000, conditions=conditions, **more)
    simulation = Simulation(task)
    simulation.begin(0, range(LANES))
    return simulation


def drive(simulation, left, right, steps):
    simulation.block.set(left=left, right=right)
    for _ in range(steps):
        simulation.move()
    return simulation.pose()


def sensed(simulation, sense="proximity"):
    simulation.sense()
    return simulation.fields[sense].mean(axis=1)
