from contextlib import ExitStack

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from mock_robots import mock_robot, ordered_speeds, substitute, wait

from hardware.connection import connect
from hardware.link import BOOT_S, MAX_FAILURES, LinkError
from hardware.loop import ControlLoop
from hardware.mock.faults import KINDS
from khepera.models import MODELS
from khepera.robot import STOP, Sense, WheelSpeeds

SOAK_STEPS = 100_000


class Witness:
    """Notes the mock's latest true reply to each letter, before any fault strikes it."""

    def __init__(self, robot):
        self.robot, self.latest = robot, {}
        self._answer, robot.mock.firmware.answer = robot.mock.firmware.answer, self._note

    def _note(self, line):
        self.latest[line.lstrip(b"\0")[:1]] = reply = self._answer(line)
        return reply

    def check(self, letter, values):
        """Not only sound, but the reply to the last such question: an older one is stale."""
        fields = self.latest.pop(letter).split(b",")[1 : 1 + self.robot.model.ring_size]
        assert values == tuple(map(int, fields))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", ["khepera2", "khepera3", "khepera4", "epuck"])
def test_each_fault_is_survived(model, kind):
    with mock_robot(f"model={model}") as robot:
        witness = Witness(robot)
        for _ in range(10):
            robot.mock.faults.planned.append(kind)
            witness.check(b"N", robot.read({Sense.PROXIMITY}).proximity)
            witness.check(b"N", robot.read({Sense.PROXIMITY}).proximity)
        assert robot.mock.faults.counts == {kind: 10}


def test_a_soak_with_one_reply_in_twenty_faulty():
    with connect("mock://?clock=virtual&faults=0.05&seed=1") as robot:
        robot.mock = robot.link.port.device
        witness, device = Witness(robot), robot.mock
        loop = ControlLoop(robot, {Sense.PROXIMITY}, 0)

        def decide(readings):
            witness.check(b"N", readings.proximity)
            return WheelSpeeds(loop.steps % 7 + 1, -(loop.steps % 5))

        loop.run(decide, steps=SOAK_STEPS)
        assert loop.steps == SOAK_STEPS
        assert device.motors.ordered == STOP
    assert device.faults.counts.keys() == set(KINDS)
    assert device.faults.counts.total() > 0.05 * 2 * SOAK_STEPS * 0.95


def test_faults_do_not_disturb_the_counters():
    with mock_robot("faults=0.1&fault_kinds=split,garbled,short,late,lost,stray") as robot:
        witness = Witness(robot)
        robot.drive(WheelSpeeds(9, -9))
        for _ in range(500):
            witness.check(b"H", robot.counters())
        assert robot.link.retries > 20


class FaultyLink(RuleBasedStateMachine):
    """Whatever goes wrong, a call ends soon, with the truth or with a LinkError."""

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.robot = None

    @initialize(model=st.sampled_from(list(MODELS)), seed=st.integers(0, 999))
    def connect(self, model, seed):
        self.robot = self.stack.enter_context(mock_robot(f"model={model}&seed={seed}"))
        self.witness = Witness(self.robot)

    def attempt(self, call):
        robot = self.robot
        faults, start_s = len(robot.mock.faults.planned), robot.clock.now()
        try:
            return call()
        except LinkError:
            assert faults >= 4, "it gave up too easily"
        finally:
            assert robot.clock.now() - start_s < BOOT_S + MAX_FAILURES

    @rule(kinds=st.lists(st.sampled_from(KINDS), min_size=1, max_size=8))
    def plan_faults(self, kinds):
        self.robot.mock.faults.planned.extend(kinds)

    @rule(junk=st.binary(max_size=20) | st.sampled_from([b"n,1,2,3", b"d\r\n", b"h,9,9\r\n"]))
    def leave_stale_bytes(self, junk):
        self.robot.mock.send(junk)
        wait(self.robot, 1)

    @rule()
    def leave_half_a_line_in_the_robot(self):
        self.robot.link.write(b"D,9")

    @rule(seconds=st.floats(0, 0.5))
    def pause(self, seconds):
        wait(self.robot, seconds)

    @rule(sense=st.sampled_from([Sense.PROXIMITY, Sense.LIGHT]))
    def read(self, sense):
        if readings := self.attempt(lambda: self.robot.read({sense})):
            self.witness.check(b"N" if sense == Sense.PROXIMITY else b"O", getattr(readings, sense))

    @rule(left=st.integers(-30, 30), right=st.integers(-30, 30))
    def drive(self, left, right):
        if self.attempt(lambda: self.robot.drive(WheelSpeeds(left, right))):
            assert self.robot.mock.motors.ordered == pytest.approx(
                (left, right), rel=0.01
            )  # an e-puck steps on a timer

    def teardown(self):
        if self.robot:
            self.attempt(self.stack.close)
            assert self.robot.mock.motors.ordered == STOP


