"""One rule gives a reading from what is visible, however the world was written down."""

import cmath
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from random_controllers import seeds
from scenes import EXACT, RADIUS, placed, sensed

from khepera.compute.lanes import LANES
from khepera.models import KHEPERA1, KHEPERA2, MODELS
from sim.conditions import Variation
from sim.task import Sensors
from sim.world import Box, Disc, Lamp, Polygon, Wall, World, polyline

ROOM = World(600, 600)
MIDDLE = 300 + 300j
IDLE, DARK = 40, 500
few = settings(max_examples=5)


def readings(world, places, headings, sense="proximity", model=KHEPERA2, conditions=EXACT):
    """A row for each pose. Proximity is counted from its idle level, and has no noise."""
    quiet = replace(model, proximity=type(model.proximity)(**idle_free(model)))
    sensors = Sensors(light="all" if sense == "light" else "none")
    simulation = placed(world, 80, 80, conditions=conditions, model=quiet, sensors=sensors)
    rows = []
    for first in range(0, len(places), LANES):
        place, heading = places[first : first + LANES], headings[first : first + LANES]
        simulation.block.set(x=place.real, y=place.imag, cos=np.cos(heading), sin=np.sin(heading))
        simulation.sense()
        rows.append(simulation.fields[sense].T.copy())
    return np.concatenate(rows)


def idle_free(model):
    sensor = model.proximity
    return {name: getattr(sensor, name) for name in sensor.__struct_fields__} | dict.fromkeys(
        ("offset", "noise"), 0
    )


def round_about(seed, radius_mm, gaps_mm=(0.3, 40), count=8 * LANES):
    rng = np.random.default_rng(seed)
    out = (radius_mm + RADIUS + rng.uniform(*gaps_mm, count)) * np.exp(
        2j * np.pi * rng.random(count)
    )
    return MIDDLE + out, rng.uniform(0, 2 * np.pi, count)


def assert_alike(one, other, typical, most):
    """Where either sees something: the median ratio, and how far nine in ten are from 1."""
    seen = np.maximum(one, other) > 40
    ratios = (one[seen] + 4) / (other[seen] + 4)
    assert seen.sum() > 30
    assert np.median(ratios) == pytest.approx(1, abs=typical)
    assert np.quantile(np.abs(np.log(ratios)), 0.9) < most


def circle(radius_mm, sides=40):
    points = MIDDLE + radius_mm * np.exp(2j * np.pi * np.arange(sides) / sides)
    return np.column_stack([points.real, points.imag])


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@few
@given(seed=seeds)
def test_a_far_wall_changes_no_reading(model, seed):
    rng = np.random.default_rng(seed)
    gaps = model.radius_mm + rng.uniform(0.3, 40, (2, LANES))
    poses = 1200 - gaps[0] + 1j * (900 - gaps[1]), rng.uniform(0, 2 * np.pi, LANES)
    bare, specked = (
        readings(World(1200, 900, walls), *poses, model=model)
        for walls in ((), (Wall(200, 200, 201, 200),))
    )
    assert bare.max() > 200
    assert (bare == specked).all()


@pytest.mark.parametrize(("radius_mm", "gaps_mm"), [(2, (8, 20)), (12, (0.3, 40)), (30, (0.3, 40))])
@few
@given(seed=seeds)
def test_a_post_reads_as_a_cylinder(radius_mm, gaps_mm, seed):
    poses = round_about(seed, radius_mm, gaps_mm, 16 * LANES)
    post = replace(ROOM, walls=(Wall(300, 300, 300, 300, 2 * radius_mm),))
    cylinder = replace(ROOM, discs=(Disc(300, 300, radius_mm),))
    assert_alike(readings(post, *poses), readings(cylinder, *poses), 0.08, 0.3)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"polygons": (Polygon(circle(30)),)}, {"discs": (Disc(300, 300, 30),)}),
        ({"walls": polyline([*circle(25), circle(25)[0]], 10)}, {"discs": (Disc(300, 300, 30),)}),
        (
            {"polygons": (Polygon(Box(300, 300, 50, 32, 20).corners, 0.5),)},
            {"discs": (Box(300, 300, 50, 32, 20, reflectance=0.5),)},
        ),
    ],
    ids=["polygon", "ring of walls", "box"],
)
def test_a_shape_reads_alike_however_it_is_written(one, other):
    poses = round_about(1, 30)
    assert_alike(*(readings(replace(ROOM, **each), *poses) for each in (one, other)), 0.03, 0.15)


