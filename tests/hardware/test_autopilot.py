"""The controller that was evolved is the controller that runs."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_robots import mock_robot
from random_controllers import random_controller, random_stream, seeds
from simple_controllers import INPUT_SENSES, cruiser

from hardware.autopilot import Autopilot
from khepera.khc import VERSION, decode, encode, load_controller, save_controller
from khepera.models import EPUCK, KHEPERA4, MODELS
from khepera.robot import Readings, Sense
from sim.simulation import Simulation
from sim.tasks import load_task

LANE = 5
models = st.sampled_from(list(MODELS.values()))


def simulation_of(controller):
    task = load_task("avoid", controller.model)
    simulation = Simulation(task, replace(controller, period_s=task.period_s))
    simulation.begin(1, [0], [LANE])
    return simulation


def thought(simulation):
    simulation.think()
    return int(simulation.block.left[LANE]), int(simulation.block.right[LANE])


def speeds_on_the_wire(controller, stream, faults):
    """Has a mock answer with this stream, and returns what its motors were told at each step."""
    kinds = "split,garbled,short,late,lost,stray"
    with mock_robot(f"model={controller.model.name}&faults={faults}&fault_kinds={kinds}") as robot:
        told = []
        robot.mock.body.read = lambda _: stream[len(told)]
        pilot = Autopilot(robot, decode(encode(controller)))

        def note(_):  # an e-puck's motors round what they are told, but it reports the order
            told.append(robot.speeds() if robot.model == EPUCK else robot.mock.motors.ordered)

        pilot.drive(steps=len(stream), observe=note)
    return told


@given(models, seeds, st.sampled_from([0, 0.05]))
def test_any_sensor_stream_gives_the_simulators_speeds_over_the_wire(model, seed, faults):
    controller, stream = random_controller(seed, model), list(random_stream(seed, 40, model))
    simulation, expected = simulation_of(controller), []
    for readings in stream:
        for sense, values in readings.items():
            simulation.fields[sense][:, LANE] = values
        expected.append(thought(simulation))
    assert speeds_on_the_wire(controller, stream, faults) == expected


@given(models, seeds)
def test_what_a_simulated_robot_sensed_gives_the_same_speeds_over_the_wire(model, seed):
    controller = random_controller(seed, model)
    simulation, stream, expected = simulation_of(controller), [], []
    for _ in range(40):
        simulation.sense()
        sensed = {sense: simulation.fields[sense][:, LANE] for sense in model.inputs}
        stream.append(Readings({sense: tuple(map(int, v)) for sense, v in sensed.items()}))
        expected.append(thought(simulation))
        simulation.move()
    assert speeds_on_the_wire(controller, stream, faults=0) == expected


def test_the_shipped_box_pusher_pushes_the_mocks_box(khepera):
    result = khepera("run", "builtin:box-pushing", "--port", "mock://")
    assert (result["steps"], result["overruns"], result["retries"]) == (100, 0, 0)
    assert result["rate_hz"] == 16
    assert result["outcome"]["pushed_mm"] > 200


def test_the_shipped_learner_learns_through_the_wire(khepera):
    def seasons(start):
        ports = (f"mock://?start={start}&seed={seed}" for seed in range(4))
        runs = (khepera("run", "builtin:landmark", "--port", port) for port in ports)
        return np.array([each["outcome"]["success"] for each in runs])

    near, far = seasons(0), seasons(1)  # the goal is at the lit end, then at the dark one
    assert near[:, 0].mean() + far[:, 0].mean() <= 1.25
    assert min(near[:, 7:].mean(), far[:, 7:].mean()) > 0.7


def test_the_shipped_learner_reads_the_ring_the_light_and_the_floor():
    with mock_robot("task=landmark") as robot:
        pilot = Autopilot(robot, load_controller("builtin:landmark"))
        robot.sent.clear()
        pilot.drive(steps=1)
        assert [line[0] for line in robot.sent[:4]] == ["N", "O", "I", "D"]


def test_it_runs_on_anything_that_answers_as_a_khepera_2(khepera, stand_in, tmp_path):
    save_controller(cruiser(senses=INPUT_SENSES), path := tmp_path / "c.khc")
    assert khepera("run", path, "--port", stand_in.path, "--steps", 3)["steps"] == 3
    step = [b"N", b"O", b"I,3", b"D,10,10"]
    assert stand_in.lines[-13:] == [*step * 3, b"D,0,0"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-9], "cut short"),
        (lambda data: data[:20] + bytes([data[20] ^ 1]) + data[21:], "corrupted"),
        (lambda data: b"PK\3\4" + data, "not a controller file"),
        (lambda data: b"", "not a controller file"),
        (lambda data: data[:4] + struct.pack("<H", VERSION + 1) + data[6:], "your checkout"),
    ],
)
def test_a_bad_file_is_refused_before_a_byte_is_sent(refused, stand_in, cruiser_file, spoil, cause):
    cruiser_file.write_bytes(spoil(cruiser_file.read_bytes()))
    assert cause in refused("run", cruiser_file, "--port", stand_in.path)
    assert stand_in.lines == []


def orders(stand_in):
    return {line for line in stand_in.lines if line.startswith(b"D")}


def test_a_controller_for_another_layout_is_refused(refused, stand_in, tmp_path):
    save_controller(cruiser(KHEPERA4), path := tmp_path / "c.khc")
    assert "laid out differently" in refused("run", path, "--port", stand_in.path)
    assert orders(stand_in) == {b"D,0,0"}


def test_a_robot_with_no_floor_input_is_refused(refused, stand_in, tmp_path):
    save_controller(cruiser(senses=[Sense.FLOOR]), path := tmp_path / "c.khc")
    del stand_in.replies[b"I"]
    assert "needs a floor sensor" in refused("run", path, "--port", stand_in.path)
    assert orders(stand_in) == {b"D,0,0"}


def test_a_baud_rate_too_slow_for_the_period_is_refused(refused, stand_in, cruiser_file):
    message = refused("run", cruiser_file, "--port", stand_in.path, "--baud", 9600)
    assert "19200 baud or more" in message
    assert orders(stand_in) == {b"D,0,0"}


def test_a_link_whose_delays_would_slow_the_controller_is_refused(khepera, refused, cruiser_file):
    arguments = "run", cruiser_file, "--steps", 20, "--port"
    assert khepera(*arguments, "mock://?latency_s=0.016")["overruns"] == 0
    assert "an extra 40 ms" in refused(*arguments, "mock://?latency_s=0.04")


def test_a_controller_file_never_chooses_code_for_the_mock(khepera, tmp_path):
    (task := tmp_path / "task.py").write_text("raise SystemExit('it ran')")
    save_controller(cruiser(task=str(task)), path := tmp_path / "c.khc")
    assert khepera("run", path, "--port", "mock://", "--steps", 2)["task"] == "avoid"
