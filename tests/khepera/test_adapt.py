from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from hardware.calibration.sensors import predicted
from khepera.adapt import adapted
from khepera.controller import Controller, Input, Kind, Link, Node
from khepera.errors import KheperaError
from khepera.khc import load_controller, save_controller
from khepera.models import KHEPERA1, KHEPERA2, KHEPERA4, MODELS, robot_model
from khepera.network import Runner
from khepera.profile import Floor, Light, ProximitySensor, nominal_profile
from khepera.robot import Readings, Sense


def meter(model, source=None):
    """Shows its one input on the left wheel in percent, and a step later on the right."""
    source = source or Input(Sense.PROXIMITY, 2, 0, 1 / model.full_scale)
    nodes = Node(Kind.LINEAR, (Link(0, 1),)), Node(Kind.LINEAR, (Link(1, 1, delayed=True),))
    return Controller(model, 0.1, 100, (source,), nodes, (1, 2))


def shown(controller, raws):
    runner, ring = Runner(controller), controller.model.ring_size
    sizes = {"proximity": ring, "light": ring, "floor": 1}
    steps = (Readings({s: (int(raw),) * n for s, n in sizes.items()}) for raw in raws)
    return np.array([runner.step(readings) for readings in steps]).T


def robot(model, **fields):
    typical = nominal_profile(model)
    sensors = tuple(structs.replace(each, **fields) for each in typical.proximity)
    return structs.replace(typical, proximity=sensors)


def head_on(profile, gaps_mm):
    sensor, model = profile.proximity[2], robot_model(profile.model)
    return predicted(
        model,
        2,
        structs.replace(sensor, bearing_deg=model.mounts_deg[2]),
        gaps_mm,
        model.mounts_deg[2],
    )


@pytest.mark.parametrize(
    ("expects", "own"),
    [
        (KHEPERA2, robot(KHEPERA2, offset=150, gain=620)),
        (KHEPERA2, robot(KHEPERA2, offset=5, gain=900, falloff_mm=6, threshold=3)),
        (KHEPERA1, robot(KHEPERA1, gain=4400, falloff_mm=3, threshold=300)),
        (KHEPERA4, robot(KHEPERA4, offset=200, gain=7000)),
    ],
)
def test_the_same_wall_looks_the_same_through_other_sensors(expects, own):
    gaps_mm = np.arange(2.0, 150)
    wanted = head_on(nominal_profile(expects), gaps_mm) * 100 / expects.full_scale
    raws = head_on(own, gaps_mm)
    now, before = shown(adapted(meter(expects), own), raws)
    assert now == pytest.approx(wanted, abs=3.5)
    assert np.abs(shown(meter(expects), raws)[0] - wanted).max() > 7
    assert np.array_equal(before[1:], now[:-1])


@pytest.mark.parametrize(
    ("model", "expects", "scale", "idle"),
    [(KHEPERA1, KHEPERA2, 0.5, 4), (KHEPERA2, KHEPERA1, 1.4, 0)],
)
def test_between_a_khepera_1_and_a_2_distances_are_scaled(model, expects, scale, idle):
    gaps_mm, own = np.arange(2.0, 34), nominal_profile(model)
    wanted = head_on(nominal_profile(expects), gaps_mm * scale) / 10.2
    controller = adapted(meter(expects), own)
    assert shown(controller, head_on(own, gaps_mm))[0] == pytest.approx(wanted, abs=3)
    assert shown(controller, [0, own.proximity[0].offset])[0].tolist() == [idle, idle]


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_robot_like_the_expected_one_changes_nothing(model):
    controller, typical = meter(model), nominal_profile(model)
    assert adapted(controller, typical) is controller
    raws = np.linspace(typical.proximity[0].offset, model.full_scale, 50)
    almost = adapted(controller, structs.replace(typical, latency_s=0.01))
    assert len(almost.inputs) == 1
    assert shown(almost, raws) == pytest.approx(shown(controller, raws), abs=1)


def test_a_dead_sensor_shows_nothing_in_view_whatever_it_reads():
    controller = adapted(meter(KHEPERA2), robot(KHEPERA2, gain=0))
    assert shown(controller, [0, 500, 1020])[0].tolist() == [4, 4, 4]


@pytest.mark.parametrize(
    ("source", "raws", "wanted"),
    [
        (Input(Sense.LIGHT, 0, 500, -1 / 450), [450, 400, 250, 100, 0], [0, 0, 50, 100, 100]),
        (Input(Sense.LIGHT, 0, 275, -1), [400, 251, 249, 100], [0, 0, 100, 100]),
        (Input(Sense.FLOOR, 0, 500, -1), [200, 299, 301, 400], [0, 0, 100, 100]),
    ],
    ids=["light", "light switch", "inverted floor"],
)
def test_light_and_floor_are_rescaled(source, raws, wanted):
    own = structs.replace(nominal_profile(KHEPERA2), light=Light(400, 100), floor=Floor(200, 400))
    assert shown(adapted(meter(KHEPERA2, source), own), raws)[0].tolist() == wanted


def test_a_controller_evolved_for_one_robot_is_adapted_from_that_one():
    first, second = robot(KHEPERA2, offset=150), robot(KHEPERA2, offset=20)
    origin = structs.replace(meter(KHEPERA2).origin, profile=first)
    controller = adapted(replace(meter(KHEPERA2), origin=origin), second)
    assert shown(controller, [20])[0].tolist() == [15]


def test_an_adapted_controller_is_an_ordinary_one(tmp_path):
    controller = adapted(load_controller("builtin:avoid"), nominal_profile(KHEPERA1))
    save_controller(controller, tmp_path / "adapted.khc")
    assert load_controller(tmp_path / "adapted.khc") == controller
    assert controller.model == KHEPERA1


def test_another_layout_is_refused():
    with pytest.raises(KheperaError, match="--model khepera4"):
        adapted(meter(KHEPERA2), nominal_profile(KHEPERA4))


SENSORS = st.builds(
    ProximitySensor,
    offset=st.floats(0, 1023),
    gain=st.floats(0, 1e6),
    falloff_mm=st.floats(0.1, 1000),
    threshold=st.floats(0, 4095),
    bearing_deg=st.just(0),
    noise=st.just(0),
)


@given(SENSORS, SENSORS)
def test_nearer_never_looks_further(own, expected):
    profiles = (robot(KHEPERA1, **structs.asdict(each)) for each in (expected, own))
    origin = structs.replace(meter(KHEPERA1).origin, profile=next(profiles))
    controller = adapted(replace(meter(KHEPERA1), origin=origin), next(profiles))
    assert (np.diff(shown(controller, range(0, 1024, 31))[0]) >= 0).all()
