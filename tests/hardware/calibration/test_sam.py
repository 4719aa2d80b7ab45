import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs
from sam_tables import GAPS_MM, OFFSETS, invented_readings, sam_text, write_table

from hardware.calibration.sam import MAX_BYTES, read_sam
from hardware.calibration.sensors import predicted
from hardware.calibration.wall import import_table
from khepera.errors import KheperaError
from khepera.models import KHEPERA1, MODELS
from khepera.profile import load_profile, nominal_profile
from khepera.robot import Sense
from sim.conditions import NOMINAL
from sim.robot import SimulatedRobot
from sim.tasks import load_task
from sim.world import Disc, World

TEXT = sam_text(invented_readings())


@pytest.mark.parametrize(
    "text",
    [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", " \r\n"), TEXT.replace(" ", "\t") + "\n\n"],
    ids=["plain", "bom", "crlf", "tabs"],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "wall.sam").write_bytes(text.encode())
    table = read_sam(tmp_path / "wall.sam")
    assert np.array_equal(table.readings, invented_readings())
    assert table.gaps_mm[:2].tolist() == [2, 5]
    assert table.directions_deg[1] == -5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Line 1"),
        (TEXT.replace("8 72", "9 72", 1), "8 sensors"),
        (TEXT.replace("TURN 0\n", "TURN 0\n0.5 0 0 0 0 0 0 0\n"), "Line 3.*whole numbers"),
        (TEXT.replace("TURN 0\n", "TURN 0\n1 2 3\n"), "Line 3"),
        (TEXT[: TEXT.index("TURN 9")], "should have 1152 rows.*has 648"),
        (TEXT[: -len("5\nEND\n")], "complete copy"),
        (" " * (MAX_BYTES + 1), "larger than"),
    ],
    ids=["empty", "header", "decimals", "short row", "cut", "cut in a number", "huge"],
)
def test_a_damaged_table_is_refused(tmp_path, text, message):
    (tmp_path / "wall.sam").write_text(text)
    with pytest.raises(KheperaError, match=message):
        read_sam(tmp_path / "wall.sam")


def test_a_table_imports_as_a_profile(khepera, tmp_path):
    khepera("calibrate", "--sam", write_table(tmp_path / "w.sam"), "--out", tmp_path / "p.toml")
    profile = load_profile(tmp_path / "p.toml")
    assert profile.model == "khepera1"
    assert [each.offset for each in profile.proximity] == pytest.approx(OFFSETS, abs=1)
    bearings = [each.bearing_deg for each in profile.proximity]
    assert bearings == pytest.approx(KHEPERA1.mounts_deg, abs=1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ((invented_readings(width_deg=20),), "cylinder"),
        ((invented_readings(), 13, 30), "lamp"),
        ((np.full((4, 36, 8), 7),), "Only 0"),
        ((np.random.default_rng(0).integers(1024, size=(4, 36, 8)),), "still vary"),
    ],
    ids=["cylinder", "lamp", "nothing", "noise"],
)
def test_a_table_of_something_else_is_no_profile(tmp_path, table, message):
    with pytest.raises(KheperaError, match=message):
        import_table(write_table(tmp_path / "wall.sam", *table))


@pytest.mark.parametrize("radius_mm", [4, 12.5, 27, 60])
def test_a_cylinder_of_any_size_is_no_wall(tmp_path, radius_mm):
    gaps_mm, directions_deg = np.meshgrid(GAPS_MM, -np.arange(0, 360, 5), indexing="ij")
    readings = [
        predicted(KHEPERA1, i, sensor, gaps_mm, directions_deg, radius_mm)
        for i, sensor in enumerate(nominal_profile(KHEPERA1).proximity)
    ]
    with pytest.raises(KheperaError, match=r"cylinder|not those of a flat wall"):
        import_table(write_table(tmp_path / "wall.sam", np.dstack(readings).round().astype(int)))


@pytest.mark.parametrize("name", ["small", "round"])
def test_the_recorded_cylinders_are_no_walls(outside_data, name):
    with pytest.raises(KheperaError, match="cylinder"):
        import_table(str(outside_data / "khepera1-ir" / f"{name}.sam"))


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("radius_mm", [1e7, 27])
def test_what_is_fitted_is_what_the_simulator_reads(model, radius_mm):
    sensors = tuple(structs.replace(s, noise=0) for s in nominal_profile(model).proximity)
    profile = structs.replace(nominal_profile(model), proximity=sensors)
    discs = (Disc(4000 + radius_mm, 2000, radius_mm),) if radius_mm < 100 else ()
    task = replace(
        load_task("avoid", profile=profile),
        world=World(8000 if discs else 4000, 4000, discs=discs),
        conditions=replace(NOMINAL, proximity_noise=0),
    )
    body = SimulatedRobot(task)
    for gap_mm, direction_deg in [(9, 0), (25, 30), (15, -70), (40, 170)]:
        body.put(4000 - model.radius_mm - gap_mm, 2000, -direction_deg)
        expected = [
            predicted(model, i, sensor, gap_mm, direction_deg, radius_mm)
            for i, sensor in enumerate(sensors)
        ]
        read = body.read({Sense.PROXIMITY}).proximity
        assert read == pytest.approx(expected, abs=0.005 * model.full_scale)


def test_the_fuzzing_harness_starts_from_a_table_that_imports(tmp_path):
    harness = runpy.run_path(str(Path(__file__).parents[2] / "fuzz" / "fuzz_sam.py"))
    for seed in harness["SEEDS"]:
        harness["check"](seed)
    (tmp_path / "wall.sam").write_bytes(harness["SEEDS"][0])
    assert not import_table(tmp_path / "wall.sam").dead_sensors
