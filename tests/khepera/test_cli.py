import json
import subprocess
import sys

import pytest

from khepera.cli import COMMANDS, main
from khepera.khc import load_controller


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_explains_itself(command, capsys):
    main([command, "--help"])
    assert f"khepera {command}" in capsys.readouterr().out


def test_help_loads_no_heavy_library():
    script = "import sys, khepera.cli as c; c.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "evolve" in loaded  # the word, from the help
    assert not {"numpy", "numba", "cyclopts"} & set(loaded)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evolv", "Did you mean 'evolve'"),
        ("evolve box-pushing", "--out"),
        ("evolve box_pushing --out r", "Did you mean 'box-pushing'"),
        ("evolve box-pushing --out r --generations 0", "--generations"),
        ("evolve box-pushing --out r --population 1", "population"),
        ("evolve avoid --out r --algorithm cma --population 10000 --network layered:18", "GB"),
        ("evolve box-pushing --out r --population 100000 --network layered:99,99", "GB"),
        ("evolve box-pushing --out r --seed -1", "--seed"),
        ("evolve box-pushing --out r --threads 0", "--threads"),
        ("evolve box-pushing --out r --algorithm cmaes", "Did you mean 'cma'"),
        ("evolve box-pushing --out r --algorithm staged", "does not suit"),
        ("evolve box-pushing --out r --network ctrnn:0", "Cannot read the size"),
        ("evolve box-pushing --out r --network ctrnn:999", "too large"),
        ("evolve box-pushing --out r --network tagged", "fixed shape"),
        ("evolve box-pushing --out r --model khepera5", "Choose from"),
        ("evolve box-pushing --out r --profile none.toml", "Cannot read"),
        ("evolve box-pushing --out r --runs 100000", "At most"),
        ("evolve box-pushing --out notes.txt", "is a file"),
        ("evolve box-pushing --out notes.txt/r", "Cannot make"),
        ("evolve box-pushing --out .", "not empty"),
        ("evolve maze --out r --algorithm paper", "published algorithm"),
        ("reproduce maze --out r", "box-pushing"),
        ("reproduce landmark --out .", "not empty"),
        ("evaluate notes.txt", "not a controller file"),
        ("evaluate .", "Cannot read"),
        ("evaluate builtin:box", "Choose from"),
        ("evaluate builtin:maze --trials 0", "--trials"),
        ("evaluate builtin:maze --conditions paper", "conditions"),
        ("inspect none.khc", "Cannot read"),
        ("inspect notes.txt", "not a controller, run, log or profile"),
        ("inspect .", "holds no best.khc"),
        ("show builtin:maze --output a.jpg", ".png or .svg or .gif"),
        ("show builtin:maze --output none/a.png", "no folder"),
        ("export builtin:maze --output a.csv", ".c or .json"),
        ("export notes.txt --output a.csv", "not a controller or a log"),
        ("demo --out notes.txt", "is a file"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(
    line, message, refused, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert message in refused(*line.split())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_inspect_and_json_export_agree_with_the_file(khepera, tmp_path):
    controller = load_controller("builtin:landmark")
    facts = khepera("inspect", "builtin:landmark")
    assert (facts["task"], facts["period_s"]) == ("landmark", 0.2)
    assert facts["sensors"]["light"] == [1, 4, 6]
    khepera("export", "builtin:landmark", "--output", tmp_path / "c.json")
    nodes = json.loads((tmp_path / "c.json").read_text())["nodes"]
    weights = [link["weight"] for node in nodes for link in node["links"]]
    assert weights == [link.weight for node in controller.nodes for link in node.links]
    assert len(weights) == facts["links"]
