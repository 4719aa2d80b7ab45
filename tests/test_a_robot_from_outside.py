"""Follows "Add a robot" in docs/architecture.md from another package, through the command line."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

GUIDE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")

# The lamp must be as bright as the battery is full, while the robot roams.
TASK = """
from sim import Sensors, Task, World, avoidance_score, scatter

def start(e):
    scatter(e, 0, e.width, 0, e.height)
    e.battery[0] = 100

def step(e):
    e.fitness += (avoidance_score(e) - abs(e.lamp[0] / 255 - e.battery[0] / 100)) / e.max_steps
    e.battery[0] -= 1

def task(model):
    return Task(world=World(600, 600), starts=[{}] * 4, steps=100, start=start, step=step,
                sensors=Sensors(others=("battery",)), network="layered:3", model=model)
"""

C_MAIN = """
#include <stdio.h>
int main(void) {
    khepera_state state;
    khepera_readings in = {0};
    khepera_reset(&state);
    while (scanf("%d", in.battery) == 1) {
        for (int i = 0; i < 12; i++) scanf("%d", in.proximity + i);
        khepera_speeds out = khepera_step(&state, &in);
        printf("%ld %ld %ld\\n", out.left, out.right, out.lamp[0]);
    }
}
"""


def block(language):
    return re.search(rf"(?s)## Add a robot.*?```{language}\n(.*?)```", GUIDE)[1]


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    """A folder that holds what pip would install, and a way to run commands that see it."""
    folder = tmp_path_factory.mktemp("outside")
    (folder / "dodecabot.py").write_text(block("python"))
    (folder / "gauge.py").write_text(TASK)
    (info := folder / "dodecabot-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: dodecabot\nVersion: 1\n")
    [(group, points)] = tomllib.loads(block("toml"))["project"]["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {module}" for name, module in points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))

    def khepera(line):
        command = [sys.executable, "-m", "khepera", *line.split(), "--json"]
        environment = os.environ | {"PYTHONPATH": str(folder)}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    evolved = khepera("evolve gauge.py --model dodecabot --out run --generations 200")
    driven = khepera("run run --port mock://?task=gauge.py --log drive.mcap")
    khepera("export drive.mcap --output drive.csv")
    with (folder / "drive.csv").open() as table:
        rows = [{name: float(v) for name, v in row.items()} for row in csv.DictReader(table)]
    return folder, khepera, evolved, driven, rows


def test_it_is_evolved_for_and_its_mock_is_driven(outside):
    _, _, evolved, driven, rows = outside
    assert evolved["fitness"] > 0.5
    assert (driven["model"], driven["retries"]) == ("dodecabot", 0)
    assert driven["outcome"]["fitness"] > 0.4
    assert max(abs(row["lamp_0"] / 255 - row["battery_0"] / 100) for row in rows[5:]) < 0.3
    assert rows[0]["battery_0"] == 100 and rows[-1]["battery_0"] < 5
    assert "proximity_11" in rows[0]


def test_it_is_recognised_unasked_replayed_and_drawn(outside):
    _, khepera, _, driven, _ = outside
    assert khepera("doctor --port mock://?model=dodecabot")["model"] == "dodecabot"
    assert khepera("replay drive.mcap --port mock://")["steps"] == driven["steps"]
    assert khepera("show drive.mcap")["output"] == "drive.png"


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_its_c_gives_the_orders_that_went_down_the_wire(outside):
    folder, khepera, _, _, rows = outside
    khepera("export run --output controller.c")
    (folder / "main.c").write_text(f'#include "controller.c"\n{C_MAIN}')
    subprocess.run(["gcc", "main.c", "-o", "main"], cwd=folder, check=True)
    sensed = ["battery_0", *(f"proximity_{i}" for i in range(12))]
    given = " ".join(f"{row[name]:.0f}" for row in rows for name in sensed)
    printed = subprocess.check_output([folder / "main"], input=given, text=True)
    ordered = [row[name] for row in rows for name in ("speed_left", "speed_right", "lamp_0")]
    assert list(map(float, printed.split())) == ordered
