"""A real robot's path in its arena, beside the paths that the simulator gives from that start."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure

from khepera.controller import Controller
from khepera.figures import literal
from sim.drawing.arena import BOX, ROBOT, draw_robot, draw_room, draw_things
from sim.simulation import Scene, Simulation
from sim.task import Task
from sim.tracking.drive import Drive
from sim.tracking.smoother import Track

_SIMULATED, _LONGEST = 4, 3000  # paths, and steps of each


def draw_route(
    task: Task, drive: Drive, track: Track, controller: Controller | None, title: str
) -> Figure:
    """Without the controller, the simulated robots are given the logged orders."""
    simulation = Simulation(task, controller)
    simulation.begin(0, range(_SIMULATED))
    _put_at_start(simulation, track)
    scene, radius_mm = simulation.scene(), task.model.radius_mm
    shape = scene.height_mm / scene.width_mm
    figure = Figure(figsize=(12, 1 + min(5.8 * shape, 7)), layout="constrained")
    real, simulated = figure.subplots(1, 2)
    for axes in real, simulated:
        _draw_arena(axes, scene, task)
        draw_robot(axes, track.pose(0), radius_mm, ghost=True)
    some = slice(None, None, -(-drive.steps // _LONGEST))
    widths_mm, places = 4 * track.spread_mm[some], track.poses[some, :2]
    band = EllipseCollection(
        widths_mm, widths_mm, 0, units="xy", offsets=places, offset_transform=real.transData
    )
    band.set(facecolor="#c9dff2", linewidth=0, zorder=0.5)
    real.add_collection(band, autolim=False)
    real.plot(*track.poses[:, :2].T, color=ROBOT, linewidth=0.8)
    for k in (k for k, disc in enumerate(task.world.discs) if disc.movable):
        real.plot(*track.things[:, k, :2].T, color=BOX, linewidth=0.8, linestyle=":")
    draw_robot(real, track.pose(-1), radius_mm)
    doubt = f", give or take {2 * track.spread_mm.mean():.0f} mm (shaded)" * bool(widths_mm.any())
    real.set_title(f"The robot's path{doubt}", fontsize=10)
    for path in _simulated(simulation, drive, controller is not None):
        simulated.plot(*path, linewidth=0.6, alpha=0.8)
    driver = "controller" if controller else "orders"
    simulated.set_title(
        f"{_SIMULATED} simulated robots with its start and its {driver}", fontsize=10
    )
    figure.suptitle(literal(title))
    return figure


def _draw_arena(axes: Axes, scene: Scene, task: Task) -> None:
    draw_room(axes, scene, reflectance=task.world.reflectance)
    draw_things(axes, scene)


def _put_at_start(simulation: Simulation, track: Track) -> None:
    x, y, heading = track.poses[0]
    simulation.block.set(x=x, y=y, cos=np.cos(heading), sin=np.sin(heading))
    for part, values in zip(("x", "y", "cos", "sin"), track.things[0].T, strict=True):
        simulation.fields[f"disc_{part}"][: len(values)] = values[:, None]


def _simulated(simulation: Simulation, drive: Drive, thinks: bool) -> np.ndarray:
    """By robot: x and y at each step."""
    block, places = simulation.block, []
    for orders in drive.at_period(simulation.task.period_s).orders[:_LONGEST]:
        places.append((block.x[:_SIMULATED].copy(), block.y[:_SIMULATED].copy()))
        simulation.sense()
        if thinks:
            simulation.think()
        else:
            block.left[:], block.right[:] = orders[:2]
        simulation.move()
    return np.transpose(places)
