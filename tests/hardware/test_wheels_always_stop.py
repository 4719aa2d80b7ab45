"""A user's program, a robot that is not our mock, and everything that can come between them.

It runs in real time, so it tries few stories. KHEPERA_STORIES=200 tries more.
"""

import os
import signal
import subprocess
import sys
import time

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from stand_in import StandIn, guardians, wait_until

pytest.importorskip("termios")

# It drives and sleeps, or drives in a loop. SIGUSR1 stalls the loop, or has the sleeper stop.
PROGRAM = """
import contextlib, signal, sys, time
from hardware.connection import connect
from hardware.loop import ControlLoop

asked = []
signal.signal(signal.SIGUSR1, lambda *_: asked.append(True))

def stall_in(place):
    while asked and place == sys.argv[2]:
        time.sleep(1)

with connect(sys.argv[1], baud=38400) as robot:
    if sys.argv[2] == "sleep":
        robot.drive((5, 5))
        while not asked:
            time.sleep(0.01)
        with contextlib.suppress(Exception):
            robot.stop()
        time.sleep(100)
    ControlLoop(robot, {"proximity"}, 0.05).run(
        lambda _: stall_in("decide") or (5, 5), observe=lambda _: stall_in("observe")
    )
"""
STYLES = st.sampled_from(["sleep", "decide", "observe"])
ENDINGS = "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"
LIMIT_S = 1.0


class Story(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.robot, self.program = StandIn(), None
        self.causes = set()  # for which the wheels should be at zero

    @initialize(model=st.sampled_from(["khepera2", "khepera4", "epuck"]), style=STYLES)
    def switch_on(self, model, style):
        self.robot.become(model)
        self.begin(style)

    def begin(self, style):
        self.program = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, self.robot.path, style], stderr=subprocess.DEVNULL
        )
        self.causes.clear()
        self.robot.wheels = 1, 1
        wait_until(lambda: self.robot.wheels == (5, 5))

    @precondition(lambda self: self.causes and not (self.robot.deaf or self.robot.mute))
    @rule(style=STYLES)
    def run_another_program(self, style):
        self.end_program()
        self.begin(style)

    @rule(way=st.sampled_from(["deaf", "mute"]), seconds=st.sampled_from([0, 0.3, 2]))
    def drop_out(self, way, seconds):
        setattr(self.robot, way, True)
        time.sleep(seconds)
        self.check()

    @precondition(lambda self: self.robot.deaf or self.robot.mute)
    @rule()
    def come_back(self):
        self.robot.deaf = self.robot.mute = False
        self.check()

    @rule(name=st.sampled_from([*ENDINGS, "SIGSTOP", "SIGTSTP", "SIGUSR1"]))
    def disturb(self, name):
        self.program.send_signal(getattr(signal, name))
        self.causes.add(name)
        self.check()

    @precondition(lambda self: self.causes & {"SIGSTOP", "SIGTSTP"})
    @rule()
    def resume(self):
        self.program.send_signal(signal.SIGCONT)
        self.causes -= {"SIGSTOP", "SIGTSTP"}
        time.sleep(0.2)
        self.check()

    @rule()
    def reboot(self):
        self.robot.reboot()
        time.sleep(0.1)
        self.check()

    def check(self):
        if (self.causes or self.program.poll() is not None) and not self.robot.deaf:
            wait_until(lambda: not self.robot.moving, LIMIT_S)

    def end_program(self):
        if self.program:
            self.program.kill()
            self.program.wait()

    def teardown(self):
        try:
            self.end_program()
            self.robot.deaf = self.robot.mute = False
            wait_until(lambda: not self.robot.moving, LIMIT_S)
            wait_until(lambda: not guardians(self.robot.path), 5)
        finally:
            self.robot.close()


TestStory = Story.TestCase
TestStory.settings = settings(
    max_examples=int(os.environ.get("KHEPERA_STORIES", 6)),
    stateful_step_count=8,
    phases=[Phase.generate],
)
