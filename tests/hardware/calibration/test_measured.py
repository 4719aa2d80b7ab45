from dataclasses import replace

import numpy as np
import pytest
from sam_tables import GAPS_MM, OFFSETS, invented_readings, write_table

from hardware.connection import connect
from hardware.mock.measured import MeasuredRobot
from hardware.mock.wall import wall_task
from khepera.errors import KheperaError
from khepera.models import KHEPERA1
from khepera.robot import Sense
from sim.world import Box, Disc, Lamp, Polygon, Wall, World

WALL, CYLINDER = invented_readings(), invented_readings(width_deg=20)
ROW = 4
AWAY_MM = KHEPERA1.radius_mm + GAPS_MM[ROW]


@pytest.fixture
def tables(tmp_path):
    write_table(tmp_path / "wall.sam", WALL)
    write_table(tmp_path / "round.sam", CYLINDER)
    return tmp_path


def mean_reading(tables, world, pose, sense=Sense.PROXIMITY):
    body = MeasuredRobot(tables, replace(wall_task(KHEPERA1), world=world))
    body.put(*pose)
    return np.mean([getattr(body.read({sense}), sense) for _ in range(60)], axis=0)


@pytest.mark.parametrize("clockwise_deg", [0, 45, 165, 290])
@pytest.mark.parametrize(
    ("world", "x_mm", "table"),
    [
        (World(1000, 1000), 1000, WALL),
        (World(1000, 1000, walls=(Wall(600, 100, 600, 900, 20),)), 590, WALL),
        (World(1000, 1000, discs=(Disc(700, 500, 27),)), 673, CYLINDER),
    ],
    ids=["room", "thick wall", "cylinder"],
)
def test_the_sensors_read_their_tables(tables, world, x_mm, table, clockwise_deg):
    read = mean_reading(tables, world, (x_mm - AWAY_MM, 500, clockwise_deg))
    assert read == pytest.approx(table[ROW, clockwise_deg // 5], abs=15)


def test_in_a_corner_both_walls_are_seen(tables):
    read = mean_reading(tables, World(1000, 1000), (1000 - AWAY_MM, 1000 - AWAY_MM, 0))
    assert read == pytest.approx(np.maximum(WALL[ROW, 0], WALL[ROW, 270 // 5]), abs=15)


def test_far_from_everything_the_sensors_idle(tables):
    assert mean_reading(tables, World(1000, 1000), (500, 500, 0)) == pytest.approx(OFFSETS, abs=2)


def test_light_comes_from_its_table(tables):
    only_sensor_5 = np.full((3, 12, 8), 40)
    only_sensor_5[:2, 0] = 900  # all can be lit, from dead ahead
    only_sensor_5[:2, 9, 5] = 900  # and this one, against nature, from the left
    write_table(tables / "light.sam", only_sensor_5, 50, 100)
    world = World(1000, 1000, lamps=(Lamp(500, 600),))
    read = mean_reading(tables, world, (500, 500, 0), Sense.LIGHT)
    assert read == pytest.approx([500] * 5 + [50] + [500] * 2, rel=0.02)


def test_the_tables_reach_the_wire(tables):
    with connect(f"mock://?clock=virtual&task=wall&sensors={tables}") as robot:
        readings = robot.read({Sense.PROXIMITY}).proximity
        assert readings[2:4] == (1020, 1020)
        assert readings[6:] == pytest.approx(OFFSETS[6:], abs=12)
        assert not any(each % 4 for each in readings)


@pytest.mark.parametrize(
    ("options", "message"),
    [("/none", "Cannot read"), ("&model=khepera4", "not a khepera4"), ("&asymmetry=2", "asymm")],
)
def test_bad_options_are_refused(tables, options, message):
    with pytest.raises(KheperaError, match=message), connect(f"mock://?sensors={tables}{options}"):
        pass


@pytest.mark.parametrize(
    ("things", "share"),
    [
        ({"polygons": (Polygon(((600, 100), (700, 500), (600, 900))),)}, 1),
        ({"discs": (Box(650, 500, 400, 100, heading_deg=90),)}, 1),
        ({"discs": (Box(650, 500, 100, 400, reflectance=0.5),)}, 0.5),
        ({"walls": (Wall(600, 100, 600, 900, reflectance=0.25),)}, 0.25),
    ],
)
def test_a_flat_side_reads_as_a_wall_times_its_reflectance(tables, things, share):
    read = mean_reading(tables, World(1000, 1000, **things), (600 - AWAY_MM, 500, 0))
    assert read == pytest.approx(OFFSETS + share * (WALL[ROW, 0] - OFFSETS), abs=15)


@pytest.mark.parametrize(
    ("things", "reading"),
    [
        ({"walls": (Wall(570, 400, 570, 600),)}, 500),
        ({"walls": (Wall(670, 400, 670, 600), Wall(570, 510, 570, 600))}, 50),  # behind; beside
        ({"discs": (Disc(570, 505, 10),)}, 500),
        ({"discs": (Box(570, 500, 20, 20),)}, 500),
    ],
)
def test_things_cast_shadows(tables, things, reading):
    from_ahead = np.full((3, 12, 8), 40)
    from_ahead[:2, 0] = 900
    write_table(tables / "light.sam", from_ahead, 50, 100)
    world = World(1000, 1000, lamps=(Lamp(600, 500),), **things)
    read = mean_reading(tables, world, (500, 500, 0), Sense.LIGHT)
    assert read == pytest.approx([reading] * 8, rel=0.02)