@pytest.mark.parametrize(
    "walls",
    [
        polyline([(400, 0), (400, 400), (0, 400)]),
        polyline([(400, y) for y in range(0, 401, 5)]) + polyline([(0, 400), (400, 400)]),
        (*(Wall(401, y, 403, y, 2) for y in range(1, 404, 2)), Wall(0, 405, 400, 405, 10)),
    ],
    ids=["two walls", "short pieces", "a plan's pixels"],
)
def test_a_corner_of_inner_walls_reads_as_the_rooms_own(walls):
    rng = np.random.default_rng(0)
    x, y = 400 - RADIUS - rng.uniform(0.3, 40, (2, 8 * LANES))
    poses = x + 1j * y, rng.uniform(0, 2 * np.pi, 8 * LANES)
    inner = readings(replace(ROOM, walls=walls), *poses)
    assert_alike(inner, readings(World(400, 400), *poses), 0.03, 0.12)


@few
@given(seed=seeds)
def test_turning_the_whole_scene_changes_nothing(seed):
    def scene(turn):
        def at(x, y):
            point = MIDDLE + complex(x, y) * turn
            return point.real, point.imag

        return World(
            600,
            600,
            (Wall(*at(-60, 20), *at(0, 50), 8),),
            (Disc(*at(40, -35), 15), Box(*at(-30, -40), 30, 20, math.degrees(cmath.phase(turn)))),
            (Lamp(*at(0, 0), 80),),
            polygons=(Polygon([at(30, 10), at(60, 10), at(35, 45)]),),
        )

    angle = np.random.default_rng(seed).uniform(0, 2 * np.pi)
    turn, (places, headings) = cmath.rect(1, angle), round_about(seed, 66, (0.3, 15), 16 * LANES)
    turned = scene(turn), MIDDLE + (places - MIDDLE) * turn, headings + angle
    assert_alike(readings(scene(1), places, headings), readings(*turned), 0.03, 0.25)
    light = readings(scene(1), places, headings, "light"), readings(*turned, "light")
    assert 0.05 < np.mean(light[0] < DARK) < 0.3
    assert np.mean(np.abs(light[0] - light[1]) > 1) < 0.01  # those at the edge of a shadow


@pytest.mark.parametrize("reflectance", [1, 0])
@few
@given(seed=seeds)
def test_nothing_is_seen_or_lit_through_a_wall(reflectance, seed):
    rng = np.random.default_rng(seed)
    way = cmath.rect(1, rng.uniform(0.3, 1.2))

    def at(across, along):
        point = MIDDLE + complex(across, along) * way
        return point.real, point.imag

    bare = replace(ROOM, walls=(Wall(*at(0, -500), *at(0, 500), reflectance=reflectance),))
    behind = replace(
        bare,
        walls=(*bare.walls, Wall(*at(8, 60), *at(8, 120), 6, reflectance=3)),
        discs=(Disc(*at(21, 0), 20, reflectance=3), Box(*at(25, -70), 30, 30, reflectance=3)),
        lamps=(Lamp(*at(10, 40), 400), Lamp(*at(60, 0), 400, length_mm=40)),
    )
    offsets = -RADIUS - rng.uniform(0.3, 20, 4 * LANES) + 1j * rng.uniform(-100, 100, 4 * LANES)
    poses = MIDDLE + offsets * way, rng.uniform(0, 2 * np.pi, 4 * LANES)
    assert (readings(behind, *poses) == readings(bare, *poses)).all()
    assert (readings(behind, *poses, "light") == DARK).all()
    assert (readings(replace(behind, walls=()), *poses, "light") < 100).any()


