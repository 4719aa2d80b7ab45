"""Owns the terminal while someone drives: reads its keys, draws on it, and gives it back."""

import math
import os
import signal
import sys
from contextlib import ExitStack, suppress
from typing import Any, Self

from hardware.loop import FREEZE_S, Sample
from hardware.teleop.pilot import Pilot
from hardware.teleop.view import View
from khepera.errors import KheperaError
from khepera.robot import Readings, Robot, WheelSpeeds
from khepera.signals import Interrupted, suspend_process


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise KheperaError(
            "Driving by keyboard needs a terminal. Run it in one; over SSH, use `ssh -t`."
        )


def _open_terminal() -> Any:
    # blessed would wait 5 s for each question that a terminal ignores, and takes NO_COLOR to
    # forbid cursor movement and key reports as well.
    os.environ.setdefault("BLESSED_QUERY_TIMEOUT_SECONDS", "0.5")
    if sys.platform == "win32":
        from hardware.teleop.windows import Terminal
    else:
        from blessed import Terminal

    no_colour = os.environ.pop("NO_COLOR", None)
    terminal = Terminal(stream=sys.__stderr__)
    if no_colour:
        os.environ["NO_COLOR"], terminal.number_of_colors = no_colour, 0
    return terminal


class Cockpit:
    """A context manager. Give `steer` and `show` to a `ControlLoop`, and run until `done`."""

    def __init__(self, robot: Robot, speed: int) -> None:
        self.robot, self.done = robot, False
        self._terminal = _open_terminal()
        self._pilot = Pilot(robot.gate, speed)
        self._view = View(self._terminal, robot, self._pilot)
        self._suspending = False
        self._steered_s = math.inf

    def __enter__(self) -> Self:
        terminal = self._terminal
        with ExitStack() as modes:
            for mode in (terminal.cbreak, terminal.fullscreen, terminal.hidden_cursor):
                modes.enter_context(mode())
            # Only a terminal that speaks the kitty protocol reports releases.
            self._pilot.releases_reported = terminal.get_kitty_keyboard_state(0.5) is not None
            if self._pilot.releases_reported:
                reporting = terminal.enable_kitty_keyboard(report_events=True, report_all_keys=True)
                modes.enter_context(reporting)
            if hasattr(signal, "SIGTSTP"):
                before = signal.signal(signal.SIGTSTP, self._ask_to_suspend)
                modes.callback(signal.signal, signal.SIGTSTP, before)
            self._modes = modes.pop_all()
        self._drawn: list[str] = []
        self._size = 0, 0
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(Exception):  # after a hang-up there is no terminal left to restore
            self._modes.close()

    def steer(self, _: Readings) -> WheelSpeeds:
        if self._suspending:
            self._suspend()
        now_s = self.robot.clock.now()
        stale = now_s - self._steered_s > FREEZE_S + 0.5  # typed while we were held up
        self._steered_s = now_s
        while key := self._terminal.inkey(timeout=0, esc_delay=0.02):
            self._take(key, now_s)
        if stale or self.done or self._suspending:
            self._pilot.stop()
        return self._pilot.speeds(now_s)

    def show(self, sample: Sample) -> None:
        """Redraws only the lines that changed, which keeps a slow connection responsive."""
        terminal, text = self._terminal, ""
        self._view.update(sample)
        size = terminal.width or 80, terminal.height or 24  # a serial console reports none
        if size != self._size:
            self._size, self._drawn, text = size, [], terminal.clear
        lines = self._view.lines(*size)
        for row, line in enumerate(lines):
            if self._drawn[row : row + 1] != [line]:
                text += terminal.move_yx(row, 0) + line + terminal.clear_eol
        self._drawn = lines
        terminal.stream.write(text)
        terminal.stream.flush()

    def _take(self, key: Any, now_s: float) -> None:
        name = (key.key_name or "").removeprefix("KEY_").lower()
        plain = name if name in ("up", "down", "left", "right") else key.key_value.lower()
        if key.released:
            self._pilot.release(plain or name.rpartition("_")[2])
        elif name == "ctrl_c":  # with releases reported, these two come as keys, not signals
            raise Interrupted(signal.SIGINT)
        elif name == "ctrl_z":
            self._suspending = hasattr(signal, "SIGTSTP")
        elif plain == "q" or name == "escape":
            self.done = True
        else:
            self._pilot.press(plain, now_s)

    def _ask_to_suspend(self, *_: object) -> None:
        self._suspending = True

    def _suspend(self) -> None:
        self._suspending = False
        self._pilot.stop()
        self.robot.stop()
        self.__exit__()
        suspend_process()
        self.__enter__()
