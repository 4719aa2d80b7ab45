"""Builds a task from a TOML file, or from a bare plan. Neither can run code."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, astuple

from khepera.errors import KheperaError, lookup
from khepera.files import read_toml
from khepera.models import RobotModel, robot_model
from sim.task import MAX_STARTS, Task
from sim.taskfile import terms
from sim.taskfile.plans import read_plan
from sim.taskfile.schema import BoxTable, FitnessTable, StartTable, TaskFile, WorldTable
from sim.world import Box, Disc, Lamp, Patch, Polygon, World, polyline


def read_task(path: Path, model: RobotModel | None = None) -> Task:
    file = read_toml(path, "task file", TaskFile)
    try:
        return _task(file, path.parent, model)
    except KheperaError as error:
        raise KheperaError(f"In {path}: {error}") from None


def plan_task(path: Path, model: RobotModel | None = None) -> Task:
    """A plan has no fitness of its own, so the robot is to roam it without touching anything."""
    file = TaskFile(
        duration_s=40,
        end_on=frozenset(["bump"]),
        world=WorldTable(plan=path.name),
        fitness=FitnessTable(avoidance=1),
    )
    return _task(file, path.parent, model)


def _task(file: TaskFile, folder: Path, model: RobotModel | None) -> Task:
    own_model, world = robot_model(file.model), _world(file.world, folder)
    weights = asdict(file.fitness)
    for name in (described := file.search.behaviour):
        lookup("term for search.behaviour called", name, weights)
    used = tuple(name for name, each in weights.items() if each is not None or name in described)
    if not any(weights.values()):
        raise KheperaError(f"[fitness] needs a term whose weight is not 0: {', '.join(weights)}.")
    endings = tuple(sorted(file.end_on))
    _require_subjects((*used, *endings), file, world)
    if sum(each.repeat for each in file.starts) > MAX_STARTS:
        raise KheperaError(f"There are over {MAX_STARTS:,} starts. Use fewer.")
    weight = {"weight": [each or 0 for each in weights.values()]}
    return Task(
        summary=file.summary,
        world=world,
        starts=[start | weight for start in _starts(file.starts, world)],
        steps=_steps(file),
        period_s=file.period_s,
        top_speed_mm_s=file.top_speed_mm_s,
        sensors=file.sensors,
        start=terms.start,
        step=terms.step(used, endings),
        memory=terms.memory(used),
        reports=used,
        model=model or own_model,
        **asdict(file.search),
    )


def _steps(file: TaskFile) -> int:
    if file.duration_s < file.period_s:
        raise KheperaError(f"duration_s must be at least one period, {file.period_s} s.")
    return round(file.duration_s / file.period_s)


def _require_subjects(names: tuple[str, ...], file: TaskFile, world: World) -> None:
    present = {
        "proximity sensors": file.sensors.proximity not in ("none", ()),
        "boxes": file.world.boxes,
        "lamps": world.lamps,
        "patches": world.patches,
        "patches or lamps": world.patches or world.lamps,
    }
    for name in names:
        for need in terms.NEEDS.get(name, ()):
            if not present[need]:
                raise KheperaError(f"{name!r} is about {need}, and there are none. Add one.")


def _world(table: WorldTable, folder: Path) -> World:
    if table.plan is not None:
        plan = folder / table.plan
        if not plan.is_file():
            raise KheperaError(f"There is no plan {plan}. Give its path from the task's folder.")
        room = read_plan(plan, table.width_mm, table.height_mm)
    elif table.width_mm and table.height_mm:
        room = World(table.width_mm, table.height_mm)
    else:
        raise KheperaError("[world] needs a width_mm and a height_mm, or a plan.")
    for wall in table.walls:
        _require_inside("A wall", wall.points, room)
    for polygon in table.polygons:
        _require_inside("A polygon's corner", polygon.points, room)
    for name, things in ("A box", table.boxes), ("A cylinder", table.cylinders):
        _require_inside(name, [(each.x, each.y) for each in things], room)
    _require_inside("A patch", [(each.x, each.y) for each in table.patches], room)
    walls = (part for wall in table.walls for part in polyline(*astuple(wall)))
    drawn = (wall._replace(reflectance=table.reflectance) for wall in room.walls)
    return World(
        room.width_mm,
        room.height_mm,
        (*drawn, *walls),
        (  # boxes first: the terms take disc 0 as the box
            *map(_box, table.boxes),
            *(Disc(**asdict(each)) for each in table.cylinders),
        ),
        (*(Lamp(*astuple(each)) for each in table.lamps), *room.lamps),
        tuple(Patch(*astuple(each)) for each in table.patches),
        table.friction,
        table.start_in,
        room.is_plan,
        tuple(Polygon(*astuple(each)) for each in table.polygons),
        table.reflectance,
    )


def _box(table: BoxTable) -> Disc | Box:
    x, y, radius, width, height, heading, reflectance = astuple(table)
    if radius:
        return Disc(x, y, radius, movable=True, reflectance=reflectance)
    return Box(x, y, width, height, heading or 0.0, reflectance)


def _starts(tables: tuple[StartTable, ...], world: World) -> Iterator[dict[str, Any]]:
    for table in tables:
        x, y = _range(table.x, world.width_mm), _range(table.y, world.height_mm)
        _require_inside("A start", list(zip(x, y, strict=True)), world)
        start = {"x_range": x, "y_range": y, "heading_range": _range(table.heading_deg, 360)}
        yield from [start] * table.repeat


def _range(given: float | tuple[float, float] | None, most: float) -> tuple[float, float]:
    if given is None:
        return 0, most
    low, high = given if isinstance(given, tuple) else (given, given)
    if not -1e6 <= low <= high <= 1e6:
        raise KheperaError(
            f"A start holds {given}. Give a number within a million of 0, or two with the lower "
            "first."
        )
    return low, high


def _require_inside(what: str, points: Any, room: World) -> None:
    for x, y in points:
        if not (0 <= x <= room.width_mm and 0 <= y <= room.height_mm):
            raise KheperaError(
                f"{what} at ({x:g}, {y:g}) is outside the room, which runs from (0, 0) to "
                f"({room.width_mm:g}, {room.height_mm:g}) mm. Move it."
            )
