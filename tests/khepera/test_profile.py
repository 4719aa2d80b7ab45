from pathlib import Path

import pytest
from msgspec.structs import replace

from khepera.errors import KheperaError
from khepera.models import MODELS
from khepera.profile import Floor, Light, ProximitySensor, load_profile, nominal_profile

SAMPLE = Path(__file__).parents[1] / "samples" / "profile-v1.toml"
TEXT = SAMPLE.read_text()


def test_the_sample_of_version_1_opens():
    profile = load_profile(SAMPLE)
    assert (profile.model, profile.wheel_base_mm, profile.latency_s) == ("khepera2", 52.54, 0.028)
    assert profile.proximity[0] == ProximitySensor(39.6, 931.5, 2.1, 0, 74, 5.1)
    assert profile.floor == Floor(900, 100, 3)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_profile_survives_being_saved(tmp_path, model):
    (tmp_path / "robot.toml").write_bytes(nominal_profile(model).to_toml())
    assert load_profile(tmp_path / "robot.toml") == nominal_profile(model)


@pytest.mark.parametrize(
    ("model", "dark"), [("khepera2", 500), ("khepera3", 4095), ("khepera4", 1023)]
)
def test_light_that_was_never_measured_is_on_the_models_own_scale(tmp_path, model, dark):
    typical = nominal_profile(MODELS[model])
    assert typical.light.dark == dark
    as_first_released = replace(typical, light=Light(500, 50), floor=Floor(900, 100))
    (path := tmp_path / "robot.toml").write_bytes(as_first_released.to_toml())
    assert load_profile(path) == typical
    path.write_bytes(replace(typical, light=Light(700, 50)).to_toml())
    assert load_profile(path).light == Light(700, 50)


def test_windows_line_ends_and_a_byte_order_mark_change_nothing(tmp_path):
    (tmp_path / "robot.toml").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_profile(tmp_path / "robot.toml") == load_profile(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "version"),
        ("wheel_base_mm", "wheelbase_mm", "Did you mean 'wheel_base_mm'"),
        ("52.54", "0.05254", "wheel_base_mm"),
        ("52.54", "52,54", "not valid TOML"),
        ("gain = 931.5", "gain = nan", r"proximity\[0\].gain"),
        ('"khepera2"', '"khepera3"', "has 9 .* not 8"),
        ("bright = 50", "bright = 500", "must differ"),
        ("white = 900", "white = 4000", "at most 1023, but `floor` has 4000"),
        ("offset = 39.6", "offset = 2000", "`offset` has 2000"),
    ],
)
def test_a_bad_edit_is_named(tmp_path, old, new, message):
    (tmp_path / "robot.toml").write_text(TEXT.replace(old, new, 1))
    with pytest.raises(KheperaError, match=message):
        load_profile(tmp_path / "robot.toml")
