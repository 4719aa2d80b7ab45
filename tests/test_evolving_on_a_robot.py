import csv
from itertools import count

import pytest
from worn_robots import WORN

from evolve import on_robot
from hardware.link import Link
from hardware.logs.reader import read_log
from khepera.errors import KheperaError
from khepera.khc import load_controller
from khepera.profile import load_profile


def trials(folder):
    return list(csv.DictReader((folder / "trials.csv").read_text().splitlines()))


def test_a_pulled_cable_loses_one_trial_and_the_run_goes_on(
    khepera, refused, tmp_path, monkeypatch
):
    monkeypatch.setattr(on_robot, "STEPS_A_ROUND", 20_000_000)
    command = "evolve", "avoid", "--port", WORN, "--out", tmp_path, "--yes"
    with monkeypatch.context() as patch:
        write, calls = Link.write, count()

        def pulled(self, data):
            if 1900 < next(calls) < 1902:
                raise KheperaError("The cable is out.")
            write(self, data)

        patch.setattr(Link, "write", pulled)
        assert "Add --resume" in refused(*command, "--from", "builtin:avoid", "--minutes", 5)
    before, logs = trials(tmp_path), {p: p.read_bytes() for p in (tmp_path / "trials").iterdir()}
    assert before and load_controller(tmp_path).nodes == load_controller("builtin:avoid").nodes
    assert "give --port again" in refused("evolve", "avoid", "--out", tmp_path, "--resume")
    result = khepera(*command, "--resume")
    after = trials(tmp_path)
    assert after[: len(before)] == before and all(p.read_bytes() == logs[p] for p in logs)
    assert (
        4 < sum(float(each["seconds"]) for each in after) / 60 == pytest.approx(result["minutes"])
    )
    assert result["minutes"] < 5.2 and result["fitness"] > result["first_fitness"]
    assert load_profile(tmp_path / "profile.toml").wheels.asymmetry == pytest.approx(0.1, abs=0.02)
    assert load_controller(tmp_path).origin.parent.startswith("builtin:avoid")
    assert not read_log(max((tmp_path / "trials").glob("????.mcap"))).speeds[-1].any()


def test_a_port_and_minutes_go_together(refused, tmp_path):
    assert "both --port and --minutes" in refused(
        "evolve", "avoid", "--port", WORN, "--out", tmp_path
    )
    assert "both --port and --minutes" in refused(
        "evolve", "avoid", "--minutes", 3, "--out", tmp_path
    )
    assert not list(tmp_path.iterdir())