TestFaultyLink = FaultyLink.TestCase
TestFaultyLink.settings = settings(
    max_examples=60, stateful_step_count=40, report_multiple_bugs=False
)


def test_only_what_is_needed_is_asked_for():
    with mock_robot() as robot:
        robot.sent.clear()
        robot.read({Sense.LIGHT})
        assert robot.sent == ["O"]
    with mock_robot("model=khepera4") as robot:
        robot.sent.clear()
        robot.read({Sense.PROXIMITY, Sense.FLOOR})
        assert robot.sent == ["N"]


def test_retries_are_bounded():
    with mock_robot() as robot:
        robot.sent.clear()
        substitute(robot, b"N", *[b"n,1,2\r\n"] * 100)
        with pytest.raises(LinkError, match="no valid reply to N"):
            robot.read({Sense.PROXIMITY})
        assert robot.sent.count("N") == MAX_FAILURES


def test_a_command_that_must_not_happen_twice_is_sent_once():
    with mock_robot() as robot:
        robot.mock.faults.planned.append("lost")
        with pytest.raises(LinkError, match="L,0,2"):
            robot.toggle_led(0)
        assert robot.mock.firmware.leds[:2] == [1, 0]


def reboot_and_ignore(robot, lines):
    substitute(robot, b"", robot.mock.firmware.banner, *[b""] * lines)


def test_a_robot_that_takes_seconds_to_boot_is_waited_for():
    with mock_robot() as robot:
        reboot_and_ignore(robot, 25)
        start_s = robot.clock.now()
        assert len(robot.read({Sense.PROXIMITY}).proximity) == 8
        assert robot.clock.now() - start_s > 2
        assert robot.link.reboots == 1


def test_a_robot_that_never_wakes_is_given_up():
    with mock_robot() as robot:
        reboot_and_ignore(robot, 1000)
        with pytest.raises(LinkError, match="gone quiet"):
            robot.read({Sense.PROXIMITY})


def test_a_robot_that_hears_but_cannot_be_heard_is_stopped():
    with pytest.raises(LinkError, match="pick it up"), mock_robot() as robot:
        robot.drive(WheelSpeeds(5, 5))
        robot.mock.faults.planned.extend(["lost"] * 100)
        robot.read({Sense.PROXIMITY})
    assert robot.mock.motors.ordered == STOP


def test_counters_carry_on_across_a_wrap():
    with mock_robot() as robot:
        robot.set_counters(2**31 - 100, -(2**31) + 100)
        robot.counters()
        robot.drive(WheelSpeeds(5, -5))
        wait(robot, 1)
        left, right = robot.counters()
        assert robot.mock.firmware.counters()[0] < 0
        assert (left - 2**31, right + 2**31) == pytest.approx((400, -400), abs=40)


def test_counters_carry_on_across_a_reboot():
    with mock_robot() as robot:
        robot.set_counters(5000, 6000)
        robot.counters()
        robot.drive(WheelSpeeds(1, 1))
        robot.mock.faults.planned.append("reboot")
        assert robot.counters() == pytest.approx((5000, 6000), abs=5)
        assert ordered_speeds(robot) == STOP


@pytest.mark.parametrize("wrong", [[b"h,50000,500000\r\n"], [b"h,1,1\r\n", b"h,90000,1\r\n"]])
def test_a_counter_that_lost_a_digit_is_read_again(wrong):
    with mock_robot() as robot:
        robot.set_counters(500000, 500000)
        robot.counters()
        substitute(robot, b"H", *wrong)
        assert robot.counters() == (500000, 500000)


def test_counters_that_never_agree_are_refused():
    with mock_robot() as robot:
        substitute(robot, b"H", *[b"h,0,0\r\n", b"h,99999,0\r\n"] * 5)
        with pytest.raises(LinkError, match="further than a wheel can turn"):
            robot.counters()
