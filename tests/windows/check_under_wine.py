"""A Windows Python on a COM port that leads to our stand-in. `make test-windows` runs this."""

import os
import subprocess
import time
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

import pytest
from stand_in import StandIn, wait_until

DRIVE = """
import os, psutil, time
from hardware.connection import connect
from hardware.loop import ControlLoop
with connect("COM40") as robot:
    robot.drive((5, 5))
    time.sleep(0.5)
    {}
"""

# Windows opens a port only once, and wine does not hold to that. This does, in every process.
OPENS_ONCE = """
import os, psutil, serial.win32 as win32
create_file, mark = win32.CreateFile, os.environ["PORT_MARK"]
def once(*arguments):
    if os.path.exists(mark):
        win32.ctypes.windll.kernel32.SetLastError(5)
        return win32.INVALID_HANDLE_VALUE
    open(mark, "w").close()
    return create_file(*arguments)
win32.CreateFile = once
"""

# Types into its own console: w, then a lone Shift, and q much later.
TELEOP = """
import ctypes, msvcrt, struct, sys, threading, time
from khepera.cli import main
def press(code, character):
    event = struct.pack("<HxxiHHHHI", 1, 1, 1, code, 0, character, 0)
    console, count = ctypes.c_void_p(msvcrt.get_osfhandle(0)), ctypes.c_ulong()
    assert ctypes.windll.kernel32.WriteConsoleInputW(console, event, 1, ctypes.byref(count))
def typist():
    time.sleep(6)
    press(0x57, ord("w"))
    time.sleep(0.2)
    press(0x10, 0)
    time.sleep(3)
    press(0x51, ord("q"))
threading.Thread(target=typist, daemon=True).start()
main(["teleop", "--port", "COM40"])
"""


@pytest.fixture
def robot():
    link = Path(os.environ["WINEPREFIX"], "dosdevices", "com40")
    with closing(StandIn()) as robot:
        link.unlink(missing_ok=True)
        link.symlink_to(robot.path)
        yield robot
        link.unlink()


@pytest.fixture
def windows(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(OPENS_ONCE)
    environment = {"PYTHONPATH": f"Z:{tmp_path}", "PORT_MARK": f"Z:{tmp_path}/open"}

    def start(script, **options):
        (tmp_path / "script.py").write_text(script)
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        command = ["wine", os.environ["WINDOWS_PYTHON"], f"Z:{tmp_path}/script.py"]
        return subprocess.Popen(command, env=os.environ | environment, **pipes | options)

    return start


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "psutil.Process().kill()",
        "ControlLoop(robot, (), 0.05).run(lambda _: time.sleep(4), steps=1)",
    ],
)
def test_the_wheels_stop(robot, windows, ending):
    with windows(DRIVE.format(ending)) as program:
        wait_until(lambda: robot.moving or program.poll() is not None)
        assert robot.moving, program.stdout.read()
        wait_until(lambda: not robot.moving, 2)


def test_the_next_program_takes_the_port_from_a_guardian_that_is_still_stopping(robot, windows):
    first = windows(DRIVE.format("time.sleep(0.5)"))
    wait_until(lambda: robot.moving)
    robot.deaf = True
    assert first.wait() == 1 and robot.moving
    second = windows(DRIVE.format("pass").replace('"COM40"', '"COM40", baud=38400'))
    assert second.wait() == 1 and b"No answer" in os.read(second.stdout.fileno(), 9999)
    robot.deaf = False
    wait_until(lambda: not robot.moving, 1)


def test_a_lone_shift_does_not_hold_teleop_up(robot, windows):
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)
    program = windows(TELEOP, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
    shown, deadline_s = b"", time.monotonic() + 40
    while program.poll() is None and time.monotonic() < deadline_s:
        time.sleep(0.02)
        with suppress(BlockingIOError):
            shown += os.read(ours, 1 << 16)
    program.kill()
    assert program.wait() == 0, shown[-2000:]
    first = robot.lines.index(b"D,10,10")
    asked_s = [time_s for time_s, line in robot.heard[first:] if line == b"N"]
    assert asked_s[-1] - asked_s[0] > 2.5 and max(b - a for a, b in pairwise(asked_s)) < 1
