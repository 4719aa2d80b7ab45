import pytest
from mock_robots import mock_robot, wait

from hardware.loop import ControlLoop
from khepera.errors import KheperaError
from khepera.robot import STOP, Sense, WheelSpeeds

AHEAD = WheelSpeeds(3, 3)


def start_times(robot, decide, **limits):
    loop, samples = ControlLoop(robot, {Sense.PROXIMITY}, 0.1), []
    loop.run(decide, observe=samples.append, **limits)
    return loop, [sample.time_s for sample in samples]


def test_steps_keep_to_the_grid_however_long_each_takes():
    with mock_robot("latency_s=0.013") as robot:
        loop, times = start_times(robot, lambda _: AHEAD, seconds=30)
    assert times == pytest.approx([0.1 * step for step in range(300)], abs=1e-9)
    assert (loop.overruns, loop.rate_hz) == (0, pytest.approx(10))


def test_missed_steps_are_not_made_up_in_a_burst():
    with mock_robot() as robot:
        delays = iter([0, 0.33, 0, 0, 0])
        loop, times = start_times(robot, lambda _: wait(robot, next(delays)), steps=5)
    assert times == pytest.approx([0, 0.1, 0.44, 0.5, 0.6], abs=0.005)
    assert loop.overruns == 1


def test_the_shortest_time_limit_still_gives_a_step():
    with mock_robot() as robot:
        assert start_times(robot, lambda _: None, seconds=1e-12)[1] == [0]


def test_a_sample_holds_the_speeds_really_applied():
    with mock_robot(max_speed=2) as robot:
        samples = []
        ControlLoop(robot, (), 0.1).run(lambda _: AHEAD, steps=1, observe=samples.append)
    assert samples[0].speeds == (2, 2)


def test_a_failing_observer_stops_the_wheels_before_its_error_travels():
    with mock_robot() as robot:
        with pytest.raises(ZeroDivisionError):
            ControlLoop(robot, (), 0.1).run(lambda _: AHEAD, observe=lambda _: 1 / 0)
        assert robot.mock.motors.ordered == STOP


@pytest.mark.parametrize("period_s", [-1, float("nan"), float("inf")])
def test_a_senseless_period_is_refused(period_s):
    with mock_robot() as robot, pytest.raises(KheperaError, match="A period must be"):
        ControlLoop(robot, (), period_s)