@pytest.mark.parametrize("model", [KHEPERA1, KHEPERA2], ids=["I", "II"])
@few
@given(seed=seeds)
def test_a_sensor_that_is_pressed_to_a_thin_slanted_wall_is_saturated(model, seed):
    rng = np.random.default_rng(seed)
    way = cmath.rect(1, rng.uniform(0, np.pi))
    ends = MIDDLE - 200j * way, MIDDLE + 200j * way
    world = replace(ROOM, walls=polyline([(end.real, end.imag) for end in ends]))
    places = MIDDLE + (1j * rng.uniform(-100, 100, 4 * LANES) - model.radius_mm - 0.25) * way
    headings = cmath.phase(way) - np.radians(14 + rng.uniform(-15, 15, 4 * LANES))
    assert (readings(world, places, headings, model=model)[:, 2] == model.full_scale).all()


def head_on(world, gap_mm, **options):
    """Sensor 2 of a Khepera II sits at 14 degrees, and looks along 11."""
    sensor = cmath.rect(RADIUS, math.radians(3))
    places = np.full(LANES, MIDDLE - gap_mm - sensor)
    return readings(world, places, np.full(LANES, math.radians(-11)), **options)[0, 2]


@pytest.mark.parametrize(
    ("world", "share"),
    [
        (World(300, 600, reflectance=0.5), 0.5),
        (replace(ROOM, walls=(Wall(300, 0, 300, 600, reflectance=0.3),)), 0.3),
        (replace(ROOM, walls=(Wall(300, 0, 300, 300),)), 0.5),
        # A right angle, seen along its diagonal: 4 (1/4 - 1/(2 pi)).
        (replace(ROOM, discs=(Box(300 + 100 * math.sqrt(2), 300, 200, 200, 45),)), 0.363),
        # The integral of (distance / range)^2 over a cylinder whose radius is its distance.
        (replace(ROOM, discs=(Disc(320, 300, 20),)), 0.541),
    ],
    ids=["grey room", "dark wall", "a wall's end", "a box's corner", "cylinder"],
)
def test_each_surface_returns_its_share_of_a_white_walls_echo(world, share):
    assert head_on(world, 20) == pytest.approx(share * 100 * 960 / (20**2 + 1), rel=0.12)


def lit(world, moved_to=None, **options):
    simulation = placed(world, 150, 300, sensors=Sensors(light="all"), **options)
    if moved_to:
        simulation.block.set(lamp_x=[moved_to[0]], lamp_y=[moved_to[1]])
    return (DARK - sensed(simulation, "light")) / (DARK - 50)


@pytest.mark.parametrize(
    "screen",
    [
        {"walls": (Wall(300, 250, 300, 350),)},
        {"polygons": (Polygon([(280, 250), (320, 300), (280, 350)]),)},
        {"discs": (Disc(300, 300, 30),)},
        {"discs": (Box(300, 300, 20, 80, 30),)},
    ],
    ids=["wall", "polygon", "disc", "box"],
)
def test_things_shade_a_lamp_unless_it_is_raised_or_moved_aside(screen):
    lamp = Lamp(450, 300, 400)
    world = replace(ROOM, lamps=(lamp,), **screen)
    assert lit(world).max() == 0
    assert lit(replace(world, lamps=(lamp._replace(raised=True),)))[2] > 0.9
    assert lit(replace(world, lamps=(lamp._replace(x=300),)))[2] > 0.9  # on top of it
    assert lit(world, moved_to=(300, 500))[1] > 0.9
    assert lit(world, moved_to=(440, 305)).max() == 0


def test_a_wall_shades_part_of_a_bar():
    world = replace(ROOM, lamps=(Lamp(500, 300, 1000, length_mm=400),))
    half_shut = replace(world, walls=(Wall(480, 0, 480, 260),))
    assert lit(half_shut)[2] == pytest.approx(0.6 * lit(world)[2], abs=0.01)


def test_bounced_light_reaches_a_shadow_from_no_direction():
    world = replace(ROOM, walls=(Wall(300, 0, 300, 600),), lamps=(Lamp(450, 300, 300),))
    bright = replace(EXACT, variation=Variation(bounced_light=(0.1, 0.1)))
    assert lit(world, conditions=bright) == pytest.approx([0.1] * 8, abs=0.003)
