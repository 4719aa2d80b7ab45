import os
import re
import select
import signal
import threading
from contextlib import suppress

import pytest
from mock_robots import mock_robot
from stand_in import wait_until

from hardware.logs.reader import read_log
from hardware.loop import ControlLoop
from hardware.teleop.pilot import FIRST_HOLD_S, REPEAT_HOLD_S, REPORTED_HOLD_S, Pilot
from hardware.teleop.view import View
from khepera.gate import Gate
from khepera.models import KHEPERA2, MODELS
from khepera.robot import STOP, Sense

termios = pytest.importorskip("termios")

TELEOP = """
import sys
from khepera.cli import main
try:
    main(["teleop", *sys.argv[1:]])
finally:
    print("numba" in sys.modules)
"""


@pytest.fixture
def pilot():
    return Pilot(Gate(KHEPERA2), speed=10)


@pytest.mark.parametrize(
    ("keys", "speeds"),
    [("w", (10, 10)), ("down", (-10, -10)), ("a", (-5, 5)), ("up d", (15, 5)), ("w s", (-10, -10))],
)
def test_keys_give_speeds(pilot, keys, speeds):
    for key in keys.split():
        pilot.press(key, 0)
    assert pilot.speeds(0.1) == speeds


def test_a_key_that_stops_repeating_stops_the_wheels(pilot):
    pilot.press("w", 0)
    assert pilot.speeds(FIRST_HOLD_S - 0.01) != STOP
    pilot.press("w", 0.49)
    assert pilot.speeds(0.48 + REPEAT_HOLD_S) != STOP
    assert pilot.speeds(0.5 + REPEAT_HOLD_S) == STOP


def test_a_release_that_is_lost_does_not_leave_the_robot_driving(pilot):
    pilot.releases_reported = True
    pilot.press("w", 0)
    assert pilot.speeds(REPORTED_HOLD_S) == STOP


def test_the_speed_stays_between_a_crawl_and_the_gate(pilot):
    for key, end in (("+", 30), ("-", 2)):
        for _ in range(50):
            pilot.press(key, 0)
        assert pilot.speed == end


@pytest.mark.parametrize("size", [(80, 24), (200, 60), (58, 9), (20, 3)])
@pytest.mark.parametrize("model", MODELS)
def test_the_view_fits_the_window(model, size):
    from blessed import Terminal

    with mock_robot(f"model={model}") as robot:
        view = View(Terminal(force_styling=None), robot, Pilot(robot.gate, 1))
        ControlLoop(robot, set(Sense), 0.05).run(lambda _: STOP, steps=2, observe=view.update)
        lines = view.lines(*size)
    assert max(map(len, lines)) <= size[0] and len(lines) <= size[1]


def test_the_map_shows_polygons_and_turned_boxes(tmp_path):
    from blessed import Terminal

    (task := tmp_path / "things.toml").write_text(
        """duration_s = 1
        fitness = { forward = 1 }
        starts = [{ x = 100, y = 100 }]
        [world]
        width_mm = 990
        height_mm = 990
        polygons = [{ points = [[600, 200], [800, 200], [800, 400]] }]
        boxes = [{ x = 400, y = 700, width_mm = 400, height_mm = 40, heading_deg = 90 }]"""
    )
    with mock_robot(f"task={task}") as robot:
        view = View(Terminal(force_styling=None), robot, Pilot(robot.gate, 1))
        cells = view._arena(robot.arena, 50, 25).cells  # a character is 20 by 40 mm
    assert (17, 35) in cells  # the polygon's slanted side, at (700, 300)
    box = {place for place, (_, colour) in cells.items() if colour == "magenta"}
    assert {column for _, column in box} == {19, 20, 21}
    assert {row for row, _ in box} == set(range(2, 13))


