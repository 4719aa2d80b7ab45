"""Against real robots' recordings. These skip where the recordings are absent."""

import pytest
from msgspec.structs import astuple

from benchmarks.studies import sensor_model
from benchmarks.studies.transfer import MODELS, Mock
from hardware.calibration.wall import import_table
from khepera.errors import KheperaError
from khepera.khc import load_controller
from khepera.models import KHEPERA1, KHEPERA2
from khepera.profile import nominal_profile


def test_a_fit_to_the_wall_predicts_the_cylinder(outside_data):
    figures = sensor_model.khepera1(outside_data)
    assert max(figures["wall error"], figures["cylinder error"]) < 0.08
    assert figures["small cylinder inside the draws: up to mm, and share"][0] >= 29
    typical = astuple(nominal_profile(KHEPERA1).proximity[0])
    assert figures["median sensor"][:4] == pytest.approx(typical[:4], rel=0.02, abs=0.5)


def test_a_fit_to_two_days_predicts_the_third(outside_data):
    figures = sensor_model.khepera2(outside_data)
    assert max(figures["error by day held out"]) < 0.08
    typical = astuple(nominal_profile(KHEPERA2).proximity[0])
    assert figures["median offset, gain and falloff"] == pytest.approx(typical[:3], rel=0.03)


@pytest.mark.parametrize(("name", "message"), [("round", "cylinder"), ("light", "lamp")])
def test_only_the_table_of_the_wall_imports(outside_data, name, message):
    with pytest.raises(KheperaError, match=message):
        import_table(outside_data / "khepera1-ir" / f"{name}.sam")


@pytest.mark.parametrize("model", MODELS)
def test_a_recorded_robot_is_calibrated_and_roams(outside_data, tmp_path, model):
    mock = Mock(outside_data, tmp_path, model, seed=7)
    profile, worst_offset, _ = mock.calibration
    assert profile.wheel_base_mm == pytest.approx(mock.wheel_base_mm, abs=1)
    assert worst_offset < 10
    contacts, metres = mock.roam(load_controller("builtin:avoid"), calibrated=True, told=True)
    assert contacts == 0
    assert metres > 15
