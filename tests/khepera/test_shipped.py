"""`builtin:TASK` picks the controller for the robot at hand."""

import json
from dataclasses import replace

import pytest
from simple_controllers import cruiser

from hardware.logs.reader import read_log
from khepera import khc
from khepera.cli import main
from khepera.errors import KheperaError
from khepera.khc import load_controller, save_controller
from khepera.models import KHEPERA1, KHEPERA2, MODELS
from khepera.profile import nominal_profile

# Each model's stand-in is known by its period.
PERIODS_S = {"khepera1": 0.11, "khepera2": 0.12, "khepera3": 0.13, "khepera4": 0.14, "epuck": 0.15}


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    monkeypatch.setattr(khc, "BUILTIN", tmp_path)
    for name, period_s in PERIODS_S.items():
        (tmp_path / name).mkdir()
        controller = cruiser(MODELS[name], task="avoid", period_s=period_s)
        save_controller(controller, tmp_path / name / "avoid.khc")
    return tmp_path


def test_each_file_is_for_the_model_and_the_task_that_its_path_names():
    paths = list(khc.BUILTIN.rglob("*.khc"))
    assert {path.parent.name for path in paths} == set(PERIODS_S)
    for path in paths:
        controller = load_controller(path)
        assert (controller.model.name, controller.origin.task) == (path.parent.name, path.stem)


def test_python_names_the_model_or_gets_the_khepera_2s(shipped):
    assert load_controller("builtin:avoid").period_s == 0.12
    assert load_controller("builtin:avoid", "epuck").period_s == 0.15
    assert load_controller("builtin:avoid", KHEPERA1).period_s == 0.11


def test_a_model_without_one_borrows_from_its_layout_or_is_told_what_to_do(shipped):
    (shipped / "khepera1" / "avoid.khc").unlink()
    borrowed = load_controller("builtin:avoid", KHEPERA1)
    assert (borrowed.model, borrowed.period_s) == (KHEPERA1, 0.12)
    with pytest.raises(KheperaError, match="khepera evolve avoid --model mine --out"):
        load_controller("builtin:avoid", replace(KHEPERA2, name="mine", layout="Mine"))


@pytest.mark.parametrize("model", PERIODS_S)
def test_run_takes_that_of_the_robot_that_answers(khepera, shipped, model):
    port, log = f"mock://?model={model}", shipped / "run.mcap"
    assert khepera("run", "builtin:avoid", "--port", port, "--steps", 2, "--log", log)["steps"] == 2
    header = read_log(log).header
    assert (header.model, header.period_s) == (model, PERIODS_S[model])


def test_a_profile_names_the_model(khepera, shipped):
    (profile := shipped / "mine.toml").write_bytes(nominal_profile(MODELS["epuck"]).to_toml())
    options = "--port", "mock://", "--steps", 1, "--profile", profile
    assert khepera("run", "builtin:avoid", *options)["model"] == "epuck"


def test_flash_takes_that_of_the_named_model(shipped, capsys):
    main(["flash", "builtin:avoid", "--model", "khepera1", "--output", str(shipped / "a.s37")])
    assert "of its 110 ms" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("khepera1", "Add --model khepera1"),
        ("khepera3", "cannot flash"),
        ("epuck", "cannot flash"),
        ("khepera4", "Linux console"),
    ],
)
def test_flash_sends_nothing_to_a_robot_that_it_has_only_found(refused, shipped, model, cause):
    assert cause in refused("flash", "builtin:avoid", "--port", f"mock://?model={model}")


def test_inspect_and_export_take_a_model(khepera, shipped):
    assert khepera("inspect", "builtin:avoid", "--model", "khepera4")["period_s"] == 0.14
    khepera("export", "builtin:avoid", "--model", "khepera3", "--output", shipped / "a.json")
    assert json.loads((shipped / "a.json").read_text())["period_s"] == 0.13


def test_show_takes_a_model(khepera, tmp_path):
    khepera(
        "show", "builtin:avoid", "--model", "epuck", "--start", 0, "--output", tmp_path / "a.svg"
    )
    assert "avoid on an epuck" in (tmp_path / "a.svg").read_text("utf-8")


@pytest.mark.parametrize("command", ["inspect", "show", "export --output a.c"])
def test_a_model_cannot_choose_a_file(refused, shipped, command):
    file = shipped / "epuck" / "avoid.khc"
    assert "Leave it out" in refused(*command.split(), file, "--model", "khepera4")