class Keyboard:
    """A terminal with teleop in it. With `kitty`, it says that it can report key releases."""

    def __init__(self, python, *options, kitty=False):
        self._ours, self.theirs = os.openpty()
        self.modes_before, self.shown, self._kitty = termios.tcgetattr(self.theirs), b"", kitty
        ends = {"stdin": self.theirs, "stderr": self.theirs}
        environment = os.environ | {"TERM": "xterm-256color", "NO_COLOR": "1"}
        self.process = python("-c", TELEOP, *options, **ends, env=environment)
        self._open = True
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        wait_until(lambda: b"proximity" in self.shown or self.process.poll() is not None, 20)
        assert b"proximity" in self.shown, self.shown

    def _watch(self):
        while self._open:
            if select.select([self._ours], [], [], 0.02)[0]:
                self.shown += (data := os.read(self._ours, 65536))
                if self._kitty and b"\x1b[?u" in data:
                    self.type(b"\x1b[?0u")
                if b"\x1b[6n" in data:
                    self.type(b"\x1b[5;1R")
                if b"\x1b[c" in data:
                    self.type(b"\x1b[?62c")

    def type(self, keys):
        os.write(self._ours, keys)

    def is_restored(self):
        wait_until(lambda: re.search(rb"\x1b\[\?1049l[^\n]*$", self.shown), 5)
        return termios.tcgetattr(self.theirs) == self.modes_before

    def hang_up(self):
        self._open = False
        self._thread.join()
        for end in (self._ours, self.theirs):
            os.close(end)


@pytest.fixture
def teleop(python, stand_in):
    keyboards = []

    def start(*options, kitty=False):
        keyboards.append(Keyboard(python, "--port", stand_in.path, *options, kitty=kitty))
        return keyboards[0]

    yield start
    with suppress(IndexError):
        if keyboards[0]._open:
            keyboards[0].hang_up()


def drive(keyboard, stand_in, keys, wheels):
    keyboard.type(keys)
    wait_until(lambda: stand_in.wheels == wheels, 5)


def test_driving_in_a_plain_terminal(teleop, stand_in, tmp_path):
    keyboard = teleop("--log", tmp_path / "log.mcap")
    drive(keyboard, stand_in, b"\x1b[A", (10, 10))
    drive(keyboard, stand_in, b"", STOP)
    drive(keyboard, stand_in, b"+S", (-12, -12))
    drive(keyboard, stand_in, b"q", STOP)
    assert keyboard.process.communicate()[0].endswith("False\n"), "numba was imported"
    assert keyboard.is_restored()
    assert b"1020" in keyboard.shown and b"\x1b[31m" not in keyboard.shown
    assert set(read_log(tmp_path / "log.mcap").speeds[:, 0]) == {0, 10, -12}


def test_driving_in_a_terminal_that_reports_releases(teleop, stand_in):
    keyboard = teleop(kitty=True)
    assert b"on release" in keyboard.shown
    drive(keyboard, stand_in, b"\x1b[119u\x1b[1;1:1D", (5, 15))  # w and left go down
    drive(keyboard, stand_in, b"\x1b[1;1:3D", (10, 10))  # left comes up
    drive(keyboard, stand_in, b"\x1b[97u\x1b[119;1:3u", (-5, 5))  # a goes down, and w comes up
    drive(keyboard, stand_in, b"\x1b[32u\x1b[115u", (-10, -10))  # space, then s
    drive(keyboard, stand_in, b"\x1b[61;2u\x1b[115;1:2u", (-12, -12))  # shift and =, s repeats
    drive(keyboard, stand_in, b"\x1b[99;5u", STOP)  # Ctrl-C
    assert keyboard.process.wait() == 130
    assert keyboard.is_restored()


def test_ctrl_z_gives_the_terminal_back(teleop, stand_in):
    keyboard = teleop()
    drive(keyboard, stand_in, b"w", (10, 10))
    keyboard.process.send_signal(signal.SIGTSTP)
    os.waitpid(keyboard.process.pid, os.WUNTRACED)
    assert keyboard.is_restored() and not stand_in.moving


def test_a_dropped_connection_stops_the_wheels_and_ends_the_program(teleop, stand_in):
    keyboard = teleop()
    drive(keyboard, stand_in, b"w", (10, 10))
    keyboard.hang_up()
    keyboard.process.wait(10)
    assert not stand_in.moving
