"""Puts a world into a block. Only the tables and phases that it needs are built."""

from khepera.compute.block import Block
from khepera.compute.jit import Phase
from sim.conditions import Infrared
from sim.engine.crowd import measure_box
from sim.engine.grid import Grid
from sim.engine.motion import move, move_in_a_crowd
from sim.engine.proximity import see_box
from sim.engine.rays import ray_fields, trace
from sim.engine.shade import is_raised, shade_table
from sim.engine.wall_echoes import echo_fields
from sim.engine.walls import distance_field
from sim.task import Task
from sim.world import Box, World


def mover(world: World) -> Phase:
    boxes = [each for each in world.discs if each.movable]
    crowded = len(boxes) > 1 or any(isinstance(each, Box) for each in boxes)
    return move_in_a_crowd if crowded else move


def set_world(block: Block, task: Task) -> None:
    world = task.world
    block.set(
        room_reflectance=world.reflectance,
        disc_count=len(world.discs),
        disc_movable=[disc.movable for disc in world.discs],
        own_reflectance=[disc.reflectance for disc in world.discs],
        lamp_count=len(world.lamps),
        lamp_raised=[is_raised(world, lamp) for lamp in world.lamps],
        lamp_home_x=[lamp.x for lamp in world.lamps],
        lamp_home_y=[lamp.y for lamp in world.lamps],
        lamp_home_length=[lamp.length_mm for lamp in world.lamps],
        patch_count=len(world.patches),
    )
    for k, box in enumerate(world.discs):
        if isinstance(box, Box):
            block.half_width[k], block.half_height[k] = box.width_mm / 2, box.height_mm / 2
            block.set(see_box=see_box.address, measure_box=measure_box.address)
    if world.inner_walls:
        _set_walls(block, task)


def _set_walls(block: Block, task: Task) -> None:
    world, grid = task.world, Grid.of(task.world, task.model.radius_mm)
    cells, cell_mm, unit_mm = distance_field(world)
    height, width = cells.shape
    block.set(field=cells, cell=cell_mm, field_unit=unit_mm, field_columns=width)
    block.set(field_width=width - 1, field_height=height - 1)
    block.set(grid_cell=grid.cell_mm, grid_per_mm=1 / grid.cell_mm, grid_columns=grid.columns)
    block.set(grid_last=grid.rows * grid.columns - 1)
    if task.conditions.infrared == Infrared.FITTED:
        block.set(**echo_fields(world, task.model.radius_mm))
    if world.lamps:
        block.set(shade_table=shade_table(world, grid))
    if world.lamps or world.discs:
        block.set(trace=trace.address, **ray_fields(world))
